"""What a text's terms say about each journal, before the re-ranker weighs it."""

from dataclasses import dataclass

import numpy as np

from embedflow.finder.table import Cells, Values, multiply
from embedflow.finder.terms import Terms, Texts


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
