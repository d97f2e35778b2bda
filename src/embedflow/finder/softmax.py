"""A softmax over all journals, trained by stochastic gradient descent from the centroids."""

from collections.abc import Callable

import numpy as np

from embedflow.finder.table import Cells, Values, add_rows
from embedflow.finder.terms import Features
from embedflow.jit import kernel

KEPT_SHARE = 0.5
"""Each step sees this share of an article's terms, which regularises and saves time."""

_START_SCALE = 30.0
_NEGLIGIBLE = 1e-3
_STEPS_AT_ONCE = 2048


def train_softmax(
    features: Features,
    journal: np.ndarray,
    cells: Cells,
    centroids: Values,
    epochs: int,
    first_rate: float,
    advance: Callable[[int], None],
) -> Values:
    """The weights. `advance` is told how many steps were just taken."""
    weights = Values(*(np.float32(_START_SCALE) * part for part in centroids))
    # With the sizes as a fixed bias, the weights need not learn them.
    sizes = np.bincount(journal, minlength=centroids.whole.shape[1])
    bias = np.log(sizes + 0.5).astype(np.float32)
    random = np.random.default_rng(0)
    order = np.concatenate([random.permutation(len(journal)) for _ in range(epochs)])
    rates = np.linspace(first_rate, 0, len(order), endpoint=False, dtype=np.float32)
    for start in range(0, len(order), _STEPS_AT_ONCE):
        steps = slice(start, start + _STEPS_AT_ONCE)
        articles = order[steps]
        n_terms = (features.offsets[articles + 1] - features.offsets[articles]).sum()
        kept = random.random(n_terms, np.float32) < KEPT_SHARE
        descend(features, articles, journal[articles], kept, rates[steps], bias, cells, weights)
        advance(len(articles))
    return weights


@kernel(fastmath={"contract"}, error_model="numpy")
def descend(
    features: Features,
    articles: np.ndarray,
    journal: np.ndarray,
    kept: np.ndarray,
    rates: np.ndarray,
    bias: np.ndarray,
    cells: Cells,
    weights: Values,
) -> None:
    """For each article in turn: weights += rate × features ⊗ (truth - softmax)."""
    seen = 0
    for step, article in enumerate(articles):
        start, stop = features.offsets[article], features.offsets[article + 1]
        terms = np.empty(stop - start, np.int32)
        values = np.empty(stop - start, np.float32)
        n_kept = 0
        for i in range(start, stop):
            terms[n_kept], values[n_kept] = features.columns[i], features.values[i] / KEPT_SHARE
            n_kept += kept[seen]
            seen += 1
        errors = bias.copy()
        add_rows(errors, terms[:n_kept], values[:n_kept], cells, weights)
        _to_errors(errors, journal[step])
        _add_outer(terms[:n_kept], values[:n_kept] * rates[step], errors, cells, weights)


@kernel(fastmath={"contract"}, error_model="numpy")
def _to_errors(scores: np.ndarray, truth: int) -> None:
    highest, total = scores.max(), np.float32(0)
    for j in range(len(scores)):
        scores[j] = np.exp(scores[j] - highest)
        total += scores[j]
    share = np.float32(-1) / total
    for j in range(len(scores)):
        scores[j] *= share
    scores[truth] += 1


@kernel(fastmath={"contract"})
def _add_outer(
    terms: np.ndarray, values: np.ndarray, errors: np.ndarray, cells: Cells, weights: Values
) -> None:
    whole, scattered, journals = weights.whole, weights.scattered, cells.journals
    # Most of a whole row would hardly move, and writing it back to memory is the main cost.
    moving = np.flatnonzero(np.abs(errors) > _NEGLIGIBLE).astype(np.uint32)
    for i, term in enumerate(terms):
        row, value = cells.whole_row[term], values[i]
        if row >= 0:
            for j in moving:
                whole[np.uint32(row), j] += value * errors[j]
        for cell in range(cells.starts[term], cells.starts[term + 1]):
            scattered[cell] += value * errors[journals[cell]]
