"""The scores of all of a corpus's keyword lists, each placed among its peers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from embedflow.keywords.peers import PEER_COLUMNS, Peers, doubt
from embedflow.outputs import Output
from embedflow.parallel import Advance
from embedflow.tables import parquet_writer, read_parquet, scan_parquet

_SCORES = "kdr.parquet"
_PREFIXES = {"kdr": "", "numerator": "numerator_", "denominator": "denominator_"}
_STATISTICS = {"mean": "mean", "median": "median", "sd": "std", "min": "min", "max": "max"}


class KdrScores(Output):
    stage = "kdr"

    @staticmethod
    def write(
        parts: Sequence[Path],
        journals: pl.Series,
        min_coverage: float,
        folder: Path,
        advance: Advance,
    ) -> list[dict[str, object]]:
        """From files of the rows of `score_lists`. Gives the statistics."""
        doubts = doubt(min_coverage)
        reliable = (scan_parquet(p).filter(doubts.is_null()).select(PEER_COLUMNS) for p in parts)
        peers = Peers.write((lists.collect() for lists in reliable), folder)
        with parquet_writer(folder / _SCORES, "zstd") as write:
            for done, path in enumerate(parts):
                advance(done, len(parts))
                scores = read_parquet(path).with_columns(doubts)
                scores = scores.hstack(peers.place(scores).select("percentile", "n_peers"))
                write(scores.with_columns(journal=journals.gather(scores["journal"])))
        return _statistics(scan_parquet(folder / _SCORES))

    @property
    def statistics(self) -> list[dict[str, Any]]:
        """A row for each source of keywords, and each origin of index terms."""
        return self.facts["statistics"]

    def scan(self) -> pl.LazyFrame:
        """A row for each list: its article, source and origin, its scores, and its percentile."""
        return scan_parquet(self.folder / _SCORES)

    def peers(self) -> Peers:
        return Peers.load(self.folder)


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
