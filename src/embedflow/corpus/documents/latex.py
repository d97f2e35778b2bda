"""A LaTeX manuscript's parts, by the commands of the usual classes or else by their look."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from embedflow.corpus.documents import parts
from embedflow.corpus.documents.keywords import separated
from embedflow.corpus.documents.paragraphs import ASPECT, KEYWORDS, Line, paragraphs_of
from embedflow.corpus.documents.parts import Parts, parts_of
from embedflow.corpus.documents.tex import (
    Braces,
    Macro,
    Project,
    definitions,
    expanded,
    without_comments,
)
from embedflow.corpus.entries import BIBTEX, without_tex, written
from embedflow.corpus.references import typed_references

_LONGEST_PART, _FRONT = 20_000, 30_000
_TITLE = r"(?:icml|article|paper|full|Article|mlsys)?(?:title|Title|TITLE)"
_KEYWORDS = r"(?:icml|IEEE|author|Author)?(?:[Kk]ey[Ww]ords?|KEYWORDS?|kwd)"
_CITE = re.compile(
    r"\\(?!citestyle|setcitestyle|citetext|citename)[a-zA-Z]{0,12}[cC]ite[a-zA-Z]{0,12}\*?"
    r"((?:\s?(?:\[[^\]]{0,200}\]|<[^>]{0,50}>)){0,3}\s?\{[^{}]{0,5000}\}"
    r"(?:(?:\[[^\]]{0,200}\]){0,2}\{[^{}]{0,200}\}){0,20})"
)
_SILENT = (
    "thanks thanksref footnote tnoteref fnref corref titlenote label vspace hspace color ref eqref "
    "index todo sout deleted DIFdel linespread pagestyle thispagestyle includegraphics orcidlink "
    "parttitle support JEL MSC PACS pacs keywords affil affiliation address email date begin end"
)
_ASTRONOMY = {
    "aap": "Astronomy and Astrophysics",
    "aj": "Astronomical Journal",
    "apj": "Astrophysical Journal",
    "apjl": "Astrophysical Journal Letters",
    "apjs": "Astrophysical Journal Supplement Series",
    "araa": "Annual Review of Astronomy and Astrophysics",
    "mnras": "Monthly Notices of the Royal Astronomical Society",
    "nat": "Nature",
    "pasp": "Publications of the Astronomical Society of the Pacific",
    "prd": "Physical Review D",
    "prl": "Physical Review Letters",
}
"""Its classes have a command for each journal."""
_BUILT_IN = {
    **{name: Macro("", 2, "") for name in _SILENT.split()},
    **{name: Macro("#2", 2) for name in ("textcolor", "colorbox", "href")},
    **{name: Macro("#1", 2) for name in ("texorpdfstring", "replaced")},
    **{name: Macro("#1", 1) for name in ("url", "texttt", "textsf", "mbox", "textup", "uppercase")},
    **{name: Macro("#2 #3", 3, "") for name in ("SI", "qty")},
    **{name: Macro("; ") for name in ("sep", "and", "item")},
    **{name: Macro(name) for name in ("LaTeX", "TeX")},
    "fontsize": Macro("", 2),
    "setlength": Macro("", 2),
    "xspace": Macro("{}"),
}


def latex_parts(project: Project) -> Parts:
    text, macros = definitions(project.source(project.main))
    text = expanded(text, macros).partition("\\end{document}")[0]
    braces = Braces(text)
    title, abstract, keywords = _title(braces), _abstract(braces), _keywords(braces)
    if abstract and (inner := re.search(r"(?i)(?<=\s)(?:key ?words|index terms) ?[:.—]", abstract)):
        abstract, keywords = abstract[: inner.start()], keywords or abstract[inner.end() :]
    references, doubts = _references(project, braces, macros)
    if not (title and abstract and keywords):
        seen = parts_of(paragraphs_of(_lines(text)))
        known = {
            parts.NO_TITLE: title,
            parts.NO_ABSTRACT: abstract,
            parts.GUESSED_ABSTRACT: abstract,
        }
        doubts += [doubt for doubt in seen.doubts if not known[doubt]]
        title, abstract = title or seen.title, abstract or seen.abstract
        keywords = keywords or seen.keywords
    return Parts(title, abstract, keywords, references, tuple(doubts))


def _title(braces: Braces) -> str | None:
    title, subtitle = (
        next(filter(None, (_words(each[0]) for each in islice(braces.uses(names), 5))), None)
        for names in (_TITLE, "subtitle")
    )
    return f"{title.rstrip(':')}: {subtitle}" if title and subtitle else title


def _environment(text: str, names: str) -> str | None:
    pattern = (
        rf"(?is)\\begin\s?\{{({names})\*?\}}(?:\[[^\]]{{0,50}}\])?(.*?)(?:\\end\s?\{{\1\*?\}}|\Z)"
    )
    found = re.search(pattern, text)
    return found[2] if found else None


def _abstract(braces: Braces) -> str | None:
    # Astronomy & Astrophysics takes five arguments, from the context to the conclusions.
    given = next(braces.uses("abstract|Abstract|ABSTRACT|abst", 5), [])
    source = _environment(braces.text, "(?:sci)?abstract|summary") or " ".join(given)
    source = re.split(r"\\begin\{keywords?\}", source[:_LONGEST_PART])[0]
    source = re.sub(
        r"\\item\b(?:\[[^\]]{0,50}\])?|\\(?:sub)*section\*?\{[^{}]{0,50}\}", " ", source
    )
    texts = (_words(each) for each in re.split(r"\n\s*\n|\\\\|\\par\b", source))
    unlabelled = (each[found.end() :] if (found := ASPECT.match(each)) else each for each in texts)
    return " ".join(filter(None, unlabelled)) or None


def _keywords(braces: Braces) -> str:
    uses = dict.fromkeys(each[0] for each in braces.uses(_KEYWORDS))
    source = "; ".join(uses) or _environment(braces.text, "(?:IEEE)?keywords?") or ""
    source = re.split(r"\\(?:PACS|MSC|JEL)\b", source[:_LONGEST_PART])[0]
    text = _words(re.sub(r"\\\\|\$?\\(?:cdot|bullet|textbullet|quad)\b\$?", "; ", source))
    label = KEYWORDS.match(text)
    text = text[label.end() :] if label and label[0].strip()[-1] in ":—" else text
    return separated(text.strip("; "))


def _lines(text: str) -> Iterator[Line]:
    """The document's opening. Enough is left of its look to tell a title from its authors."""
    body = text.partition("\\begin{document}")[2] or text
    body = re.sub(r"\\(?:sub)*section\*?\{([^{}]{0,200})\}", r"\n\n\\section \1\n\n", body[:_FRONT])
    for block in re.split(
        r"\n\s*\n|\\par\b|\\(?:new|clear)page|\\end\{(?:center|abstract)\}", body
    ):
        is_heading = block.startswith("\\section ")
        size = 20 if re.search(r"\\(?:Large|LARGE|[hH]uge)\b", block) else 10
        for number, line in enumerate(
            re.split(r"\\\\|\\newline", block.removeprefix("\\section "))
        ):
            yield Line(_words(line), not number, size, role="heading" if is_heading else "")


def _words(source: str) -> str:
    source = _CITE.sub("", expanded(source[:_LONGEST_PART], _BUILT_IN))
    source = re.sub(r"\\\\(?:\[[^\]]{0,20}\])?|\\(?:newline|linebreak|maketitle)\b", " ", source)
    try:
        text = _converter().latex_to_text(source)
    except (AttributeError, IndexError, KeyError, TypeError, ValueError, RecursionError):
        text = without_tex(source)  # a command lacks its arguments, or braces nest without end
    return re.sub(r" (?=[.,;](?: |$))", "", " ".join(text.split()))


@cache
def _converter() -> Any:
    from pylatexenc.latex2text import LatexNodes2Text

    # It opens no file unless it is given a folder.
    return LatexNodes2Text(strict_latex_spaces={"between-macro-and-chars": False})


def _references(
    project: Project, braces: Braces, macros: dict[str, Macro]
) -> tuple[list[str], list[str]]:
    """With the doubts about them."""
    macros = {name: Macro(journal) for name, journal in _ASTRONOMY.items()} | macros
    if "\\bibitem" in (own := _environment(braces.text, "thebibliography") or ""):
        return typed_references(expanded(own, macros)), []
    groups = (re.findall(r"\{([^{}]*)\}", found[1]) for found in _CITE.finditer(braces.text))
    keys = {key.strip().lower() for group in groups for each in group for key in each.split(",")}
    names = [
        name
        for given in braces.uses("bibliography|addbibresource|addglobalbib")
        for name in given[0].split(",")
    ]
    # A library that was named by its place on the author's disk may have been sent along.
    found = (
        project.find(n, ".bib") or project.find(re.split(r"[/\\]", n)[-1], ".bib") for n in names
    )
    files = [path for path in found if path] or _beside(project, ".bib")
    strings, cited = _cited_entries("\n".join(map(project.read, files)), keys)
    from_library = typed_references(expanded(strings + "".join(cited), macros)) if cited else []
    printed = [
        _printed(expanded(definitions(without_comments(project.read(path)))[0], macros))
        for path in _beside(project, ".bbl")[:1]
    ]
    if printed and len(from_library) < 0.9 * len(printed[0]):
        return printed[0], []
    doubts = []
    if keys and not from_library:
        doubts.append("Its references are not in its folder. Put its .bib or .bbl file beside it.")
    elif len(cited) < 0.8 * len(keys):
        doubts.append(f"Its .bib file has only {len(cited)} of its {len(keys)} references.")
    elif project.lacking:
        lacking = "”, “".join(project.lacking[:5])
        doubts.append(
            f"It inputs “{lacking}”, which its folder lacks, so references may be missing."
        )
    return from_library, doubts


def _beside(project: Project, suffix: str) -> list[Path]:
    """The file with the manuscript's name, or else the only one of its kind."""
    others = list(project.main.parent.glob(f"*{suffix}"))
    names = [project.main.stem + suffix, *(each.name for each in others if len(others) == 1)]
    return [path for name in names if (path := project.find(name, ""))][:1]


def _cited_entries(library: str, keys: set[str]) -> tuple[str, list[str]]:
    """The library's abbreviations, and the entries with these keys."""
    strings = []
    cited: dict[str, str] = {}
    for entry in re.split(f"(?={BIBTEX})", library)[1:]:
        head = re.match(r"@(\w+)\s*[{(]\s*([^,\s]{0,200})", entry)
        if head and head[1].lower() == "string":
            strings.append(entry)
        elif head and (head[2].lower() in keys or "*" in keys):
            cited.setdefault(head[2].lower(), entry)
    return "".join(strings), list(cited.values())


def _printed(bbl: str) -> list[str]:
    """BibTeX writes the list as it is printed, and Biber writes each entry's fields."""
    if "\\entry{" not in bbl:
        return typed_references(bbl) if "\\bibitem" in bbl else []
    entries = {}
    for entry in bbl.split("\\entry{")[1:]:
        fields = {each[0]: without_tex(each[-1]) for each in Braces(entry).uses("field", 2)}
        families = re.findall(r"family=\{((?:[^{}]|\{[^{}]*\}){1,80})\}", entry)
        fields["author"] = " and ".join(f"{without_tex(name)}," for name in families[:2])
        fields["doi"] = "".join(re.findall(r"\\verb\{doi\}\s+\\verb (\S+)", entry)[:1])
        entries[entry.partition("}")[0]] = written(fields)
    return typed_references([each for each in entries.values() if each])
