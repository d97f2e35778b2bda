"""How badly each of a corpus's keyword lists needs attention, and why."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from embedflow.keywords.advice import excused, repeats_of
from embedflow.keywords.lexicon import Lexicon
from embedflow.keywords.lists import KeywordLists, KeywordStatus
from embedflow.keywords.usage import Usage
from embedflow.phrases import first_few

_SURE = 3
"""Log odds beyond this count no more: one keyword must not decide for a list."""
_ON_TOPIC_WEIGHT = 3
_REPEAT_WEIGHT = 12
_MOST_NAMED = 6


@dataclass(frozen=True)
class Faults:
    severity: float
    astray: list[int]
    """The places of the off-topic keywords, if the list as a whole misses its text."""
    repeats: dict[int, int]

    @classmethod
    def of(cls, scores: np.ndarray, is_term: np.ndarray, repeats: dict[int, int]) -> "Faults":
        """`scores` are above zero for an off-topic keyword."""
        astray, n_terms = np.flatnonzero((scores > 0) & is_term).tolist(), max(is_term.sum(), 1)
        straying = 0.0
        if len(astray) > 1 and 2 * len(astray) >= n_terms:
            # A good list often adds methods or places that its abstract omits. So keywords that
            # clearly fit outweigh those that do not, and only a list that misses as a whole ranks.
            votes = np.clip(np.nan_to_num(scores[is_term]) + 1, -_SURE, _SURE)
            straying = max(np.where(votes < 0, _ON_TOPIC_WEIGHT * votes, votes).sum(), 1)
            straying *= len(astray) / n_terms
        repeating = _REPEAT_WEIGHT * max(len(repeats) - 0.5, 0)  # one pair may be a distinction
        severity = straying / np.sqrt(n_terms) + repeating / n_terms
        return cls(round(float(severity), 3), astray if straying else [], repeats)

    def reasons(self, keywords: list[str]) -> str:
        astray = [f"“{keywords[place]}”" for place in self.astray]
        pairs = [f"“{keywords[a]}” repeats “{keywords[b]}”" for a, b in self.repeats.items()]
        sentences = []
        if astray:
            named = first_few(astray, _MOST_NAMED, ", ")
            sentences.append(f"{len(astray)} of {len(keywords)} are off-topic: {named}.")
        if pairs:
            sentences.append(first_few(pairs, _MOST_NAMED, ", ") + ".")
        return " ".join(sentences)


def faulty(
    lists: KeywordLists,
    status: np.ndarray,
    scores: np.ndarray,
    lexicon: Lexicon,
    english: Usage | None,
) -> Iterator[tuple[int, Faults]]:
    """The rows that need attention. `scores` are above zero for an off-topic keyword."""
    spelled, is_term = lexicon.spelled(lists.keywords), status != KeywordStatus.SET_ASIDE
    n_astray, bounds = lists.totals(scores > 0), lists.offsets.tolist()
    for row, own in enumerate(map(slice, bounds, bounds[1:])):
        repeats = repeats_of(spelled[own], is_term[own])
        if (repeats or n_astray[row]) and Faults.of(scores[own], is_term[own], repeats).severity:
            is_foreign, repeats = excused(spelled[own], repeats, english)
            if (found := Faults.of(scores[own], is_term[own] & ~is_foreign, repeats)).severity:
                yield row, found
