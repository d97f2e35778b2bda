"""What each point of a sweep scored, how that differs from the first, and the result files."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy.stats import pearsonr, rankdata

from embedflow.errors import InputError
from embedflow.intervals import Interval, bootstrap_interval, mean_interval
from embedflow.journals.ranks import Ranks
from embedflow.keywords.scores import KdrScores
from embedflow.report.document import Document
from embedflow.report.page import write_page
from embedflow.report.sweep import sweep_document
from embedflow.spreadsheet import write_csv
from embedflow.store.results import deliver
from embedflow.store.runs import RunRecord
from embedflow.sweep.points import Point, Sweep
from embedflow.tables import scan_parquet

_Compare = Callable[[pl.DataFrame], Interval]

_RESAMPLES = 400
_FEWEST_PAIRS = 20  # resamples of fewer may hold a single rating

Row = dict[str, Any]
_DIFFERENCES = {
    "measure": str,
    "point": str,
    "model": str,
    "value": float,
    "difference": float,
    "low": float,
    "high": float,
    "n_paired": int,
    "median_rank": float,
    "memory_bytes": int,
    "seconds": float,
}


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
        ranks = Ranks.of(run).of_model(row["model"], row["field"])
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
    for (source, origin), mean in run.figures.mean_kdr.items():
        lists = KdrScores.of(run).scan().filter(keyword_source=source)
        lists = lists.filter(origin=origin) if origin else lists
        items = lists.select("id", pl.col("origin").fill_null(""), value="kdr").drop_nulls()
        measure = f"Mean KDR of {source} keywords" + (f", {origin}" if origin else "")
        yield Score(measure, mean, items, _mean_gain)


def _scan(run: RunRecord, stage: str, file: str) -> pl.LazyFrame:
    return scan_parquet(run.artifact(stage).folder / file)


def correlation_gain(pairs: pl.DataFrame) -> Interval:
    """The mean over sets of the gain in Spearman's correlation, with a paired bootstrap interval.

    A row is a pair that both cover: its set, rating, and the cosines `value` and `baseline`.
    """
    rng, gains, n = np.random.default_rng(0), [], 0
    for rated in pairs.partition_by("set"):
        if len(rated) >= _FEWEST_PAIRS:
            draws = rng.integers(len(rated), size=(1 + _RESAMPLES, len(rated)))
            draws[0] = np.arange(len(rated))
            rating, own, other = (
                rankdata(rated[column].to_numpy()[draws], axis=1)
                for column in ("rating", "value", "baseline")
            )
            gains.append(pearsonr(rating, own, axis=1)[0] - pearsonr(rating, other, axis=1)[0])
            n += len(rated)
    if not gains:
        return Interval(math.nan, math.nan, math.nan, 0)
    observed, *resampled = np.mean(gains, axis=0)
    return bootstrap_interval(observed, np.array(resampled), n)


@dataclass(frozen=True)
class Comparison:
    out: Path
    document: Document


def compare(sweep: Sweep, runs: Sequence[RunRecord]) -> Comparison:
    """Write the comparison of the points' finished runs."""
    baselines: dict[str, Score] = {}
    summary: list[Row] = []
    differences: list[Row] = []
    cautions = []
    for point, run in zip(sweep.points, runs, strict=True):
        scores = scores_of(run)
        summary += _summary_rows(point, run, scores)
        for measure, score in _by_measure(scores).items():
            baseline = baselines.setdefault(measure, score)
            differences.append(_difference_row(measure, point, score, baseline))
        cautions += [
            f"Left out at {point.label}: {r}" for r in dict.fromkeys(run.left_out.values())
        ]
    if not differences:
        raise InputError(" ".join(["No point has a score to compare.", *cautions[:1]]))

    table = pl.DataFrame(differences, _DIFFERENCES).fill_nan(None)
    table = pl.concat(table.partition_by("measure"))
    document = sweep_document(table, list(sweep.points[0].values), cautions)
    out = (sweep.out or runs[-1].out).absolute()
    writers = {
        "sweep.csv": partial(write_csv, _summary_table(summary, sweep.points[0])),
        "differences.csv": partial(write_csv, table),
        "report.html": partial(write_page, document),
    }
    deliver(out, writers)
    return Comparison(out, document)


def _by_measure(scores: list[Score]) -> dict[str, Score]:
    """A point's last TF-IDF model goes by the family's name, so that grids can be compared."""
    tfidf = {
        s.details["field"]: s for s in scores if s.details.get("model", "").startswith("tfidf")
    }
    renamed = {score.measure: mrr_measure("TF-IDF", field) for field, score in tfidf.items()}
    return {renamed.get(score.measure, score.measure): score for score in scores}


def _difference_row(measure: str, point: Point, score: Score, baseline: Score) -> Row:
    row = score.details | {"measure": measure, "point": point.label, "value": score.value}
    if score is baseline:
        return row
    gain = score.difference_from(baseline)
    return row | {"difference": gain.mean, "low": gain.low, "high": gain.high, "n_paired": gain.n}


def _summary_rows(point: Point, run: RunRecord, scores: list[Score]) -> list[Row]:
    """The rows of `metrics.csv`, each with the scores that belong to the whole point."""
    extras: Row = {}
    for score in scores:
        if "model" not in score.details:
            extras[score.measure] = score.value
            extras |= {name: value for name, value in score.details.items() if name != "seconds"}
    extras = {"_".join(name.lower().replace(",", "").split()): v for name, v in extras.items()}
    extras["training_seconds"] = run.notes.get("vectors", {}).get("training_seconds")
    return [point.values | row | extras | {"run": run.id} for row in run.metrics or [{}]]


def _summary_table(rows: list[Row], first: Point) -> pl.DataFrame:
    widest = max(rows, key=len)
    columns = dict.fromkeys([*first.values, *widest, *(name for row in rows for name in row)])
    # Not strict: a setting may be a number at one point and "auto" at another.
    return pl.DataFrame({name: [row.get(name) for row in rows] for name in columns}, strict=False)
