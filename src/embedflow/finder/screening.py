"""Telling texts that are no article of the corpus's fields: foreign, unrelated or nonsense."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from embedflow.finder.function_words import ENGLISH, FOREIGN
from embedflow.finder.scorer import Scores
from embedflow.finder.terms import Terms, Texts
from embedflow.signals import Signals, in_order, names_of

_REFUSED_SHARE = 0.003
"""Of real articles, by each sign."""
_MOST_BANDS = 9
_FEWEST_IN_BAND = 750
_MARGIN = 0.8


def familiarity(terms: Terms, texts: Texts, scores: Scores) -> Signals:
    """Signs that are high for an ordinary article. It avoids such words as "my" and "you"."""
    foreign, unusual, content = np.zeros((3, len(scores.lengths)))
    for field in (texts.titles, texts.abstracts):
        text = np.repeat(np.arange(len(field)), field.lengths)
        stems = texts.stem_of.take(field.values)
        is_english = stems == ENGLISH
        unusual += np.bincount(text[is_english], terms.rarity(field.values[is_english]), len(field))
        foreign += np.bincount(text[stems == FOREIGN], minlength=len(field))
        content += np.bincount(text[stems >= 0], minlength=len(field))
    # Unknown words have no place in the features, so one known word could give a high cosine.
    nearest = scores.cosines.max(axis=1) * np.sqrt(scores.known[:, 0]) * (content > 0)
    lengths = np.maximum(scores.lengths, 1)
    return {
        "known words": scores.known[:, 0],
        "known pairs": scores.known[:, 1],
        "nearest journal": nearest,
        "no foreign function words": 1 - foreign / lengths,
        "no unusual function words": np.exp(-unusual / lengths),
    }


@dataclass(frozen=True)
class Floors:
    """The least familiarity of real articles, by length."""

    signals: np.ndarray
    """Their names."""
    lengths: np.ndarray
    least: np.ndarray

    def admit(self, signs: Signals, lengths: np.ndarray) -> np.ndarray:
        floors = np.column_stack([np.interp(lengths, self.lengths, row) for row in self.least])
        return np.all(np.column_stack(in_order(signs, self.signals)) >= floors, axis=1)


def fit_floors(parts: Sequence[Signals], lengths: np.ndarray) -> Floors:
    signs = np.concatenate([np.column_stack(list(part.values())) for part in parts])
    # An article without a title leaves nothing when its abstract is cut away.
    if lengths.any():
        signs, lengths = signs[lengths > 0], lengths[lengths > 0]
    n_bands = min(np.clip(len(lengths) // _FEWEST_IN_BAND, 3, _MOST_BANDS), len(lengths))
    bands = np.array_split(np.argsort(lengths, kind="stable"), n_bands)
    middles = np.array([np.median(lengths[band]) for band in bands])
    least = np.column_stack([_low_quantile(signs[band]) for band in bands])
    return Floors(names_of(parts[0]), middles, least)


def _low_quantile(signs: np.ndarray) -> np.ndarray:
    """A new text falls below the kth lowest of n with chance k / (n + 1)."""
    k = int(_REFUSED_SHARE * (len(signs) + 1))
    return np.sort(signs, axis=0)[k - 1] if k else _MARGIN * signs.min(axis=0)
