"""A softmax over all journals, trained from the centroids, and the scores that it gives a text.

Its terms × journals table has a cell only where the journal has used the term. The rows of common
terms are stored whole: a vector instruction over a row beats picking out a tenth of it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from embedflow.finder.terms import Features, Terms, Texts
from embedflow.jit import kernel

KEPT_SHARE = 0.5
"""Each step sees this share of an article's terms, which regularises and saves time."""

_START_SCALE = 30.0
_NEGLIGIBLE = 1e-3
_STEPS_AT_ONCE = 2048


class Cells(NamedTuple):
    """Where a table's values are."""

    whole_row: np.ndarray
    """For each term its row among those stored whole, or -1."""
    starts: np.ndarray
    """For each other term, its first cell."""
    journals: np.ndarray


class Values(NamedTuple):
    whole: np.ndarray
    scattered: np.ndarray


# With more freedom, code that was just compiled sums in another order than code from the cache.
@kernel(fastmath={"contract"})
def add_rows(
    scores: np.ndarray, terms: np.ndarray, weights: np.ndarray, cells: Cells, values: Values
) -> None:
    """scores += weights @ table[terms]"""
    whole, scattered, journals = values.whole, values.scattered, cells.journals
    # Looking everything up first lets the processor wait for many cache misses at once.
    rows = np.zeros(len(terms) + 4, np.uint32)
    factors = np.zeros(len(terms) + 4, np.float32)
    bounds = np.empty((len(terms), 2), np.uint64)
    n_rows = 0
    for i, term in enumerate(terms):
        row = cells.whole_row[term]
        rows[n_rows], factors[n_rows] = max(row, 0), weights[i] * (row >= 0)
        n_rows += row >= 0
        bounds[i, 0], bounds[i, 1] = cells.starts[term], cells.starts[term + 1]
    for i in range(0, n_rows, 4):
        a, b, c, d = rows[i], rows[i + 1], rows[i + 2], rows[i + 3]
        p, q, r, s = factors[i], factors[i + 1], factors[i + 2], factors[i + 3]
        for j in range(len(scores)):
            scores[j] += p * whole[a, j] + q * whole[b, j] + r * whole[c, j] + s * whole[d, j]
    for i, weight in enumerate(weights):
        for cell in range(bounds[i, 0], bounds[i, 1]):
            scores[journals[cell]] += weight * scattered[cell]


@kernel()
def multiply(features: Features, cells: Cells, values: Values) -> np.ndarray:
    """features @ table, each row on its own so that no batch can change it."""
    offsets = features.offsets
    scores = np.zeros((len(offsets) - 1, values.whole.shape[1]), np.float32)
    for text in range(len(scores)):
        row = slice(offsets[text], offsets[text + 1])
        add_rows(scores[text], features.columns[row], features.values[row], cells, values)
    return scores


def rows_of(terms: np.ndarray, cells: Cells, values: Values) -> np.ndarray:
    """table[terms]"""
    one_each = Features(np.arange(len(terms) + 1), terms, np.ones(len(terms), np.float32))
    return multiply(one_each, cells, values)


@dataclass(frozen=True)
class Scores:
    """A row for each text."""

    logits: np.ndarray
    """Of the softmax, for each journal, without its size."""
    cosines: np.ndarray
    """To each journal's centroid."""
    known: np.ndarray
    """The shares of the text's words and of its word pairs that training articles have."""
    lengths: np.ndarray
    has_terms: np.ndarray


@dataclass(frozen=True)
class Scorer:
    terms: Terms
    cells: Cells
    centroids: Values
    weights: Values
    log_sizes: np.ndarray
    """Of each journal, against the mean size."""
    traits: np.ndarray
    """Rows of the journals' focus and centrality."""

    @property
    def journal_signals(self) -> dict[str, np.ndarray]:
        return {"log size": self.log_sizes, "focus": self.traits[0], "centrality": self.traits[1]}

    def score(self, texts: Texts) -> Scores:
        features, known = self.terms.weigh(texts)
        return Scores(
            logits=multiply(features, self.cells, self.weights),
            cosines=multiply(features, self.cells, self.centroids),
            known=known,
            lengths=texts.lengths,
            has_terms=np.diff(features.offsets) > 0,
        )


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
