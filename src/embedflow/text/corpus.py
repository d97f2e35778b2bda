"""The selected articles' tokens, read from their shards under the corpus-wide ids."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from embedflow.arrays import mapped
from embedflow.text.ragged import Ragged, offsets_of, spans
from embedflow.text.shard import PHRASES, shard_list_offsets, shard_rows
from embedflow.text.vocabulary import Vocabulary


@dataclass(frozen=True)
class TokenCorpus:
    """Holds only paths, so it is cheap to send to a worker."""

    shards: tuple[Path, ...]
    folder: Path
    """The vocabulary, with each article's place in the shards and each shard's global ids."""

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.folder)

    @property
    def n_articles(self) -> int:
        return len(self._places("title"))

    def has(self, field: str) -> np.ndarray:
        """Whether each article has the field."""
        return self._places(field)[:, 0] >= 0

    def words(self, field: str, articles: np.ndarray) -> Ragged:
        """Word ids, a row for each article. The row is empty where the field is missing."""
        shard, row = self._places(field)[articles].T
        return _gather(shard, row, lambda number, rows: self._read(number, field, rows))

    def stems(self, field: str, articles: np.ndarray) -> Ragged:
        return self.words(field, articles).mapped(self.vocabulary.stem_of)

    def keywords(self, lists: pl.DataFrame) -> tuple[np.ndarray, Ragged]:
        """For lists named by `shard` and `list`: where their phrases start, and the phrases."""
        phrase_rows = _gather(lists["shard"].to_numpy(), lists["list"].to_numpy(), self._phrases)
        shard = np.repeat(lists["shard"].to_numpy(), phrase_rows.lengths)
        phrases = _gather(shard, phrase_rows.values, lambda n, rows: self._read(n, PHRASES, rows))
        return phrase_rows.offsets, phrases

    def _places(self, field: str) -> np.ndarray:
        return mapped(self.folder / f"{field}.places.npy")

    def _read(self, shard: int, field: str, rows: np.ndarray) -> Ragged:
        local = shard_rows(self.shards[shard], field).take(rows)
        return Ragged(self._global_ids[shard].take(local.values), local.offsets)

    @cached_property
    def _global_ids(self) -> Ragged:
        return shard_rows(self.folder, "global_ids")

    def _phrases(self, shard: int, lists: np.ndarray) -> Ragged:
        offsets = shard_list_offsets(self.shards[shard])
        lengths = offsets[lists + 1] - offsets[lists]
        return Ragged(spans(offsets[lists], lengths), offsets_of(lengths))

    def __reduce__(self) -> tuple[type, tuple[tuple[Path, ...], Path]]:
        return TokenCorpus, (self.shards, self.folder)


def _gather(
    shard: np.ndarray, row: np.ndarray, read: Callable[[int, np.ndarray], Ragged]
) -> Ragged:
    """Read rows shard by shard, and give them in the order asked. Shard -1 gives an empty row."""
    order = np.argsort(shard, kind="stable")
    order = order[shard[order] >= 0]
    groups = np.split(order, np.flatnonzero(np.diff(shard[order])) + 1) if len(order) else []
    found = Ragged.stack([read(int(shard[group[0]]), row[group]) for group in groups])
    lengths = np.zeros(len(shard), np.int64)
    lengths[order] = found.lengths
    if np.any(np.diff(order) < 0):
        found = found.take(np.argsort(order))
    return Ragged.from_lengths(found.values, lengths)
