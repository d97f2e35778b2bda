"""Each article's weightiest stems, by which the nearest articles to a text are found."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from embedflow.finder.terms import Features, Terms, Texts
from embedflow.jit import kernel
from embedflow.text.ragged import Ragged

_STEMS_KEPT = 40
_HALF_FLOATS = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(np.float32)
"""Each finite, positive float16 by its bits, as Numba lacks that type."""


@dataclass(frozen=True)
class ArticleIndex:
    members: Ragged
    """For each journal, the rows of its articles."""
    columns: np.ndarray
    weights: np.ndarray

    def nearest(
        self, terms: Terms, text: Texts, journals: np.ndarray, n: int
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each journal, up to n rows that share a stem with the one text, and their cosines."""
        (columns,), (weights,) = _weightiest(terms.weigh(text)[0], terms.is_stem)
        query = np.zeros(len(terms.idf) + 1, np.float32)
        query[columns] = weights
        found = []
        for journal in journals:
            rows = self.members[journal]
            cosines = (query.take(self.columns[rows]) * self.weights[rows]).sum(axis=1)
            best = np.argsort(-cosines, kind="stable")[:n]
            best = best[cosines[best] > 0]
            found.append((rows[best], np.minimum(cosines[best], 1)))
        return found

    def best(self, query: np.ndarray, n: int) -> np.ndarray:
        """Of all rows, in order, up to n that score highest with a weight for each column."""
        scores = _products(self.columns, self.weights.view(np.uint16), _HALF_FLOATS, query)
        least = np.partition(scores, -n)[-n] if len(scores) > n else 0
        above, level = (
            np.flatnonzero(scores > least),
            np.flatnonzero((scores == least) & (least > 0)),
        )
        return np.sort(np.append(above, level[: n - len(above)]))


@kernel()
def _products(
    columns: np.ndarray, bits: np.ndarray, floats: np.ndarray, query: np.ndarray
) -> np.ndarray:
    scores = np.zeros(len(columns), np.float32)
    for row in range(len(columns)):
        total = np.float32(0)
        for place in range(_STEMS_KEPT):
            total += query[np.uint32(columns[row, place])] * floats[bits[row, place]]
        scores[row] = total
    return scores


def index_articles(
    terms: Terms, blocks: Iterable[Texts], journal: np.ndarray, scratch: Path
) -> ArticleIndex:
    features = (terms.weigh(replace(texts, stems_only=True))[0] for texts in blocks)
    return index_features(features, terms.is_stem, journal, scratch)


def index_features(
    blocks: Iterable[Features], wanted: np.ndarray, journal: np.ndarray, scratch: Path
) -> ArticleIndex:
    """Of the `wanted` columns. Its large arrays are mapped from files in `scratch`."""
    with (scratch / "columns").open("wb") as first, (scratch / "weights").open("wb") as second:
        for features in blocks:
            columns, weights = _weightiest(features, wanted)
            first.write(columns.data)
            second.write(weights.astype(np.float16).data)
    shape = len(journal), _STEMS_KEPT
    columns = np.memmap(scratch / "columns", np.int32, "r", shape=shape)
    weights = np.memmap(scratch / "weights", np.float16, "r", shape=shape)
    order = np.argsort(journal, kind="stable").astype(np.int32)
    return ArticleIndex(Ragged.from_lengths(order, np.bincount(journal)), columns, weights)


@kernel(error_model="numpy")
def _weightiest(features: Features, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Unit rows of equal length. A short one is filled up with a column past the last."""
    columns = np.full((len(features.offsets) - 1, _STEMS_KEPT), len(wanted), np.int32)
    weights = np.zeros(columns.shape, np.float32)
    for text in range(len(columns)):
        kept, values = columns[text], weights[text]
        for i in range(features.offsets[text], features.offsets[text + 1]):
            column, value = features.columns[i], features.values[i]
            if wanted[column] and value > values[-1]:
                place = _STEMS_KEPT - 1
                while place > 0 and values[place - 1] < value:
                    kept[place], values[place] = kept[place - 1], values[place - 1]
                    place -= 1
                kept[place], values[place] = column, value
        squares = 1e-30
        for value in values:
            squares += value * value
        for place in range(_STEMS_KEPT):
            values[place] /= np.sqrt(squares)
    return columns, weights
