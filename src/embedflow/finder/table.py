"""A terms × journals table with a cell only where the journal has used the term.

The rows of common terms are stored whole, because a vector instruction over a whole row is much
quicker than picking out a tenth of it.
"""

from typing import NamedTuple

import numpy as np

from embedflow.finder.terms import Features
from embedflow.jit import kernel


class Cells(NamedTuple):
    """Where a table's values are."""

    whole_row: np.ndarray
    """For each term its row among those stored whole, or -1."""
    starts: np.ndarray
    """For each other term, its first cell."""
    journals: np.ndarray


class Values(NamedTuple):
    whole: np.ndarray
    scattered: np.ndarray


# With more freedom, code that was just compiled sums in another order than code from the cache.
@kernel(fastmath={"contract"})
def add_rows(
    scores: np.ndarray, terms: np.ndarray, weights: np.ndarray, cells: Cells, values: Values
) -> None:
    """scores += weights @ table[terms]"""
    whole, scattered, journals = values.whole, values.scattered, cells.journals
    # Looking everything up first lets the processor wait for many cache misses at once.
    rows = np.zeros(len(terms) + 4, np.uint32)
    factors = np.zeros(len(terms) + 4, np.float32)
    bounds = np.empty((len(terms), 2), np.uint64)
    n_rows = 0
    for i, term in enumerate(terms):
        row = cells.whole_row[term]
        rows[n_rows], factors[n_rows] = max(row, 0), weights[i] * (row >= 0)
        n_rows += row >= 0
        bounds[i, 0], bounds[i, 1] = cells.starts[term], cells.starts[term + 1]
    for i in range(0, n_rows, 4):
        a, b, c, d = rows[i], rows[i + 1], rows[i + 2], rows[i + 3]
        p, q, r, s = factors[i], factors[i + 1], factors[i + 2], factors[i + 3]
        for j in range(len(scores)):
            scores[j] += p * whole[a, j] + q * whole[b, j] + r * whole[c, j] + s * whole[d, j]
    for i, weight in enumerate(weights):
        for cell in range(bounds[i, 0], bounds[i, 1]):
            scores[journals[cell]] += weight * scattered[cell]


@kernel()
def multiply(features: Features, cells: Cells, values: Values) -> np.ndarray:
    """features @ table, each row on its own so that no batch can change it."""
    offsets = features.offsets
    scores = np.zeros((len(offsets) - 1, values.whole.shape[1]), np.float32)
    for text in range(len(scores)):
        row = slice(offsets[text], offsets[text + 1])
        add_rows(scores[text], features.columns[row], features.values[row], cells, values)
    return scores


def rows_of(terms: np.ndarray, cells: Cells, values: Values) -> np.ndarray:
    """table[terms]"""
    one_each = Features(np.arange(len(terms) + 1), terms, np.ones(len(terms), np.float32))
    return multiply(one_each, cells, values)
