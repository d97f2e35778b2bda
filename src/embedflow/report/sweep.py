"""A sweep's report: one table and one plot that compare its points."""

import math
from typing import Any

import polars as pl

from embedflow.intervals import Interval
from embedflow.phrases import counted, listed
from embedflow.report.document import (
    Axis,
    Chart,
    Column,
    Document,
    Finding,
    Guide,
    Section,
    Series,
    Table,
    Text,
    table,
)
from embedflow.report.wording import bounds, difference, signed

# Variants that mostly move with the model that they vary. The CSV files keep them.
_MINOR_MEASURES = r"^MRR of (tfidf-|embedding-(tfidf|10k|5k|1k-6k) )"


def sweep_document(differences: pl.DataFrame, keys: list[str], cautions: list[str]) -> Document:
    """From the rows of `differences.csv`. A measure's first row is its baseline."""
    main = differences.filter(~pl.col("measure").str.contains(_MINOR_MEASURES))
    moved = main.filter(pl.col("value").n_unique().over("measure") > 1)
    findings = [_finding(rows) for rows in moved.partition_by("measure")] or [
        Finding(
            claim="No score differs between the points.",
            evidence=f"The chosen studies score the same at every value of {listed(keys)}.",
        )
    ]
    shown = moved if len(moved) else main
    method = Text(
        text="Each point is compared with the first on the articles or word pairs that both "
        "scored, so a difference need not equal that between the two values. Intervals are 95% "
        "and allow for the choice of those items, but not for chance in training. Scores that "
        "are the same at every point are only in sweep.csv and differences.csv."
    )
    return Document(
        title=f"A sweep of {counted(differences['point'].n_unique(), 'point')}",
        subtitle=f"Varying {listed(keys)}",
        cautions=cautions,
        sections=[
            Section(
                name="sweep",
                title="Comparison",
                findings=findings,
                blocks=[method, _chart(shown), _table(shown)],
            )
        ],
    )


def _interval(row: dict[str, Any]) -> Interval:
    mean, low, high = (
        math.nan if row[k] is None else row[k] for k in ("difference", "low", "high")
    )
    return Interval(mean, low, high, int(row["n_paired"] or 0))


def _finding(rows: pl.DataFrame) -> Finding:
    baseline, *others = rows.iter_rows(named=True)
    clear = [row for row in others if _interval(row).best_of(len(others)).sign]
    if not clear:
        return Finding(
            claim=f"{baseline['measure']} does not clearly change.",
            evidence=f"It ranges from {rows['value'].to_numpy().min():.3f} to "
            f"{rows['value'].to_numpy().max():.3f}.",
        )
    point = max(clear, key=lambda row: (max(row["difference"], 0), abs(row["difference"])))
    gain = difference(_interval(point).best_of(len(others)), len(others))
    verb = ("rises" if point["difference"] > 0 else "falls") + (" most" if len(clear) > 1 else "")
    return Finding(
        claim=f"{baseline['measure']} {verb} at {point['point']}.",
        evidence=f"It is {point['value']:.3f} there, and {baseline['value']:.3f} at the first "
        f"point ({baseline['point']}). The paired difference is {gain}.",
    )


def _chart(differences: pl.DataFrame) -> Chart:
    is_baseline = pl.col("n_paired").is_null()
    plotted = differences.with_columns(
        difference=pl.when(is_baseline).then(0.0).otherwise("difference")
    )
    return Chart(
        name="differences",
        title="Difference from the first point",
        caption="Lines are 95% paired intervals.",
        x=Axis(label="Paired difference"),
        series=[
            Series(
                name=rows["measure"][0],
                mark="points",
                x=rows["difference"],
                y=rows["point"],
                low=rows["low"],
                high=rows["high"],
            )
            for rows in plotted.partition_by("measure")
        ],
        guides=[Guide(axis="x", at=0, label="")],
        shape="wide",
        headline=True,
    )


def _table(differences: pl.DataFrame) -> Table:
    gains = [
        None if row["n_paired"] is None else _interval(row)
        for row in differences.iter_rows(named=True)
    ]
    frame = differences.with_columns(
        pl.Series("gain", [signed(gain.mean) if gain and gain.n else None for gain in gains]),
        pl.Series("interval", [bounds(gain) if gain else None for gain in gains]),
        megabytes=pl.col("memory_bytes") / 1e6,
    )
    columns = [
        Column("measure", "Measure"),
        Column("point", "Point"),
        Column("value", "Value", ".3f"),
        Column("gain", "Difference", "s"),
        Column("interval", "95% interval", "s"),
        Column("median_rank", "Median rank", ",g"),
        Column("megabytes", "Memory (MB)", ",.1f"),
        Column("seconds", "Seconds", ",.1f"),
    ]
    return table(
        frame,
        [column for column in columns if frame[column.source].is_not_null().any()],
        name="points",
        title="The points compared",
        caption="Word similarity is the mean of Spearman's correlations over the rated sets, and "
        "its seconds are the vectors' training time. TF-IDF is the last model of a point's grid.",
    )
