"""Fitting the whole finder: a scorer on all articles, and the rest on held-out folds of them."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from threading import Lock
from typing import TypeVar

import numpy as np

from embedflow.arrays import blocks
from embedflow.finder.model import Model, batches
from embedflow.finder.outsiders import fit_outsiders, outsider_signals
from embedflow.finder.reranker import Contests, Reranker, contests, fit_correction
from embedflow.finder.scorer import Scorer
from embedflow.finder.screening import familiarity, fit_floors
from embedflow.finder.terms import ReadTexts, Texts
from embedflow.finder.training import OUTSIDE, Labelled, Trainer
from embedflow.signals import Signals

Result = TypeVar("Result")

_FOLDS = 5
_LEARNING_RATE = 4.0
_ENOUGH_HELD_OUT = 12_000
_MOST_ARTICLES_IN_MEMORY = 800_000
_SHORTENED = (30, 0)
"""Held-out articles are also scored with so many words of the abstract, as users may ask."""
_ARTICLES_PER_TASK = 2048


@dataclass(frozen=True)
class Fold:
    """A scorer, and articles that it has not seen."""

    scorer: Scorer
    held_out: Labelled


@dataclass(frozen=True)
class Survey:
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
        with ThreadPoolExecutor(self.threads) as pool:
            for results in pool.map(of_block, tasks):
                yield from results


class Progress:
    """Counts the training steps of all threads together."""

    def __init__(self, report: Callable[[float, float], None]) -> None:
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
    with ThreadPoolExecutor(at_once) as pool:
        scorer, *others = pool.map(partial(trainer.fit, advance=progress.advance), sets, rates)
    folds = [Fold(other, labelled[fold_of == fold]) for fold, other in enumerate(others)]

    survey = Survey(trainer.read, threads, progress.advance)
    candidates = [Fold(fold.scorer, fold.held_out.insiders) for fold in folds]
    whole = survey.map(_contests, _thinned(candidates, 2 * _ENOUGH_HELD_OUT))
    shortened = survey.map(_contests, _thinned(candidates, _ENOUGH_HELD_OUT), _SHORTENED)
    reranker = Reranker(fit_correction(list(whole)), fit_correction(list(shortened)))

    everything = _thinned(folds, _ENOUGH_HELD_OUT)
    found = survey.map(partial(_signs, reranker), everything, (None, *_SHORTENED))
    signals, signs, *columns = zip(*found, strict=True)
    is_outsider, lengths = map(np.concatenate, columns)
    outsiders = fit_outsiders(signals, is_outsider) if is_outsider.any() else None
    return Model(scorer, reranker, outsiders, fit_floors(signs, lengths)), folds


def _thinned(folds: list[Fold], most: int) -> list[Fold]:
    random = np.random.default_rng(0)
    return [Fold(fold.scorer, fold.held_out.sampled(most, random)) for fold in folds]


def _contests(scorer: Scorer, texts: Texts, labelled: Labelled) -> Contests:
    return contests(scorer, scorer.score(texts), labelled.journal)


def _signs(
    reranker: Reranker, scorer: Scorer, texts: Texts, labelled: Labelled
) -> tuple[Signals, Signals, np.ndarray, np.ndarray]:
    scores = scorer.score(texts)
    signals = outsider_signals(scorer, scores, reranker.log_probabilities(scorer, scores))
    signs = familiarity(scorer.terms, texts, scores)
    return signals, signs, labelled.journal == OUTSIDE, scores.lengths
