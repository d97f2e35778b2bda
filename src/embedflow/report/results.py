"""What a section of the report is written from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from embedflow.corpus.articles import Selected, ShardTexts
from embedflow.intervals import Interval, mean_interval
from embedflow.journals.ranks import Ranks
from embedflow.outputs import Outputs
from embedflow.settings.model import Settings
from embedflow.tables import read_parquet


@dataclass(frozen=True)
class Results:
    """The outputs of the stages that ran, by stage name. Any study may be missing."""

    outputs: Outputs
    facts: Mapping[str, Mapping[str, Any]]
    settings: Settings  # only the keys that the report stage declares
    left_out: Sequence[str] = ()  # a sentence for each reason

    def __contains__(self, stage: str) -> bool:
        return stage in self.facts

    def titles(self, articles: Sequence[int]) -> pl.Series:
        return Selected.of(self.outputs).texts("title", articles, ShardTexts.of(self.outputs))

    def read(self, stage: str, file: str) -> pl.DataFrame:
        """A small table that a stage wrote for the report."""
        return read_parquet(self.outputs.artifact(stage).folder / file)


def how_held_out(results: Results) -> str:
    year = results.settings.split.test_from_year
    return f"of {year} and later" if year else "drawn at random"


def metric_rows(results: Results, field: str) -> list[dict[str, Any]]:
    rows = results.facts.get("metrics", {}).get("rows", [])
    return [row for row in rows if row["field"] == field]


def ranks_of(results: Results, model: str, field: str) -> pl.Series:
    ranks = Ranks.of(results.outputs).of_model(model, field)
    return ranks.select("rank").collect().to_series()


def mrr_lead(results: Results, model: str, rival: str, field: str) -> Interval:
    own, other = (ranks_of(results, name, field).to_numpy() for name in (model, rival))
    return mean_interval(1 / own - 1 / other)
