"""The journals' centroids as a table, and what they tell about each journal."""

import numpy as np
from scipy.sparse import csr_array

from embedflow.finder.table import Cells, Values
from embedflow.finder.terms import Features
from embedflow.text.ragged import offsets_of

_WHOLE_FROM_SHARE = 0.125


def fit_centroids(
    features: Features, journal: np.ndarray, n_terms: int, n_journals: int
) -> tuple[Cells, Values, np.ndarray]:
    """The unit centroids, and a row each for the journals' focus and centrality.

    Focus is the mean cosine between a journal's articles, and centrality the mean cosine
    between its centroid and all centroids, as a multiple of the mean journal's.
    """
    n_articles = len(journal)
    rows = (features.values, features.columns, features.offsets.astype(np.int32))
    membership = (np.ones(n_articles, np.float32), journal, np.arange(n_articles + 1, dtype="i4"))
    members = csr_array(membership, shape=(n_articles, n_journals)).T.tocsr()
    sums = members @ csr_array(rows, shape=(n_articles, n_terms))
    squares = np.zeros(n_journals)
    for j, weights in enumerate(np.split(sums.data, sums.indptr[1:-1])):
        squares[j] = np.square(weights).sum(dtype=np.float64)
        weights /= np.sqrt(squares[j])
    centrality = sums @ sums.sum(axis=0)
    # More articles make all centroids more alike, and what the folds learn must hold for them all.
    centrality /= centrality.mean() or 1
    table = sums.T.tocsr()
    del sums

    sizes = np.bincount(journal[np.diff(features.offsets) > 0], minlength=n_journals)
    cosines, pairs = squares - sizes, sizes * (sizes - 1.0)
    # One pair of the usual kind stands in where a journal has none.
    focus = (cosines + cosines.sum() / max(pairs.sum(), 1)) / (pairs + 1)

    lengths = np.diff(table.indptr)
    is_whole = lengths > _WHOLE_FROM_SHARE * n_journals
    is_scattered = np.repeat(~is_whole, lengths)
    cells = Cells(
        whole_row=np.where(is_whole, np.cumsum(is_whole) - 1, -1).astype(np.int32),
        starts=offsets_of(lengths * ~is_whole).astype(np.uint32),
        journals=table.indices[is_scattered].astype(np.uint32),
    )
    values = Values(table[is_whole].toarray(), table.data[is_scattered])
    return cells, values, np.array([focus, centrality], np.float32)
