"""Content models: token counts in, features out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import mmh3
import numpy as np
from scipy.sparse import csr_array

from embedflow.jit import kernel
from embedflow.text.ragged import Ragged

_HASH_SEED = 42


class ContentModel(Protocol):
    def weights(self, counts: csr_array, idf: np.ndarray) -> csr_array:
        """How much each counted column adds to a text's features."""


@dataclass(frozen=True)
class Basis:
    """What is counted, and what each counted column stands for."""

    column_of_word: np.ndarray
    n_columns: int
    vectors: np.ndarray | None = None
    """A row for each column. Without them, each column is a feature of its own."""

    def features(self, weights: csr_array) -> csr_array | np.ndarray:
        return weights if self.vectors is None else product(weights, self.vectors)


def document_frequencies(counts: csr_array) -> np.ndarray:
    return np.bincount(counts.indices, minlength=counts.shape[1])


def inverse_document_frequencies(frequencies: np.ndarray, n_texts: int) -> np.ndarray:
    return np.log((n_texts + 1) / (frequencies + 1)).astype(np.float32)


def scaled_columns(counts: csr_array, factors: np.ndarray) -> csr_array:
    values = counts.data * factors.take(counts.indices)
    return csr_array((values, counts.indices, counts.indptr), counts.shape)


def feature_bytes(features: csr_array | np.ndarray) -> int:
    """The size as float32: dense, or CSR with 32-bit indices."""
    if isinstance(features, np.ndarray):
        return 4 * features.size
    return 8 * features.nnz + 4 * features.shape[0]


class Tfidf:
    def weights(self, counts: csr_array, idf: np.ndarray) -> csr_array:
        return scaled_columns(counts, idf)


def hashed_basis(top_stems: Sequence[str], stem_of_word: np.ndarray, buckets: int) -> Basis:
    """A column for each bucket that one of the most frequent stems falls into."""
    bucket_of_stem = np.array([mmh3.hash(stem, _HASH_SEED) % buckets for stem in top_stems], int)
    used, column_of_stem = np.unique(bucket_of_stem, return_inverse=True)
    counted = (stem_of_word >= 0) & (stem_of_word < len(top_stems))
    column_of_word = np.full(len(stem_of_word), -1, np.int32)
    column_of_word[counted] = column_of_stem[stem_of_word[counted]]
    return Basis(column_of_word, len(used))


class Mean:
    def weights(self, counts: csr_array, idf: np.ndarray) -> csr_array:
        return summing_to_one(counts)


@dataclass(frozen=True)
class TfidfMean:
    """Over the tokens whose frequency rank is above `after` and at most `up_to`."""

    after: int = 0
    up_to: int | None = None

    def weights(self, counts: csr_array, idf: np.ndarray) -> csr_array:
        within = np.zeros_like(idf)
        within[self.after : self.up_to] = idf[self.after : self.up_to]
        return summing_to_one(scaled_columns(counts, within))


POOLED_MODELS: dict[str, ContentModel] = {
    "embedding": Mean(),
    "embedding-tfidf": TfidfMean(),
    "embedding-10k": TfidfMean(up_to=10_000),
    "embedding-5k": TfidfMean(up_to=5_000),
    "embedding-1k-6k": TfidfMean(after=1_000, up_to=6_000),
}


def summing_to_one(weights: csr_array) -> csr_array:
    """Each row over its sum. A row that weighs nothing stays empty."""
    totals = weights @ np.ones(weights.shape[1], np.float32)
    shares = weights.data / np.repeat(np.where(totals > 0, totals, 1), np.diff(weights.indptr))
    result = csr_array((shares, weights.indices.copy(), weights.indptr.copy()), weights.shape)
    result.eliminate_zeros()
    return result


def count(words: Ragged, column_of_word: np.ndarray, n_columns: int) -> csr_array:
    """Each text's count of each column. Words whose column is negative are not counted."""
    table = np.array(column_of_word, np.int32)
    return csr_array(_count(words.values, words.offsets, table, n_columns), (len(words), n_columns))


def product(rows: csr_array, matrix: np.ndarray) -> np.ndarray:
    """`rows @ matrix`. SciPy's own loop is built without the CPU's wide instructions."""
    matrix = np.ascontiguousarray(matrix, np.float32).view()
    matrix.flags.writeable = False  # one compiled version serves memory maps and plain arrays
    columns, offsets = (a.astype(np.int32, copy=False) for a in (rows.indices, rows.indptr))
    return _product(rows.data.astype(np.float32, copy=False), columns, offsets, matrix)


@kernel()
def _count(
    words: np.ndarray, offsets: np.ndarray, column_of_word: np.ndarray, n_columns: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    # Whether a word is counted, or new to its text, is a coin toss, so no branch asks either.
    counts = np.empty(len(words), np.float32)
    columns = np.empty(len(words) + 1, np.int32)
    starts = np.zeros(len(offsets), np.int32)
    tally = np.zeros(n_columns, np.float32)
    cells = 0
    for text in range(len(offsets) - 1):
        first = end = cells
        for word in words[offsets[text] : offsets[text + 1]]:
            columns[end] = column_of_word[np.uint32(word)]
            end += columns[end] >= 0
        for place in range(first, end):
            column = np.uint32(columns[place])
            columns[cells] = column
            cells += tally[column] == 0
            tally[column] += 1
        for cell in range(first, cells):
            column = np.uint32(columns[cell])
            counts[cell], tally[column] = tally[column], 0
        starts[text + 1] = cells
    return counts[:cells], columns[:cells], starts


@kernel(fastmath={"contract"})
def _product(
    weights: np.ndarray, columns: np.ndarray, offsets: np.ndarray, matrix: np.ndarray
) -> np.ndarray:
    result = np.zeros((len(offsets) - 1, matrix.shape[1]), np.float32)
    for row in range(len(result)):
        total = result[row]
        for cell in range(offsets[row], offsets[row + 1]):
            other, weight = matrix[columns[cell]], weights[cell]
            for i in range(len(total)):
                total[i] += weight * other[i]
    return result
