"""The same manuscript, however it is laid out, is read as the same."""

import json
import re
import textwrap
import zipfile

import pytest

from embedflow.corpus.manuscripts import Manuscripts
from tests.documents.making import (
    ABSTRACT,
    BODY,
    KEYWORDS,
    REFERENCES,
    SENTENCES,
    TITLE,
    Page,
    bold,
    paragraph,
    plain_blocks,
    run,
    save_pdf,
    save_word,
)

WHOLE = (TITLE, ABSTRACT, KEYWORDS, REFERENCES)
AUTHORS = "First Writer1, Second Writer2 and Third Writer1*"
ADDRESS = "1 Department of Biology, Northern University, Sometown"
ASPECTS = ["Background", "Methods", "Results", "Conclusions"]
LISTED = ", ".join(KEYWORDS)
PAGE_BREAK = '<w:p><w:r><w:br w:type="page"/></w:r></w:p>'


def read(path):
    manuscripts = Manuscripts.from_files(path)
    assert [origin.doubts for origin in manuscripts.origins] == [()]
    return manuscripts.table.select("title", "abstract", "author_keywords", "references").row(0)


def cells(*rows):
    return "<w:tbl>{}</w:tbl>".format(
        "".join(f"<w:tr>{''.join(f'<w:tc>{paragraph(c)}</w:tc>' for c in r)}</w:tr>" for r in rows)
    )


def field(shown):
    """As Zotero, Mendeley and EndNote write a citation."""
    begin, middle, end = (
        f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "separate", "end")
    )
    code = '<w:r><w:instrText>ADDIN CSL_CITATION {"abstract": "Another text."}</w:instrText></w:r>'
    return begin + code + middle + run(shown) + end


def text_box(*blocks):
    inner = f"<w:txbxContent>{''.join(map(paragraph, blocks))}</w:txbxContent>"
    both = f"<mc:Choice>{inner}</mc:Choice><mc:Fallback>{inner}</mc:Fallback>"
    return paragraph(f"<w:r><mc:AlternateContent>{both}</mc:AlternateContent></w:r>")


ENDING = [bold("1. Introduction"), BODY, bold("References"), *REFERENCES]
WORD_LAYOUTS = {
    "unformatted": plain_blocks(),
    "cover letter and title page": [
        *("Dear Editor,", BODY, "Yours sincerely,", "First Writer", PAGE_BREAK),
        *(bold("Original Research Article"), "Running head: BEES AT SCHOOL", bold(TITLE), AUTHORS),
        *(ADDRESS, "Abstract word count: 64", f"Key words: {LISTED}.", PAGE_BREAK),
        *(bold("ABSTRACT (64 words)"), ABSTRACT, PAGE_BREAK, bold(TITLE), BODY, *ENDING[2:]),
    ],
    "labelled fields": [
        *("Target journal: Garden Insects", f"Title: {TITLE}", f"Authors: {AUTHORS}"),
        *(f"Abstract: {ABSTRACT}", f"Keywords: {LISTED}", "JEL codes: Q57, R14", *ENDING),
    ],
    "structured under headings": [
        *(bold(TITLE), AUTHORS, bold("Abstract")),
        *(part for pair in zip(map(bold, ASPECTS), SENTENCES, strict=True) for part in pair),
        *(bold("Background"), BODY, bold("Keywords"), *KEYWORDS, *ENDING[2:]),
    ],
    "structured in one paragraph's lines": [
        paragraph(run(TITLE + "\n", size=16), AUTHORS),
        "Summary\n" + "\n".join(map("{}: {}".format, ASPECTS, SENTENCES)) + f"\nKeywords: {LISTED}",
        *ENDING,
    ],
    "tracked changes and fields": [
        paragraph(f"<w:del>{run('An old title on ')}</w:del><w:ins>{run(TITLE)}</w:ins>"),
        bold("Abstract"),
        f"<w:p><w:pPr><w:rPr><w:del/></w:rPr></w:pPr>{run(ABSTRACT[:27])}</w:p>",
        paragraph(f"<w:moveFrom>{run(BODY)}</w:moveFrom>", run("todo", hidden=True), ABSTRACT[27:]),
        *(f"Keywords: {LISTED}", *ENDING[:3]),
        "<w:sdt><w:sdtContent>",
        *(paragraph(field(each)) for each in REFERENCES),
        "</w:sdtContent></w:sdt>",
    ],
    "text box": [bold(TITLE), text_box("Abstract", ABSTRACT, f"Keywords: {LISTED}"), *ENDING],
    "journal's table": [
        *(paragraph(run(TITLE, size=18)), AUTHORS),
        cells(
            ["A R T I C L E I N F O", "A B S T R A C T"],
            ["Keywords:\n" + "\n".join(KEYWORDS), ABSTRACT],
        ),
        *ENDING,
    ],
    "no headings": [
        bold(TITLE),
        AUTHORS,
        ADDRESS,
        ABSTRACT,
        f"Keywords: {LISTED}",
        BODY,
        *REFERENCES,
    ],
    "tables and legends after numbered references": [
        *plain_blocks()[:6],
        cells(["Species", "References"], ["Red mason bee", "Alder 2001"]),
        "Literature cited",
        *(f"{n}.\t{each}" for n, each in enumerate(REFERENCES, start=1)),
        *("Figure 1. Bees in 2019 and 2020.", "Table 1. Gardens in 2019.", cells(["A.", "2019"])),
    ],
}


@pytest.mark.parametrize("layout", WORD_LAYOUTS)
def test_word(layout, tmp_path):
    assert read(save_word(tmp_path / "paper.docx", *WORD_LAYOUTS[layout])) == WHOLE


def test_word_styles_count_by_their_english_names(tmp_path):
    styles = {"Titel": "Title", "Kurz": "Abstract", "Lit": "Bibliography"}
    path = save_word(
        tmp_path / "paper.docx",
        paragraph(run("A series of reports on the ecology of towns", size=20)),
        paragraph(TITLE, style="Titel"),
        *(paragraph(sentence, style="Kurz") for sentence in SENTENCES),
        *(BODY, f"Keywords: {LISTED}"),
        *(paragraph(each, style="Lit") for each in REFERENCES),
        styles=styles,
    )
    assert read(path) == WHOLE


def test_a_paper_about_keywords_has_none_unless_it_lists_them(tmp_path):
    table = cells(["Database", "Keywords"], ["Scopus", "bees, gardens"])
    blocks = [TITLE, "Abstract", ABSTRACT, "Introduction", "Keyword-based searches miss much."]
    blocks += [*[BODY] * 40, "Keywords chosen by authors vary.", table]
    assert read(save_word(tmp_path / "a.docx", *blocks))[2] == []


def test_footnotes_are_the_references_where_there_is_no_list(tmp_path):
    notes = [*REFERENCES, "This was pointed out to us by a gardener."]
    assert read(save_word(tmp_path / "a.docx", *plain_blocks()[:6], footnotes=notes)) == WHOLE


def test_a_double_spaced_pdf_with_line_numbers_and_a_running_head(tmp_path):
    pages = [Page() for _ in range(4)]
    contents = [
        [TITLE, AUTHORS, ADDRESS],
        ["Abstract", ABSTRACT, f"Keywords: {LISTED}", "Introduction", BODY, "References"],
        REFERENCES[:5],
        REFERENCES[5:],
    ]
    count = 0
    for number, (page, texts) in enumerate(zip(pages, contents, strict=True)):
        page.put("Bees at school", 72, 770)
        for text in texts:
            page.write(text, pitch=2.4, gap=0, width=60, hang=24 * (text in REFERENCES))
        for y in page.baselines:
            page.put(f"{(count := count + 1):3}", 30, y)
        page.put(f"Page {number + 1} of 4", 280, 30)
        page.put("For peer review only", 590, 300, 20, turned=True)
    assert read(save_pdf(tmp_path / "paper.pdf", *pages)) == WHOLE


def test_a_published_pdf_in_two_columns(tmp_path):
    first, second = Page(), Page()
    first.write("Garden Insects 12 (2024) 100-109", size=7)
    first.write("Garden Insects", size=15)
    first.write(TITLE, size=14, width=45)
    first.write(AUTHORS)
    first.write(ADDRESS, size=7)
    first.put("A R T I C L E I N F O", 72, first.y, 8)
    first.write("A B S T R A C T", x=220, size=8)
    top = first.y
    for line in ["Article history:", "Received 2 May 2023", "Keywords:", *KEYWORDS]:
        first.write(line, size=7, gap=0)
    first.y = top
    start, end = ABSTRACT.split("pollinators")
    first.write(f"{start}polli-", x=220, size=8, gap=0)
    first.write(f"nators{end}", x=220, size=8, gap=30)
    first.write("1. Introduction", bold=True, size=9)
    first.write(BODY + " So do pollinators.", size=9, width=40)
    second.write("References", bold=True, size=9)
    for number, each in enumerate(REFERENCES, start=1):
        x = 72 if number < 5 else 320
        if number == 5:
            second.y = 740
            second.write("Fig. 3. Nests in 2020.", x=x, size=7)
            second.write("2019 2020 2021", x=x, size=7, gap=30)
        second.write(f"[{number}] {each}", x=x, size=7, width=50, hang=16, gap=0)
    second.write("Appendix A", x=320, bold=True, size=9)
    second.write(BODY + " See Alder (2001).", x=320, size=7, width=50)
    assert read(save_pdf(tmp_path / "paper.pdf", first, second)) == WHOLE


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("width", "between"), [(9999, "\n"), (9999, "\r\n\r\n"), (72, "\n\n"), (72, "\n")]
)
def test_plain_text(width, between, encoding, tmp_path):
    text = between.join(textwrap.fill(block, width) for block in plain_blocks())
    (tmp_path / "paper.txt").write_bytes(text.encode(encoding))
    assert read(tmp_path / "paper.txt") == WHOLE


def test_a_lone_author_is_no_part_of_the_title(tmp_path):
    text = "\n\n".join(textwrap.fill(block, 72) for block in plain_blocks())
    (tmp_path / "a.txt").write_text(text.replace(TITLE, f"{TITLE}\nFirst Writer"))
    assert read(tmp_path / "a.txt") == WHOLE


def test_markdown(tmp_path):
    text = "\n\n".join(plain_blocks()).replace("Keywords:", "**Keywords:**")
    (tmp_path / "a.md").write_text("# " + re.sub(r"(?m)^(?=\w+$)", "## ", text))
    assert read(tmp_path / "a.md") == WHOLE


ITEMS = "".join(f"\\bibitem[A({n})]{{k{n}}} {each}\n" for n, each in enumerate(REFERENCES))
PRINTED = f"\\begin{{thebibliography}}{{9}}\n{ITEMS}\\end{{thebibliography}}"
LATEX_CLASSES = {
    "elsarticle": r"""\begin{document}\title{TITLE\tnoteref{t}} % \title{An old one}
        \begin{abstract}ABSTRACT\end{abstract}
        \begin{keyword}K0 \sep K1 \sep K2 \sep K3 \MSC[2020] 92D40\end{keyword}""",
    "llncs": r"""\begin{document}\title[Short]{TITLE\thanks{Paid for.}}
        \begin{abstract}ABSTRACT \keywords{K0 \and K1 \and K2 \and K3.}\end{abstract}""",
    "IEEEtran": r"""\title{\LARGE \bf TITLE}\begin{document}\iffalse\abstract{Old.}\fi
        \begin{abstract}\noindent ABSTRACT\end{abstract}
        \begin{IEEEkeywords}K0, K1, K2, K3\end{IEEEkeywords}""",
    "mdpi": r"\Title{TITLE}\abstract{ABSTRACT}\keyword{K0; K1; K2; K3}\begin{document}",
    "aa": r"""\begin{document}\title{TITLE}\abstract{S0}{S1}
        % results
        {S2}{S3}{}\keywords{K0 -- K1 -- K2 -- K3}""",
    "bmcart": r"""\begin{document}\title{TITLE}\begin{abstract}\parttitle{Background} S0 S1

        \textbf{Results:} S2~\citep[p.~2]{k1} S3\end{abstract}
        \begin{keyword}\kwd{K0}\kwd{K1}\kwd{K2}\kwd{K3}\end{keyword}""",
    "article": r"""\newcommand{\name}{TITLE}\def\same#1{#1}\newcommand\note[2][red]{}
        \providecommand{\keywords}[1]{\textbf{Keywords:} #1}\title{\same{\name}}\begin{document}
        \begin{abstract}\note{Shorten.}\textcolor{red}{ABSTRACT}\end{abstract}
        \keywords{K0, K1, K2, K3}""",
    "plos": r"""\begin{document}\begin{flushleft}{\Large\textbf\newline{TITLE}}\newline
        First Writer\textsuperscript{1}\end{flushleft}
        \section*{Abstract} ABSTRACT

        \noindent\textbf{Keywords:} K0, K1, K2, K3""",
}


def latex(name, ending=PRINTED):
    values = {"TITLE": TITLE, "ABSTRACT": ABSTRACT}
    values |= {f"K{n}": each for n, each in enumerate(KEYWORDS)}
    values |= {f"S{n}": each for n, each in enumerate(SENTENCES)}
    front = re.sub("|".join(values), lambda found: values[found[0]], LATEX_CLASSES[name])
    rest = f"\\section{{Introduction}}\n{BODY}\n{ending}\n\\end{{document}}"
    return f"\\documentclass{{{name}}}\n{front}\n{rest}"


@pytest.mark.parametrize("name", LATEX_CLASSES)
def test_latex(name, tmp_path):
    (tmp_path / "paper.tex").write_text(latex(name))
    assert read(tmp_path / "paper.tex") == WHOLE


LIBRARY = "@string{gi = {Garden Insects}}\n" + "".join(
    f"@article{{K{n}, author={{Alder, A.}}, title={{Nest {n}}}, journal=gi, year=2001}}\n"
    for n in range(9)
)
BIBER = "".join(
    f"\\entry{{k{n}}}{{article}}{{}}\\name{{author}}{{1}}{{}}{{{{family={{Alder}}}}}}\n"
    f"\\field{{journaltitle}}{{Garden Insects}}\\field{{title}}{{Nest {n}}}\\field{{year}}{{2001}}"
    for n in (1, 2, 5)
)


@pytest.mark.parametrize("given", ["file", "folder", "files", "zip"])
@pytest.mark.parametrize(("name", "content"), [("refs.bib", LIBRARY), ("main.bbl", BIBER)])
def test_a_latex_project_is_one_manuscript_with_the_works_it_cites(name, content, given, tmp_path):
    files = {
        "main.tex": latex("mdpi", r"\input{parts/methods}\bibliography{refs}"),
        "parts/methods.tex": "As \\citet{k1} and \\parencite[3]{k2, k5} say. % \\cite{k7}",
        "parts/data.csv": "title,abstract\nNo manuscript,It is data.",
        name: content,
    }
    folder = tmp_path / "paper"
    (folder / "parts").mkdir(parents=True)
    with zipfile.ZipFile(tmp_path / "paper.zip", "w") as archive:
        for path, text in files.items():
            (folder / path).write_text(text)
            archive.writestr(f"paper/{path}", text)
    save_pdf(folder / "figure.pdf", Page())
    inputs = {
        "file": folder / "main.tex",
        "folder": folder,
        "files": [folder / name, folder / "main.tex"],
        "zip": tmp_path / "paper.zip",
    }
    cited = [f"Alder (2001). “Nest {n}.” Garden Insects." for n in (1, 2, 5)]
    title, abstract, keywords, references = read(inputs[given])
    assert (title, abstract, keywords) == WHOLE[:3]
    assert [each.replace(", A.", "") for each in references] == cited


@pytest.mark.shared
def test_real_manuscripts(shared):
    def bare(text):
        return re.sub(r"[\W_]", "", (text or "").lower())

    right = []
    for each in json.loads((shared / "manuscripts/expected.json").read_text(encoding="utf-8")):
        row = Manuscripts.from_files(shared / "manuscripts" / each["path"]).table.row(0, named=True)
        abstract, count = bare(row["abstract"]), len(row["references"] or [])
        starts, ends = bare(each["abstract_starts"]), bare(each["abstract_ends"])
        right.append(
            [
                bare(row["title"]) == bare(each["title"]),
                abstract.startswith(starts) and abstract.endswith(ends),
                [*map(bare, row["author_keywords"])] == [*map(bare, each["keywords"])],
                abs(count - each["n_references"]) <= 0.15 * each["n_references"],
            ]
        )
    assert min(map(sum, zip(*right, strict=True))) >= 23
