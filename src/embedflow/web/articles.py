"""The route that finds the corpus's nearest articles."""

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from embedflow.articles.search import MOST, STAGE, TOP, Similar, search_of
from embedflow.errors import InputError
from embedflow.web.routes import Answering

router = APIRouter()


class ArticleQuestion(BaseModel):
    """A text, or an article of the corpus."""

    model_config = ConfigDict(extra="forbid")

    title: str | None = None
    abstract: str | None = None
    article: str | None = Field(None, max_length=1000, description="Its id or DOI.")
    top: int = Field(TOP, ge=1, le=MOST, description=f"1 to {MOST:,} articles.")


@router.post("/api/similar")
def similar(question: ArticleQuestion, answering: Answering) -> Similar:
    """The corpus's nearest articles."""
    search = answering.get(STAGE, search_of)
    if question.article is None:
        return search.similar(question.title, question.abstract, top=question.top)
    if question.title or question.abstract:
        raise InputError("Give a text or an article, not both.")
    return search.similar_to(question.article, top=question.top)
