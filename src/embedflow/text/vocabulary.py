"""Every word of a corpus, and its stems from the most frequent down."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from embedflow.arrays import mapped
from embedflow.tables import read_parquet
from embedflow.text.stems import stems_of


@dataclass(frozen=True)
class Vocabulary:
    """Read from its folder as needed. Counts are over titles and abstracts.

    No minimum count is applied: that keeps a prefix of the stems.
    """

    folder: Path

    @cached_property
    def words(self) -> pl.Series:
        """Sorted; a word's place is its id."""
        return read_parquet(self.folder / "words.parquet")["word"]

    @cached_property
    def stems(self) -> pl.Series:
        return read_parquet(self.folder / "stems.parquet")["stem"]

    @property
    def word_counts(self) -> np.ndarray:
        return mapped(self.folder / "word_counts.npy")

    @property
    def stem_counts(self) -> np.ndarray:
        return mapped(self.folder / "stem_counts.npy")

    @property
    def stem_of(self) -> np.ndarray:
        """The stem id of each word id; -1 for a stop word."""
        return mapped(self.folder / "stem_of.npy")

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return Vocabulary, (self.folder,)


def write_vocabulary(folder: Path, words: pl.Series, word_counts: np.ndarray) -> Vocabulary:
    table = pl.DataFrame({"stem": stems_of(words), "count": word_counts})
    stems = (
        table.drop_nulls()
        .group_by("stem")
        .sum()
        .sort(["count", "stem"], descending=[True, False])
        .with_columns(id=pl.int_range(pl.len(), dtype=pl.Int32))
    )
    stem_of = table.join(stems, on="stem", how="left", maintain_order="left")["id"].fill_null(-1)
    words.to_frame("word").write_parquet(folder / "words.parquet")
    stems.select("stem").write_parquet(folder / "stems.parquet")
    np.save(folder / "word_counts.npy", word_counts)
    np.save(folder / "stem_counts.npy", stems["count"].to_numpy())
    np.save(folder / "stem_of.npy", stem_of.to_numpy())
    return Vocabulary(folder)
