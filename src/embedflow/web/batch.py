"""The batch page: a sheet goes in, and comes back with the answers."""

from base64 import b64encode
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Form, UploadFile
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

from embedflow.corpus.manuscripts import Manuscripts
from embedflow.errors import InputError
from embedflow.finder.finder import finder_of
from embedflow.keywords.auditor import auditor_of
from embedflow.sheets.answers import SUFFIXES, AnswerSheet
from embedflow.sheets.replies import AnyAnswer, Cell, Chance
from embedflow.web.finder import MOST_JOURNALS, Filters
from embedflow.web.routes import Answering, AnsweringRun, page
from embedflow.web.uploads import MOST_MEGABYTES, MOST_UPLOAD_BYTES, saved

MOST_ROWS = 10_000

router = APIRouter(max_body_size=MOST_UPLOAD_BYTES)


class BatchQuestion(Filters):
    """The files, the question for each row, and the journals to choose among."""

    files: list[UploadFile] = Field(description=f"With up to {MOST_ROWS:,} manuscripts in all.")
    question: Literal["recommend", "scope", "keywords"] = "recommend"
    journal: str = Field("", max_length=1000, description="For `scope`. Else each row's own.")
    top: int = Field(3, ge=1, le=MOST_JOURNALS, description="Journals for each row.")


class Row(BaseModel):
    title: str
    needs_attention: bool
    cells: list[str] = Field(description="Under `columns`.")


class Batch(BaseModel):
    run: str
    summary: str
    notes: list[str]
    columns: list[str] = Field(description="Those that the answers add.")
    rows: list[Row]
    files: dict[str, str] = Field(description="The sheet as .xlsx and .csv, in base64, by name.")


@router.get("/batch", include_in_schema=False)
def batch_page() -> HTMLResponse:
    return page("batch.html", "/batch", most_megabytes=MOST_MEGABYTES, most_rows=MOST_ROWS)


@router.post("/api/batch")
def batch(
    asked: Annotated[BatchQuestion, Form(media_type="multipart/form-data")], answering: Answering
) -> Batch:
    """Your own rows with the answers as further columns, and a summary."""
    with saved(asked.files) as uploads:
        manuscripts = Manuscripts.from_files(uploads.paths, answering.reading())
        if len(manuscripts.table) > MOST_ROWS:
            raise InputError(
                f"There are {len(manuscripts.table):,} rows, and the app takes {MOST_ROWS:,}. "
                f"`embedflow {asked.question} FILE --out answers.xlsx` takes any number."
            )
        run, answers, notes = _answers(asked, manuscripts, answering)
        sheet, files = AnswerSheet(manuscripts, answers), {}
        for suffix in SUFFIXES:
            path = uploads.folder / f".answers{suffix}"  # no upload's name starts with a dot
            notes += sheet.write(path)
            files[f"{_stem(uploads.paths)}-answers{suffix}"] = b64encode(path.read_bytes()).decode()
        table, attention = sheet.table, sheet.attention
    titles = manuscripts.table["title"].fill_null(manuscripts.table["id"])
    return Batch(
        run=run,
        summary=sheet.summary,
        notes=[*notes, *sheet.notices, *map(uploads.plain, manuscripts.notes)],
        columns=table.header[table.own_columns :],
        rows=[
            Row(title=title, needs_attention=number in attention, cells=[*map(_shown, cells)])
            for number, (title, row) in enumerate(zip(titles, table.rows, strict=True))
            for cells in [row[table.own_columns :]]
        ],
        files=files,
    )


def _answers(
    asked: BatchQuestion, manuscripts: Manuscripts, answering: AnsweringRun
) -> tuple[str, Iterable[AnyAnswer], list[str]]:
    """The run that answers, its answers, and notes."""
    if asked.question == "keywords":
        auditor = answering.get("kdr", auditor_of)
        return auditor.run, auditor.audit_all(manuscripts), [*answering.caveats("kdr")]
    finder = answering.get("finder", finder_of)
    among, top, prior = finder.select(asked.among), asked.top, asked.size_prior
    notes = [*answering.caveats("finder"), *among.notes]
    if asked.question == "scope":
        journal = asked.journal.strip() or None
        fits = finder.scope(journal, manuscripts, top=top, among=among, size_prior=prior)
        return finder.run, fits, notes
    answers = finder.recommend_all(manuscripts, top=top, among=among, size_prior=prior)
    return finder.run, answers, notes


def _stem(paths: list[Path]) -> str:
    return paths[0].stem if len(paths) == 1 else "manuscripts"


def _shown(cell: Cell) -> str:
    return f"{cell:.1%}" if isinstance(cell, Chance) else "" if cell is None else str(cell)
