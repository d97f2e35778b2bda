"""The candidate journals, and the training and test sides."""

import numpy as np

from embedflow.arrays import blocks

_AUTO_MIN_ARTICLES = (150, 30, 10, 5)
_ENOUGH_JOURNALS = 20


def held_out(text_hashes: np.ndarray, seed: int, share: float) -> np.ndarray:
    """Each article's side follows from its own text, so adding others moves none."""
    salt = _mix(np.array([seed], np.uint64))
    sides = np.empty(len(text_hashes), bool)
    for block in blocks(len(sides)):
        sides[block] = _mix(text_hashes[block] ^ salt) / 2.0**64 < share
    return sides


def auto_min_articles(journal: np.ndarray, test: np.ndarray) -> int:
    """The highest step that keeps half of the articles and enough journals, else the lowest."""
    sizes = np.bincount(journal)
    for minimum in _AUTO_MIN_ARTICLES:
        kept = candidates(journal, test, minimum)
        if len(kept) >= _ENOUGH_JOURNALS and 2 * sizes[kept].sum() >= len(journal):
            return minimum
    return _AUTO_MIN_ARTICLES[-1]


def candidates(journal: np.ndarray, test: np.ndarray, min_articles: int) -> np.ndarray:
    """The journals that have enough articles, and some on each side."""
    sizes = np.bincount(journal)
    tested = np.bincount(journal[test], minlength=len(sizes))
    return np.flatnonzero((sizes >= min_articles) & (tested > 0) & (tested < sizes))


def _mix(values: np.ndarray) -> np.ndarray:
    """SplitMix64: every bit of the input moves every bit of the output."""
    values = values + np.uint64(0x9E3779B97F4A7C15)
    values = (values ^ (values >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> 27)) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> 31)
