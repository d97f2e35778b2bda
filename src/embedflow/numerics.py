"""What SciPy and scikit-learn also have, for commands that cannot wait for their import."""

from collections.abc import Hashable
from typing import Generic, TypeVar

import numpy as np

_NEWTON_STEPS = 12

Member = TypeVar("Member", bound=Hashable)


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    """The rows at length 1, in float32. A zero row stays zero."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return (vectors / np.where(lengths > 0, lengths, 1)[:, None]).astype(np.float32, copy=False)


def logistic(log_odds: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -log_odds))


def fit_logistic(features: np.ndarray, labels: np.ndarray, penalty: float = 1.0) -> np.ndarray:
    """The intercept, then a weight for each feature, by Newton's method with a ridge."""
    mean, spread = features.mean(axis=0), features.std(axis=0) + 1e-6
    x = np.column_stack([np.ones(len(features)), (features - mean) / spread])
    weights = np.zeros(x.shape[1])
    for _ in range(_NEWTON_STEPS):
        chance = logistic(x @ weights)
        curvature = (x.T * (chance * (1 - chance))) @ x + penalty * np.eye(len(weights))
        weights += np.linalg.solve(curvature, x.T @ (labels - chance) - penalty * weights)
    slopes = weights[1:] / spread
    return np.array([weights[0] - slopes @ mean, *slopes])


def log_odds(features: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return weights[0] + features @ weights[1:]


class DisjointSets(Generic[Member]):
    """SciPy has one, but importing it would double the time that `convert` takes."""

    def __init__(self) -> None:
        self.parents: dict[Member, Member] = {}

    def root(self, member: Member) -> Member:
        while (parent := self.parents.get(member, member)) != member:
            self.parents[member] = member = self.parents.get(parent, parent)
        return member

    def join(self, kept: Member, other: Member) -> None:
        self.parents[self.root(other)] = self.root(kept)
