"""The journal finder's page and routes."""

from dataclasses import dataclass

from fastapi import APIRouter
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, ConfigDict, Field

from embedflow.corpus.manuscripts import Manuscripts
from embedflow.finder.answers import Answer, Competitor, Fit
from embedflow.finder.filters import JournalFilter
from embedflow.finder.finder import finder_of
from embedflow.web.routes import Answering, page

MOST_JOURNALS = 100

router = APIRouter()


class Question(BaseModel):
    """A manuscript, and the journals to choose among."""

    model_config = ConfigDict(extra="forbid")

    title: str | None = None
    abstract: str | None = Field(None, description="A title alone works too.")
    top: int = Field(10, ge=1, le=MOST_JOURNALS, description=f"1 to {MOST_JOURNALS} journals.")
    publishers: list[str] = Field(
        [], max_length=100, description="Only these publishers' journals."
    )
    journals: list[str] = Field([], max_length=20_000, description="Only these names or ISSNs.")
    active_since: int | None = Field(
        None, ge=0, le=9999, description="Only journals with an article of this year or later."
    )
    size_prior: bool | None = Field(
        None, description="Whether larger journals are likelier. The run's setting by default."
    )

    @property
    def among(self) -> JournalFilter:
        return JournalFilter(self.publishers, self.journals, self.active_since)


class ScopeQuestion(Question):
    """A submission and its journal. The filters bound the better homes."""

    journal: str = Field(max_length=1000, description="A name or an ISSN.")


@dataclass(frozen=True)
class Recommendation(Answer):
    """The journals for one manuscript. Without a good match there are none, and `reason` says why.

    `another_journal` is the chance of a journal too small to be a candidate. `notes` name what
    in the filters matched no candidate.
    """

    notes: tuple[str, ...] = ()


class Candidate(BaseModel):
    """A journal that can be suggested. `x` and `y` are its place on the map, if it has one."""

    journal: str
    publisher: str | None
    articles: int
    last_year: int | None
    x: float | None
    y: float | None


class Catalogue(BaseModel):
    """The candidates of the run that answers."""

    run: str
    size_prior: bool
    journals: list[Candidate]


@router.get("/", include_in_schema=False)
def finder_page() -> HTMLResponse:
    return page("finder.html", "/")


@router.post("/api/recommend")
def recommend(question: Question, answering: Answering) -> Recommendation:
    """The likeliest journals for a manuscript, with the evidence for each."""
    finder = answering.get("finder", finder_of)
    selection = finder.select(question.among)
    answer = finder.recommend(
        question.title,
        question.abstract,
        top=question.top,
        among=selection,
        size_prior=question.size_prior,
    )
    return Recommendation(**vars(answer), notes=(*answering.caveats("finder"), *selection.notes))


@router.post("/api/scope")
def scope(question: ScopeQuestion, answering: Answering) -> Fit:
    """How well a submission fits a journal, with better homes if it does not."""
    (fit,) = answering.get("finder", finder_of).scope(
        question.journal,
        Manuscripts.from_text(question.title, question.abstract),
        top=question.top,
        among=question.among,
        size_prior=question.size_prior,
    )
    return fit


@router.get("/api/competitors")
def competitors(journal: str, answering: Answering, top: int = 10) -> list[Competitor]:
    """The journals that this one's own articles would most likely go to instead."""
    return answering.get("finder", finder_of).competitors(journal, top=top)


@router.get("/api/journals")
def journals(answering: Answering) -> Catalogue:
    """Every candidate journal, with its place on the map."""
    finder = answering.get("finder", finder_of)
    rows = finder.journals.select(list(Candidate.model_fields)).to_dicts()
    candidates = [Candidate(**row) for row in rows]
    return Catalogue(run=finder.run, size_prior=finder.size_prior, journals=candidates)
