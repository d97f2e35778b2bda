"""How common words are in general use, in English and in other languages."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import polars as pl

from embedflow.tables import read_parquet

RARE = 2.0
"""On the Zipf scale, where 3 is once in a million words and 6 once in a thousand."""

_ENGLISH = "english.parquet"
_OTHER_LANGUAGES = ("es", "pt", "fr", "de", "it", "tr", "pl", "cs", "sh", "id")
_OTHER_SCRIPT = re.compile("[\u0400-\u1cff\u3040-\ud7ff]|[α-ω]{4}")
_UNUSUAL, _ESTABLISHED = 2.7, 3.5
_COMMONER_ABROAD = 1.5
_LONGEST_ACRONYM = 4


@dataclass(frozen=True)
class Usage:
    zipf_of: Mapping[str, float]

    @staticmethod
    @lru_cache(maxsize=1)
    def load(folder: Path) -> "Usage | None":
        """English as a run stored it; None in format 1. An artifact's folder never changes."""
        if not (folder / _ENGLISH).exists():
            return None
        words, zipf = (column.to_list() for column in read_parquet(folder / _ENGLISH))
        return Usage(dict(zip(words, zipf, strict=True)))

    def zipf(self, words: Iterable[str]) -> np.ndarray:
        """0 for a word that is not listed."""
        return np.array([self.zipf_of.get(word.lower(), 0.0) for word in words])


def write_english(folder: Path) -> None:
    """A stored model depends on these figures, so they are stored with it."""
    words, zipf = _listed("en", "large")
    table = pl.DataFrame({"word": words, "zipf": zipf})
    table.filter(pl.col("word").str.contains("^[a-z]+$")).write_parquet(folder / _ENGLISH)


def _listed(language: str, size: str) -> tuple[list[str], np.ndarray]:
    from wordfreq import get_frequency_list  # most questions do without it

    # Band n holds the words whose frequency is 10 ** (-n / 100).
    bands = get_frequency_list(language, size)
    zipf = np.repeat(9 - np.arange(len(bands)) / 100, list(map(len, bands)))
    return [word for band in bands for word in band], zipf


@cache
def _abroad(language: str) -> Usage:
    words, zipf = _listed(language, "small")
    text = unicodedata.normalize("NFKD", "\n".join(words))  # tokens have no accents
    plain = text.replace("ı", "i").replace("ł", "l").encode("ascii", "ignore").decode().split("\n")
    return Usage(dict(zip(plain[::-1], zipf[::-1].tolist(), strict=True)))


def translations(keywords: Sequence[Sequence[str]], english: Usage) -> np.ndarray:
    """Whether each keyword of a list, given as its words, is in another language."""
    words = [word for own in keywords for word in own]
    owner = np.repeat(np.arange(len(keywords)), list(map(len, keywords)))

    def total(per_word: np.ndarray) -> np.ndarray:
        return np.bincount(owner, per_word, len(keywords))

    is_foreign = np.array([any(map(_OTHER_SCRIPT.search, own)) for own in keywords], bool)
    is_long = np.array([word.isalpha() and len(word) > _LONGEST_ACRONYM for word in words], bool)
    at_home = np.maximum(english.zipf(words), RARE)
    is_unusual = total(is_long & (at_home < _ESTABLISHED)) > 0
    if not is_unusual.any():
        return is_foreign
    abroad = [np.maximum(_abroad(code).zipf(words), RARE) for code in _OTHER_LANGUAGES]
    leads = np.array([total(is_long * (own - at_home)) for own in abroad])
    speaks = (leads >= _COMMONER_ABROAD) & is_unusual
    language = (speaks * leads).sum(axis=1).argmax()
    if speaks[language].sum() > 1:
        # The list is bilingual, so a term that neither language lists is taken for a translation.
        return is_foreign | (is_unusual & (leads[language] >= 0)) | speaks[language]
    # Alone, it must leave no doubt: "rapport" and "photocatalytic annulation" are English.
    is_sure = (abroad[language] > RARE) & (at_home < _UNUSUAL)
    return is_foreign | (speaks[language] & (total(is_long & ~is_sure) == 0))
