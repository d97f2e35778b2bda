"""Gather every model's ranks under the user's ids and names, and summarise them."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from embedflow.errors import Unsuitable
from embedflow.journals.metrics import chance, summarise
from embedflow.stages.job import Job
from embedflow.tables import ROW_GROUP, parquet_writer, read_parquet, scan_parquet


def build(job: Job) -> None:
    rank_stages = [job.input(name) for name in job.inputs if name.startswith("rank ")]
    if not rank_stages:
        raise Unsuitable(next(iter(job.left_out.values()), "No content model is in this run."))
    split = job.input("split").folder
    names = read_parquet(split / "journals.parquet")["journal"]
    tested = _test_ids(split)

    def as_named(ranks: pl.DataFrame) -> pl.DataFrame:
        ids = tested["id"].gather(tested["article"].search_sorted(ranks["article"]))
        journals = [names.gather(ranks[c]).alias(c) for c in ("journal", "best_journal")]
        return ranks.with_columns(*journals, article=ids).rename({"article": "id"})

    rows, seconds = [], []
    with parquet_writer(job.out / "ranks.parquet", "zstd") as write:
        for stage in rank_stages:
            for model, field, ranks in _each_model(stage.folder / "ranks.parquet"):
                for part in ranks.iter_slices(ROW_GROUP):
                    write(as_named(part))
                memory = {"memory_bytes": stage.facts["memory_bytes"][field][model]}
                rows.append({"model": model, "field": field} | summarise(ranks) | memory)
                seconds.append(stage.notes["seconds"][field][model])
    job.facts.update(rows=rows, chance=chance(len(names)))
    job.notes["seconds"] = seconds
    pl.DataFrame(rows).write_parquet(job.out / "metrics.parquet")


def _test_ids(split: Path) -> pl.DataFrame:
    sides = read_parquet(split / "sides.parquet").filter("test")
    ids = scan_parquet(split / "split.parquet").filter(side="test").select("id")
    return sides.select("article").hstack(ids.collect())


def _each_model(path: Path) -> Iterator[tuple[str, str, pl.DataFrame]]:
    """One model and field at a time, since all of them hold each test article many times."""
    ranks = scan_parquet(path)
    for model, field in ranks.select("model", "field").unique(maintain_order=True).collect().rows():
        yield model, field, ranks.filter(model=model, field=field).collect()
