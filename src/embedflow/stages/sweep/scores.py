"""What each point of a sweep scored, and how that differs from the first on the same items."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from embedflow.store.runs import RunRecord
from embedflow.studies.intervals import Interval, mean_interval
from embedflow.studies.rated_pairs import correlation_gain
from embedflow.tables import scan_parquet

_Compare = Callable[[pl.DataFrame], Interval]


@dataclass(frozen=True)
class Score:
    measure: str
    value: float
    items: pl.LazyFrame
    """A `value` for each article or word pair; the other columns identify it."""
    compare: _Compare
    """Given the shared items, with the other point's values as `baseline`."""
    details: dict[str, Any] = field(default_factory=dict)

    def difference_from(self, baseline: "Score") -> Interval:
        keys = [name for name in self.items.collect_schema() if name != "value"]
        other = baseline.items.rename({"value": "baseline"})
        return self.compare(self.items.join(other, on=keys, maintain_order="left").collect())


def scores_of(run: RunRecord) -> list[Score]:
    return [*_ranking(run), *_similarity(run), *_keywords(run)]


def mrr_measure(model: str, text_field: str) -> str:
    return f"MRR of {model}" + ("" if text_field == "both" else f" on {text_field}s")


def _mean_gain(items: pl.DataFrame) -> Interval:
    return mean_interval((items["value"] - items["baseline"]).to_numpy())


def _ranking(run: RunRecord) -> Iterator[Score]:
    for row in run.metrics:
        ranks = _scan(run, "metrics", "ranks.parquet").filter(
            model=row["model"], field=row["field"]
        )
        items = ranks.select("id", value=1 / pl.col("rank"))
        yield Score(mrr_measure(row["model"], row["field"]), row["mrr"], items, _mean_gain, row)


def _similarity(run: RunRecord) -> Iterator[Score]:
    if not run.has("word similarity"):
        return
    sets = _scan(run, "word similarity", "similarity.parquet").collect().drop_nulls("spearman")
    if sets.is_empty():
        return
    items = _scan(run, "word similarity", "cosines.parquet").rename({"cosine": "value"})
    details = dict(sets.select("set", "spearman").rows())
    details["pairs_covered"] = sets["covered"].sum()
    details["seconds"] = run.notes.get("vectors", {}).get("training_seconds")
    yield Score(
        "Word similarity", sets["spearman"].to_numpy().mean(), items, correlation_gain, details
    )


def _keywords(run: RunRecord) -> Iterator[Score]:
    for row in run.facts.get("kdr", {}).get("statistics", []):
        source, origin = row["keyword_source"], row["origin"]
        if row["mean"] is None:
            continue
        lists = _scan(run, "kdr", "kdr.parquet").filter(keyword_source=source)
        lists = lists.filter(origin=origin) if origin else lists
        items = lists.select("id", pl.col("origin").fill_null(""), value="kdr").drop_nulls()
        measure = f"Mean KDR of {source} keywords" + (f", {origin}" if origin else "")
        yield Score(measure, row["mean"], items, _mean_gain)


def _scan(run: RunRecord, stage: str, file: str) -> pl.LazyFrame:
    return scan_parquet(run.artifact(stage).folder / file)
