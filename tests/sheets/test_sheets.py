"""The questions on the command line, from documents and sheets to sheets."""

import csv
import json
import zipfile
from datetime import date, datetime

import openpyxl
import pandas as pd
import polars as pl
import pytest
from openpyxl.styles import Font
from openpyxl.worksheet.table import Table

import embedflow
from embedflow.cli.main import main
from embedflow.finder.finder import finder_of
from embedflow.spreadsheet import write_csv, write_rows
from embedflow.tables import read_parquet
from tests.documents.making import REFERENCES, Page, save_pdf, save_word

QUESTIONS = ["recommend", "scope", "keywords"]
HEADER = ["No.", "Title", "Abstract", "Journal", "Keywords", "Remark"]


@pytest.fixture(scope="module")
def finder(demo_run):
    return finder_of(demo_run)


@pytest.fixture(scope="module")
def articles(demo_corpus, finder):
    """Three that plainly belong in their own journals."""
    table = read_parquet(demo_corpus).drop_nulls("abstract").head(60)
    fits = finder.scope(table)
    table = table.filter(pl.Series([fit.rank == 1 and fit.percentile > 50 for fit in fits]))
    table = table.filter(pl.col("author_keywords").list.len() > 0).unique(
        "journal", maintain_order=True
    )
    return table.select(
        "title", "abstract", "journal", pl.col("author_keywords").list.join("; ")
    ).rows()[:3]


@pytest.fixture
def ask(demo_run, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def ask(*words, status=0):
        assert main([*map(str, words), f"--workspace={demo_run.layout.root}"]) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return ask


@pytest.fixture
def rows(articles):
    return [
        ["Submissions of Zoë's desk", "", "", "", "", ""],
        HEADER,
        ["007", *articles[0], " two\nlines, “quoted” "],
        ["", "", "", "", "", ""],
        ["-5", "", "", "", "", "withdrawn"],
        HEADER,
        ["1e5", *articles[1], "=1+1"],
    ]


def save_csv(path, rows, delimiter=",", encoding="utf-8"):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)


def csv_rows(path, delimiter=","):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=delimiter))


@pytest.mark.parametrize("question", QUESTIONS)
def test_each_row_comes_back_in_its_place_with_its_own_answer(question, rows, ask, tmp_path):
    save_csv(tmp_path / "in.csv", rows)
    ask(question, "in.csv", "--out", "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    saved = [["" if cell is None else cell for cell in row] for row in sheet.values]
    assert [row[:6] for row in saved] == rows
    assert sheet["F7"].data_type == "s"
    assert [bool(row[6]) for row in saved] == [False, True, True, False, True, False, True]
    assert saved[4][6:8] == ["not read", "Not read: no title or abstract."]
    if question != "keywords":
        assert [saved[n][8] for n in (2, 6)] == [rows[n][3] for n in (2, 6)]

    # No column of answers is taken for a field, so the sheet can be asked about again.
    first, again = (json.loads(ask(question, name, "--json")) for name in ("in.csv", "out.xlsx"))
    assert [each | {"id": 0} for each in again] == [each | {"id": 0} for each in first]
    ask(question, "out.xlsx", "--out", "again.csv")
    header = csv_rows(tmp_path / "again.csv")[1]
    assert len(set(header)) == len(header) == 2 * len(saved[1]) - 6


def test_a_csv_opens_in_the_excel_that_saved_it(rows, ask, tmp_path):
    save_csv(tmp_path / "in.csv", rows, ";", "cp1252")
    ask("recommend", "in.csv", "--top=1", "--out", "out.csv")
    assert (tmp_path / "out.csv").read_bytes().startswith("\ufeffSubmissions of Zoë".encode())
    saved = csv_rows(tmp_path / "out.csv", ";")
    rows[6][5] = "'=1+1"
    assert [row[:6] for row in saved] == rows
    assert saved[1][6:] == ["answer", "needs attention", "journal 1", "chance 1", "facts 1"]
    assert saved[2][9].startswith("0,")
    assert saved[2][10].startswith("ISSN 9900-")


def test_a_row_without_text_goes_by_its_own_id(articles, ask, tmp_path):
    save_csv(tmp_path / "in.csv", [["id", "title"], ["MS-1", articles[0][0]], ["MS-2", ""]])
    assert "MS-2\n    Not read: no title or abstract." in ask("recommend", "in.csv")


def test_results_with_accents_are_marked_as_utf_8(tmp_path):
    for text, start in [("Zoë", b"\xef\xbb\xbfname"), ("Zoe", b"name")]:
        write_csv(pl.DataFrame({"name": [text]}), tmp_path / "a.csv")
        write_rows([["name"], [text]], tmp_path / "b.csv")
        assert {path.read_bytes() for path in tmp_path.iterdir()} == {
            start + f"\n{text}\n".encode()
        }


def test_a_workbook_keeps_its_formats_formulas_and_other_sheets(articles, ask, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read this first."])
    for name, article in zip(("May", "June"), articles, strict=False):
        sheet = book.create_sheet(name)
        sheet.append([None])
        sheet.append([None, "Title", "Abstract", "Received", "Fee"])
        sheet.append([None, *article[:2], date(2024, 5, 2), "=6*7"])
        sheet["B2"].font, sheet["E3"].number_format = Font(italic=True), "0.00"
        sheet.add_table(Table(displayName=name, ref="B2:E3"))
    book.save(tmp_path / "bare.xlsx")
    with (
        zipfile.ZipFile(tmp_path / "bare.xlsx") as old,
        zipfile.ZipFile(tmp_path / "in.xlsx", "w") as new,
    ):
        for name in old.namelist():  # with the results, as Excel saves it
            new.writestr(name, old.read(name).replace(b"</f><v></v>", b"</f><v>42</v>"))
        new.writestr("xl/vbaProject.bin", b"")
        new.writestr("xl/drawings/drawing9.xml", b"<xdr:wsDr><xdr:sp></xdr:sp></xdr:wsDr>")

    assert "lacks" not in ask("recommend", "bare.xlsx", "--out", "out.xlsx")
    printed = ask("recommend", "in.xlsx", "--top=1", "--out", "out.xlsx")
    assert "lacks the workbook's drawn shapes, macros, so" in printed
    assert "The answers replace out.xlsx." in printed
    saved = openpyxl.load_workbook(tmp_path / "out.xlsx")
    assert list(saved.worksheets[0].values) == [("Read this first.",)]
    for sheet, article in zip(saved.worksheets[1:], articles, strict=False):
        expected = (None, *article[:2], datetime(2024, 5, 2), "=6*7", "matched", None, article[2])
        assert list(sheet.values)[2][:8] == expected
        assert sheet["B2"].font.italic
        assert [sheet[cell].number_format for cell in ("E3", "I3")] == ["0.00", "0.0%"]
        table = sheet.tables[sheet.title]
        assert (table.ref, table.column_names[-1]) == ("B2:J3", "facts 1")
    assert openpyxl.load_workbook(tmp_path / "out.xlsx", data_only=True)["May"]["E3"].value == 42

    ask("recommend", "in.xlsx", "--top=1", "--out", "out.csv")
    assert [(row[0], row[4], row[5], row[8]) for row in csv_rows(tmp_path / "out.csv")[1:]] == [
        ("May", "2024-05-02", "42", articles[0][2]),
        ("June", "2024-05-02", "42", articles[1][2]),
    ]


def test_an_input_is_never_overwritten(rows, ask, tmp_path):
    save_csv(tmp_path / "in.csv", rows)
    save_csv(tmp_path / "journals.csv", [["journal"], [rows[2][3]]])
    (tmp_path / "link.csv").hardlink_to(tmp_path / "in.csv")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for given, out in [("in.csv", "in.csv"), ("in.csv", "link.csv"), (".", "journals.csv")]:
        assert "never overwritten" in ask("keywords", given, "--out", out, status=2)
    filtered = ("recommend", "in.csv", "--journals", "journals.csv")
    assert "never overwritten" in ask(*filtered, "--out", "journals.csv", status=2)
    assert ".xlsx or .csv" in ask(*filtered, "--out", "answers.pdf", status=2)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_scope_takes_each_rows_own_journal_and_prints_what_needs_attention(
    articles, finder, ask, tmp_path
):
    (title, abstract, own, _), other = articles[0], articles[1][2]
    journals = [own.upper(), other, own + "x", ""]
    rows = [[f"MS-{n}", title, abstract, journal] for n, journal in enumerate(journals)]
    save_csv(tmp_path / "in.csv", [["id", "title", "abstract", "journal"], *rows])
    fits = finder.scope(tmp_path / "in.csv")
    assert fits[:2] == [
        finder.scope(name, tmp_path / "in.csv")[n] for n, name in enumerate([own, other])
    ]
    assert [fit.misfit for fit in fits] == [False, True, False, False]
    assert [fit.known_journal for fit in fits] == [True, True, False, False]
    assert fits[1].better_homes[0].journal == own
    assert other not in [home.journal for home in fits[1].better_homes]

    printed = ask("scope", "in.csv")
    assert [f"MS-{n}" in printed for n in range(4)] == [False, True, True, True]
    assert f"Did you mean {own}" in printed
    assert "4 manuscripts: 2 not checked, 1 in scope, 1 misfit. 3 need attention." in printed
    assert "MS-0" in ask("scope", "in.csv", "--all")
    save_csv(tmp_path / "in.csv", [["title", "abstract"], [title, abstract]])
    assert "--journal" in ask("scope", "in.csv", status=2)


@pytest.fixture
def paper(articles, tmp_path):
    title, abstract, _, keywords = articles[0]
    blocks = [title, "Abstract", abstract, f"Keywords: {keywords}", "References", *REFERENCES]
    return save_word(tmp_path / "paper.docx", *blocks)


@pytest.mark.parametrize("question", QUESTIONS)
def test_what_was_read_is_shown_and_can_be_corrected(question, paper, articles, ask):
    title, abstract, journal, keywords = articles[0]
    words = [question, paper, *["--journal", journal] * (question == "scope")]
    printed = ask(*words)
    assert all(part in printed for part in (title, abstract, keywords, "References: 8"))
    (answer,) = json.loads(ask(*words, "--json", "--title", "Another title"))
    assert answer["title"] == "Another title"
    read = {"abstract": abstract, "keywords": keywords.split("; "), "references": REFERENCES}
    assert answer["manuscript"].items() >= read.items()


def test_documents_and_tables_pool_into_one_sheet(paper, articles, ask, tmp_path):
    save_pdf(tmp_path / "scan.pdf", Page())
    pl.DataFrame({"title": [articles[1][0]], "pages": [12]}).write_parquet(
        tmp_path / "more.parquet"
    )
    printed = ask("recommend", paper, "scan.pdf", "more.parquet", "--out", "out.csv")
    assert "3 manuscripts: 2 matched, 1 not read. 1 needs attention." in printed
    table = pl.read_csv(tmp_path / "out.csv")
    assert table.select("id", "title", "references read", "pages", "answer").rows() == [
        ("paper.docx", articles[0][0], 8, None, "matched"),
        ("scan.pdf", None, 0, None, "not read"),
        (None, articles[1][0], None, 12, "matched"),
    ]


def test_a_frame_gets_its_answers_from_python(articles, finder, tmp_path):
    notes = ["a\x0bb", "x" * 40_000, None]
    frame = pd.DataFrame({"Title": [each[0] for each in articles], "n": 2**60, "note": notes})
    manuscripts = embedflow.Manuscripts.from_frame(frame)
    sheet = embedflow.AnswerSheet(manuscripts, finder.recommend_all(manuscripts, top=1))
    assert sheet.table.header[:4] == ["Title", "n", "note", "answer"]
    assert [row[2] for row in sheet.table.rows] == [*notes[:2], ""]
    (note,) = sheet.write(tmp_path / "out.xlsx")
    assert "32,767 characters: 1." in note
    assert openpyxl.load_workbook(tmp_path / "out.xlsx").active["B2"].value == str(2**60)
