"""The three passes of a ranking over one block of articles, as they run on a worker."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
import polars as pl
from scipy.sparse import csr_array, load_npz, save_npz

from embedflow.arrays import blocks, mapped
from embedflow.encoders.encoder import (
    Basis,
    Encoder,
    document_frequencies,
    feature_bytes,
)
from embedflow.encoders.kernels import count
from embedflow.files import replaced
from embedflow.journals.centroids import Features, cosines, journal_sums, norms
from embedflow.journals.ranking import rank_journals
from embedflow.text.ragged import Ragged

Words = Callable[[np.ndarray], Ragged]
"""The word ids of some articles. It is sent to workers, so it holds references only."""
Result = TypeVar("Result")

_SCORES_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Models:
    """Content models that count the same columns."""

    encoders: Mapping[str, Encoder]
    open_basis: Callable[[], Basis]
    """Called on the workers."""


@dataclass(frozen=True)
class Block:
    articles: np.ndarray
    journal: np.ndarray


@dataclass(frozen=True)
class Passes:
    """Each also gives the seconds that each model took."""

    models: Models
    words: Words
    n_journals: int
    scratch: Path

    def frequencies(self, block: Block) -> tuple[tuple[np.ndarray, np.ndarray], dict[str, float]]:
        started = time.perf_counter()
        counts = self._counts(block, self.models.open_basis())
        with replaced(self._counts_file(block), durable=False) as path, path.open("wb") as file:
            for array in (counts.data, counts.indices, counts.indptr):
                np.save(file, array)
        frequencies = document_frequencies(counts)
        columns = np.flatnonzero(frequencies)
        spent = dict.fromkeys(self.models.encoders, time.perf_counter() - started)
        return (columns, frequencies[columns]), spent

    def sums(self, block: Block) -> tuple[dict[str, Features], dict[str, float]]:
        def of_model(name: str, basis: Basis, weights: csr_array) -> Features:
            # Features are linear in the weights, and a journal's articles share many words.
            return basis.features(journal_sums(weights, block.journal, self.n_journals))

        return self._each_model(block, of_model)

    def ranks(self, block: Block) -> tuple[dict[str, tuple[pl.DataFrame, int]], dict[str, float]]:
        def of_model(name: str, basis: Basis, weights: csr_array) -> tuple[pl.DataFrame, int]:
            features, columns = basis.features(weights), _load_columns(self.columns_file(name))
            known = norms(features) > 0
            ranks = pl.concat(
                rank_journals(cosines(features[rows], columns), block.journal[rows], known[rows])
                for rows in blocks(len(known), max(_SCORES_AT_ONCE // self.n_journals, 1))
            )
            return ranks, feature_bytes(features)

        return self._each_model(block, of_model)

    def columns_file(self, model: str) -> Path:
        """Numbered, as a name may hold a dot, or differ from another only in case."""
        return self.scratch / f"centroids-{list(self.models.encoders).index(model)}"

    def _counts(self, block: Block, basis: Basis) -> csr_array:
        """The second pass over the training side reads what the first one counted."""
        if not self._counts_file(block).exists():
            return count(self.words(block.articles), basis.column_of_word, basis.n_columns)
        with self._counts_file(block).open("rb") as file:
            cells = np.load(file), np.load(file), np.load(file)
        return csr_array(cells, (len(block.articles), basis.n_columns))

    def _counts_file(self, block: Block) -> Path:
        return self.scratch / f"{block.articles[0]}.counts"

    def _each_model(
        self, block: Block, use: Callable[[str, Basis, csr_array], Result]
    ) -> tuple[dict[str, Result], dict[str, float]]:
        started = time.perf_counter()
        basis, idf = self.models.open_basis(), np.load(self.scratch / "idf.npy")
        counts = self._counts(block, basis)
        shared = time.perf_counter() - started
        results, spent = {}, {}
        for name, encoder in self.models.encoders.items():
            started = time.perf_counter()
            results[name] = use(name, basis, encoder.weights(counts, idf))
            spent[name] = shared + time.perf_counter() - started
        return results, spent


def save_columns(path: Path, columns: Features) -> None:
    if isinstance(columns, np.ndarray):
        np.save(path.with_suffix(".npy"), columns)
    else:
        save_npz(path.with_suffix(".npz"), columns, compressed=False)


def _load_columns(path: Path) -> Features:
    dense = path.with_suffix(".npy")
    return mapped(dense) if dense.exists() else load_npz(path.with_suffix(".npz"))
