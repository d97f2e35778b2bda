import io
import tempfile
from base64 import b64decode

import polars as pl
import pytest
from openpyxl import load_workbook
from playwright.sync_api import expect

from embedflow.finder.finder import finder_of
from embedflow.web.batch import MOST_ROWS
from embedflow.web.uploads import MOST_UPLOAD_BYTES

LATEX = rb"""\documentclass{article}\title{Rivers and their sediment}\begin{document}
\begin{abstract}Rivers carry sediment to the sea.\end{abstract}
As shown \cite{a}.\bibliography{works}\end{document}"""
BIBTEX = b"@article{a, author={Lee, K.}, title={Deltas}, journal={Geology}, year={2020}}"


@pytest.fixture(autouse=True)
def nothing_stays_on_disk(app_url, tmp_path, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    yield
    assert list(folder.iterdir()) == []


@pytest.fixture(scope="module")
def sheet(demo_corpus):
    rows = pl.read_parquet(demo_corpus).head(4).select("title", "abstract", "journal")
    foreign = {"title": "Die Verwaltung der Städte im späten Mittelalter", "journal": rows[0, 2]}
    rows = pl.concat([rows, pl.DataFrame([foreign], rows.schema)])
    return rows.with_columns(editor=pl.lit("Zoë <b>"))


def upload(client, route, files, **fields):
    return client.post(route, files=[("files", file) for file in files.items()], data=fields)


def test_latex_is_read_with_its_bibliography_whatever_folder_its_name_has(client):
    read = upload(client, "/api/read", {"drafts/paper.tex": LATEX, "works.bib": BIBTEX}).json()
    assert read["title"] == "Rivers and their sediment"
    assert ["Deltas" in reference for reference in read["references"]] == [True]


@pytest.mark.parametrize(
    ("route", "content", "status", "cause"),
    [
        ("/api/read", b"%PDF-1.7 cut short", 422, "^given: "),
        ("/api/read", b"title,abstract\nOne,a\nTwo,b\n", 422, "has 2 manuscripts"),
        ("/api/batch", b"title,abstract\n" + b"One,a\n" * (MOST_ROWS + 1), 422, "10,001 rows"),
        ("/api/batch", b"a,b\n1,2\n3,4\n", 422, "head the columns Title"),
        ("/api/read", None, 413, ""),
        ("/api/batch", None, 413, ""),
    ],
    ids=["damaged", "several", "too many rows", "no columns", "too large", "too large a batch"],
)
def test_a_file_that_cannot_be_used_gets_its_cause(client, route, content, status, cause):
    response = upload(client, route, {"given": content or bytes(MOST_UPLOAD_BYTES + 1)})
    assert response.status_code == status
    assert pl.Series([response.json()["detail"] if cause else ""]).str.contains(cause).item()


def test_another_sites_form_is_refused(client):
    sent = {"files": {"files": ("a.tex", LATEX)}, "headers": {"Sec-Fetch-Site": "cross-site"}}
    assert client.post("/api/read", **sent).status_code == 403


def test_a_batch_is_filtered_and_answered_as_python_does(client, demo_run, sheet):
    files, listed = {"issue.csv": sheet.write_csv().encode()}, sheet["journal"].to_list()[:1]
    batch = upload(client, "/api/batch", files).json()
    answered = pl.read_csv(b64decode(batch["files"]["issue-answers.csv"]))
    assert answered.select(sheet.columns).equals(sheet)
    best = [answer.journals[0].journal for answer in finder_of(demo_run).recommend_all(sheet[:4])]
    assert answered["journal 1"].to_list() == [*best, None]
    few = upload(client, "/api/batch", files, journals=listed).json()
    assert {row["cells"][few["columns"].index("journal 1")] for row in few["rows"]} == {*listed, ""}
    assert "KDR" in upload(client, "/api/batch", files, question="keywords").json()["columns"]


def test_downloaded_answers_can_be_uploaded_with_more_rows(client, sheet):
    files = dict.fromkeys(["manuscripts-answers.csv", "more.csv"], sheet.write_csv().encode())
    assert len(upload(client, "/api/batch", files).json()["rows"]) == 2 * len(sheet)


@pytest.mark.parametrize("page", ["desktop", "phone"], indirect=True)
def test_the_batch_page_shows_keeps_and_downloads_the_table(page, app_url, sheet, check_layout):
    page.goto(f"{app_url}/batch")
    page.get_by_role("button", name="Check batch").click()
    expect(page.get_by_role("alert")).to_contain_text("Choose a file")
    file = {"name": "issue.csv", "mimeType": "text/csv", "buffer": sheet.write_csv().encode()}
    page.get_by_label("Choose or drop a sheet").set_input_files(file)
    page.get_by_label("Check the fit").check()
    page.get_by_role("button", name="Check batch").click()
    expect(page.locator("#summary")).to_contain_text("5 manuscripts")
    expect(page.locator("tbody tr")).to_have_count(5)
    check_layout()

    page.reload()
    page.get_by_label("Only the rows that need attention").check()
    expect(page.locator("tbody tr")).to_contain_text(["5. Die Verwaltung"])
    expect(page.locator("#stale")).to_be_empty()
    with page.expect_download() as started:
        page.get_by_role("button", name="Download for Excel").click()
    assert started.value.suggested_filename == "issue-answers.xlsx"
    header, *rows = load_workbook(io.BytesIO(started.value.path().read_bytes())).active.values
    assert [row[:4] for row in rows] == sheet.rows()
    assert [row[header.index("checked against")] for row in rows] == sheet["journal"].to_list()
