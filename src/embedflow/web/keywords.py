"""The keyword audit's page and route."""

from fastapi import APIRouter
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, ConfigDict, Field

from embedflow.keywords.auditor import (
    MOST_KEYWORDS,
    MOST_SUGGESTIONS,
    SUGGESTIONS,
    Audit,
    auditor_of,
)
from embedflow.web.routes import Answering, page

router = APIRouter()


class KeywordQuestion(BaseModel):
    """A manuscript and its keywords."""

    model_config = ConfigDict(extra="forbid")

    abstract: str | None = None
    keywords: str | list[str] = Field(
        [], description=f"Up to {MOST_KEYWORDS}, as a list or with semicolons between them."
    )
    title: str | None = Field(None, description="It sharpens the advice.")
    full_text: str | None = Field(None, description="For a run made with `kdr.against=full_text`.")
    journal: str | None = Field(
        None, description="The percentile is among this journal's articles, if it has enough."
    )
    suggestions: int = Field(
        SUGGESTIONS, ge=0, le=MOST_SUGGESTIONS, description=f"0 to {MOST_SUGGESTIONS}."
    )


@router.get("/keywords", include_in_schema=False)
def keywords_page(answering: Answering) -> HTMLResponse:
    return page("keywords.html", "/keywords", caveats=answering.caveats("kdr"))


@router.post("/api/keywords")
def keywords(question: KeywordQuestion, answering: Answering) -> Audit:
    """A list's KDR and percentile, flags for each keyword, and keywords to add."""
    return answering.get("kdr", auditor_of).audit(**question.model_dump())
