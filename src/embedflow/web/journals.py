"""The page of each journal, and the routes that tell of journals without a manuscript."""

from dataclasses import dataclass

from fastapi import APIRouter
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

from embedflow.finder.answers import Competitor
from embedflow.finder.finder import finder_of
from embedflow.journals.facts.profile import JournalProfile, facts_in_words
from embedflow.journals.facts.table import FACTS
from embedflow.report.document import JournalMap
from embedflow.report.map import map_of
from embedflow.store.runs import RunRecord
from embedflow.topics.tables import JournalTrends, Trends
from embedflow.web.routes import Answering, page

router = APIRouter()


class Candidate(BaseModel):
    """A journal that can be suggested. `x` and `y` are its place on the map, if it has one."""

    journal: str
    publisher: str | None
    articles: int
    last_year: int | None
    x: float | None
    y: float | None


class Catalogue(BaseModel):
    run: str
    size_prior: bool
    journals: list[Candidate]
    forecast: str | None = Field(description="How often the finder is right, in a sentence.")
    forecast_basis: str | None
    facts: list[str] = Field(description="Those that are known of any journal, for `where`.")
    indexes: list[str]


@dataclass(frozen=True)
class AboutJournal:
    """`in_words` has the known `facts` as phrases. `terms` are common in it and set it apart."""

    run: str
    journal: str
    facts: JournalProfile
    in_words: dict[str, str]
    terms: list[str]
    competitors: list[Competitor]


class MapOfRun(JournalMap):
    run: str


@router.get("/journal", include_in_schema=False)
def journal_page(name: str = "") -> HTMLResponse:
    return page("journal.html", "/journal", name=name)


@router.get("/api/journals")
def journals(answering: Answering) -> Catalogue:
    """Every candidate journal, with its place on the map, and the finder's forecast."""
    finder = answering.get("finder", finder_of)
    rows = finder.journals.select(list(Candidate.model_fields)).to_dicts()
    forecast, known = finder.forecast, finder.journals.count().row(0, named=True)
    indexes = finder.journals["index"].drop_nulls().to_list() if known.get("index") else []
    return Catalogue(
        run=finder.run,
        size_prior=finder.size_prior,
        journals=[Candidate(**row) for row in rows],
        forecast=forecast.claim if forecast else None,
        forecast_basis=forecast.basis if forecast else None,
        facts=[fact for fact in FACTS if known.get(fact)],
        indexes=sorted({index for own in indexes for index in own}),
    )


@router.get("/api/journal")
def about(journal: str, answering: Answering) -> AboutJournal:
    """One journal's facts with their sources, its typical terms and its competitors."""
    finder = answering.get("finder", finder_of)
    name, facts = finder.profile(journal)
    terms, rivals = finder.typical_terms(journal), finder.competitors(journal)
    return AboutJournal(finder.run, name, facts, facts_in_words(facts), terms, rivals)


@router.get("/api/competitors")
def competitors(journal: str, answering: Answering, top: int = 10) -> list[Competitor]:
    """The journals that this one's own articles would most likely go to instead."""
    return answering.get("finder", finder_of).competitors(journal, top=top)


@router.get("/api/trends")
def trends(journal: str, answering: Answering) -> JournalTrends:
    """One journal's topics, its drift, and its overlap with others. It needs the study `trends`."""
    return answering.get("trends", _trends_of).journal(journal)


def _trends_of(run: RunRecord) -> Trends:
    return run.kept_for(Trends.of(run))


@router.get("/api/map")
def journal_map(answering: Answering) -> MapOfRun:
    """The map of the journals that took part in the study `journals`."""
    return answering.get("map", _map_of_run)


def _map_of_run(run: RunRecord) -> MapOfRun:
    return MapOfRun(run=run.id, **dict(map_of(run)))
