"""A small network over named signals, and its fit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from embedflow.signals import Signals, in_order, names_of

_HIDDEN = 40
_BATCH = 64
_MOST_STEPS = 5000
_MOST_EPOCHS = 50
_LEARNING_RATE = 0.01
DECAY = 5.0
"""The precision of a Gaussian prior on the weights. It tells only when cases are few."""


@dataclass(frozen=True)
class Network:
    """Each signal, and the score, is cases × options."""

    signals: np.ndarray
    """Their names."""
    centre: np.ndarray
    spread: np.ndarray
    bounds: np.ndarray
    """The least and the greatest signals of its fit. Beyond them it would only guess."""
    hidden: np.ndarray
    output: np.ndarray
    """The weights of the hidden units, then those of the signals themselves."""

    def __call__(self, signals: Signals) -> np.ndarray:
        inputs = self._inputs(_stacked(in_order(signals, self.signals)).clip(*self.bounds))
        # A stacked product takes each case on its own, so that no batch can change its result.
        units = np.maximum(self.hidden @ inputs, 0)
        return self.output[: len(self.hidden)] @ units + self.output[len(self.hidden) :] @ inputs

    def _inputs(self, signals: np.ndarray) -> np.ndarray:
        """The standardised signals and a constant."""
        n_cases, n_kinds, n_options = signals.shape
        inputs = np.ones((n_cases, n_kinds + 1, n_options), np.float32)
        np.divide(signals - self.centre, self.spread, out=inputs[:, :-1])
        return inputs


def _stacked(signals: Sequence[np.ndarray]) -> np.ndarray:
    return np.stack(np.broadcast_arrays(*signals), axis=1, dtype=np.float32)


def fit_network(
    signals: Signals, slope: Callable[[np.ndarray, np.ndarray], np.ndarray], decay: float = DECAY
) -> Network:
    """By Adam. `slope(cases, scores)` is the derivative of those cases' loss by their scores.

    Without cases, every score is 0.
    """
    stacked = _stacked(list(signals.values()))
    n_cases, n_kinds, n_options = stacked.shape
    random = np.random.default_rng(0)
    sample = stacked[:: max(1, n_cases // 4096)] if n_cases else np.zeros((1, n_kinds, 1))
    spread = sample.std(axis=(0, 2), dtype=np.float64)[:, None]
    network = Network(
        signals=names_of(signals),
        centre=sample.mean(axis=(0, 2), dtype=np.float64)[:, None].astype(np.float32),
        spread=np.where(spread > 1e-6, spread, 1).astype(np.float32),
        bounds=np.array([sample.min(axis=(0, 2)), sample.max(axis=(0, 2))], np.float32)[..., None],
        hidden=random.normal(0, n_kinds**-0.5, (_HIDDEN, n_kinds + 1)).astype(np.float32),
        output=np.zeros(_HIDDEN + n_kinds + 1, np.float32),
    )
    # With the options as rows, a batch is one matrix.
    rows = np.ascontiguousarray(network._inputs(stacked.clip(*network.bounds)).mT)
    hidden, output = weights = network.hidden, network.output
    moments = [(np.zeros_like(part), np.zeros_like(part)) for part in weights]
    n_steps = min(_MOST_STEPS, _MOST_EPOCHS * -(-n_cases // _BATCH))
    for step, cases in enumerate(random.integers(max(n_cases, 1), size=(n_steps, _BATCH))):
        inputs = rows[cases].reshape(-1, n_kinds + 1)
        units = hidden @ inputs.T
        is_on = (units > 0).astype(np.float32)
        units *= is_on
        scores = output[:_HIDDEN] @ units + inputs @ output[_HIDDEN:]
        slopes = slope(cases, scores.reshape(_BATCH, n_options)).astype(np.float32).ravel() / _BATCH
        is_on *= slopes
        gradients = (
            is_on @ inputs * output[:_HIDDEN, None],
            np.concatenate([units @ slopes, slopes @ inputs]),
        )
        rate = _LEARNING_RATE * (1 - step / n_steps)
        for part, gradient, (mean, square) in zip(weights, gradients, moments, strict=True):
            gradient += decay / n_cases * part
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            part -= rate * mean / (np.sqrt(square / (1 - 0.99 ** (step + 1))) + 1e-8)
            # Decayed weights would end as subnormal numbers, on which processors crawl.
            part[np.abs(part) < 1e-12] = 0
    return network
