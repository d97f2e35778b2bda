"""The finder's answers. Their fields are also those of the JSON."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from embedflow.journals.facts.profile import JournalProfile
from embedflow.notebook import Tabular

NOTHING_FITS = "Nothing in this list fits."
TOO_OLD_FOR_REFERENCES = "This finder cannot read references. `embedflow run` fits one that can."

_FEWEST_TO_JUDGE = 50


@dataclass(frozen=True)
class SimilarArticle:
    """An article of the journal. `similarity` is a cosine from 0 to 1; `url` is its DOI link."""

    title: str | None
    year: int | None
    doi: str | None
    url: str | None
    similarity: float


@dataclass(frozen=True)
class Suggestion:
    """A journal for the manuscript.

    `probability` is the chance that an article like it appears there.
    `probability_among_candidates` is that chance if it appears in one of the journals that pass
    the filters. `terms` are those that count most for the journal, and `cited` is how many of its
    articles the manuscript cites.
    """

    rank: int
    journal: str
    publisher: str | None
    probability: float
    probability_among_candidates: float
    terms: list[str] = field(default_factory=list)
    similar_articles: list[SimilarArticle] = field(default_factory=list)
    cited: int = 0
    facts: JournalProfile = field(default_factory=JournalProfile)


@dataclass(frozen=True)
class NearJournal:
    """One of those nearest to a text that is unlike the corpus. No chance can be given."""

    journal: str
    publisher: str | None
    facts: JournalProfile


@dataclass(frozen=True)
class Place:
    """A point on the journal map."""

    x: float
    y: float


@dataclass(frozen=True)
class Manuscript:
    """What was read. `matched_references` of the references cite a journal of the corpus."""

    abstract: str | None
    keywords: list[str]
    references: list[str]
    matched_references: int


@dataclass(frozen=True)
class Answer(Tabular):
    """The journals for one manuscript.

    Without a good match there are none: `reason` says why, and `nearest` has the nearest.
    `nothing_fits` if no journal that passes the filters has a real chance, which `reason` says too.
    `another_journal` is the chance of a journal that is no candidate.
    """

    id: str | None
    title: str | None
    run: str
    good_match: bool
    reason: str | None = None
    another_journal: float | None = None
    journals: list[Suggestion] = field(default_factory=list)
    place: Place | None = None
    nothing_fits: bool = False
    nearest: list[NearJournal] = field(default_factory=list)
    manuscript: Manuscript | None = None


@dataclass(frozen=True)
class Fit(Tabular):
    """How well one submission fits a journal.

    `percentile` places it among `compared_with` held-out articles: the journal's own, and for a
    small one `borrowed` from journals of its size. `rank` is the journal's place among all
    candidates. A misfit has `better_homes`, or a `reason` why there are none. If the finder
    lacks the submission's own journal, `known_journal` is false and nothing was measured.
    """

    id: str | None
    title: str | None
    run: str
    journal: str | None
    misfit: bool
    reason: str | None = None
    percentile: float | None = None
    compared_with: int = 0
    rank: int | None = None
    better_homes: list[Suggestion] = field(default_factory=list)
    borrowed: int = 0
    good_match: bool = True
    nearest: list[NearJournal] = field(default_factory=list)
    manuscript: Manuscript | None = None
    known_journal: bool = True


@dataclass(frozen=True)
class Competitor:
    """`share` is the mean probability that the journal's own held-out articles give to this one."""

    journal: str
    publisher: str | None
    share: float
    run: str
    facts: JournalProfile = field(default_factory=JournalProfile)


@dataclass(frozen=True)
class Forecast:
    """How the finder did on the corpus's latest articles, before it had learned from them.

    `years` are theirs, or empty if they were drawn at random. `rows` are those of forecast.csv.
    """

    years: list[int]
    rows: list[dict[str, float | str]]

    @property
    def claim(self) -> str:
        rows = {row["input"]: row for row in self.rows}
        text = rows["text"]
        if int(text["n_test"]) < _FEWEST_TO_JUDGE:
            return f"No forecast can rest on {text['n_test']} test articles. Export more records."
        claim = (
            f"Expect the right journal in the first ten for {text['hit_at_10']:.0%} of "
            f"{'new manuscripts' if self.years else 'articles like these'}, and first for "
            f"{text['hit_at_1']:.0%}."
        )
        if (citing := rows.get("references")) and int(citing["n_test"]) >= _FEWEST_TO_JUDGE:
            claim += f" With references: {citing['hit_at_10']:.0%} and {citing['hit_at_1']:.0%}."
        return claim

    @property
    def basis(self) -> str:
        n_test = max(int(row["n_test"]) for row in self.rows)
        misses = "An article whose journal cannot be suggested counts as a miss."
        if not self.years:
            return (
                f"The corpus has no usable years, so the test is on {n_test:,} articles drawn at "
                f"random, and new manuscripts will do worse. {misses}"
            )
        years = " to ".join(map(str, dict.fromkeys(self.years)))
        return f"Tested on {n_test:,} articles of {years}, from the earlier ones alone. {misses}"


def forecast_in(description: Mapping[str, Any], *, size_prior: bool) -> Forecast | None:
    """From a finder's description, which has rows for either prior."""
    if not (stored := description.get("forecast")):
        return None
    return Forecast(stored["years"], stored["by size" if size_prior else "of equal size"])
