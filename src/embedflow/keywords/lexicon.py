"""What the keyword study knows about each word of a corpus or of a manuscript."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl

from embedflow.arrays import mapped
from embedflow.numerics import unit_rows
from embedflow.tables import scan_parquet
from embedflow.text.ragged import Ragged
from embedflow.text.vocabulary import Vocabulary

ROW_MULTIPLE = 16

_HALF_WEIGHT_FREQUENCY = 3e-4


@dataclass(frozen=True)
class Lexicon:
    """Columns indexed by word id, and the vectors that they point to."""

    words: pl.Series
    stem_of: np.ndarray
    """The corpus's id of the word's stem; -1 for a stop word."""
    frequency: np.ndarray
    """The stem's share of the tokens in the corpus's titles and abstracts."""
    row_of: np.ndarray
    """The word's row in `unit`; -1 if it has no vector."""
    unit: np.ndarray
    """Vectors of length 1."""
    n_trained: int
    """The rows from this one on were composed from contexts or spelling."""
    centre: np.ndarray
    """What all the corpus's texts have in common."""

    @classmethod
    def of_corpus(cls, vocabulary: Vocabulary, folder: Path) -> "Lexicon":
        """`folder` holds the keyword study's vectors."""
        centre = mapped(folder / "centre.npy")
        unit = padded_vectors(folder)[:, : len(centre)]
        composed = scan_parquet(folder / "composed.parquet")
        return cls(
            vocabulary.words,
            vocabulary.stem_of,
            stem_frequencies(vocabulary)[vocabulary.stem_of],
            mapped(folder / "row_of.npy"),
            unit,
            len(unit) - composed.select(pl.len()).collect().item(),
            centre,
        )

    def known(self, rows: Ragged) -> Ragged:
        """Only the words that have a vector."""
        return rows.where(self.row_of[rows.values] >= 0)

    def unknown(self, rows: Ragged) -> Ragged:
        """Only the content words that have no vector."""
        return rows.where((self.row_of[rows.values] < 0) & (self.stem_of[rows.values] >= 0))

    def spelled(self, rows: Ragged) -> list[list[str]]:
        words = self.words.gather(rows.values).to_list()
        return [words[start:stop] for start, stop in pairwise(rows.offsets.tolist())]

    def bag(self, text: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows of a text's known words, and weights by count and specificity that sum to 1."""
        words, counts = np.unique(text[self.row_of[text] >= 0], return_counts=True)
        weights = counts.astype(np.float32) * specificity(self.frequency[words])
        return self.row_of[words], weights / weights.sum()

    def topic(self, text: np.ndarray) -> np.ndarray:
        """A unit vector for what a text is about."""
        rows, weights = self.bag(text)
        return unit_rows(weights[None] @ self.unit[rows] - self.centre)[0]

    def topics(self, rows: Ragged) -> np.ndarray:
        """The `topic` of each of many short rows; zero if none of its words is known."""
        known = self.known(rows)
        vectors = self.unit[self.row_of[known.values]] - self.centre
        vectors *= specificity(self.frequency[known.values])[:, None]
        sums = np.zeros((len(rows), len(self.centre)), np.float32)
        filled = known.lengths > 0
        sums[filled] = np.add.reduceat(vectors, known.offsets[:-1][filled])
        return unit_rows(sums)


def padded_vectors(folder: Path) -> np.ndarray:
    """The unit vectors with zeros up to a multiple of `ROW_MULTIPLE`, which suits the kernel."""
    return mapped(folder / "unit.npy")


def stem_frequencies(vocabulary: Vocabulary) -> np.ndarray:
    """By stem id, with a last entry of zero for the id -1."""
    counts = np.append(vocabulary.stem_counts, 0)
    return (counts / max(counts.sum(), 1)).astype(np.float32)


def specificity(frequency: np.ndarray) -> np.ndarray:
    """Smooth inverse frequency: near 1 for a rare word, and near 0 for one found everywhere."""
    return _HALF_WEIGHT_FREQUENCY / (_HALF_WEIGHT_FREQUENCY + frequency)


def rarity(frequency: np.ndarray) -> np.ndarray:
    return -np.log(frequency + 1e-6)
