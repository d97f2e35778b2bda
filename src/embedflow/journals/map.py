"""t-SNE (van der Maaten and Hinton, 2008), initialised by PCA.

For a few thousand journals, summing the repulsion over all pairs in wide registers is quicker than
the Barnes-Hut tree, and exact.
"""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from embedflow.jit import kernel

_STEPS = 1000
_EXAGGERATED_STEPS = 250
_EXAGGERATION = 12.0
_ROWS_AT_ONCE = 1024


def tsne(
    unit_vectors: np.ndarray,
    perplexity: float = 30,
    advance: Callable[[float, float], None] = lambda done, total: None,
) -> np.ndarray:
    """Two coordinates for each of two or more vectors."""
    n = len(unit_vectors)
    p = affinities(unit_vectors, min(perplexity, max((n - 1) / 3, 1)))
    places = _principal_components(unit_vectors)
    learning_rate = max(n / _EXAGGERATION / 4, 50) if n > 10 else 1
    for step in range(_STEPS):
        if step in (0, _EXAGGERATED_STEPS):
            velocity, gains = np.zeros_like(places), np.ones_like(places)
        exaggeration, momentum = (_EXAGGERATION, 0.5) if step < _EXAGGERATED_STEPS else (1.0, 0.8)
        slope = gradient(places, p, exaggeration)
        gains = np.maximum(np.where(velocity * slope < 0, gains + 0.2, gains * 0.8), 0.01)
        velocity = momentum * velocity - learning_rate * gains * slope
        places += velocity
        if step % 50 == 0:
            advance(step, _STEPS)
    return places.T


def affinities(unit_vectors: np.ndarray, perplexity: float) -> csr_array:
    """The joint probabilities P, over each point's 3 × perplexity nearest neighbours."""
    n = len(unit_vectors)
    k = min(n - 1, int(3 * perplexity + 1))
    neighbours, distances = np.empty((n, k), np.int32), np.empty((n, k))
    for start in range(0, n, _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        squared = 2 - 2 * unit_vectors[rows] @ unit_vectors.T
        np.fill_diagonal(squared[:, rows], np.inf)
        neighbours[rows] = np.argpartition(squared, k - 1)[:, :k]
        distances[rows] = np.take_along_axis(squared, neighbours[rows], axis=1)
    given = _at_perplexity(distances - distances.min(axis=1, keepdims=True), perplexity)
    cells = given.ravel(), neighbours.ravel(), np.arange(0, n * k + 1, k, dtype=np.int32)
    conditional = csr_array(cells, shape=(n, n))
    return ((conditional + conditional.T) / (2 * n)).astype(np.float32)


def gradient(places: np.ndarray, p: csr_array, exaggeration: float = 1.0) -> np.ndarray:
    """Of KL(P‖Q), for places held as a row of x and a row of y."""
    attraction, repulsion, normaliser = _forces(places[0], places[1], p.data, p.indices, p.indptr)
    return 4 * (exaggeration * attraction - repulsion / np.float32(normaliser))


def _at_perplexity(distances: np.ndarray, perplexity: float) -> np.ndarray:
    """Bisect each row's Gaussian width until its entropy is ln(perplexity)."""
    low, high = np.full((len(distances), 1), -20.0), np.full((len(distances), 1), 20.0)
    for _ in range(24):
        middle = (low + high) / 2
        energy = distances * np.exp(middle)
        weights = np.exp(-energy)
        total = weights.sum(axis=1, keepdims=True)
        entropy = np.log(total) + (weights * energy).sum(axis=1, keepdims=True) / total
        too_wide = entropy > np.log(perplexity)
        low, high = np.where(too_wide, middle, low), np.where(too_wide, high, middle)
    return weights / total


def _principal_components(vectors: np.ndarray) -> np.ndarray:
    centred = vectors - vectors.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred).eigenvectors[:, ::-1][:, :2]
    places = np.zeros((2, len(vectors)), np.float32)
    places[: axes.shape[1]] = (centred @ axes).T
    return places * np.float32(1e-4 / (places[0].std() or 1))


@kernel(fastmath=True, error_model="numpy")
def _forces(
    x: np.ndarray, y: np.ndarray, p: np.ndarray, neighbours: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    zero, one = np.float32(0), np.float32(1)
    attraction = np.empty((2, len(x)), np.float32)
    repulsion = np.empty((2, len(x)), np.float32)
    normaliser = 0.0
    for i in range(len(x)):
        along_x = along_y = total = zero
        for j in range(len(x)):
            dx, dy = x[i] - x[j], y[i] - y[j]
            q = one / (one + dx * dx + dy * dy)
            along_x, along_y, total = along_x + q * q * dx, along_y + q * q * dy, total + q
        repulsion[0, i], repulsion[1, i] = along_x, along_y
        normaliser += np.float64(total - one)  # less the point itself
        along_x = along_y = zero
        for cell in range(offsets[i], offsets[i + 1]):
            dx, dy = x[i] - x[neighbours[cell]], y[i] - y[neighbours[cell]]
            pull = p[cell] / (one + dx * dx + dy * dy)
            along_x, along_y = along_x + pull * dx, along_y + pull * dy
        attraction[0, i], attraction[1, i] = along_x, along_y
    return attraction, repulsion, normaliser
