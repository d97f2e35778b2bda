"""Journal centroids, and their cosines to articles."""

from typing import TypeAlias

import numpy as np
from scipy.sparse import csr_array

from embedflow.encoders.kernels import product
from embedflow.numerics import unit_rows as dense_unit_rows

Features: TypeAlias = csr_array | np.ndarray


def journal_sums(rows: Features, journal: np.ndarray, n_journals: int) -> Features:
    """The sum of each journal's rows. It points the same way as their mean."""
    cells = np.ones(len(journal), np.float32), (journal, np.arange(len(journal), dtype=np.int32))
    return csr_array(cells, shape=(n_journals, len(journal))) @ rows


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
