"""Fit content models on the training side and rank the test side, a block of articles at a time."""

import shutil
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array, load_npz, save_npz

from embedflow.arrays import BLOCK_ARTICLES, blocks, mapped
from embedflow.files import replaced
from embedflow.journals.models import (
    Basis,
    ContentModel,
    count,
    document_frequencies,
    feature_bytes,
    inverse_document_frequencies,
)
from embedflow.journals.ranking import Centroids, Features, journal_sums, rank_by_cosine
from embedflow.parallel import Map, Result
from embedflow.text.ragged import Ragged

Words = Callable[[np.ndarray], Ragged]
"""The word ids of some articles. It is sent to workers, so it holds references only."""

_SCORES_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Models:
    """Content models that count the same columns."""

    encoders: Mapping[str, ContentModel]
    open_basis: Callable[[], Basis]
    """Called on the workers."""


@dataclass(frozen=True)
class ArticleBlock:
    articles: np.ndarray
    journal: np.ndarray


@dataclass(frozen=True)
class Passes:
    """Each also gives the seconds that each model took."""

    models: Models
    words: Words
    n_journals: int
    scratch: Path

    def frequencies(
        self, block: ArticleBlock
    ) -> tuple[tuple[np.ndarray, np.ndarray], dict[str, float]]:
        started = time.perf_counter()
        counts = self._counts(block, self.models.open_basis())
        with replaced(self._counts_file(block), durable=False) as path, path.open("wb") as file:
            for array in (counts.data, counts.indices, counts.indptr):
                np.save(file, array)
        frequencies = document_frequencies(counts)
        columns = np.flatnonzero(frequencies)
        spent = dict.fromkeys(self.models.encoders, time.perf_counter() - started)
        return (columns, frequencies[columns]), spent

    def sums(self, block: ArticleBlock) -> tuple[dict[str, Features], dict[str, float]]:
        def of_model(name: str, basis: Basis, weights: csr_array) -> Features:
            # Features are linear in the weights, and a journal's articles share many words.
            return basis.features(journal_sums(weights, block.journal, self.n_journals))

        return self._each_model(block, of_model)

    def ranks(
        self, block: ArticleBlock
    ) -> tuple[dict[str, tuple[pl.DataFrame, int]], dict[str, float]]:
        def of_model(name: str, basis: Basis, weights: csr_array) -> tuple[pl.DataFrame, int]:
            features, columns = basis.features(weights), _load_columns(self.columns_file(name))
            ranks = pl.concat(
                rank_by_cosine(features[rows], columns, block.journal[rows])
                for rows in blocks(len(block.journal), max(_SCORES_AT_ONCE // self.n_journals, 1))
            )
            return ranks, feature_bytes(features)

        return self._each_model(block, of_model)

    def columns_file(self, model: str) -> Path:
        """Numbered, as a name may hold a dot, or differ from another only in case."""
        return self.scratch / f"centroids-{list(self.models.encoders).index(model)}"

    def _counts(self, block: ArticleBlock, basis: Basis) -> csr_array:
        """The second pass over the training side reads what the first one counted."""
        if not self._counts_file(block).exists():
            return count(self.words(block.articles), basis.column_of_word, basis.n_columns)
        with self._counts_file(block).open("rb") as file:
            cells = np.load(file), np.load(file), np.load(file)
        return csr_array(cells, (len(block.articles), basis.n_columns))

    def _counts_file(self, block: ArticleBlock) -> Path:
        return self.scratch / f"{block.articles[0]}.counts"

    def _each_model(
        self, block: ArticleBlock, use: Callable[[str, Basis, csr_array], Result]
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


@dataclass(frozen=True)
class Evaluation:
    articles: np.ndarray
    """Those of the test side."""
    ranks: dict[str, pl.DataFrame]
    """Of each model, with a row for each of the articles."""
    centroids: dict[str, Features]
    """Of each model, at unit length, a journal to a column."""
    memory_bytes: dict[str, int]
    seconds: dict[str, float]
    """Summed over the workers. Each model is charged the whole of the counting that they share."""


def evaluate(
    models: Models, words: Words, sides: pl.DataFrame, n_journals: int, map_: Map, scratch: Path
) -> Evaluation:
    """Rank the test rows of `sides` against the centroids of its training rows."""
    train, test = sides.filter(~pl.col("test")), sides.filter("test")
    scratch = Path(mkdtemp(dir=scratch))
    passes = Passes(models, words, n_journals, scratch)
    # Each training block sends back a row for every journal, so more journals call for larger ones.
    train_size = min(max(8 * n_journals, BLOCK_ARTICLES), 4 * BLOCK_ARTICLES)
    seconds: Counter[str] = Counter()

    def over(
        rows: pl.DataFrame, step: Callable[[ArticleBlock], tuple[Result, Any]], size: int
    ) -> Iterator[Result]:
        articles, journal = rows["article"].to_numpy(), rows["journal"].to_numpy()
        parts = [ArticleBlock(articles[block], journal[block]) for block in blocks(len(rows), size)]
        for result, spent in map_(step, parts):
            seconds.update(spent)
            yield result

    frequencies = np.zeros(models.open_basis().n_columns, np.int64)
    for columns, n in over(train, passes.frequencies, train_size):
        frequencies[columns] += n
    np.save(scratch / "idf.npy", inverse_document_frequencies(frequencies, len(train)))

    totals = {name: Centroids() for name in models.encoders}
    for part in over(train, passes.sums, train_size):
        for name, sums in part.items():
            totals[name].add(sums)
    centroids = {name: total.unit_columns() for name, total in totals.items()}
    for name, columns in centroids.items():
        save_columns(passes.columns_file(name), columns)

    parts = list(over(test, passes.ranks, BLOCK_ARTICLES // 2))
    shutil.rmtree(scratch, ignore_errors=True)  # Windows keeps what a worker still maps
    ranks = {name: pl.concat(part[name][0] for part in parts) for name in models.encoders}
    memory = {name: sum(part[name][1] for part in parts) for name in models.encoders}
    spent: dict[str, float] = {name: round(total, 3) for name, total in seconds.items()}
    return Evaluation(test["article"].to_numpy(), ranks, centroids, memory, spent)
