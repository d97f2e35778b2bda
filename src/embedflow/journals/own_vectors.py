"""Article vectors that a user made with another model: a table of id and vector."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl
import polars.selectors as cs

from embedflow.arrays import BLOCK_ARTICLES
from embedflow.corpus.identifiers import dois
from embedflow.corpus.schema import ARTICLE
from embedflow.errors import InputError
from embedflow.tables import scan_parquet
from embedflow.wordvectors.table import finite_rows

_TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
_NUMBER = r"[^\s,;\[\]]+"


@dataclass(frozen=True)
class VectorTable:
    name: str
    rows: pl.LazyFrame
    """`id`, `field` and `vector`."""

    @classmethod
    def open(cls, path: Path) -> Self:
        if path.suffix.lower() in _TEXT_SUFFIXES:
            with path.open("rb") as file:
                separator = chr(max(b",;\t", key=file.readline(1024).count))
            table = pl.scan_csv(path, separator=separator, infer_schema=False, glob=False)
            table = table.with_columns(pl.all().str.strip_chars())
        else:
            table = scan_parquet(path)
        table = table.rename(lambda name: name.strip().lower())
        schema = table.collect_schema()
        key = next((name for name in ("id", "doi") if name in schema), None)
        if key is None or len(schema) < 2:
            raise InputError(
                f"{path.name} needs the columns id and vector, or id and a column for each "
                f"dimension. It has {', '.join(schema.names()[:10])}."
            )
        if "vector" not in schema:
            # A year is no dimension, and nor is the index that pandas writes.
            numbers = cs.exclude(*ARTICLE, "field", "", "__index_level_0__")
            vector = pl.concat_list(numbers.cast(pl.Float32))
        elif schema["vector"] == pl.String:
            vector = pl.col("vector").str.extract_all(_NUMBER)
        else:
            vector = pl.col("vector")
        columns = {
            "id": pl.col(key).cast(pl.String).str.strip_chars(),
            "field": pl.col("field").cast(pl.String)
            if "field" in schema
            else pl.lit(None, pl.String),
            "vector": vector.cast(pl.List(pl.Float32)),
        }
        return cls(path.name, table.select(**columns))

    def fields(self) -> list[str | None]:
        return self.rows.select("field").unique(maintain_order=True).collect()["field"].to_list()

    def places(self, field: str | None, articles: pl.DataFrame) -> np.ndarray:
        """For each of the field's rows, the row of `articles` with that `id` or `doi`, or -1."""
        given = self._of(field).select("id").collect()["id"]
        if len(twice := given.drop_nulls().filter(given.drop_nulls().is_duplicated())):
            raise InputError(f"{self.name} has two vectors for {twice[0]!r}.")
        numbered = articles.with_row_index("place")
        found = [
            keys.to_frame(column)
            .join(
                numbered.unique(column, keep="none"), on=column, how="left", maintain_order="left"
            )
            .get_column("place")
            for column, keys in (("id", given), ("doi", dois(given)))
        ]
        places = found[0].fill_null(found[1]).cast(pl.Int64)
        return np.where(places.is_first_distinct(), places.fill_null(-1), -1)

    def blocks(
        self, field: str | None, wanted: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The numbers of the field's `wanted` rows that have a vector, and those vectors."""
        start, sizes = 0, set[int]()
        for part in self._of(field).select("vector").collect_batches(chunk_size=BLOCK_ARTICLES):
            rows, vectors = np.arange(start, start + len(part)), part["vector"]
            kept = wanted[rows] & (vectors.list.len().fill_null(0) > 0).to_numpy()
            start, vectors = start + len(part), vectors.filter(kept)
            sizes.update(vectors.list.len().unique())
            if len(sizes) > 1:
                raise InputError(
                    f"{self.name} has vectors of {min(sizes)} and {max(sizes)} numbers."
                )
            if len(vectors):
                matrix = vectors.list.to_array(min(sizes)).to_numpy()
                if not finite_rows(matrix).all():
                    raise InputError(f"{self.name} has a vector with a missing or infinite number.")
                yield rows[kept], matrix

    def _of(self, field: str | None) -> pl.LazyFrame:
        return self.rows.filter(pl.col("field").eq_missing(field))
