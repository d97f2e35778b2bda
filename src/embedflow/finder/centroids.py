"""The journals' centroids, laid out as the table from which the softmax starts."""

import numpy as np

from embedflow.finder.slices import numbers_among
from embedflow.finder.softmax import Cells, Values
from embedflow.finder.terms import Features
from embedflow.jit import kernel
from embedflow.text.ragged import offsets_of

# These two bound the cost of a step, however many journals there are.
_MOST_WHOLE_JOURNALS = 512
_MOST_SCATTERED = 128
_WHOLE_FROM_SHARE = 0.125


def fit_centroids(
    features: Features, rows: np.ndarray, journal: np.ndarray, n_terms: int, n_journals: int
) -> tuple[Cells, Values, np.ndarray, dict[str, np.ndarray]]:
    """The unit centroids of these rows' journals, their sums' norms, focus and centrality.

    Focus is the mean cosine between a journal's articles, and centrality the mean cosine
    between its centroid and all centroids, as a multiple of the mean journal's.
    """
    order = np.argsort(journal, kind="stable")
    members = features, rows[order], journal[order]
    starts = offsets_of(_journals_by_term(*members, n_terms))
    numbers = np.uint16 if n_journals < 2**16 else np.uint32
    table = Features(starts, np.empty(starts[-1], numbers), np.full(starts[-1], 0, np.float32))
    _add_up(*members, table)
    squares, centrality = _normalise(table, n_journals)
    # More articles make all centroids more alike, and what early slices teach must hold later.
    centrality /= centrality.mean() or 1

    sizes = np.bincount(journal[np.diff(features.offsets)[rows] > 0], minlength=n_journals)
    cosines, pairs = squares - sizes, sizes * (sizes - 1.0)
    # One pair of the usual kind stands in where a journal has none.
    focus = (cosines + cosines.sum() / max(pairs.sum(), 1)) / (pairs + 1)
    largest = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_WHOLE_JOURNALS]).astype(np.int32)
    return (
        *_laid_out(table, largest, n_journals),
        np.sqrt(squares),
        {"focus": focus, "centrality": centrality},
    )


@kernel()
def _journals_by_term(
    features: Features, rows: np.ndarray, journal: np.ndarray, n_terms: int
) -> np.ndarray:
    """The rows come journal by journal, here and below."""
    # Side by side, a term's count and its last journal cost one cache miss.
    seen = np.zeros((n_terms, 2), np.int32)
    for k, row in enumerate(rows):
        for term in features.columns[features.offsets[row] : features.offsets[row + 1]]:
            seen[term, 0] += seen[term, 1] != journal[k] + 1
            seen[term, 1] = journal[k] + 1
    return seen[:, 0]


@kernel()
def _add_up(features: Features, rows: np.ndarray, journal: np.ndarray, table: Features) -> None:
    """Into terms × journals. A product of sparse matrices would hold that table twice."""
    seen = np.zeros((len(table.offsets), 2), np.int32)
    seen[:, 0] = table.offsets - 1
    cells = np.empty(np.diff(features.offsets).max(), np.uint32)
    for k, row in enumerate(rows):
        first, stop = features.offsets[row], features.offsets[row + 1]
        for i, term in enumerate(features.columns[first:stop]):
            seen[term, 0] += seen[term, 1] != journal[k] + 1
            seen[term, 1], cells[i] = journal[k] + 1, seen[term, 0]
        for i, value in enumerate(features.values[first:stop]):
            table.columns[cells[i]] = journal[k]
            table.values[cells[i]] += value


@kernel(error_model="numpy")
def _normalise(table: Features, n_journals: int) -> tuple[np.ndarray, np.ndarray]:
    """Gives each journal's squared norm, and then its summed cosines to all journals."""
    squares, cosines = np.zeros(n_journals), np.zeros(n_journals)
    for cell, journal in enumerate(table.columns):
        squares[journal] += table.values[cell] ** 2
    scales = 1 / np.sqrt(squares)
    for term in range(len(table.offsets) - 1):
        total = 0.0
        for cell in range(table.offsets[term], table.offsets[term + 1]):
            table.values[cell] *= scales[table.columns[cell]]
            total += table.values[cell]
        for cell in range(table.offsets[term], table.offsets[term + 1]):
            cosines[table.columns[cell]] += total * table.values[cell]
    return squares, cosines


def _laid_out(rows: Features, whole_journals: np.ndarray, n_journals: int) -> tuple[Cells, Values]:
    column = numbers_among(whole_journals, np.arange(n_journals))
    in_whole = _whole_counts(rows, column)
    is_whole = in_whole > _WHOLE_FROM_SHARE * len(whole_journals)
    starts = offsets_of(np.minimum(np.diff(rows.offsets) - in_whole * is_whole, _MOST_SCATTERED))
    # NumPy asks for huge pages, which Numba does not, and the descent jumps all over these.
    cells = Cells(
        whole_row=np.where(is_whole, np.cumsum(is_whole) - 1, -1).astype(np.int32),
        starts=starts.astype(np.uint32),
        journals=np.empty(starts[-1], rows.columns.dtype),
        whole_journals=whole_journals,
    )
    whole = np.full((is_whole.sum(), len(whole_journals)), 0, np.float32)
    values = Values(whole, np.empty(starts[-1], np.float32))
    _fill(rows, column, cells, values)
    return cells, values


@kernel()
def _whole_counts(table: Features, column: np.ndarray) -> np.ndarray:
    counts = np.zeros(len(table.offsets) - 1, np.int32)
    for term in range(len(counts)):
        for i in range(table.offsets[term], table.offsets[term + 1]):
            counts[term] += column[table.columns[i]] >= 0
    return counts


@kernel()
def _fill(table: Features, column: np.ndarray, cells: Cells, values: Values) -> None:
    """Of a term's scattered cells, the weightiest are kept."""
    journals, weights = np.empty(len(column), np.int32), np.empty(len(column), np.float32)
    for term, row in enumerate(cells.whole_row):
        n = 0
        for i in range(table.offsets[term], table.offsets[term + 1]):
            journal, weight = table.columns[i], table.values[i]
            if row >= 0 and column[journal] >= 0:
                values.whole[row, column[journal]] = weight
            else:
                journals[n], weights[n] = journal, weight
                n += 1
        cell, stop = np.int64(cells.starts[term]), np.int64(cells.starts[term + 1])
        least, ties = np.float32(0), np.int64(0)
        if n > stop - cell:
            least = np.partition(weights[:n], n - (stop - cell))[n - (stop - cell)]
            ties = stop - cell - np.count_nonzero(weights[:n] > least)
        for i in range(n):
            if weights[i] > least or (weights[i] == least and ties > 0):
                ties -= weights[i] == least
                cells.journals[cell], values.scattered[cell] = journals[i], weights[i]
                cell += 1
