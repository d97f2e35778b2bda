"""A table of word vectors with any subwords, and its folder on disk."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl

from embedflow.arrays import blocks, load_arrays, mapped, save_arrays
from embedflow.tables import read_parquet
from embedflow.text.stems import stems_of
from embedflow.text.vocabulary import positions_in

_FNV_OFFSET, _FNV_PRIME = 2166136261, 16777619


@dataclass(frozen=True)
class Subwords:
    matrix: np.ndarray
    """A row for each hash bucket."""
    shortest: int
    longest: int

    def buckets(self, word: str) -> list[int]:
        marked = f"<{word}>"
        return [
            _hash(marked[start : start + size]) % len(self.matrix)
            for size in range(self.shortest, self.longest + 1)
            for start in range(len(marked) - size + 1)
            if marked[start : start + size] not in ("<", ">")
        ]

    def vector(self, word: str) -> np.ndarray:
        """The mean of the n-grams' vectors; zero for a word too short to have any."""
        buckets = self.buckets(word)
        return self.matrix[buckets].sum(axis=0) / max(len(buckets), 1)


def _hash(ngram: str) -> int:
    """FNV-1a over signed bytes, as fastText has it."""
    state = _FNV_OFFSET
    for byte in memoryview(ngram.encode()).cast("b"):
        state = (state ^ byte) * _FNV_PRIME & 0xFFFFFFFF
    return state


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
        given = {
            "words": read_parquet(folder / "words.parquet")["word"],
            "stemmed": layout["stemmed"],
            "subwords": Subwords(mapped(folder / "subwords.npy"), *sizes) if sizes else None,
        }
        return load_arrays(cls, folder, given=given)

    def save(self, folder: Path) -> None:
        self.words.to_frame("word").write_parquet(folder / "words.parquet")
        save_arrays(self, folder, without=["words", "stemmed", "subwords"])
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
        return positions_in(self.words, self.keys(words))


def finite_rows(matrix: np.ndarray) -> np.ndarray:
    """Whether each row has a finite length. Huge numbers overflow, and spoil every cosine too."""
    finite = np.empty(len(matrix), bool)
    with np.errstate(all="ignore"):
        for rows in blocks(len(matrix)):
            finite[rows] = np.isfinite(np.vecdot(matrix[rows], matrix[rows]))
    return finite
