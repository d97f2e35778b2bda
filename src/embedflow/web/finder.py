"""The journal finder's page and routes."""

from dataclasses import dataclass, field

from fastapi import APIRouter
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, ConfigDict, Field

from embedflow.corpus.manuscripts import Manuscripts
from embedflow.finder.answers import TOO_OLD_FOR_REFERENCES, Answer, Competitor, Fit
from embedflow.finder.filters import JournalFilter
from embedflow.finder.finder import finder_of
from embedflow.journals.facts.profile import in_words
from embedflow.journals.facts.table import FACTS
from embedflow.web.routes import Answering, page

MOST_JOURNALS = 100

router = APIRouter()


class Question(BaseModel):
    """A manuscript, and the journals to choose among."""

    model_config = ConfigDict(extra="forbid")

    title: str | None = None
    abstract: str | None = Field(None, description="A title alone works too.")
    references: str | list[str] = Field(
        "", description="A list, or one text in any usual style, BibTeX, RIS or DOIs."
    )
    top: int = Field(10, ge=1, le=MOST_JOURNALS, description=f"1 to {MOST_JOURNALS} journals.")
    publishers: list[str] = Field(
        [], max_length=100, description="Only these publishers' journals."
    )
    journals: list[str] = Field([], max_length=20_000, description="Only these names or ISSNs.")
    active_since: int | None = Field(
        None, ge=0, le=9999, description="Only journals with an article of this year or later."
    )
    where: list[str] = Field(
        [], max_length=20, description='Conditions on the journals\' facts, such as "fee<=2000".'
    )
    size_prior: bool | None = Field(
        None, description="Whether larger journals are likelier. The run's setting by default."
    )

    @property
    def among(self) -> JournalFilter:
        return JournalFilter(self.publishers, self.journals, self.active_since, where=self.where)


class ScopeQuestion(Question):
    """A submission and its journal. The filters bound the better homes."""

    journal: str = Field(max_length=1000, description="A name or an ISSN.")


@dataclass(frozen=True)
class Recommendation(Answer):
    """The journals for one manuscript.

    Without a good match there are none: `reason` says why, and `nearest` has the nearest.
    `nothing_fits` if no journal that passes the filters has a real chance. `another_journal` is
    the chance of a journal that is no candidate. `notes` name what in the filters matched no
    candidate, and `profiles` has each journal's facts in words.
    """

    profiles: dict[str, str] = field(default_factory=dict)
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
    """The candidates of the run that answers, its forecast in words, and the facts it knows."""

    run: str
    size_prior: bool
    journals: list[Candidate]
    forecast: str | None
    forecast_basis: str | None
    facts: list[str]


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
        references=question.references,
        top=question.top,
        among=selection,
        size_prior=question.size_prior,
    )
    notes = [*answering.caveats("finder"), *selection.notes]
    if question.references and not finder.reads_references:
        notes.append(TOO_OLD_FOR_REFERENCES)
    profiles = {each.journal: in_words(each.facts) for each in answer.journals or answer.nearest}
    return Recommendation(**vars(answer), profiles=profiles, notes=tuple(notes))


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
    forecast, known = finder.forecast, finder.journals.count().row(0, named=True)
    return Catalogue(
        run=finder.run,
        size_prior=finder.size_prior,
        journals=candidates,
        forecast=forecast.claim if forecast else None,
        forecast_basis=forecast.basis if forecast else None,
        facts=[fact for fact in FACTS if known.get(fact)],
    )
