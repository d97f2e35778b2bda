"""What every ranker stores, and all rankers' ranks together under the user's ids and names."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from embedflow.outputs import Output, Stored
from embedflow.tables import parquet_writer, scan_parquet

RANKER_PREFIX = "rank "
"""The stages whose names start so are rankers."""

_RANKS = "ranks.parquet"
_COLUMNS = ("journal", "rank", "score", "best_journal")

Facts = dict[str, Any]


@dataclass(frozen=True)
class Ranking:
    """One model's ranks of the test articles that have one field."""

    model: str
    field: str
    articles: np.ndarray
    ranks: pl.DataFrame
    """As `rank_journals` gives them, a row for each of the articles."""
    memory_bytes: int
    seconds: float

    def as_table(self) -> pl.DataFrame:
        names = {"model": pl.lit(self.model), "field": pl.lit(self.field)}
        numbered = self.ranks.with_columns(pl.Series("article", self.articles, pl.Int32), **names)
        return numbered.select("article", *names, *_COLUMNS)


def write_rankings(rankings: Iterable[Ranking], folder: Path, facts: Facts, notes: Facts) -> None:
    """A ranker's output. Timings are notes, so that they are no part of its content."""
    memory, seconds = facts.setdefault("memory_bytes", {}), notes.setdefault("seconds", {})
    with parquet_writer(folder / _RANKS, "lz4") as write:
        for ranking in rankings:
            write(ranking.as_table())
            memory.setdefault(ranking.field, {})[ranking.model] = ranking.memory_bytes
            seconds.setdefault(ranking.field, {})[ranking.model] = round(ranking.seconds, 3)


def read_rankings(ranker: Stored) -> Iterator[Ranking]:
    """One at a time, since all of them hold each test article many times."""
    stored = scan_parquet(ranker.folder / _RANKS)
    for model, field in (
        stored.select("model", "field").unique(maintain_order=True).collect().rows()
    ):
        rows = stored.filter(model=model, field=field).collect()
        memory, seconds = ranker.facts["memory_bytes"], ranker.notes["seconds"]
        articles, ranks = rows["article"].to_numpy(), rows.select(_COLUMNS)
        yield Ranking(model, field, articles, ranks, memory[field][model], seconds[field][model])


class Ranks(Output):
    """Every model ranks a field's test articles in the same order, so its rows can be paired."""

    stage = "metrics"

    @staticmethod
    def write(parts: Iterable[pl.DataFrame], folder: Path) -> None:
        with parquet_writer(folder / _RANKS, "zstd") as write:
            for part in parts:
                write(part.select("id", "model", "field", *_COLUMNS))

    @property
    def metrics(self) -> list[Facts]:
        """A row for each model and field."""
        return self.facts["rows"]

    @property
    def chance(self) -> Mapping[str, float]:
        return self.facts["chance"]

    def scan(self) -> pl.LazyFrame:
        """id, model, field, journal, rank, score and best_journal."""
        return scan_parquet(self.folder / _RANKS)

    def of_model(self, model: str, field: str) -> pl.LazyFrame:
        return self.scan().filter(model=model, field=field)
