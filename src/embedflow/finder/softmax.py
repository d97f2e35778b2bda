"""A softmax over all journals, and the scores that it gives a text.

Its terms × journals table has cells only for journals that have used the term. The largest
journals' cells of a common term are stored as a whole row: a vector instruction over a row beats
picking out a tenth of it.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from embedflow.finder.terms import Countable, Features, Terms
from embedflow.jit import kernel

KEPT_SHARE = 0.5
"""Each step sees this share of an article's terms, which regularises and saves time."""

_NEGLIGIBLE = 1e-3
_TERMS_AHEAD = 4
_CELLS_IN_LINE = 16

_intrinsic: Any = extending.intrinsic


class Cells(NamedTuple):
    """Where a table's values are."""

    whole_row: np.ndarray
    """For each term its row among those stored whole, or -1."""
    starts: np.ndarray
    """For each term, its first scattered cell."""
    journals: np.ndarray
    whole_journals: np.ndarray
    """The columns of the whole rows."""


class Values(NamedTuple):
    whole: np.ndarray
    scattered: np.ndarray


@_intrinsic
def _prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to load `array[index]` into the processor's cache."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        data = context.make_array(array)(context, builder, values[0]).data
        place = builder.bitcast(builder.gep(data, [values[1]]), cgutils.voidptr_t)
        read, nearest_cache, is_data = map(cgutils.int32_t, (0, 3, 1))
        kind = ir.FunctionType(ir.VoidType(), [place.type, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [place, read, nearest_cache, is_data])

    return types.void(array, index), emit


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
    bounds = np.zeros((len(terms) + _TERMS_AHEAD, 2), np.uint64)
    n_rows = 0
    for i, term in enumerate(terms):
        row = cells.whole_row[term]
        rows[n_rows], factors[n_rows] = max(row, 0), weights[i] * (row >= 0)
        n_rows += row >= 0
        bounds[i, 0], bounds[i, 1] = cells.starts[term], cells.starts[term + 1]
    sums = np.zeros(whole.shape[1], np.float32)
    for i in range(0, n_rows, 4):
        a, b, c, d = rows[i], rows[i + 1], rows[i + 2], rows[i + 3]
        p, q, r, s = factors[i], factors[i + 1], factors[i + 2], factors[i + 3]
        for j in range(len(sums)):
            sums[j] += p * whole[a, j] + q * whole[b, j] + r * whole[c, j] + s * whole[d, j]
    for j, journal in enumerate(cells.whole_journals):
        scores[journal] += sums[j]
    for i, weight in enumerate(weights):
        for cell in range(bounds[i + _TERMS_AHEAD, 0], bounds[i + _TERMS_AHEAD, 1], _CELLS_IN_LINE):
            _prefetch(scattered, cell)
            _prefetch(journals, cell)
        for cell in range(bounds[i, 0], bounds[i, 1]):
            scores[journals[cell]] += weight * scattered[cell]


@kernel()
def multiply(features: Features, cells: Cells, values: Values, n_journals: int) -> np.ndarray:
    """features @ table, each row on its own so that no batch can change it."""
    offsets = features.offsets
    scores = np.zeros((len(offsets) - 1, n_journals), np.float32)
    for text in range(len(scores)):
        row = slice(offsets[text], offsets[text + 1])
        add_rows(scores[text], features.columns[row], features.values[row], cells, values)
    return scores


def rows_of(terms: np.ndarray, cells: Cells, values: Values, n_journals: int) -> np.ndarray:
    """table[terms]"""
    one_each = Features(np.arange(len(terms) + 1), terms, np.ones(len(terms), np.float32))
    return multiply(one_each, cells, values, n_journals)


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
    trait_names: np.ndarray
    traits: np.ndarray
    """For each name, a row with a value for each journal."""
    log_sizes: np.ndarray
    """Of each journal, against the mean size."""

    @cached_property
    def journal_signals(self) -> dict[str, np.ndarray]:
        traits = zip(self.trait_names.tolist(), self.traits, strict=True)
        return {"log size": self.log_sizes, **dict(traits)}

    def score(self, texts: Countable) -> Scores:
        features, known = self.terms.weigh(texts)
        return Scores(
            logits=multiply(features, self.cells, self.weights, len(self.log_sizes)),
            cosines=multiply(features, self.cells, self.centroids, len(self.log_sizes)),
            known=known,
            lengths=texts.lengths,
            has_terms=np.diff(features.offsets) > 0,
        )


@kernel(fastmath={"contract"}, error_model="numpy")
def descend(
    features: Features,
    articles: np.ndarray,
    journal: np.ndarray,
    kept: np.ndarray,
    rates: np.ndarray,
    bias: np.ndarray,
    own_share: np.ndarray,
    cells: Cells,
    weights: Values,
) -> None:
    """For each article in turn: weights += rate × features ⊗ (truth - softmax).

    Its journal's weights began with `own_share` of the article itself, which is left out of the
    score. Else a small journal's articles would look learned from the start.
    """
    seen = 0
    for step, article in enumerate(articles):
        start, stop = features.offsets[article], features.offsets[article + 1]
        terms = np.empty(stop - start, np.int32)
        values = np.empty(stop - start, np.float32)
        n_kept, squares = 0, np.float32(0)
        for i in range(start, stop):
            terms[n_kept], values[n_kept] = features.columns[i], features.values[i] / KEPT_SHARE
            squares += kept[seen] * values[n_kept] * features.values[i]
            n_kept += kept[seen]
            seen += 1
        errors = bias.copy()
        add_rows(errors, terms[:n_kept], values[:n_kept], cells, weights)
        errors[journal[step]] -= own_share[journal[step]] * squares
        _to_errors(errors, journal[step])
        _add_outer(terms[:n_kept], values[:n_kept] * rates[step], errors, cells, weights)


@kernel(fastmath={"contract"}, error_model="numpy")
def _to_errors(scores: np.ndarray, truth: int) -> None:
    highest = scores[0]
    for j in range(len(scores)):
        highest = scores[j] if scores[j] > highest else highest
    for j in range(len(scores)):
        scores[j] = _exp(scores[j] - highest)
    share = np.float32(-1) / scores.sum()
    for j in range(len(scores)):
        scores[j] *= share
    scores[truth] += 1


@kernel(inline="always")
def _exp(x: np.float32) -> np.float32:
    """For x ≤ 0, as exp(x / 32) ** 32. Unlike the library's, this compiles to vector code."""
    y, one = max(x, np.float32(-20)) * np.float32(1 / 32), np.float32(1)
    power = one + y * np.float32(1 / 5)
    power = one + y * np.float32(1 / 4) * power
    power = one + y * np.float32(1 / 3) * power
    power = one + y * np.float32(1 / 2) * power
    power = one + y * power
    for _ in range(5):
        power *= power
    return power


@kernel(fastmath={"contract"})
def _add_outer(
    terms: np.ndarray, values: np.ndarray, errors: np.ndarray, cells: Cells, weights: Values
) -> None:
    whole, scattered, journals = weights.whole, weights.scattered, cells.journals
    # Most of a whole row would hardly move, and writing it back to memory is the main cost.
    of_whole = errors[cells.whole_journals]
    moving = np.flatnonzero(np.abs(of_whole) > _NEGLIGIBLE).astype(np.uint32)
    for i, term in enumerate(terms):
        row, value = cells.whole_row[term], values[i]
        if row >= 0:
            for j in moving:
                whole[np.uint32(row), j] += value * of_whole[j]
        for cell in range(cells.starts[term], cells.starts[term + 1]):
            scattered[cell] += value * errors[journals[cell]]
