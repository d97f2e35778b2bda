"""The re-ranker: small networks that correct each journal's score, fitted out of sample."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from embedflow.finder.softmax import Scorer, Scores
from embedflow.signals import Signals, in_order, names_of

_HIDDEN = 24
_BATCH = 64
_MOST_STEPS = 5000
_MOST_EPOCHS = 60
_LEARNING_RATE = 0.01
_DECAY = 5.0
"""The precision of a Gaussian prior on the weights. It tells only when cases are few."""

_SIZE_WEIGHT = 0.5
_LONGEST_SHORT_TEXT = 60
_LEADERS = 28
_FOLLOWERS = 12


@dataclass(frozen=True)
class Network:
    """Each signal, and the score, is cases × options."""

    signals: np.ndarray
    """Their names."""
    centre: np.ndarray
    spread: np.ndarray
    hidden: np.ndarray
    output: np.ndarray
    """The weights of the hidden units, then those of the signals themselves."""

    def __call__(self, signals: Signals) -> np.ndarray:
        # A stacked product takes each case on its own, so that no batch can change its result.
        return self.output @ self._layers(_stacked(in_order(signals, self.signals)))

    def _layers(self, signals: np.ndarray) -> np.ndarray:
        """The hidden units, the standardised signals and a constant."""
        n_cases, _, n_options = signals.shape
        layers = np.empty((n_cases, len(self.output), n_options), np.float32)
        units, inputs = layers[:, : len(self.hidden)], layers[:, len(self.hidden) :]
        np.divide(signals - self.centre, self.spread, out=inputs[:, :-1])
        inputs[:, -1] = 1
        np.maximum(np.matmul(self.hidden, inputs, out=units), 0, out=units)
        return layers


def _stacked(signals: Sequence[np.ndarray]) -> np.ndarray:
    return np.stack(np.broadcast_arrays(*signals), axis=1, dtype=np.float32)


def fit_network(
    parts: Sequence[Signals], slope: Callable[[np.ndarray, np.ndarray], np.ndarray]
) -> Network:
    """By Adam. `slope(cases, scores)` is the derivative of those cases' loss by their scores."""
    signals = np.concatenate([_stacked(list(part.values())) for part in parts])
    n_cases, n_kinds, _ = signals.shape
    random = np.random.default_rng(0)
    sample = signals[:: max(1, n_cases // 4096)]
    spread = sample.std(axis=(0, 2), dtype=np.float64)[:, None]
    network = Network(
        signals=names_of(parts[0]),
        centre=sample.mean(axis=(0, 2), dtype=np.float64)[:, None].astype(np.float32),
        spread=np.where(spread > 1e-6, spread, 1).astype(np.float32),
        hidden=random.normal(0, n_kinds**-0.5, (_HIDDEN, n_kinds + 1)).astype(np.float32),
        output=np.zeros(_HIDDEN + n_kinds + 1, np.float32),
    )
    weights = (network.hidden, network.output)
    moments = [(np.zeros_like(part), np.zeros_like(part)) for part in weights]
    n_steps = min(_MOST_STEPS, _MOST_EPOCHS * -(-n_cases // _BATCH))
    for step, cases in enumerate(random.integers(n_cases, size=(n_steps, _BATCH))):
        layers = network._layers(signals[cases])
        slopes = slope(cases, network.output @ layers).astype(np.float32) / _BATCH
        at_units = (layers[:, :_HIDDEN] > 0) * slopes[:, None]
        gradients = (
            (at_units @ layers[:, _HIDDEN:].mT).sum(axis=0) * network.output[:_HIDDEN, None],
            (layers @ slopes[:, :, None]).sum(axis=(0, 2)),
        )
        rate = _LEARNING_RATE * (1 - step / n_steps)
        for part, gradient, (mean, square) in zip(weights, gradients, moments, strict=True):
            gradient += _DECAY / n_cases * part
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            part -= rate * mean / (np.sqrt(square / (1 - 0.99 ** (step + 1))) + 1e-8)
            # Decayed weights would end as subnormal numbers, on which processors crawl.
            part[np.abs(part) < 1e-12] = 0
    return network


@dataclass(frozen=True)
class TrainingCases:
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


def training_cases(scorer: Scorer, scores: Scores, journal: np.ndarray) -> TrainingCases:
    """The leading rivals, and a thinning sample of the rest that stands for all of them."""
    guess = _first_guess(scorer, scores, _SIZE_WEIGHT)
    n_journals = guess.shape[1]
    leaders = min(_LEADERS, n_journals)
    steps = np.geomspace(leaders, n_journals, _FOLLOWERS + 1).round().astype(int)
    edges = np.union1d(np.arange(leaders), steps)
    is_own = np.arange(n_journals) == journal[:, None]
    order = np.argsort(np.where(is_own, -np.inf, -guess), axis=1)
    chosen = order[:, (edges[:-1] + edges[1:] - 1) // 2]
    return TrainingCases(
        {
            name: np.take_along_axis(own, chosen, 1)
            for name, own in _signals(scorer, scores).items()
        },
        np.take_along_axis(guess, chosen, axis=1) + np.log(np.diff(edges), dtype=np.float32),
    )


def fit_correction(parts: list[TrainingCases]) -> Network:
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
