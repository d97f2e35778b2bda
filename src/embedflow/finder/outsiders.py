"""The chance that a text belongs to another journal: one too small to be a candidate."""

from collections.abc import Sequence

import numpy as np

from embedflow.finder.network import Network, fit_network
from embedflow.finder.scorer import Scorer, Scores
from embedflow.numerics import logistic
from embedflow.signals import Signals


def outsider_signals(scorer: Scorer, scores: Scores, log_probabilities: np.ndarray) -> Signals:
    """How strongly and how clearly each text points to the candidates, and to which kind."""
    probabilities = np.exp(log_probabilities)
    of_journals = {
        "log probability": log_probabilities,
        "logit": scores.logits,
        "cosine": scores.cosines,
    }
    averaged = of_journals | scorer.journal_signals
    signals = {
        **{f"expected {name}": (probabilities * own).sum(axis=1) for name, own in averaged.items()},
        **{f"highest {name}": own.max(axis=1) for name, own in of_journals.items()},
        "mean cosine": scores.cosines.mean(axis=1),
        "known words": scores.known[:, 0],
        "known pairs": scores.known[:, 1],
        "log length": np.log1p(scores.lengths),
    }
    return {name: values[:, None] for name, values in signals.items()}


def chance_of_another(network: Network, signals: Signals) -> np.ndarray:
    return logistic(network(signals)[:, 0])


def fit_outsiders(parts: Sequence[Signals], is_outsider: np.ndarray) -> Network:
    return fit_network(parts, lambda cases, odds: logistic(odds) - is_outsider[cases, None])
