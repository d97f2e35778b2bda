"""A table of word vectors, and its folder on disk."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from embedflow.arrays import blocks, mapped
from embedflow.tables import read_parquet
from embedflow.text.stems import stems_of
from embedflow.wordvectors.subwords import Subwords


@dataclass(frozen=True)
class WordVectors:
    words: pl.Series
    """The word or stem of each row. Never a stop word."""
    matrix: np.ndarray
    """float32, by falling frequency."""
    stemmed: bool
    row_of_word: np.ndarray = field(default_factory=lambda: np.empty(0, np.int32))
    """The row of each of the corpus's word ids, or -1."""
    subwords: Subwords | None = None

    @classmethod
    def load(cls, folder: Path) -> "WordVectors":
        layout = json.loads((folder / "table.json").read_text())
        sizes = layout["subword_sizes"]
        return cls(
            read_parquet(folder / "words.parquet")["word"],
            mapped(folder / "matrix.npy"),
            layout["stemmed"],
            mapped(folder / "row_of_word.npy"),
            Subwords(mapped(folder / "subwords.npy"), *sizes) if sizes else None,
        )

    def save(self, folder: Path) -> None:
        self.words.to_frame("word").write_parquet(folder / "words.parquet")
        np.save(folder / "matrix.npy", self.matrix)
        np.save(folder / "row_of_word.npy", self.row_of_word)
        sizes = None
        if self.subwords:
            np.save(folder / "subwords.npy", self.subwords.matrix)
            sizes = [self.subwords.shortest, self.subwords.longest]
        layout = {"stemmed": self.stemmed, "subword_sizes": sizes}
        (folder / "table.json").write_text(json.dumps(layout))

    def is_finite(self) -> bool:
        matrices = [self.matrix, self.subwords.matrix] if self.subwords else [self.matrix]
        return all(finite_rows(matrix).all() for matrix in matrices)

    def keys(self, words: pl.Series) -> pl.Series:
        """The tokenizer's words as this table spells them; null for a stop word."""
        stems = stems_of(words)
        return stems if self.stemmed else words.zip_with(stems.is_not_null(), stems)

    def rows(self, words: pl.Series) -> np.ndarray:
        """The row of each of the tokenizer's words, or -1."""
        return self.rows_of_keys(self.keys(words))

    def rows_of_keys(self, keys: pl.Series) -> np.ndarray:
        # Hashing only the rows asked for keeps a question quick in a table of millions.
        asked = self._numbered.filter(self.words.is_in(keys.implode()))
        found = keys.to_frame("word").join(asked, on="word", how="left", maintain_order="left")
        return found["row"].fill_null(-1).to_numpy(writable=True)

    @cached_property
    def _numbered(self) -> pl.DataFrame:
        return pl.DataFrame({"word": self.words, "row": np.arange(len(self.words), dtype=np.int32)})


def finite_rows(matrix: np.ndarray) -> np.ndarray:
    """Whether each row has a finite length. Huge numbers overflow, and spoil every cosine too."""
    finite = np.empty(len(matrix), bool)
    with np.errstate(all="ignore"):
        for rows in blocks(len(matrix)):
            finite[rows] = np.isfinite(np.vecdot(matrix[rows], matrix[rows]))
    return finite
