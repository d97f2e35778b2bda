"""The journal finder's routes for one manuscript."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from embedflow.corpus.manuscripts import Manuscripts
from embedflow.finder.answers import TOO_OLD_FOR_REFERENCES, Answer, Fit, NearJournal, Suggestion
from embedflow.finder.filters import JournalFilter
from embedflow.finder.finder import finder_of
from embedflow.journals.facts.profile import in_words
from embedflow.web.routes import Answering

MOST_JOURNALS = 100

router = APIRouter()


class Filters(BaseModel):
    model_config = ConfigDict(extra="forbid")

    publishers: list[str] = Field(
        [], max_length=100, description="Only these publishers' journals."
    )
    journals: list[str] = Field([], max_length=20_000, description="Only these names or ISSNs.")
    active_since: int | None = Field(
        None, ge=0, le=9999, description="Only those with an article in the corpus since then."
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


class Question(Filters):
    """A manuscript, and the journals to choose among."""

    title: str | None = None
    abstract: str | None = Field(None, description="A title alone works too.")
    references: str | list[str] = Field(
        "", description="A list, or one text in any usual style, BibTeX, RIS or DOIs."
    )
    top: int = Field(10, ge=1, le=MOST_JOURNALS, description=f"1 to {MOST_JOURNALS} journals.")


class ScopeQuestion(Question):
    """A submission and its journal. The filters bound the better homes."""

    journal: str = Field(max_length=1000, description="A name or an ISSN.")


@dataclass(frozen=True)
class Recommendation(Answer):
    """The journals for one manuscript.

    Without a good match there are none: `reason` says why, and `nearest` has the nearest.
    `nothing_fits` if no journal that passes the filters has a real chance. `another_journal` is
    the chance of a journal that is no candidate. `notes` name what in the filters matched no
    candidate, `removed_best` is the likeliest journal if they removed it, and `profiles` has each
    journal's facts in words.
    """

    profiles: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    removed_best: Suggestion | None = None


@dataclass(frozen=True)
class Verdict(Fit):
    """How well one submission fits a journal.

    `percentile` places it among `compared_with` held-out articles, of which `borrowed` are from
    journals of its size. `rank` is the journal's place among all candidates. A misfit has
    `better_homes`, or a `reason` why there are none. `profiles` has their facts in words.
    """

    profiles: dict[str, str] = field(default_factory=dict)


def _profiles(journals: Iterable[Suggestion | NearJournal]) -> dict[str, str]:
    return {each.journal: in_words(each.facts) for each in journals}


@router.post("/api/recommend")
def recommend(question: Question, answering: Answering) -> Recommendation:
    """The likeliest journals for a manuscript, with the evidence for each."""
    finder = answering.get("finder", finder_of)
    selection = finder.select(question.among)
    ask = partial(
        finder.recommend,
        question.title,
        question.abstract,
        references=question.references,
        size_prior=question.size_prior,
    )
    answer, removed = ask(top=question.top, among=selection), None
    if answer.journals and len(selection.journals) < len(finder.journals):
        (best,) = ask(top=1, evidence=False).journals
        removed = None if best.journal == answer.journals[0].journal else best
    notes = [*answering.caveats("finder"), *selection.notes]
    if question.references and not finder.reads_references:
        notes.append(TOO_OLD_FOR_REFERENCES)
    profiles = _profiles(answer.journals or answer.nearest)
    return Recommendation(
        **vars(answer), profiles=profiles, notes=tuple(notes), removed_best=removed
    )


@router.post("/api/scope")
def scope(question: ScopeQuestion, answering: Answering) -> Verdict:
    """How well a submission fits a journal, with better homes if it does not."""
    (fit,) = answering.get("finder", finder_of).scope(
        question.journal,
        Manuscripts.from_text(question.title, question.abstract),
        top=question.top,
        among=question.among,
        size_prior=question.size_prior,
    )
    return Verdict(**vars(fit), profiles=_profiles(fit.better_homes or fit.nearest))
