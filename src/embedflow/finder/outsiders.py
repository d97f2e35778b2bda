"""The chance that a text belongs to another journal: one too small to be a candidate."""

import numpy as np

from embedflow.finder.network import Network, fit_network
from embedflow.finder.scorer import Scorer, Scores
from embedflow.numerics import logistic


def outsider_signals(scorer: Scorer, scores: Scores, log_probabilities: np.ndarray) -> np.ndarray:
    """How strongly and how clearly each text points to the candidates, and to which kind."""
    probabilities = np.exp(log_probabilities)
    averaged = (log_probabilities, scores.logits, scores.cosines, scorer.log_sizes, *scorer.traits)
    kinds = (
        *((probabilities * values).sum(axis=1) for values in averaged),
        *(values.max(axis=1) for values in (log_probabilities, scores.logits, scores.cosines)),
        scores.cosines.mean(axis=1),
        *scores.known.T,
        np.log1p(scores.lengths),
    )
    return np.stack(kinds, axis=1, dtype=np.float32)[:, :, None]


def chance_of_another(network: Network, signals: np.ndarray) -> np.ndarray:
    return logistic(network(signals)[:, 0])


def fit_outsiders(signals: np.ndarray, is_outsider: np.ndarray) -> Network:
    return fit_network(signals, lambda cases, odds: logistic(odds) - is_outsider[cases, None])
