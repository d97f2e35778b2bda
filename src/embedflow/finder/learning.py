"""Training a softmax slice by slice, so that it can score each slice before it learns from it."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from embedflow.arrays import blocks
from embedflow.finder.slices import Labelled, numbers_among
from embedflow.finder.softmax import KEPT_SHARE, Cells, Scorer, Values, descend
from embedflow.finder.terms import Countable, Features, fit_terms
from embedflow.jit import kernel
from embedflow.text.ragged import offsets_of

_START_SCALE = 40.0
_LEFT_OUT = 0.5
_LEARNING_RATE = 3.5
_LATER_RATE = 4.5
_REPLAYED = 2
"""Earlier articles that are seen again for each new one, lest they be forgotten."""
_STEPS_AT_ONCE = 2048

# These two bound the cost of a step, however many journals there are.
_MOST_WHOLE_JOURNALS = 512
_MOST_SCATTERED = 128
_WHOLE_FROM_SHARE = 0.125


class Learner:
    """Its terms are counted once, for all the articles that it will ever learn from."""

    def __init__(
        self,
        read: Callable[[np.ndarray], Countable],
        labelled: Labelled,
        epochs: int,
        advance: Callable[[int], None],
    ) -> None:
        """`advance` is told of every few new articles' steps, and may raise to stop the work."""
        parts = [labelled.articles[block] for block in blocks(len(labelled))]
        self._terms = fit_terms(map(read, parts))
        weighed = []
        for articles in parts:
            advance(0)
            weighed.append(self._terms.weigh(read(articles))[0])
        self._features = Features(
            offsets_of(np.concatenate([np.diff(part.offsets) for part in weighed])),
            np.concatenate([part.columns for part in weighed]),
            np.concatenate([part.values for part in weighed]),
        )
        self.labelled, self._epochs, self._advance = labelled, epochs, advance
        self._is_learned = np.zeros(len(labelled), bool)
        self._frequencies = np.zeros(len(self._terms.idf), np.int32)
        self._last: tuple[np.ndarray, Scorer] | None = None
        self._random = np.random.default_rng(0)

    def learn(
        self, so_far: np.ndarray, journals: np.ndarray, signals: Mapping[str, np.ndarray]
    ) -> Scorer:
        """A scorer of these journals, from the articles that `so_far` marks and no others."""
        journal = numbers_among(journals, self.labelled.journal)
        is_wanted = so_far & (journal >= 0)
        old, new = (np.flatnonzero(is_wanted & (self._is_learned == was)) for was in (True, False))
        self._is_learned[new] = True
        _count_uses(self._features, new, self._frequencies)
        rows, n_terms = np.flatnonzero(is_wanted), len(self._frequencies)
        cells, centroids, norms, traits = fit_centroids(
            self._features, rows, journal[rows], n_terms, len(journals)
        )
        weights = Values(*(np.float32(_START_SCALE) * part for part in centroids))
        if self._last:
            earlier, last = self._last
            moves = last.cells, last.weights, last.centroids, numbers_among(journals, earlier)
            _carry_over(*moves, cells, weights, len(journals))
        # With the sizes as a fixed bias, the weights need not learn them.
        bias = np.log(np.bincount(journal[rows], minlength=len(journals)) + 0.5, dtype=np.float32)
        own_share = (_LEFT_OUT * _START_SCALE / np.maximum(norms, 1)).astype(np.float32)
        self._descend(old, new, journal, (bias, own_share, cells, weights))

        traits |= signals
        log_sizes = traits.pop("log size").astype(np.float32)
        terms = replace(self._terms, idf=self._terms.idf * (self._frequencies > 1))
        values = np.array(list(traits.values()), np.float32)
        scorer = Scorer(terms, cells, centroids, weights, np.array([*traits]), values, log_sizes)
        self._last = journals, scorer
        return scorer

    def _descend(
        self,
        old: np.ndarray,
        new: np.ndarray,
        journal: np.ndarray,
        table: tuple[np.ndarray, np.ndarray, Cells, Values],
    ) -> None:
        features, random = self._features, self._random
        n_replayed = min(len(old), int(_REPLAYED * len(new)))
        order = np.concatenate(
            [
                random.permutation(np.append(new, random.permutation(old)[:n_replayed]))
                for _ in range(self._epochs)
            ]
        )
        first_rate = _LATER_RATE if len(old) else _LEARNING_RATE
        rates = np.linspace(first_rate, 0, len(order), endpoint=False, dtype=np.float32)
        for steps in blocks(len(order), _STEPS_AT_ONCE):
            rows = order[steps]
            n_terms = (features.offsets[rows + 1] - features.offsets[rows]).sum()
            kept = random.random(n_terms, np.float32) < KEPT_SHARE
            descend(features, rows, journal[rows], kept, rates[steps], *table)
            self._advance(len(rows) * len(new) // (len(new) + n_replayed))


def fit_centroids(
    features: Features, rows: np.ndarray, journal: np.ndarray, n_terms: int, n_journals: int
) -> tuple[Cells, Values, np.ndarray, dict[str, np.ndarray]]:
    """The unit centroids of these rows' journals, their sums' norms, focus and centrality.

    Focus is the mean cosine between a journal's articles, and centrality the mean cosine
    between its centroid and all centroids, as a multiple of the mean journal's.
    """
    n_articles = len(features.offsets) - 1
    membership = np.ones(len(rows), np.float32), (journal, rows.astype(np.int32))
    matrix = features.values, features.columns, features.offsets.astype(np.int32)
    sums = csr_array(membership, (n_journals, n_articles)) @ csr_array(
        matrix, (n_articles, n_terms)
    )
    squares = np.zeros(n_journals)
    for j, weights in enumerate(np.split(sums.data, sums.indptr[1:-1])):
        squares[j] = np.square(weights).sum(dtype=np.float64)
        weights /= np.sqrt(squares[j])
    centrality = sums @ sums.sum(axis=0)
    # More articles make all centroids more alike, and what early slices teach must hold later.
    centrality /= centrality.mean() or 1
    table = sums.T.tocsr()
    del sums

    sizes = np.bincount(journal[np.diff(features.offsets)[rows] > 0], minlength=n_journals)
    cosines, pairs = squares - sizes, sizes * (sizes - 1.0)
    # One pair of the usual kind stands in where a journal has none.
    focus = (cosines + cosines.sum() / max(pairs.sum(), 1)) / (pairs + 1)
    largest = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_WHOLE_JOURNALS]).astype(np.int32)
    return *_laid_out(table, largest), np.sqrt(squares), {"focus": focus, "centrality": centrality}


def _laid_out(table: csr_array, whole_journals: np.ndarray) -> tuple[Cells, Values]:
    column = numbers_among(whole_journals, np.arange(table.shape[1]))
    rows = Features(table.indptr.astype(np.int64), table.indices.astype(np.int32), table.data)
    in_whole = _whole_counts(rows, column)
    is_whole = in_whole > _WHOLE_FROM_SHARE * len(whole_journals)
    starts = offsets_of(np.minimum(np.diff(rows.offsets) - in_whole * is_whole, _MOST_SCATTERED))
    # NumPy asks for huge pages, which Numba does not, and the descent jumps all over these.
    cells = Cells(
        whole_row=np.where(is_whole, np.cumsum(is_whole) - 1, -1).astype(np.int32),
        starts=starts.astype(np.uint32),
        journals=np.empty(starts[-1], np.uint16 if table.shape[1] < 2**16 else np.uint32),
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


@kernel()
def _count_uses(features: Features, rows: np.ndarray, frequencies: np.ndarray) -> None:
    for row in rows:
        for i in range(features.offsets[row], features.offsets[row + 1]):
            frequencies[features.columns[i]] += 1


@kernel()
def _carry_over(
    old_cells: Cells,
    old_weights: Values,
    old_centroids: Values,
    renumbered: np.ndarray,
    cells: Cells,
    weights: Values,
    n_journals: int,
) -> None:
    """Add how far the descent has moved each cell that both tables have."""
    # The last place takes the moves of journals that are no candidates any more.
    moves, moved_term = np.zeros(n_journals + 1, np.float32), np.full(n_journals + 1, -1)
    for term, row in enumerate(cells.whole_row):
        old = old_cells.whole_row[term]
        if old >= 0:
            for j, earlier in enumerate(old_cells.whole_journals):
                move = old_weights.whole[old, j] - _START_SCALE * old_centroids.whole[old, j]
                moves[renumbered[earlier]], moved_term[renumbered[earlier]] = move, term
        for cell in range(old_cells.starts[term], old_cells.starts[term + 1]):
            move = old_weights.scattered[cell] - _START_SCALE * old_centroids.scattered[cell]
            place = renumbered[old_cells.journals[cell]]
            moves[place], moved_term[place] = move, term
        if row >= 0:
            for j, journal in enumerate(cells.whole_journals):
                weights.whole[row, j] += moves[journal] * (moved_term[journal] == term)
        for cell in range(cells.starts[term], cells.starts[term + 1]):
            own = cells.journals[cell]
            weights.scattered[cell] += moves[own] * (moved_term[own] == term)
