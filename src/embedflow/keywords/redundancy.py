"""Keywords that name the same thing.

Vectors cannot decide this: "T cell" and "B cell" are nearer than most synonyms. Nor can stems,
which join "populism" and "population". So only the forms of one name count as redundant.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from embedflow.text.stems import BREAK, STOP_WORDS

# Other function words carry meaning in a keyword: "up-regulation", "out-group".
_FILLERS = frozenset({BREAK, "a", "an", "and", "for", "of", "the"})
_IRREGULAR = {
    "ageing": "aging",
    "aids": "AIDS",
    "bacteria": "bacterium",
    "children": "child",
    "criteria": "criterion",
    "curricula": "curriculum",
    "fungi": "fungus",
    "indices": "index",
    "matrices": "matrix",
    "men": "man",
    "mice": "mouse",
    "phenomena": "phenomenon",
    "teeth": "tooth",
    "women": "woman",
}
_REWRITES = [
    (re.compile(pattern), plain)
    for pattern, plain in [
        (r"(?<=...[iy])z", "s"),
        (r"(?<=..)ies?$", "y"),
        (r"(?<=..)s(is|es?)$", "s"),
        (r"(?<=x)es$|(?<=[cs]h)es?$|(?<=..[^s])s$", ""),
        (r"(?<=...)our", "or"),
        (r"(?<=..[bt])re$", "er"),
        (r"(?<=....)ll(?=ing|ed)", "l"),
        (r"[ao]e(?=...)", "e"),
        (r"(?<=gram)me$|(?<=log)ue$", ""),
    ]
]


@dataclass(frozen=True)
class Name:
    """The ways to write one keyword."""

    forms: set[str]
    initials: set[str]
    as_acronym: set[str]

    @classmethod
    def of(cls, words: Sequence[str]) -> "Name":
        if len(words) > 4 and words[-3] == words[-1] == BREAK:
            long = cls.of(words[:-3])
            if long.repeats(cls.of(words[-2:-1])):  # life cycle assessment (LCA)
                return long
        kept = [word for word in words if word not in _FILLERS]
        forms = {"".join(map(_plain, kept)), _plain("".join(kept))}
        turns = [place for place, word in enumerate(words[1:-1], 1) if word in ("of", BREAK)]
        if len(turns) == 1:  # "models, animal" and "models of animals"
            turned = [*words[turns[0] :], *words[: turns[0]]]
            forms.add("".join(_plain(word) for word in turned if word not in _FILLERS))
        letters = [word.lower() for word in words if len(words) == 1]
        as_acronym = {*letters, *(word.removesuffix("s") for word in letters)}
        return cls(forms - {""}, _initials(words), as_acronym)

    def repeats(self, other: "Name") -> bool:
        return bool(
            self.forms & other.forms
            or self.initials & other.as_acronym
            or self.as_acronym & other.initials
        )


def earlier_twins(keywords: Sequence[Sequence[str]]) -> list[int | None]:
    """For each keyword's words, the place of the first earlier keyword that it repeats."""
    names = [Name.of(words) for words in keywords]
    return [
        next((earlier for earlier in range(place) if name.repeats(names[earlier])), None)
        for place, name in enumerate(names)
    ]


def _initials(words: Sequence[str]) -> set[str]:
    every = "".join(word[0] for word in words if word != BREAK)
    content = "".join(word[0] for word in words if word not in STOP_WORDS)
    return {letters.lower() for letters in (every, content) if len(letters) > 1}


@lru_cache(maxsize=4096)
def _plain(word: str) -> str:
    """Singular, and the same for British and American spelling. Not always a word."""
    word = _IRREGULAR.get(word, word.lower())
    for pattern, plain in _REWRITES:
        word = pattern.sub(plain, word)
    return word
