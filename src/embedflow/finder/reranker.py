"""The re-ranker: small networks that correct the scores of each text's shortlist of journals."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from embedflow.finder.network import DECAY, Network, fit_network
from embedflow.finder.softmax import Scorer, Scores
from embedflow.numerics import logistic
from embedflow.signals import Signals

SHORTLIST = 40
SIZE_WEIGHT = 0.5
LONGEST_SHORT_TEXT = 60

_NO_CHANCE = -1e4
_NEWTON_STEPS = 8
_LEVEL_PRECISION = 10.0
"""Of a Gaussian prior on the shift of the log odds."""


@dataclass(frozen=True)
class Shortlist:
    """A row for each text. After its best journals, all the rest count as one more option."""

    journals: np.ndarray
    guess: np.ndarray
    """The logarithm of each option's first chance."""
    signals: Signals
    """Of each journal."""
    of_text: Signals

    def __getitem__(self, rows: Any) -> "Shortlist":
        signals, of_text = (
            {name: own[rows] for name, own in each.items()} for each in (self.signals, self.of_text)
        )
        return Shortlist(self.journals[rows], self.guess[rows], signals, of_text)

    @classmethod
    def stack(cls, parts: Sequence["Shortlist"]) -> "Shortlist":
        """A list of fewer journals repeats its last, with no chance."""
        width = max(part.journals.shape[1] for part in parts)

        def filled(own: np.ndarray) -> np.ndarray:
            return own.take(np.arange(width), axis=1, mode="clip")

        def guess(own: np.ndarray) -> np.ndarray:
            return np.insert(own, np.full(width + 1 - own.shape[1], -1), _NO_CHANCE, axis=1)

        return cls(
            np.concatenate([filled(part.journals) for part in parts]),
            np.concatenate([guess(part.guess) for part in parts]),
            {n: np.concatenate([filled(p.signals[n]) for p in parts]) for n in parts[0].signals},
            {n: np.concatenate([p.of_text[n] for p in parts]) for n in parts[0].of_text},
        )

    @property
    def all_signals(self) -> Signals:
        return {**self.signals, **self.of_text}

    def corrected(self, corrections: np.ndarray) -> np.ndarray:
        """The logarithm of each option's chance."""
        scores = self.guess.copy()
        scores[:, :-1] += corrections
        return log_softmax(scores)

    def spread(self, logs: np.ndarray, guess: np.ndarray) -> np.ndarray:
        """From the options' logarithms, every journal's. The rest share theirs as first guessed."""
        spread = guess + (logs[:, -1:] - self.guess[:, -1:])
        np.put_along_axis(spread, self.journals, logs[:, :-1], axis=1)
        return spread


def best_of(guess: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The journals and the guess of a shortlist."""
    n_journals = guess.shape[1]
    if size >= n_journals:
        journals = np.broadcast_to(np.arange(n_journals), guess.shape)
        return journals, np.insert(guess, n_journals, _NO_CHANCE, axis=1)
    journals = np.argpartition(guess, -size, axis=1)[:, -size:].astype(np.int32)
    best = np.take_along_axis(guess, journals, axis=1)
    least = best.min(axis=1, keepdims=True)
    rest = guess - least
    np.put_along_axis(rest, journals, _NO_CHANCE, axis=1)
    total = np.maximum(np.exp(rest, out=rest).sum(axis=1, keepdims=True), 1e-30)
    return journals, np.hstack([best, least + np.log(total)])


def first_guess(scorer: Scorer, scores: Scores, size_weight: float | np.ndarray) -> np.ndarray:
    sizes = scorer.journal_signals.get("log recent size", scorer.log_sizes)
    return scores.logits + np.float32(size_weight) / 2 * (scorer.log_sizes + sizes)


def shortlist_of(scorer: Scorer, scores: Scores, guess: np.ndarray, size: int) -> Shortlist:
    journals, guess = best_of(guess, size)
    of_text = {
        "log length": np.log1p(scores.lengths, dtype=np.float32),
        "mean cosine": scores.cosines.mean(axis=1),
        "known words": scores.known[:, 0],
        "known pairs": scores.known[:, 1],
    }
    of_text = {name: own[:, None] for name, own in of_text.items()}
    return Shortlist(journals, guess, signals_of(scorer, scores, journals), of_text)


def signals_of(scorer: Scorer, scores: Scores, journals: np.ndarray) -> dict[str, np.ndarray]:
    signals = {}
    for name, every in {"logit": scores.logits, "cosine": scores.cosines}.items():
        signals[name] = np.take_along_axis(every, journals, axis=1)
        signals[f"{name} behind the best"] = signals[name] - every.max(axis=1, keepdims=True)
    return signals | {name: own[journals] for name, own in scorer.journal_signals.items()}


@dataclass(frozen=True)
class Reranker:
    """One network for all lengths would rank whole abstracts worse."""

    for_long: Network
    for_short: Network
    size_weight: np.ndarray
    longest_short_text: np.ndarray
    shortlist: np.ndarray

    def log_chances(self, shortlist: Shortlist, lengths: np.ndarray) -> np.ndarray:
        """Of each option, given that the text belongs to a candidate."""
        corrections = np.empty(shortlist.journals.shape, np.float32)
        is_short = lengths <= self.longest_short_text
        for network, rows in ((self.for_long, ~is_short), (self.for_short, is_short)):
            corrections[rows] = network(shortlist[rows].all_signals)
        return shortlist.corrected(corrections)


def log_softmax(scores: np.ndarray) -> np.ndarray:
    shifted = scores - scores.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


def fit_correction(shortlist: Shortlist, right: np.ndarray, decay: float = DECAY) -> Network:
    """`right` is the option that each text's own journal is."""

    def slope(cases: np.ndarray, corrections: np.ndarray) -> np.ndarray:
        scores = shortlist.guess[cases]
        scores[:, :-1] += corrections
        errors = np.exp(log_softmax(scores))
        errors[np.arange(len(cases)), right[cases]] -= 1
        return errors[:, :-1]

    return fit_network(shortlist.all_signals, slope, decay)


def outsider_signals(shortlist: Shortlist, logs: np.ndarray) -> Signals:
    """How strongly and how clearly each text points to the candidates, and to which kind."""
    chances = np.exp(logs[:, :-1])
    of_journals = {"log probability": logs[:, :-1], **shortlist.signals}
    plain = {name: own for name, own in of_journals.items() if "behind" not in name}
    signals = {
        **{f"expected {name}": (chances * own).sum(axis=1) for name, own in plain.items()},
        **{f"highest {n}": plain[n].max(axis=1) for n in ("log probability", "logit", "cosine")},
        "chance of the rest": np.exp(logs[:, -1]),
    }
    return {**{name: own[:, None] for name, own in signals.items()}, **shortlist.of_text}


def chance_of_another(network: Network | None, signals: Signals) -> np.ndarray:
    if network is None:
        return np.zeros(len(next(iter(signals.values()))), np.float32)
    return logistic(network(signals)[:, 0])


def fit_outsiders(
    signals: Signals, is_outsider: np.ndarray, is_latest: np.ndarray
) -> Network | None:
    """None if there are no outsiders. Their share drifts, so the latest cases set its level."""
    if not is_outsider.any():
        return None
    network = fit_network(signals, lambda cases, odds: logistic(odds) - is_outsider[cases, None])
    odds, shift = network(signals)[is_latest, 0], 0.0
    for _ in range(_NEWTON_STEPS):
        chances = logistic(odds + shift)
        slope = (chances - is_outsider[is_latest]).sum() + _LEVEL_PRECISION * shift
        shift -= np.clip(slope / ((chances * (1 - chances)).sum() + _LEVEL_PRECISION), -1, 1)
    network.output[-1] += shift
    return network
