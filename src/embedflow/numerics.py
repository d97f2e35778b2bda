"""Formulas that SciPy and scikit-learn also have, but a question cannot wait for their import."""

import numpy as np


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    """The rows at length 1, in float32. A zero row stays zero."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return (vectors / np.where(lengths > 0, lengths, 1)[:, None]).astype(np.float32, copy=False)


def logistic(log_odds: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -log_odds))
