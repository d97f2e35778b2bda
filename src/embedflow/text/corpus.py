"""The selected articles' tokens, in the articles' order and under the corpus-wide ids."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from embedflow.arrays import mapped
from embedflow.outputs import Outputs
from embedflow.text.ragged import Ragged
from embedflow.text.vocabulary import Vocabulary

PHRASES = "keywords"
PHRASE_LENGTHS = "keyword_lengths"


@dataclass(frozen=True)
class TokenCorpus:
    """Holds only a path, so it is cheap to send to a worker."""

    folder: Path

    @classmethod
    def of(cls, outputs: Outputs) -> Self:
        return cls(outputs.artifact("vocabulary").folder)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.folder)

    @property
    def n_articles(self) -> int:
        return len(Ragged.load(self.folder, "title"))

    def has(self, field: str) -> np.ndarray:
        """Whether each article has the field."""
        return np.array(mapped(self.folder / f"{field}.given.npy"))

    def words(self, field: str, articles: np.ndarray) -> Ragged:
        """Word ids, a row for each article. The row is empty where the field is missing."""
        return Ragged.load(self.folder, field).take(articles)

    def stems(self, field: str, articles: np.ndarray) -> Ragged:
        return self.words(field, articles).mapped(self.vocabulary.stem_of)

    def keywords(self, lists: pl.DataFrame) -> tuple[np.ndarray, Ragged]:
        """For lists named by `number`: where their phrases start, and the phrases."""
        numbers = lists["number"].to_numpy()
        words, lengths = (
            Ragged.load(self.folder, name).take(numbers) for name in (PHRASES, PHRASE_LENGTHS)
        )
        return lengths.offsets, Ragged.from_lengths(words.values, lengths.values)

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return TokenCorpus, (self.folder,)
