"""Fitting a scorer to articles whose journals are known."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from threading import Lock

import numpy as np

from embedflow.arrays import blocks
from embedflow.finder.centroids import fit_centroids
from embedflow.finder.scorer import Scorer
from embedflow.finder.softmax import train_softmax
from embedflow.finder.terms import Features, ReadTexts, Terms, fit_terms
from embedflow.text.ragged import offsets_of

OUTSIDE = -1
"""The journal of an article whose own is not a candidate."""
_MOST_PREPARED_TOGETHER = 250_000


@dataclass(frozen=True)
class Labelled:
    """Article numbers, and the journal of each."""

    articles: np.ndarray
    journal: np.ndarray

    def __len__(self) -> int:
        return len(self.articles)

    def __getitem__(self, rows: np.ndarray | slice) -> "Labelled":
        return Labelled(self.articles[rows], self.journal[rows])

    @property
    def insiders(self) -> "Labelled":
        return self[self.journal != OUTSIDE]

    def shuffled_by_journal(self) -> np.ndarray:
        """An order of the rows: by journal, and at random within each."""
        return np.lexsort((np.random.default_rng(0).permutation(len(self)), self.journal))

    def sampled(self, most: int, random: np.random.Generator) -> "Labelled":
        return self[np.sort(random.permutation(len(self))[:most])]

    def capped(self, most: int) -> "Labelled":
        """At most so many articles, but one of each journal; the largest give up theirs first."""
        order = self.shuffled_by_journal()
        turn = np.arange(len(order)) - np.searchsorted(self.journal[order], self.journal[order])
        first = np.argsort(turn, kind="stable")[: max(most, np.count_nonzero(turn == 0))]
        return self[np.sort(order[first])]


@dataclass(frozen=True)
class Trainer:
    read: ReadTexts
    n_journals: int
    epochs: int
    max_articles: int
    _preparing: Lock = field(default_factory=Lock)

    def steps(self, labelled: Labelled) -> int:
        return self.epochs * min(len(labelled), self.max_articles)

    def fit(self, labelled: Labelled, rate: float, advance: Callable[[int], None]) -> Scorer:
        """`advance` is told of every few steps, and may raise to stop the training."""
        sizes = np.bincount(labelled.journal, minlength=self.n_journals) + 0.5
        sample = labelled.capped(self.max_articles)
        parts = [sample.articles[block] for block in blocks(len(sample))]
        # Preparing needs twice the memory of the descent, so large fits take turns at it.
        with self._preparing if len(sample) > _MOST_PREPARED_TOGETHER else nullcontext():
            terms = fit_terms(map(self.read, parts))
            features = self._features(terms, parts, advance)
            cells, centroids, traits = fit_centroids(
                features, sample.journal, len(terms.idf), self.n_journals
            )
        weights = train_softmax(
            features, sample.journal, cells, centroids, self.epochs, rate, advance
        )
        log_sizes = np.log(sizes / sizes.mean()).astype(np.float32)
        return Scorer(terms, cells, centroids, weights, log_sizes, traits)

    def _features(
        self, terms: Terms, parts: list[np.ndarray], advance: Callable[[int], None]
    ) -> Features:
        weighed = []
        for articles in parts:
            advance(0)
            weighed.append(terms.weigh(self.read(articles))[0])
        return Features(
            offsets_of(np.concatenate([np.diff(part.offsets) for part in weighed])),
            np.concatenate([part.columns for part in weighed]),
            np.concatenate([part.values for part in weighed]),
        )
