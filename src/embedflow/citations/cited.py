"""What some texts cite, as numbers that do not depend on the style of their references."""

from dataclasses import dataclass

import numpy as np

from embedflow.text.ragged import offsets_of, spans

UNMATCHED = -1


@dataclass(frozen=True)
class Cited:
    """Text i has the references `offsets[i] : offsets[i + 1]` of every other array."""

    offsets: np.ndarray
    journal: np.ndarray
    """Its row in the corpus's table of journals, or UNMATCHED."""
    article: np.ndarray
    """Its number if it is an article of the corpus, or UNMATCHED."""
    year: np.ndarray
    """0 if it is not known."""
    source: np.ndarray
    """This and the next two are hashes that are the same in every version, and 0 if not known."""
    author: np.ndarray
    work: np.ndarray

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    @property
    def citing(self) -> np.ndarray:
        """For each reference, the text that has it."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    def take(self, rows: np.ndarray) -> "Cited":
        lengths = self.offsets[rows + 1] - self.offsets[rows]
        return self._of(offsets_of(lengths), spans(self.offsets[rows], lengths))

    def where(self, keep: np.ndarray) -> "Cited":
        """The same texts, with only the references that `keep` marks."""
        kept = np.flatnonzero(keep)
        return self._of(np.searchsorted(kept, self.offsets), kept)

    def _of(self, offsets: np.ndarray, references: np.ndarray) -> "Cited":
        columns = self.journal, self.article, self.year, self.source, self.author, self.work
        return Cited(offsets, *(column.take(references) for column in columns))
