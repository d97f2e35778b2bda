"""The keywords that a corpus uses, and how its words take part in them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from embedflow.arrays import mapped
from embedflow.keywords.lists import sequence_keys
from embedflow.tables import read_parquet
from embedflow.text.ragged import Ragged

N_COMMON = 8_000
"""How many of the most used keywords can be suggested to a text that does not contain them."""

_ARRAYS = ("keys", "uses", "keyness", "common_topics")


@dataclass(frozen=True)
class KeywordVocabulary:
    keys: np.ndarray
    """The `sequence_keys` of every keyword's stems, sorted."""
    uses: np.ndarray
    """How many lists hold each."""
    keyness: np.ndarray
    """For each of the corpus's words, the log of how much likelier it is in a keyword, and as a
    keyword's last word, than in running text. A last row of zeros serves the word id -1."""
    common: pl.DataFrame
    """The most used keywords: each `keyword` as it is usually written, its `words` and `uses`."""
    common_stems: Ragged
    common_topics: np.ndarray

    @classmethod
    def load(cls, folder: Path) -> "KeywordVocabulary":
        arrays = {name: mapped(folder / f"{name}.npy") for name in _ARRAYS}
        common = read_parquet(folder / "common.parquet")
        stems = Ragged.from_lengths(mapped(folder / "stems.npy"), common["n_stems"].to_numpy())
        return cls(common=common, common_stems=stems, **arrays)

    def save(self, folder: Path) -> None:
        common = self.common.with_columns(n_stems=self.common_stems.lengths)
        common.write_parquet(folder / "common.parquet")
        np.save(folder / "stems.npy", self.common_stems.values)
        for name in _ARRAYS:
            np.save(folder / f"{name}.npy", getattr(self, name))

    def uses_of(self, keys: np.ndarray) -> np.ndarray:
        if not len(self.keys):
            return np.zeros(len(keys), np.int32)
        places = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        return np.where(self.keys[places] == keys, self.uses[places], 0)

    @cached_property
    def common_keys(self) -> np.ndarray:
        return sequence_keys(self.common_stems)


def keyness(keyword_uses: np.ndarray, text_uses: np.ndarray) -> np.ndarray:
    """The smoothed log ratio of each word's uses in keywords to those that the texts predict."""
    expected = np.outer(text_uses, keyword_uses.sum(axis=0) / max(text_uses.sum(), 1))
    ratios = np.log((keyword_uses + 0.5) / (expected + 0.5), dtype=np.float32)
    return np.pad(ratios, [(0, 1), (0, 0)])
