"""Every word of a corpus, and its stems from the most frequent down."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from embedflow.arrays import mapped
from embedflow.tables import read_parquet
from embedflow.text.stems import stems_of

_FEW = 8


@dataclass(frozen=True)
class Vocabulary:
    """Read from its folder as needed. Counts are over titles and abstracts.

    No minimum count is applied: that keeps a prefix of the stems.
    """

    folder: Path

    @cached_property
    def words(self) -> pl.Series:
        """Sorted; a word's place is its id."""
        return read_parquet(self.folder / "words.parquet")["word"].set_sorted()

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


def commonest_words(
    words: pl.Series, word_counts: np.ndarray, group_of_word: np.ndarray, n_groups: int
) -> pl.Series:
    """For each stem or vector row, its most frequent word in the corpus; null if it has none."""
    commonest = (
        pl.DataFrame({"word": words, "count": word_counts, "group": group_of_word})
        .filter(pl.col("group") >= 0)
        .sort("count", "word", descending=[True, False])
        .unique("group", keep="first")
    )
    spelled = pl.repeat(None, n_groups, dtype=pl.String, eager=True).alias("word")
    return spelled.scatter(commonest["group"], commonest["word"])


def positions_in(dictionary: pl.Series, words: pl.Series) -> np.ndarray:
    """The place of each word in a dictionary of distinct words; -1 where it is not there."""
    if len(words) * _FEW < len(dictionary) and dictionary.flags["SORTED_ASC"]:
        places = dictionary.search_sorted(words.fill_null("")).clip(upper_bound=len(dictionary) - 1)
        is_there = dictionary.gather(places).eq_missing(words).to_numpy()
        return np.where(is_there, places.to_numpy().astype(np.int32), np.int32(-1))
    known = dictionary.to_frame("word").with_columns(place=pl.int_range(pl.len(), dtype=pl.Int32))
    if len(words) * _FEW < len(dictionary):
        # Hashing only the words asked for keeps a question quick in a table of millions.
        known = known.filter(dictionary.is_in(words.implode()))
    found = words.to_frame("word").join(known, on="word", how="left", maintain_order="left")
    return found["place"].fill_null(-1).to_numpy(writable=True)
