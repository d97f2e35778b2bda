"""The text behind the pointers of the selected articles."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from embedflow.corpus.fingerprints import CONTENT_COLUMNS, content_hashes
from embedflow.corpus.schema import ARTICLE, KEYWORD_COLUMNS, keyword_lists
from embedflow.tables import ROW_GROUP, SortedTable, scan_parquet

_Numbers = Any
"""A Series, array or sequence of integers. A null or NaN points at nothing."""


def shard_files(ingested: Path) -> list[Path]:
    return sorted(ingested.glob("part-*.parquet"))


@dataclass(frozen=True)
class ShardTexts:
    parts: Sequence[Path]

    def texts(self, column: str, shard: _Numbers, row: _Numbers) -> pl.Series:
        """The column's value at each (shard, row)."""
        return self._gather(partial(_column, column), ARTICLE[column], shard, row).alias(column)

    def text_blocks(
        self, column: str, shard: _Numbers, row: _Numbers, scratch: Path
    ) -> Iterator[pl.Series]:
        """As `texts`, `ROW_GROUP` values at a time.

        Any block of articles has some in every shard. This reads each shard once for all blocks.
        """
        pointers = _pointers(shard, row).sort("shard")
        table = SortedTable("place", ROW_GROUP, scratch)
        for some in pointers.iter_slices(2 * ROW_GROUP):
            table.add(some.select("place", self.texts(column, some["shard"], some["row"])))
        return (block[column] for block in table.blocks())

    def keywords(self, shard: _Numbers, lists: _Numbers) -> pl.Series:
        """The keywords at each (shard, list)."""

        def load(part: pl.LazyFrame, numbers: pl.Series) -> pl.Series:
            records = part.select("origin", "merged_keywords", *KEYWORD_COLUMNS.values())
            return keyword_lists(records.collect())["keywords"].gather(numbers)

        return self._gather(load, pl.List(pl.String), shard, lists).alias("keywords")

    def content_hashes(self, shard: _Numbers, row: _Numbers) -> pl.Series:
        """A hash of the texts and keywords at each (shard, row)."""

        def load(part: pl.LazyFrame, rows: pl.Series) -> pl.Series:
            return content_hashes(part.select(CONTENT_COLUMNS).collect()[rows])

        return self._gather(load, pl.UInt64(), shard, row).alias("content_hash")

    def _gather(
        self,
        load: Callable[[pl.LazyFrame, pl.Series], pl.Series],
        dtype: pl.DataType,
        shard: _Numbers,
        row: _Numbers,
    ) -> pl.Series:
        pointers = _pointers(shard, row)
        groups = pointers.drop_nulls().partition_by("shard")
        if not groups:
            return pl.Series(dtype=dtype).extend_constant(None, pointers.height)
        values = pl.concat(load(scan_parquet(self.parts[g["shard"][0]]), g["row"]) for g in groups)
        places = pl.concat([group["place"] for group in groups])
        positions = pl.repeat(None, pointers.height, dtype=pl.Int64, eager=True)
        return values.gather(positions.scatter(places, pl.int_range(len(places), eager=True)))


def _pointers(shard: _Numbers, row: _Numbers) -> pl.DataFrame:
    pointers = pl.DataFrame({"shard": shard, "row": row}).cast(pl.Int32, strict=False)
    return pointers.with_row_index("place")


def _column(column: str, part: pl.LazyFrame, rows: pl.Series) -> pl.Series:
    return part.select(column).collect().to_series().gather(rows)
