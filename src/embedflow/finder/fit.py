"""Fitting the whole finder: a scorer on all articles, and the rest on held-out folds of them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from threading import Lock

import numpy as np
from scipy.sparse import csr_array

from embedflow.arrays import blocks
from embedflow.finder.model import (
    Model,
    batches,
    familiarity,
    fit_floors,
    fit_outsiders,
    outsider_signals,
)
from embedflow.finder.reranker import Reranker, TrainingCases, fit_correction, training_cases
from embedflow.finder.softmax import Cells, Scorer, Values, train_softmax
from embedflow.finder.terms import Features, ReadTexts, Terms, Texts, fit_terms
from embedflow.parallel import Advance, Result, Threads
from embedflow.signals import Signals
from embedflow.text.ragged import offsets_of

OUTSIDE = -1
"""The journal of an article whose own is not a candidate."""
_MOST_PREPARED_TOGETHER = 250_000

_WHOLE_FROM_SHARE = 0.125


_FOLDS = 5
_LEARNING_RATE = 4.0
_ENOUGH_HELD_OUT = 12_000
_MOST_ARTICLES_IN_MEMORY = 800_000
_SHORTENED = (30, 0)
"""Held-out articles are also scored with so many words of the abstract, as users may ask."""
_ARTICLES_PER_TASK = 2048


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


@dataclass(frozen=True)
class Fold:
    """A scorer, and articles that it has not seen."""

    scorer: Scorer
    held_out: Labelled


@dataclass(frozen=True)
class FoldScoring:
    """Goes through articles in batches, on several threads."""

    read: ReadTexts
    threads: int
    check: Callable[[], None]
    """Called often. It may raise to stop the work."""

    def map(
        self,
        work: Callable[[Scorer, Texts, Labelled], Result],
        folds: Sequence[Fold],
        abstract_words: Sequence[int | None] = (None,),
    ) -> Iterator[Result]:
        def of_block(fold: Fold) -> list[Result]:
            self.check()
            texts = self.read(fold.held_out.articles)
            return [
                work(fold.scorer, batch, fold.held_out[rows])
                for n_words in abstract_words
                for rows, batch in batches(texts.cut(n_words), fold.scorer)
            ]

        tasks = [
            Fold(fold.scorer, fold.held_out[block])
            for fold in folds
            for block in blocks(len(fold.held_out), _ARTICLES_PER_TASK)
        ]
        with Threads(self.threads) as threads:
            for results in threads.map(of_block, tasks):
                yield from results


class Progress:
    """Counts the training steps of all threads together."""

    def __init__(self, report: Advance) -> None:
        self.total = 1
        self._done = 0
        self._report = report
        self._lock = Lock()

    def advance(self, steps: int = 0) -> None:
        with self._lock:
            self._done += steps
            self._report(self._done, self.total)


def fit_model(
    trainer: Trainer, labelled: Labelled, threads: int, progress: Progress
) -> tuple[Model, list[Fold]]:
    """A large corpus needs one fold, and a small one all of them."""
    fold_of = np.empty(len(labelled), np.int8)
    fold_of[labelled.shuffled_by_journal()[::-1]] = np.arange(len(labelled)) % _FOLDS
    insiders = labelled.insiders
    n_folds = min(_FOLDS, len(insiders), -(-_ENOUGH_HELD_OUT * _FOLDS // len(insiders)))
    sets = [insiders, *(labelled[fold_of != fold].insiders for fold in range(n_folds))]
    # The last tenth of the progress stands for the work on the folds.
    progress.total = sum(map(trainer.steps, sets)) * 10 // 9
    # With more steps at the same rate, the whole fit would be surer than the folds that tune it.
    rates = [_LEARNING_RATE * trainer.steps(sets[1]) / trainer.steps(each) for each in sets]
    at_once = np.clip(
        _MOST_ARTICLES_IN_MEMORY // min(len(insiders), trainer.max_articles), 1, threads
    )
    with Threads(at_once) as fitters:
        scorer, *others = fitters.map(
            lambda fit: trainer.fit(sets[fit], rates[fit], progress.advance),
            range(len(sets)),
            ahead=len(sets),
        )
    folds = [Fold(other, labelled[fold_of == fold]) for fold, other in enumerate(others)]

    scoring = FoldScoring(trainer.read, threads, progress.advance)
    candidates = [Fold(fold.scorer, fold.held_out.insiders) for fold in folds]
    whole = scoring.map(_training_cases, _thinned(candidates, 2 * _ENOUGH_HELD_OUT))
    shortened = scoring.map(_training_cases, _thinned(candidates, _ENOUGH_HELD_OUT), _SHORTENED)
    reranker = Reranker(fit_correction(list(whole)), fit_correction(list(shortened)))

    everything = _thinned(folds, _ENOUGH_HELD_OUT)
    found = scoring.map(partial(_signs, reranker), everything, (None, *_SHORTENED))
    signals, signs, *columns = zip(*found, strict=True)
    is_outsider, lengths = map(np.concatenate, columns)
    outsiders = fit_outsiders(signals, is_outsider) if is_outsider.any() else None
    return Model(scorer, reranker, outsiders, fit_floors(signs, lengths)), folds


def _thinned(folds: list[Fold], most: int) -> list[Fold]:
    random = np.random.default_rng(0)
    return [Fold(fold.scorer, fold.held_out.sampled(most, random)) for fold in folds]


def _training_cases(scorer: Scorer, texts: Texts, labelled: Labelled) -> TrainingCases:
    return training_cases(scorer, scorer.score(texts), labelled.journal)


def _signs(
    reranker: Reranker, scorer: Scorer, texts: Texts, labelled: Labelled
) -> tuple[Signals, Signals, np.ndarray, np.ndarray]:
    scores = scorer.score(texts)
    signals = outsider_signals(scorer, scores, reranker.log_probabilities(scorer, scores))
    signs = familiarity(scorer.terms, texts, scores)
    return signals, signs, labelled.journal == OUTSIDE, scores.lengths
