"""Texts that get no answer: signs that are high for the corpus's articles, and their floors."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from embedflow.finder.softmax import Scores
from embedflow.finder.terms import ENGLISH, FOREIGN, Terms, Texts
from embedflow.signals import Signals, in_order, names_of
from embedflow.text.ragged import Ragged

SUBJECT, LANGUAGE = "words of the field", "few foreign function words"

_REFUSED_SHARES = {SUBJECT: 0.024, LANGUAGE: 0.003}
"""Of the corpus's own held-out articles."""
_MOST_BANDS = 5
_FEWEST_IN_BAND = 1500
_MARGIN = 0.8
_FEWEST_WORDS_TO_JUDGE = 5
"""A text of so few words passes if its best ones are any commoner in the corpus than elsewhere."""

_TELLING_WORDS, _TELLING_STEMS = 0.05, 0.1
_LEAD_WEIGHT = 0.1
_TITLE_WEIGHT = 4
_RAREST_IN_ENGLISH = 2e-6
_COMMON_IN_ENGLISH = 1e-3
_UNKNOWN = np.array([np.log(0.1), 5], np.float32)
"""The lift and the rarity of a stem that the corpus lacks."""


def english_frequencies(words: pl.Series, stem_of: np.ndarray) -> np.ndarray:
    """Of each stem in general English, and infinite for a number."""
    from wordfreq import get_frequency_dict  # only a fit needs it

    table = get_frequency_dict("en")
    given = words.str.to_lowercase().replace_strict(table, default=0.0, return_dtype=pl.Float64)
    general = np.where(words.str.contains(r"^[0-9.,]+$"), np.inf, given)
    return np.bincount(stem_of[stem_of >= 0], general[stem_of >= 0])


def stem_sums(titles: csr_array, abstracts: csr_array) -> np.ndarray:
    """For each stem, how much these articles dwell on it, and how many have it.

    A passing mention in an abstract does not count: all research writes of "results".
    """
    both, n_stems = titles + abstracts, titles.shape[1]
    articles = np.bincount(both.indices, minlength=n_stems)
    return np.array([_TITLE_WEIGHT * titles.sum(axis=0) + both.sum(axis=0) - articles, articles])


def field_weights(sums: np.ndarray, english: np.ndarray) -> np.ndarray:
    """Each stem's lift, the logarithm of its frequency here against English, and its rarity."""
    is_known = sums[1] > 1
    frequency = sums[0] * is_known / max(sums[0].sum(), 1)
    lift = np.log(0.9 * frequency / (english + _RAREST_IN_ENGLISH) + 0.1)
    rarity = np.log(np.maximum(_COMMON_IN_ENGLISH / (english + _RAREST_IN_ENGLISH / 2), 1))
    is_known |= np.isinf(english)
    return np.where(is_known[:, None], np.column_stack([lift, rarity]), _UNKNOWN).astype(np.float32)


def familiarity(texts: Texts, weights: np.ndarray, scores: Scores) -> Signals:
    """The subject's sign is three means of the stems' lifts, and the best journal's lead."""
    stems = Ragged.stack([texts.titles, texts.abstracts])
    text = np.repeat(np.arange(len(stems)) % len(texts.titles), stems.lengths)
    stem, n_texts = texts.stem_of.take(stems.values), len(texts.titles)
    foreign, english = (
        np.bincount(text[stem == kind], minlength=n_texts) for kind in (FOREIGN, ENGLISH)
    )
    pairs, counts = np.unique((text.astype(np.int64) << 32 | stem)[stem >= 0], return_counts=True)
    text, stem = pairs >> 32, pairs & 0xFFFFFFFF
    own = np.where(stem[:, None] < len(weights), weights.take(stem, 0, mode="clip"), _UNKNOWN)
    order = np.lexsort((-own[:, 0], text))
    text, counts, (lift, rarity) = text[order], counts[order], own[order].T
    views = (
        _highest(text, counts, _TELLING_WORDS, n_texts),
        _highest(text, np.ones_like(counts), _TELLING_STEMS, n_texts),
        counts * (rarity + 1e-3),
    )
    means = (
        (np.bincount(text, each * lift, n_texts) + _UNKNOWN[0] * (total == 0))
        / (total + (total == 0))
        for each in views
        for total in [np.bincount(text, each, n_texts)]
    )
    lead = scores.logits.max(axis=1) - scores.logits.mean(axis=1)
    # One is allowed for, as in "El Niño" and "de novo".
    excess = np.maximum(foreign - english - 1, 0)
    return {
        SUBJECT: np.mean([*means], axis=0) + _LEAD_WEIGHT * lead,
        LANGUAGE: 1 - excess / np.maximum(texts.lengths, 1),
    }


def _highest(text: np.ndarray, counts: np.ndarray, share: float, n_texts: int) -> np.ndarray:
    """How much of each count is within the first share of its text's."""
    sizes = np.bincount(text, counts, n_texts)
    before = np.cumsum(counts) - counts - (np.cumsum(sizes) - sizes)[text]
    return np.clip(np.ceil(share * sizes)[text] - before, 0, counts)


def familiarity_of_terms(terms: Terms, texts: Texts, scores: Scores) -> Signals:
    """The signs of finders of format 1."""
    foreign, unusual, content = np.zeros((3, len(scores.lengths)))
    for field in (texts.titles, texts.abstracts):
        text = np.repeat(np.arange(len(field)), field.lengths)
        stems = texts.stem_of.take(field.values)
        is_english = stems == ENGLISH
        unusual += np.bincount(text[is_english], terms.rarity(field.values[is_english]), len(field))
        foreign += np.bincount(text[stems == FOREIGN], minlength=len(field))
        content += np.bincount(text[stems >= 0], minlength=len(field))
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

    def passed(self, signs: Signals, lengths: np.ndarray) -> np.ndarray:
        """Texts × signs."""
        floors = np.column_stack([np.interp(lengths, self.lengths, row) for row in self.least])
        return np.column_stack(in_order(signs, self.signals)) >= floors


def fit_floors(signs: Signals, lengths: np.ndarray) -> Floors:
    is_judged = lengths > _FEWEST_WORDS_TO_JUDGE
    order = np.flatnonzero(is_judged)[np.argsort(lengths[is_judged], kind="stable")]
    n_bands = min(np.clip(len(order) // _FEWEST_IN_BAND, 3, _MOST_BANDS), len(order))
    bands = np.array_split(order, n_bands) if n_bands else []
    least = [
        [_low_quantile(own[band], _REFUSED_SHARES[name]) for band in bands]
        for name, own in signs.items()
    ]
    shortest = [
        min([float(name == LANGUAGE), *own[:1]]) for name, own in zip(signs, least, strict=True)
    ]
    middles = [_FEWEST_WORDS_TO_JUDGE, *(np.median(lengths[band]) for band in bands)]
    return Floors(names_of(signs), np.array(middles), np.column_stack([shortest, least]))


def _low_quantile(signs: np.ndarray, share: float) -> float:
    """A new text falls below the kth lowest of n with chance k / (n + 1)."""
    k = int(share * (len(signs) + 1))
    return np.sort(signs)[k - 1] if k else min(_MARGIN * signs.min(), signs.min())
