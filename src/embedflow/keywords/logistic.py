"""Logistic regression on a few features. Importing scikit-learn would cost more than the fit."""

import numpy as np

from embedflow.numerics import logistic

_STEPS = 12


def fit_logistic(features: np.ndarray, labels: np.ndarray, penalty: float = 1.0) -> np.ndarray:
    """The intercept, then a weight for each feature, by Newton's method with a ridge."""
    mean, spread = features.mean(axis=0), features.std(axis=0) + 1e-6
    x = np.column_stack([np.ones(len(features)), (features - mean) / spread])
    weights = np.zeros(x.shape[1])
    for _ in range(_STEPS):
        chance = logistic(x @ weights)
        curvature = (x.T * (chance * (1 - chance))) @ x + penalty * np.eye(len(weights))
        weights += np.linalg.solve(curvature, x.T @ (labels - chance) - penalty * weights)
    slopes = weights[1:] / spread
    return np.array([weights[0] - slopes @ mean, *slopes])


def log_odds(features: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return weights[0] + features @ weights[1:]
