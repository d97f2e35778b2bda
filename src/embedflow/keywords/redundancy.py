"""Keywords that name the same thing.

Vectors cannot decide this: "T cell" and "B cell" are nearer than most synonyms. Nor can stems,
which join "populism" and "population". So only the forms of one name count as redundant.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from Stemmer import Stemmer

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
        (r"(?<=^..s)(?<!gas|bus)es?$", "E"),  # "case" is no plural of "CAS"
        (r"(?<=..)s(is|es?)$", "s"),
        (r"(?<=x)es$|(?<=[cs]h)es?$|(?<=..[^s])s$", ""),
        (r"(?<=...)our", "or"),
        (r"(?<=..[bt])re$", "er"),
        (r"(?<=....)ll(?=ing|ed)", "l"),
        (r"[ao]e(?=...)", "e"),
        (r"(?<=gram)me$|(?<=log)ue$", ""),
    ]
]


_ACTION = re.compile(r".{3,}(?:ing|ion|ment)s?")

FORM, INITIALS, ACRONYM, DONE, DOING = "form", "initials", "acronym", "done", "doing"
_COUNTERPART = {FORM: FORM, INITIALS: ACRONYM, ACRONYM: INITIALS, DONE: DOING, DOING: DONE}


@dataclass(frozen=True)
class Name:
    """The ways to write one keyword, each with its kind. Two names meet in counterparts."""

    ways: frozenset[tuple[str, str]]
    counterparts: frozenset[tuple[str, str]]

    @staticmethod
    def of(words: Sequence[str]) -> "Name":
        return _name(tuple(words))

    def repeats(self, other: "Name") -> bool:
        return not self.ways.isdisjoint(other.counterparts)


@lru_cache(maxsize=4096)
def _name(words: tuple[str, ...]) -> Name:
    if len(words) > 4 and words[-3] == words[-1] == BREAK:
        long = _name(words[:-3])
        if long.repeats(_name(words[-2:-1])):  # life cycle assessment (LCA)
            return long
    kept = [word for word in words if word not in _FILLERS]
    plain = list(map(_plain, kept))
    ways = [(FORM, "".join(plain)), (FORM, _plain("".join(kept)))]
    ways += [(INITIALS, letters) for letters in _initials(words)]
    turns = [place for place, word in enumerate(words[1:-1], 1) if word in ("of", BREAK)]
    if len(turns) == 1:  # "models, animal" and "models of animals"
        turned = [*words[turns[0] :], *words[: turns[0]]]
        kept = [word for word in turned if word not in _FILLERS]
        plain = list(map(_plain, kept))
        # "Causes of effects" are not "effects of causes".
        ways = [way for way in ways if way[0] != FORM or words[turns[0]] == BREAK]
        ways.append((FORM, "".join(plain)))
    if len(words) == 1:
        ways.append((ACRONYM, words[0].lower()))
    elif len(kept) > 1 and kept[0].endswith("ed"):  # "bleached corals"
        ways.append((DONE, _action(plain[1:], kept[0])))
    if len(kept) > 1 and _ACTION.fullmatch(kept[-1]):  # "coral bleaching"
        ways.append((DOING, _action(plain[:-1], kept[-1])))
    ways = [(kind, way) for kind, way in ways if way]
    return Name(frozenset(ways), frozenset((_COUNTERPART[kind], way) for kind, way in ways))


def earlier_twins(keywords: Sequence[Sequence[str]]) -> list[int | None]:
    """For each keyword's words, the place of the first earlier keyword that it repeats."""
    first: dict[tuple[str, str], int] = {}
    twins = []
    for place, name in enumerate(map(Name.of, keywords)):
        twins.append(min((first[way] for way in name.counterparts if way in first), default=None))
        for way in name.ways:
            first.setdefault(way, place)
    return twins


def _initials(words: Sequence[str]) -> set[str]:
    """Two letters fit too many names, so they must stand for every word: "IT" is not "IoT"."""
    every = "".join(word[0] for word in words if word != BREAK).lower()
    if len(every) < 2:
        return set()
    content = "".join(word[0] for word in words if word not in STOP_WORDS).lower()
    letters = {every, content} if len(content) > 2 else {every}
    is_plural = words[-1].endswith("s")
    return letters | {f"{own}s" for own in letters if is_plural or len(own) > 2}


def _action(subject: list[str], verb: str) -> str:
    return f"{''.join(subject)} {_verb_stem(verb)}"


@lru_cache(maxsize=4096)
def _verb_stem(word: str) -> str:
    return Stemmer("english", 0).stemWord(re.sub(r"(?<=...[iy])s(?=ed|ing|ation)", "z", word))


@lru_cache(maxsize=16_384)
def _plain(word: str) -> str:
    """Singular, and the same for British and American spelling. Not always a word."""
    word = _IRREGULAR.get(word, word.lower())
    for pattern, plain in _REWRITES:
        word = pattern.sub(plain, word)
    return word
