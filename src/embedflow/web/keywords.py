"""The keyword audit's route."""

from typing import Annotated

from fastapi import APIRouter, Body
from pydantic import BaseModel, ConfigDict, Field

from embedflow.characters import whole_characters
from embedflow.corpus.keywords import split_keywords
from embedflow.keywords.auditor import (
    MOST_KEYWORDS,
    MOST_SUGGESTIONS,
    SUGGESTIONS,
    Audit,
    auditor_of,
)
from embedflow.web.routes import Answering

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


@router.post("/api/keywords")
def keywords(question: KeywordQuestion, answering: Answering) -> Audit:
    """Which keywords need a look and why, keywords to add, and the Keyword Distance Ratio."""
    return answering.get("kdr", auditor_of).audit(**question.model_dump())


@router.post("/api/split-keywords")
def split(keywords: Annotated[str, Body(embed=True)]) -> list[str]:
    """The keywords of a typed list, whatever stands between them."""
    return split_keywords(whole_characters(keywords))
