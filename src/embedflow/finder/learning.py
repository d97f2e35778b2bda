"""Training a softmax slice by slice, so that it can score each slice before it learns from it."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from embedflow.arrays import blocks
from embedflow.finder.centroids import fit_centroids
from embedflow.finder.slices import Labelled, numbers_among
from embedflow.finder.softmax import KEPT_SHARE, Cells, Scorer, Values, descend
from embedflow.finder.terms import Countable, Features, extend, fit_terms
from embedflow.jit import kernel

_START_SCALE = 40.0
_LEFT_OUT = 0.5
_LEARNING_RATE = 3.5
_LATER_RATE = 4.5
_REPLAYED = 2
"""Earlier articles that are seen again for each new one, lest they be forgotten."""
_STEPS_AT_ONCE = 2048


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
        self._features = features = Features(
            np.zeros(1, np.int64), np.empty(0, np.int32), np.empty(0, np.float32)
        )
        for articles in parts:
            advance(0)
            own = self._terms.weigh(read(articles))[0]
            extend(features.offsets, own.offsets[1:] + features.offsets[-1])
            extend(features.columns, own.columns)
            extend(features.values, own.values)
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
