"""All sources' scores as one table, each list placed among its peers."""

from dataclasses import asdict

import polars as pl

from embedflow.keywords.kdr import Scoring
from embedflow.keywords.peers import PEER_COLUMNS, Peers, doubt
from embedflow.stages.job import Job
from embedflow.tables import parquet_writer, read_parquet, scan_parquet
from embedflow.text.tokenizer import TOKENIZER

_PREFIXES = {"kdr": "", "numerator": "numerator_", "denominator": "denominator_"}
_STATISTICS = {"mean": "mean", "median": "median", "sd": "std", "min": "min", "max": "max"}


def build(job: Job) -> None:
    sources = sorted(name for name in job.inputs if name.startswith("kdr "))
    parts = [path for name in sources for path in sorted(job.input(name).folder.glob("part-*"))]
    doubts = doubt(job.settings.kdr.min_coverage)
    reliable = (scan_parquet(path).filter(doubts.is_null()).select(PEER_COLUMNS) for path in parts)
    peers = Peers.write((lists.collect() for lists in reliable), job.out)
    names = read_parquet(job.input("select").folder / "journals.parquet")["journal"]
    with parquet_writer(job.out / "kdr.parquet", "zstd") as write:
        for done, path in enumerate(parts):
            job.advance(done, len(parts))
            scores = read_parquet(path).with_columns(doubts)
            scores = scores.hstack(peers.place(scores).select("percentile", "n_peers"))
            write(scores.with_columns(journal=names.gather(scores["journal"])))
    job.facts["statistics"] = _statistics(scan_parquet(job.out / "kdr.parquet"))
    kdr = job.settings.kdr
    measure = kdr.distance, kdr.cost, kdr.side, kdr.against
    scoring = Scoring(*measure, kdr.compose_rare_words, kdr.min_coverage, TOKENIZER)
    job.facts["scoring"] = asdict(scoring)


def _statistics(scores: pl.LazyFrame) -> list[dict[str, object]]:
    """Authors' keywords are one group. Index terms of different origins are never pooled."""
    origin = pl.when(pl.col("keyword_source") != "author").then("origin")
    groups = (
        scores.group_by("keyword_source", origin)
        .agg(
            lists=pl.len(),
            scored=pl.col("kdr").count(),
            reliable=pl.col("doubt").null_count(),
            losing_a_keyword=(pl.col("n_lost") > 0).sum(),
        )
        .sort("keyword_source", "lists", "origin", descending=[False, True, False])
        .collect()
        .to_dicts()
    )
    # A median needs all the values, so one column of one group is read at a time.
    for group in groups:
        own = scores.filter(
            origin.eq_missing(group["origin"]), keyword_source=group["keyword_source"]
        )
        for column, prefix in _PREFIXES.items():
            values = own.select(column).collect()
            group |= values.select(
                getattr(pl.col(column), function)().round(6).alias(prefix + name)
                for name, function in _STATISTICS.items()
            ).row(0, named=True)
    return groups
