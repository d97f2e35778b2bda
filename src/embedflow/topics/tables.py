"""The stored tables of the study `trends`, and what they say of one journal."""

from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
import polars as pl

from embedflow.characters import whole_characters
from embedflow.corpus.articles import Selected
from embedflow.corpus.journals import did_you_mean, journal_rows
from embedflow.errors import InputError
from embedflow.outputs import Output, Outputs
from embedflow.spreadsheet import write_csv
from embedflow.tables import read_parquet

GROWING, FADING, NO_CLEAR_TREND, UNKNOWN = "growing", "fading", "no clear trend", "unknown"
OWN_PORTFOLIO = "Your portfolio"


def write_tables(folder: Path, **tables: pl.DataFrame) -> None:
    """Each as CSV for users, and as Parquet for the report and `Trends`."""
    for name, table in tables.items():
        rounded = table.with_columns(pl.col(pl.Float32, pl.Float64).round_sig_figs(4)).rechunk()
        rounded.write_parquet(folder / f"{name}.parquet")
        write_csv(rounded, folder / f"{name}.csv")


def clearest(topics: pl.DataFrame, trend: str) -> pl.DataFrame:
    """The growing or fading ones, by the bound nearer to zero: a small topic's estimate is wild."""
    bound = -pl.col("growth_low") if trend == GROWING else pl.col("growth_high")
    return topics.filter(trend=trend).sort(bound, maintain_order=True)


class Topics(Output):
    """A topic's number is its row."""

    stage = "topics"
    TABLE: ClassVar = "topics.parquet"
    OF_ARTICLE: ClassVar = "topic_of_article.npy"
    ARTICLES: ClassVar = "article_topics.parquet"

    def table(self) -> pl.DataFrame:
        """topic (its name), phrases, cohesion, and the typical_title, _doi and _ids."""
        return read_parquet(self.folder / self.TABLE)

    def of_article(self) -> np.ndarray:
        """Negative for an article without one."""
        return np.load(self.folder / self.OF_ARTICLE)


@dataclass(frozen=True)
class JournalTopic:
    topic: str
    articles: int
    share_of_journal: float
    share_of_topic: float
    home: bool
    trend: str
    """That of the topic in the whole corpus: growing, fading, no clear trend or unknown."""


@dataclass(frozen=True)
class Overlap:
    other: str
    other_publisher: str | None
    other_articles: int
    overlap: float
    """From 0, with no topic in common, to 1, with the same mix."""
    shared_topics: list[str]
    competitor: bool
    same_publisher: bool
    same_portfolio: bool


@dataclass(frozen=True)
class JournalTrends:
    journal: str
    topics: list[JournalTopic]
    """The largest first."""
    drift: str
    """In words."""
    overlaps: list[Overlap]
    """With its competitors, and the nearest of its publisher and portfolio. The highest first."""


@dataclass(frozen=True, repr=False)
class Trends:
    """Each table is the result file of its name."""

    _selected: Selected
    _topics: Topics
    _trends: Path
    _overlap: Path | None

    @classmethod
    def of(cls, run: Outputs) -> Self:
        if not run.has("trends"):
            raise InputError(
                "This run has no topics. Make them with `embedflow run --only trends`."
            )
        overlap = run.artifact("overlap").folder if run.has("overlap") else None
        return cls(Selected.of(run), Topics.of(run), run.artifact("trends").folder, overlap)

    @cached_property
    def topics(self) -> pl.DataFrame:
        return read_parquet(self._trends / "topics.parquet")

    @property
    def article_topics(self) -> pl.DataFrame:
        return read_parquet(self._topics.folder / Topics.ARTICLES)

    @property
    def topic_years(self) -> pl.DataFrame:
        return read_parquet(self._trends / "topic_years.parquet")

    @cached_property
    def topic_journals(self) -> pl.DataFrame:
        return read_parquet(self._trends / "topic_journals.parquet")

    @cached_property
    def drift(self) -> pl.DataFrame:
        return read_parquet(self._trends / "drift.parquet")

    @property
    def gaps(self) -> pl.DataFrame:
        return read_parquet(self._trends / "gaps.parquet")

    @cached_property
    def overlap(self) -> pl.DataFrame:
        return self._between_journals("overlap")

    @property
    def portfolios(self) -> pl.DataFrame:
        return self._between_journals("portfolios")

    @property
    def competitors(self) -> pl.DataFrame:
        return self._between_journals("competitors")

    def journal(self, name: str) -> JournalTrends:
        """By any of its names, or an ISSN."""
        journals, name = self._selected.journals(), whole_characters(name)
        if name not in journals["journal"]:
            row = journal_rows(journals, pl.Series([name])).item()
            if row is None:
                hint = did_you_mean(name, journals["journal"])
                raise InputError(f"{name!r} is not among the corpus's journals.{hint}")
            name = journals["journal"][row]
        topics = (
            self.topic_journals.filter(journal=name)
            .join(self.topics.select("topic", "trend"), on="topic")
            .sort("articles", "topic", descending=[True, False])
        )
        drift = self.drift.filter(journal=name)["summary"]
        pairs = self.overlap.filter(journal=name) if self._overlap else pl.DataFrame()
        return JournalTrends(
            name,
            [JournalTopic(**row) for row in topics.drop("journal").to_dicts()],
            next(iter(drift), "It has too few articles in comparable years to tell a drift."),
            [Overlap(*(row[f.name] for f in fields(Overlap))) for row in pairs.to_dicts()],
        )

    def _between_journals(self, name: str) -> pl.DataFrame:
        if self._overlap is None:
            raise InputError("The corpus has too few journals to compare. See the run's report.")
        return read_parquet(self._overlap / f"{name}.parquet")
