"""Which files are manuscripts, and what is said of those that cannot be read."""

import zipfile

import pytest

from embedflow.corpus.discovery import discover
from embedflow.corpus.documents import files, pdf, word
from embedflow.corpus.documents.files import references_in
from embedflow.corpus.manuscripts import Manuscripts
from embedflow.errors import InputError
from tests.documents.making import (
    ABSTRACT,
    BODY,
    KEYWORDS,
    REFERENCES,
    TITLE,
    Page,
    plain_blocks,
    save_pdf,
    save_word,
)

OLE = b"\xd0\xcf\x11\xe0" + bytes(600)
LOCK = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>>/ID[<01><01>]"
TEX = "\\documentclass{article}\\title{Bees in school gardens}\\begin{document}\n"
ENDLESS = r"\def\a{" + r"\b" * 9 + "x" * 9999 + r"}\def\b{" + r"\a" * 9 + r"}\a"


def page_of(blocks):
    page = Page()
    for block in blocks:
        page.write(block)
    return page


def stamped():
    page = Page()
    page.put("Scanned by the library", 72, 30)
    return page


@pytest.mark.parametrize(
    ("name", "save", "cause"),
    [
        ("a.pdf", lambda path: save_pdf(path, Page()), "it is a scan"),
        ("a.pdf", lambda path: save_pdf(path, *[stamped()] * 5), "it is a scan"),
        ("a.pdf", lambda path: save_pdf(path, page_of([BODY]), trailer=LOCK), "is encrypted"),
        ("a.pdf", lambda path: save_pdf(path, *[Page()] * (pdf.MOST_PAGES + 1)), "501 pages"),
        ("a.pdf", lambda path: path.write_text("<html>Sign in</html>"), "damaged or cut short"),
        ("a.docx", lambda path: path.write_bytes(OLE), "is encrypted"),
        ("a.docx", lambda path: path.write_bytes(b"PK\x03\x04 and no more"), "is damaged"),
        ("a.docx", save_word, "neither a title nor an abstract"),
        ("a.doc", lambda path: path.write_bytes(OLE), "Save it as .docx or PDF"),
        ("a.rtf", lambda path: path.write_text(r"{\rtf1 Bees}"), "Save it as .docx or PDF"),
        ("a.tex", lambda path: path.write_text(TEX + ENDLESS), "macros expand"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(name, save, cause, tmp_path):
    save(tmp_path / name)
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        Manuscripts.from_files(tmp_path / name)


def test_oversized_files_are_refused(tmp_path, monkeypatch):
    path = save_word(tmp_path / "a.docx", *plain_blocks() * 20)
    monkeypatch.setattr(word, "MOST_XML_BYTES", 10_000)
    with pytest.raises(InputError, match="unpacks to over"):
        Manuscripts.from_files(path)
    monkeypatch.setattr(files, "MOST_BYTES", 500)
    with pytest.raises(InputError, match="MB are read"):
        Manuscripts.from_files(path)
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.tex", TEX + " " * 1000)
    with pytest.raises(InputError, match="unpacks to over"):
        Manuscripts.from_files(tmp_path / "a.zip")


def test_latex_reads_nothing_outside_its_folder(tmp_path):
    (tmp_path / "outside.tex").write_text("Private words.")
    (tmp_path / "outside.bib").write_text("@book{k, title={Private words}, year=2001}")
    (folder := tmp_path / "paper").mkdir()
    (folder / "link.tex").symlink_to(tmp_path / "outside.tex")
    (folder / "a.bib").symlink_to(tmp_path / "outside.bib")
    names = ["../outside", (tmp_path / "outside.tex").as_posix(), "link", "a"]
    inputs = "".join(f"\\input{{{name}}}" for name in names)
    text = f"{TEX}\\abstract{{{ABSTRACT} {inputs}}}\\cite{{k}}\\bibliography{{../outside}}"
    (folder / "a.tex").write_text(text)
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("../a.tex", text)
    for path in (folder / "a.tex", tmp_path / "a.zip"):
        read = Manuscripts.from_files(path)
        assert read.table.select("abstract", "references").row(0) == (ABSTRACT, None)
        assert "Put its .bib or .bbl file beside it" in read.origins[0].doubts[0]


def test_a_folder_keeps_its_order_and_its_unreadable_manuscripts(tmp_path):
    save_word(tmp_path / "a.docx", *plain_blocks())
    (tmp_path / "b.csv").write_text("id,title\n7,A row of a table")
    save_pdf(tmp_path / "c.pdf", Page())
    save_pdf(tmp_path / "d.pdf", page_of(plain_blocks()))
    save_word(tmp_path / "e.docx", "Minutes of the meeting", "Nothing was decided.")
    (tmp_path / "README.md").write_text(BODY)
    read = Manuscripts.from_files(tmp_path)
    assert read.table.select("id", "title").rows() == [
        ("a.docx", TITLE),
        ("7", "A row of a table"),
        ("c.pdf", None),
        ("d.pdf", TITLE),
    ]
    assert sorted(note.split(":")[0] for note in read.notes) == ["README.md", "c.pdf", "e.docx"]
    assert [path.name for path in discover([tmp_path]).files] == ["b.csv"]


def test_an_archive_of_documents_is_a_batch(tmp_path):
    with zipfile.ZipFile(tmp_path / "desk.zip", "w") as archive:
        archive.write(save_word(tmp_path / "a.docx", *plain_blocks()), "new/a.docx")
        archive.write(save_pdf(tmp_path / "b.pdf", page_of(plain_blocks())), "b.pdf")
    table = Manuscripts.from_files(tmp_path / "desk.zip").table
    assert table.select("id", "title").rows() == [
        ("desk.zip/a.docx", TITLE),
        ("desk.zip/b.pdf", TITLE),
    ]


def test_a_table_named_as_text_is_still_a_table(tmp_path):
    (tmp_path / "a.txt").write_text(f"Title\tAbstract\n{TITLE}\t{ABSTRACT}\nAnother title\t\n")
    assert Manuscripts.from_files(tmp_path / "a.txt").table["title"].to_list() == [
        TITLE,
        "Another title",
    ]
    (tmp_path / "a.txt").write_text("one\ttwo\n" * 4)
    with pytest.raises(InputError, match=r"corpus\.columns\.title"):
        Manuscripts.from_files(tmp_path / "a.txt")


def test_prose_that_names_some_fields_is_no_table(tmp_path):
    abstract = f"{ABSTRACT} We searched by author, title, abstract, keywords, and year."
    (tmp_path / "a.txt").write_text(f"{TITLE}\nAbstract\n{abstract}\n")
    assert Manuscripts.from_files(tmp_path / "a.txt").table["abstract"].to_list() == [abstract]


def test_manuscripts_of_one_name_are_told_apart_by_their_folders(tmp_path):
    for name in ("one", "two"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "main.tex").write_text(f"{TEX}\\abstract{{{ABSTRACT}}}")
    assert Manuscripts.from_files(tmp_path).table["id"].to_list() == [
        "one/main.tex",
        "two/main.tex",
    ]


def test_a_guess_is_said_until_it_is_corrected(tmp_path):
    read = Manuscripts.from_files(save_word(tmp_path / "a.docx", TITLE, "Introduction", BODY))
    assert read.table["abstract"].item() == BODY
    assert "No abstract is marked" in read.origins[0].doubts[0]
    mended = read.corrected(abstract=ABSTRACT, keywords=KEYWORDS)
    assert mended.table.select("title", "abstract", "author_keywords").row(0) == (
        TITLE,
        ABSTRACT,
        KEYWORDS,
    )
    assert mended.origins[0].doubts == ()


@pytest.mark.parametrize("blocks", [REFERENCES, ["References", *REFERENCES], plain_blocks()])
def test_a_file_of_references_may_be_a_document(blocks, tmp_path):
    (tmp_path / "a.txt").write_text("\n".join(blocks))
    save_word(tmp_path / "a.docx", *blocks)
    save_pdf(tmp_path / "a.pdf", page_of(blocks))
    assert [references_in(path) for path in tmp_path.iterdir()] == [REFERENCES] * 3
