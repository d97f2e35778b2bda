"""One invented manuscript, and the means to save it as Word or PDF in any layout."""

import textwrap
import zipfile
from xml.sax.saxutils import escape

TITLE = "School gardens and the diversity of wild bees in three northern towns"
SENTENCES = [
    "Wild bees are declining in towns, and small gardens may give them food and places to nest.",
    "We counted the bees in forty school gardens during two summers, and mapped their flowers.",
    "Gardens with native flowers had twice as many species as those that had only a lawn.",
    "Schools can therefore help pollinators at little cost, if they plant for the whole season.",
]
ABSTRACT = " ".join(SENTENCES)
KEYWORDS = ["wild bees", "urban ecology", "school gardens", "pollinator decline"]
BODY = (
    "Towns cover more land each year, and the insects that live in them have been studied far "
    "less than those of farms or forests. This paper asks what a garden of a few square metres "
    "can do for them, and which of its plants matter most over a summer."
)
REFERENCES = [
    f"{name}, A. B. ({2001 + n}). The nesting of solitary bees in gardens of type {name[0]}, and "
    f"what it means for planning. Journal of Garden Insects, {n + 3}, 11-19."
    for n, name in enumerate(["Alder", "Birch", "Cedar", "Elm", "Fir", "Hazel", "Larch", "Oak"])
]

_NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
)


def run(text, *, bold=False, size=None, hidden=False):
    look = (
        "<w:b/>" * bold + "<w:vanish/>" * hidden + (f'<w:sz w:val="{2 * size}"/>' if size else "")
    )
    lines = "<w:br/>".join(f"<w:t>{escape(line)}</w:t>" for line in text.split("\n"))
    return f"<w:r><w:rPr>{look}</w:rPr>{lines}</w:r>"


def paragraph(*runs, style=None):
    inner = "".join(each if each.startswith("<") else run(each) for each in runs)
    return f'<w:p><w:pPr><w:pStyle w:val="{style or ""}"/></w:pPr>{inner}</w:p>'


def bold(text):
    return paragraph(run(text, bold=True))


def save_word(path, *blocks, styles=None, footnotes=()):
    """A block is XML, or the text of a plain paragraph. `styles` has each id's name."""
    body, notes = (
        "".join(each if each.startswith("<") else paragraph(each) for each in part)
        for part in (blocks, footnotes)
    )
    named = "".join(
        f'<w:style w:styleId="{key}"><w:name w:val="{name}"/></w:style>'
        for key, name in (styles or {}).items()
    )
    parts = {"document": f"<w:body>{body}</w:body>", "styles": named, "footnotes": notes}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
        for name, xml in parts.items():
            archive.writestr(f"word/{name}.xml", f"<w:{name} {_NAMESPACES}>{xml}</w:{name}>")
    return path


class Page:
    """Text in Courier, which is written downwards from `y`."""

    def __init__(self):
        self.commands, self.y, self.baselines = [], 740, []

    def put(self, text, x, y, size=10, *, bold=False, turned=False):
        shown = text.replace("(", r"\(").replace(")", r"\)")
        matrix = "0 1 -1 0" if turned else "1 0 0 1"
        self.commands.append(f"BT /F{int(bold)} {size} Tf {matrix} {x} {y} Tm ({shown}) Tj ET")

    def write(self, text, *, x=72, width=75, size=10, bold=False, pitch=1.2, hang=0, gap=8):
        for number, line in enumerate(textwrap.wrap(text, width)):
            self.put(line, x + hang * bool(number), self.y, size, bold=bold)
            self.baselines.append(self.y)
            self.y -= size * pitch
        self.y -= gap


def save_pdf(path, *pages, trailer=""):
    fonts = [
        f"<</Type/Font/Subtype/Type1/BaseFont/{name}>>" for name in ("Courier", "Courier-Bold")
    ]
    kids = " ".join(f"{5 + 2 * n} 0 R" for n in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    objects += fonts
    for page in pages:
        stream = "\n".join(page.commands)
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents {len(objects) + 2} 0 R"
            "/Resources<</Font<</F0 3 0 R/F1 4 0 R>>>>>>",
            f"<</Length {len(stream)}>>stream\n{stream}\nendstream",
        ]
    text, places = "%PDF-1.4\n", ""
    for number, each in enumerate(objects, start=1):
        places += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{each}\nendobj\n"
    count = len(objects) + 1
    text += (
        f"xref\n0 {count}\n0000000000 65535 f \n{places}"
        f"trailer\n<</Size {count}/Root 1 0 R{trailer}>>\nstartxref\n{len(text)}\n%%EOF"
    )
    path.write_bytes(text.encode("latin-1"))
    return path


def plain_blocks():
    keywords = "Keywords: " + "; ".join(KEYWORDS)
    return [TITLE, "Abstract", ABSTRACT, keywords, "Introduction", BODY, "References", *REFERENCES]
