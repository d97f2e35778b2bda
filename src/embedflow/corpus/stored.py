"""The text behind the pointers of the selected articles."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from embedflow.corpus.schema import ARTICLE, KEYWORD_COLUMNS, keyword_lists
from embedflow.tables import read_parquet

_Numbers = Any
"""A Series, array or sequence of integers. A null or NaN points at nothing."""


def shard_files(ingested: Path) -> list[Path]:
    return sorted(ingested.glob("part-*.parquet"))


@dataclass(frozen=True)
class ShardTexts:
    parts: Sequence[Path]

    def texts(self, column: str, shard: _Numbers, row: _Numbers) -> pl.Series:
        """The column's value at each (shard, row)."""

        def load(path: Path) -> pl.Series:
            return read_parquet(path, [column]).to_series()

        return self._gather(load, pl.Series(column, dtype=ARTICLE[column]), shard, row)

    def keywords(self, shard: _Numbers, lists: _Numbers) -> pl.Series:
        """The keywords at each (shard, list)."""

        def load(path: Path) -> pl.Series:
            columns = ["origin", "merged_keywords", *KEYWORD_COLUMNS.values()]
            return keyword_lists(read_parquet(path, columns))["keywords"]

        return self._gather(load, pl.Series("keywords", dtype=pl.List(pl.String)), shard, lists)

    def _gather(
        self, load: Callable[[Path], pl.Series], empty: pl.Series, shard: _Numbers, row: _Numbers
    ) -> pl.Series:
        pointers = pl.DataFrame({"shard": shard, "row": row}).cast(pl.Int64, strict=False)
        groups = pointers.with_row_index("place").drop_nulls().partition_by("shard")
        if not groups:
            return empty.extend_constant(None, pointers.height)
        values = pl.concat([load(self.parts[g["shard"][0]]).gather(g["row"]) for g in groups])
        places = pl.concat([group["place"] for group in groups])
        positions = pl.repeat(None, pointers.height, dtype=pl.Int64, eager=True)
        return values.gather(positions.scatter(places, pl.int_range(len(places), eager=True)))
