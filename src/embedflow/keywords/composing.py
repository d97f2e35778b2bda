"""Vectors for words too rare to train, from the words around them or from their parts."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from embedflow.arrays import load_arrays, save_arrays
from embedflow.numerics import unit_rows
from embedflow.text.ragged import Ragged
from embedflow.text.vocabulary import positions_in
from embedflow.wordvectors.table import WordVectors

_WINDOW = np.array([step for step in range(-8, 9) if step])  # some five content words each side
_RIDGE = 0.3
_SHORTEST_PART = 4
_LONGEST_WORD = 40
_LEAST_SPELLED = 0.5
_EXPLAINED = 0.8
"""The cosine of a composed vector with its estimate. At 1, rare words huddle and lower the KDR."""
_DIRECTION_BITS = 10


def settled(values: np.ndarray) -> np.ndarray:
    """Rounded to multiples of 2⁻¹⁶, which hides how many threads the linear algebra had."""
    return (np.rint(values * 65_536) / 65_536 + 0).astype(np.float32)


def has_vector(rows: np.ndarray) -> np.ndarray:
    return np.asarray(rows.any(axis=1))


def contexts(
    texts: Ragged, target_of: np.ndarray, row_of: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of a target and the row of a word near it. Both tables give -1 for other words."""
    places = np.flatnonzero((target_of >= 0).take(texts.values))
    text = np.searchsorted(texts.offsets, places, side="right")[:, None]
    near = places[:, None] + _WINDOW
    rows = row_of[texts.values.take(near, mode="clip")]
    kept = (rows >= 0) & (near >= texts.offsets[text - 1]) & (near < texts.offsets[text])
    return np.repeat(target_of[texts.values[places]], kept.sum(axis=1)), rows[kept]


@dataclass(frozen=True)
class ContextMap:
    """A linear map from a word's mean context to its vector, as in à la carte embedding."""

    context_centre: np.ndarray
    weights: np.ndarray
    centre: np.ndarray
    radius: np.ndarray

    @classmethod
    def fit(cls, mean_contexts: np.ndarray, unit: np.ndarray) -> "ContextMap":
        """Ridge regression on words that have both a context and a trained vector."""
        context_centre, centre = mean_contexts.mean(axis=0), unit.mean(axis=0)
        x, y = unit_rows(mean_contexts - context_centre).astype(np.float64), unit - centre
        # The penalty pulls towards the identity, which is all that a few words can support.
        penalty = _RIDGE * np.eye(x.shape[1]) * max(len(x) / x.shape[1], 1)
        weights = settled(np.linalg.solve(x.T @ x + penalty, x.T @ y + penalty / 2))
        return cls(context_centre, weights, centre, np.linalg.norm(y, axis=1).mean())

    @classmethod
    def load(cls, folder: Path) -> "ContextMap | None":
        """None if the run composed nothing from contexts."""
        return load_arrays(cls, folder, "map_") if (folder / "map_weights.npy").exists() else None

    def save(self, folder: Path) -> None:
        save_arrays(self, folder, "map_")

    def __call__(self, keys: pl.Series, mean_contexts: np.ndarray) -> np.ndarray:
        # Regression shrinks towards the centre, where a word would be near every other. So only
        # its direction is kept, and the word is put as far out as trained words are.
        centred = settled(mean_contexts - self.context_centre).astype(np.float64)
        direction = unit_rows(centred @ self.weights)  # exact, so no order of sums shows
        return _set_apart(keys, unit_rows(self.centre + self.radius * direction))


def from_spelling(keys: pl.Series, vectors: WordVectors) -> np.ndarray:
    """A unit vector for each key from its subwords; a zero row where there are none.

    FastText has its own. Otherwise they are the known words within: "neuro" and "ethic".
    """
    listed = keys.to_list()
    composed = np.zeros((len(listed), vectors.matrix.shape[1]), np.float32)
    if vectors.subwords:
        for place, key in enumerate(listed):
            composed[place] = vectors.subwords.vector(key[:_LONGEST_WORD])
        return unit_rows(composed)
    spelled = [0] * len(listed)
    for place, row, letters in _known_parts(keys, vectors):
        vector = vectors.matrix[row]
        composed[place] += letters / (np.linalg.norm(vector) or 1) * vector
        spelled[place] += letters
    is_spelled = np.array(spelled) >= _LEAST_SPELLED * keys.str.len_chars().to_numpy()
    return _set_apart(keys, unit_rows(composed)) * is_spelled[:, None]


def _set_apart(keys: pl.Series, estimates: np.ndarray) -> np.ndarray:
    """Stand in for what an estimate leaves unexplained by a direction drawn from the key's hash."""
    directions = _directions(estimates.shape[1])
    hashes = np.array([zlib.crc32(key.encode()) for key in keys.to_list()], np.uint32)
    vectors = estimates * np.float32(_EXPLAINED)
    for number, table in enumerate(directions):
        vectors += table[(hashes >> number * _DIRECTION_BITS) % len(table)]
    return unit_rows(vectors)


@cache
def _directions(dimensions: int) -> np.ndarray:
    """Two tables, whose rows add up to the unexplained length."""
    shape = 2, 1 << _DIRECTION_BITS, dimensions
    spread = np.sqrt((1 - _EXPLAINED**2) / (2 * dimensions), dtype=np.float32)
    return np.random.default_rng(0).standard_normal(shape, np.float32) * spread


def _known_parts(keys: pl.Series, vectors: WordVectors) -> Iterator[tuple[int, int, int]]:
    """The key's place, the row and the length of each known word in a key, longest first."""
    lengths = keys.str.len_chars().to_numpy()
    places = np.flatnonzero(keys.str.contains(rf"^\p{{L}}{{1,{_LONGEST_WORD}}}$").to_numpy())
    ranges = [
        (start, size)
        for size in range(lengths[places].max(initial=0), _SHORTEST_PART - 1, -1)
        for start in range(_LONGEST_WORD - size + 1)
    ]
    starts, sizes = np.array(ranges, int).reshape(-1, 2).T
    key, part = np.nonzero(starts + sizes <= lengths[places, None])
    parts = keys.gather(places[key]).str.slice(pl.Series(starts[part]), pl.Series(sizes[part]))
    rows = positions_in(vectors.words, parts)
    found = np.column_stack([places[key], starts[part], sizes[part], rows])[rows >= 0]
    taken = [0] * len(keys)  # a bit for each letter
    for place, start, size, row in found.tolist():
        letters = (1 << size) - 1 << start
        if not taken[place] & letters:
            taken[place] |= letters
            yield place, row, size
