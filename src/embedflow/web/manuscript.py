"""The page on which one manuscript is entered, and the route that reads it from a file."""

from fastapi import APIRouter, UploadFile
from fastapi.responses import HTMLResponse, RedirectResponse
from pydantic import BaseModel, Field

from embedflow.corpus.manuscripts import Manuscripts
from embedflow.errors import InputError
from embedflow.fields import KEYWORD_COLUMNS
from embedflow.web.routes import Answering, page
from embedflow.web.uploads import MOST_MEGABYTES, MOST_UPLOAD_BYTES, saved

router = APIRouter(max_body_size=MOST_UPLOAD_BYTES)


class ReadManuscript(BaseModel):
    title: str | None
    abstract: str | None
    keywords: list[str]
    references: list[str]
    journal: str | None
    notes: list[str] = Field(description="What was not found, or only guessed.")


@router.get("/", include_in_schema=False)
def manuscript_page() -> HTMLResponse:
    return page("manuscript.html", "/", most_megabytes=MOST_MEGABYTES)


@router.get("/keywords", include_in_schema=False)
def keywords_page() -> RedirectResponse:
    return RedirectResponse("/#keywords")


@router.post("/api/read")
def read(files: list[UploadFile], answering: Answering) -> ReadManuscript:
    """The parts of one manuscript: Word, PDF, text, or LaTeX with its bibliography."""
    with saved(files) as uploads:
        found = Manuscripts.from_files(uploads.paths, answering.reading())
    if len(found.table) > 1:
        raise InputError(
            f"This upload has {len(found.table):,} manuscripts. The batch page takes several."
        )
    row = found.table.row(0, named=True)
    return ReadManuscript(
        **{name: row[name] for name in ("title", "abstract", "journal")},
        keywords=row[KEYWORD_COLUMNS["author"]] or row[KEYWORD_COLUMNS["undivided"]] or [],
        references=row["references"] or [],
        notes=[*found.origins[0].doubts, *map(uploads.plain, found.notes)],
    )
