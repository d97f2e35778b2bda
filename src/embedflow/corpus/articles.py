"""The selected articles as they are stored: their tables, and the text behind their pointers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import polars as pl

from embedflow.corpus.fingerprints import CONTENT_COLUMNS, content_hashes
from embedflow.corpus.schema import ARTICLE, keyword_lists, pointer_columns
from embedflow.fields import FIELDS, KEYWORD_COLUMNS, POINTED_COLUMNS
from embedflow.outputs import Output, Outputs
from embedflow.spreadsheet import write_csv
from embedflow.tables import (
    ROW_GROUP,
    SortedTable,
    parquet_writer,
    read_parquet,
    read_rows,
    scan_parquet,
)

_ARTICLES, _LISTS, _JOURNALS = "articles.parquet", "keyword_lists.parquet", "journals.parquet"
_CUTS = ("cut_head", "cut_tail", "twin")
_SORTED_AT_ONCE = 2 * ROW_GROUP

_Numbers = Any
"""A Series, array or sequence of integers. A null or NaN points at nothing."""


class Selected(Output):
    """An article's number is its row, and so is a keyword list's and a journal's."""

    stage = "select"

    @staticmethod
    def write(
        batches: Iterable[tuple[pl.DataFrame, pl.DataFrame]],
        journals: pl.DataFrame,
        skipped: pl.DataFrame,
        folder: Path,
        scratch: Path,
    ) -> None:
        """The batches are of articles and their keyword lists, in any order."""
        articles, lists = (SortedTable("article", _SORTED_AT_ONCE, scratch) for _ in range(2))
        stored = [field.name for field in FIELDS if field.stored]
        pointers = [column for text in POINTED_COLUMNS for column in pointer_columns(text)]
        for some, their_lists in batches:
            numbered = some.with_columns(journal="journal_row")
            articles.add(numbered.select("article", *stored, "text_hash", *pointers, *_CUTS))
            lists.add(their_lists.select("article", "source", "origin", "shard", "list"))
        with parquet_writer(folder / _ARTICLES, "lz4") as write:
            for block in articles.blocks():
                write(block.drop("article"))
        with parquet_writer(folder / _LISTS, "lz4") as write:
            first = 0
            for block in lists.blocks():
                write(block.with_row_index("number", first))
                first += len(block)
        journals.rechunk().write_parquet(folder / _JOURNALS)
        write_csv(journals, folder / "journals.csv")
        write_csv(skipped, folder / "skipped.csv")

    def articles(self) -> pl.LazyFrame:
        """The stored fields, `text_hash`, and each text's pointer. `journal` is a number.

        `cut_head` and `cut_tail` characters of the abstract do not count. Articles with one
        abstract have the same `twin`.
        """
        return scan_parquet(self.folder / _ARTICLES)

    def columns(self, *names: str) -> pl.DataFrame:
        return self.articles().select(names).collect()

    def rows(self, columns: Sequence[str], articles: _Numbers) -> pl.DataFrame:
        return read_rows(self.folder / _ARTICLES, columns, articles)

    def texts(self, field: str, articles: _Numbers, shards: "ShardTexts") -> pl.Series:
        return shards.texts(field, *self.rows(pointer_columns(field), articles))

    def keyword_lists(self) -> pl.LazyFrame:
        """number, article, source and origin, and the pointer: shard and list."""
        return scan_parquet(self.folder / _LISTS)

    def journals(self) -> pl.DataFrame:
        """journal, spellings, issns, publisher, articles, years and kind."""
        return read_parquet(self.folder / _JOURNALS)


def shard_files(ingested: Path) -> list[Path]:
    return sorted(ingested.glob("part-*.parquet"))


@dataclass(frozen=True)
class ShardTexts:
    parts: Sequence[Path]

    @classmethod
    def of(cls, outputs: Outputs) -> Self:
        return cls([file for part in outputs.parts("ingest") for file in shard_files(part.folder)])

    def texts(self, column: str, shard: _Numbers, row: _Numbers) -> pl.Series:
        """The column's value at each (shard, row)."""
        return self._gather(partial(_column, column), ARTICLE[column], shard, row).alias(column)

    def columns(self, names: Sequence[str], shard: _Numbers, row: _Numbers) -> pl.DataFrame:
        """As `texts`, for several columns at one reading."""

        def load(part: pl.LazyFrame, rows: pl.Series) -> pl.Series:
            return part.select(names).collect()[rows].to_struct()

        dtype = pl.Struct({name: ARTICLE[name] for name in names})
        return self._gather(load, dtype, shard, row).struct.unnest()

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
        """A hash of the texts, keywords and references at each (shard, row)."""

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
