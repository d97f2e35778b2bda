"""Keyword lists, and which of their keywords count."""

import re
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import polars as pl

from embedflow.keywords.lexicon import Lexicon
from embedflow.text.ragged import Ragged
from embedflow.text.stems import BREAK

# The patterns read a keyword's tokens, in lower case and joined by spaces.
_PLACEHOLDER = re.compile(
    r"n a|nil|null|not (available|applicable|specified)|(no )?key ?words?( available)?"
    r"|index terms|\d\d?"
)
_SURE_CODE = re.compile(
    r"jel\b.*|(\d{4} )?(ams|mathematics|msc|pacs)( subject)? (classification|code|number)s?\b.*"
    r"|\d\d[a-or-z]\d\d( primary| secondary)?|\d\d\.\d\d [a-z]{1,2}"
)
# JEL and MSC codes, but also p53, C60 and 22q11.
_POSSIBLE_CODE = re.compile(r"([a-ryz]\d\d? ?)+|\d\d[pq]\d\d")
_FIRST_WORD = r"(?i)^([a-z]?\d.*|n|nil|null|not?|key|keywords?|index|jel|ams|mathematics|msc|pacs)$"
_RARE = 1e-6


class KeywordStatus(IntEnum):
    COUNTED = 0
    SET_ASIDE = 1
    """A classification code or a placeholder."""
    REPEATED = 2
    """It has the stems of an earlier keyword."""
    LOST = 3
    """None of its words has a vector."""


@dataclass(frozen=True)
class KeywordLists:
    """List i has the keywords `offsets[i] : offsets[i + 1]`, each a row of word ids."""

    offsets: np.ndarray
    keywords: Ragged

    @classmethod
    def single(cls, keywords: Ragged) -> "KeywordLists":
        return cls(np.array([0, len(keywords)]), keywords)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> Ragged:
        return self.keywords.take(np.arange(self.offsets[row], self.offsets[row + 1]))

    def where(self, keep: np.ndarray) -> "KeywordLists":
        """The same lists, with only the keywords that `keep` marks."""
        kept = np.flatnonzero(keep)
        return KeywordLists(np.searchsorted(kept, self.offsets), self.keywords.take(kept))

    @property
    def list_of_keyword(self) -> np.ndarray:
        return np.repeat(np.arange(len(self)), np.diff(self.offsets))

    def totals(self, per_keyword: np.ndarray) -> np.ndarray:
        return row_sums(per_keyword, self.offsets)


def row_sums(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The sum of each `values[offsets[i] : offsets[i + 1]]`; zero for an empty row."""
    running = np.cumulative_sum(values, include_initial=True)
    return np.diff(running[offsets])


def sequence_keys(rows: Ragged) -> np.ndarray:
    """A 64-bit hash of each row that depends on the order of its values."""
    place = np.arange(len(rows.values)) - np.repeat(rows.offsets[:-1], rows.lengths)
    mixed = ((place << 32) + rows.values + 1).astype(np.uint64)
    for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB, 0x9E3779B97F4A7C15):
        mixed *= np.uint64(multiplier)
        mixed ^= mixed >> np.uint64(31)
    return row_sums(mixed, rows.offsets)


def keyword_statuses(lists: KeywordLists, lexicon: Lexicon) -> np.ndarray:
    """The `KeywordStatus` of each keyword. Repeats are found before unknown words are dropped."""
    stems = lists.keywords.mapped(lexicon.stem_of)
    in_list = sequence_keys(stems) + lists.list_of_keyword.astype(np.uint64)
    known = row_sums(lexicon.row_of[lists.keywords.values] >= 0, lists.keywords.offsets)
    return np.select(
        [
            (stems.lengths == 0) | _codes_and_placeholders(lists, lexicon),
            ~pl.Series(in_list).is_first_distinct().to_numpy(),
            known == 0,
        ],
        [KeywordStatus.SET_ASIDE, KeywordStatus.REPEATED, KeywordStatus.LOST],
        KeywordStatus.COUNTED,
    )


def _codes_and_placeholders(lists: KeywordLists, lexicon: Lexicon) -> np.ndarray:
    breaks = (lexicon.words == BREAK).to_numpy()
    keywords = lists.keywords.where(~breaks[lists.keywords.values])
    placeholder, sure, possible, rare = np.zeros((4, len(keywords)), bool)
    filled = np.flatnonzero(keywords.lengths)
    first = keywords.values[keywords.offsets[filled]]
    openers = np.flatnonzero(np.bincount(first))
    openers = openers[lexicon.words.gather(openers).str.contains(_FIRST_WORD).to_numpy()]
    suspects = filled[np.isin(first, openers)]
    suspect_words = keywords.take(suspects)
    words = lexicon.words.gather(suspect_words.values).to_list()
    bounds = suspect_words.offsets.tolist()
    for keyword, start, end in zip(suspects, bounds, bounds[1:], strict=False):
        text = " ".join(words[start:end]).lower()
        placeholder[keyword] = _PLACEHOLDER.fullmatch(text) is not None
        sure[keyword] = _SURE_CODE.fullmatch(text) is not None
        possible[keyword] = _POSSIBLE_CODE.fullmatch(text) is not None
    rare[filled] = lexicon.frequency[first] < _RARE
    # Codes come in groups and are absent from running text, unlike the names that they resemble.
    has_codes = lists.totals(sure | (possible & rare)) > 1
    return placeholder | sure | (possible & has_codes[lists.list_of_keyword])
