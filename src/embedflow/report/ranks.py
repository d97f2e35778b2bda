"""The models' ranks, as the sections compare them."""

from typing import Any

import polars as pl

from embedflow.report.results import Results
from embedflow.studies.intervals import Interval, mean_interval


def metric_rows(results: Results, field: str) -> list[dict[str, Any]]:
    rows = results.facts.get("metrics", {}).get("rows", [])
    return [row for row in rows if row["field"] == field]


def ranks_of(results: Results, model: str, field: str) -> pl.Series:
    """Every model ranks a field's test articles in the same order, so these can be paired."""
    ranks = results.scan("metrics", "ranks.parquet").filter(model=model, field=field)
    return ranks.select("rank").collect().to_series()


def mrr_lead(results: Results, model: str, rival: str, field: str) -> Interval:
    own, other = (ranks_of(results, name, field).to_numpy() for name in (model, rival))
    return mean_interval(1 / own - 1 / other)
