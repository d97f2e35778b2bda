"""The re-ranker: small networks that correct each journal's score, fitted out of sample."""

from dataclasses import dataclass, field

import numpy as np

from embedflow.finder.network import Network, fit_network
from embedflow.finder.scorer import Scorer, Scores
from embedflow.signals import Signals

_SIZE_WEIGHT = 0.5
_LONGEST_SHORT_TEXT = 60
_LEADERS = 28
_FOLLOWERS = 12


@dataclass(frozen=True)
class Contests:
    """Training cases: each text's own journal first, then its rivals."""

    signals: Signals
    offsets: np.ndarray
    """The first guess, plus the logarithm of how many journals each rival stands for."""


@dataclass(frozen=True)
class Reranker:
    """One network for all lengths would rank whole abstracts worse."""

    for_long: Network
    for_short: Network
    size_weight: np.ndarray = field(default_factory=lambda: np.array(_SIZE_WEIGHT, np.float32))
    longest_short_text: np.ndarray = field(default_factory=lambda: np.array(_LONGEST_SHORT_TEXT))

    def log_probabilities(self, scorer: Scorer, scores: Scores) -> np.ndarray:
        """Of each journal, given that the text belongs to one of them."""
        corrected, signals = (
            _first_guess(scorer, scores, self.size_weight),
            _signals(scorer, scores),
        )
        is_short = scores.lengths <= self.longest_short_text
        for network, rows in ((self.for_long, ~is_short), (self.for_short, is_short)):
            corrected[rows] += network({name: own[rows] for name, own in signals.items()})
        return log_softmax(corrected)


def log_softmax(scores: np.ndarray) -> np.ndarray:
    shifted = scores - scores.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


def contests(scorer: Scorer, scores: Scores, journal: np.ndarray) -> Contests:
    """The leading rivals, and a thinning sample of the rest that stands for all of them."""
    guess = _first_guess(scorer, scores, _SIZE_WEIGHT)
    n_journals = guess.shape[1]
    leaders = min(_LEADERS, n_journals)
    steps = np.geomspace(leaders, n_journals, _FOLLOWERS + 1).round().astype(int)
    edges = np.union1d(np.arange(leaders), steps)
    is_own = np.arange(n_journals) == journal[:, None]
    order = np.argsort(np.where(is_own, -np.inf, -guess), axis=1)
    chosen = order[:, (edges[:-1] + edges[1:] - 1) // 2]
    return Contests(
        {
            name: np.take_along_axis(own, chosen, 1)
            for name, own in _signals(scorer, scores).items()
        },
        np.take_along_axis(guess, chosen, axis=1) + np.log(np.diff(edges), dtype=np.float32),
    )


def fit_correction(parts: list[Contests]) -> Network:
    offsets = np.concatenate([part.offsets for part in parts])

    def slope(cases: np.ndarray, corrections: np.ndarray) -> np.ndarray:
        errors = np.exp(log_softmax(offsets[cases] + corrections))
        errors[:, 0] -= 1
        return errors

    return fit_network([part.signals for part in parts], slope)


def _first_guess(scorer: Scorer, scores: Scores, size_weight: float | np.ndarray) -> np.ndarray:
    return scores.logits + size_weight * scorer.log_sizes


def _signals(scorer: Scorer, scores: Scores) -> Signals:
    signals = {
        "logit": scores.logits,
        "logit behind the best": scores.logits - scores.logits.max(axis=1, keepdims=True),
        "cosine": scores.cosines,
        "cosine behind the best": scores.cosines - scores.cosines.max(axis=1, keepdims=True),
        **scorer.journal_signals,
        "log length": np.log1p(scores.lengths, dtype=np.float32)[:, None],
    }
    return {name: np.broadcast_to(own, scores.logits.shape) for name, own in signals.items()}
