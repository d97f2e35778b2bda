"""Journals' centroids, their cosines to articles, and where each article's own journal comes."""

from typing import TypeAlias

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from embedflow.jit import kernel
from embedflow.journals.models import product
from embedflow.numerics import unit_rows as dense_unit_rows

Features: TypeAlias = csr_array | np.ndarray

MOST_DENSE_CELLS = 64_000_000


def journal_sums(rows: Features, journal: np.ndarray, n_journals: int) -> Features:
    """The sum of each journal's rows. It points the same way as their mean."""
    cells = np.ones(len(journal), np.float32), (journal, np.arange(len(journal), dtype=np.int32))
    return csr_array(cells, shape=(n_journals, len(journal))) @ rows


class Centroids:
    """Adds up the `journal_sums` of many blocks, a journal to a column.

    The table is dense where that is affordable: it never grows, and scores several times faster.
    """

    def __init__(self) -> None:
        self._columns: Features | None = None

    def add(self, sums: Features) -> None:
        if self._columns is None:
            is_dense = isinstance(sums, np.ndarray) or np.prod(sums.shape) <= MOST_DENSE_CELLS
            self._columns = (np.zeros if is_dense else csr_array)(
                sums.shape[::-1], dtype=np.float32
            )
        if isinstance(sums, np.ndarray) or not isinstance(self._columns, np.ndarray):
            self._columns += sums.T
        else:
            journal = np.repeat(np.arange(sums.shape[0]), np.diff(sums.indptr))
            self._columns[sums.indices, journal] += sums.data

    def unit_columns(self) -> Features:
        """Nothing may be added after this."""
        columns = self._columns
        assert columns is not None
        if not isinstance(columns, np.ndarray):
            return csr_array(unit_rows(csr_array(columns.T)).T)
        lengths = norms(columns.T)
        columns /= np.where(lengths > 0, lengths, 1)
        return columns


def norms(rows: Features) -> np.ndarray:
    if isinstance(rows, np.ndarray):
        return np.sqrt(np.einsum("ij,ij->i", rows, rows))
    squares = csr_array((rows.data**2, rows.indices, rows.indptr), rows.shape)
    return np.sqrt(squares @ np.ones(rows.shape[1], np.float32))


def unit_rows(rows: Features) -> Features:
    """Each row at length 1. A zero row stays zero."""
    if isinstance(rows, np.ndarray):
        return dense_unit_rows(rows)
    lengths = norms(rows)
    lengths[lengths == 0] = 1
    values = rows.data / np.repeat(lengths, np.diff(rows.indptr))
    return csr_array((values, rows.indices, rows.indptr), rows.shape)


def cosines(features: Features, centroid_columns: Features) -> np.ndarray:
    """Articles × journals, from unit centroids held a journal to a column."""
    unit = unit_rows(features)
    if not isinstance(centroid_columns, np.ndarray):
        return (unit @ centroid_columns).toarray()
    if isinstance(unit, np.ndarray):
        return unit @ centroid_columns
    return product(unit, centroid_columns)


def rank_by_cosine(
    features: Features, centroid_columns: Features, journal: np.ndarray
) -> pl.DataFrame:
    """A text without features is not known."""
    return rank_journals(cosines(features, centroid_columns), journal, norms(features) > 0)


def rank_journals(scores: np.ndarray, journal: np.ndarray, known: np.ndarray) -> pl.DataFrame:
    """The columns journal, rank, score and best_journal, from articles × journals scores.

    Ties take the mid-rank. A text that is not `known` takes the middle rank and no best journal.
    """
    own = scores[np.arange(len(scores)), journal]
    middle = (scores.shape[1] + 1) / 2
    table = pl.DataFrame(
        {
            "journal": journal.astype(np.int32),
            "rank": np.where(known, _mid_ranks(np.ascontiguousarray(scores), own), middle),
            "score": own.astype(np.float32),
            "best_journal": scores.argmax(axis=1).astype(np.int32),
        }
    )
    return table.with_columns(pl.when(pl.Series(known)).then(pl.col("score", "best_journal")))


@kernel()
def _mid_ranks(scores: np.ndarray, own: np.ndarray) -> np.ndarray:
    ranks = np.empty(len(scores))
    for article in range(len(scores)):
        row, score = scores[article], own[article]
        above = above_or_level = 0
        for journal in range(len(row)):
            above += row[journal] > score
            above_or_level += row[journal] >= score
        ranks[article] = (above + 1 + above_or_level) / 2
    return ranks
