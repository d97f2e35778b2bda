"""A network with one small hidden layer, which turns a few signals into one score."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from embedflow.signals import Signals, in_order, names_of

_HIDDEN = 24
_BATCH = 64
_MOST_STEPS = 5000
_MOST_EPOCHS = 60
_LEARNING_RATE = 0.01
_DECAY = 5.0
"""The precision of a Gaussian prior on the weights. It tells only when cases are few."""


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
