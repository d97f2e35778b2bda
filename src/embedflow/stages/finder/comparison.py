"""Set the finder beside the run's other models and the size-only baseline, with intervals."""

import polars as pl

from embedflow.finder.intervals import ranks_by_size, with_intervals
from embedflow.stages.job import Job
from embedflow.tables import read_parquet, scan_parquet


def build(job: Job) -> None:
    sides = read_parquet(job.input("split").folder / "sides.parquet")
    train, test = (sides.filter(test=side)["journal"].to_numpy() for side in (False, True))
    rows = [{"model": "size alone", "field": "none", **with_intervals(ranks_by_size(train, test))}]
    metrics = job.input("metrics")
    every_rank = scan_parquet(metrics.folder / "ranks.parquet").drop("id", "score")
    for row in metrics.facts["rows"]:
        name = {"model": row["model"], "field": row["field"]}
        rows.append(name | with_intervals(every_rank.filter(**name).collect()))
    pl.DataFrame(rows).write_parquet(job.out / "comparison.parquet")
