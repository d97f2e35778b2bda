"""Keywords that a manuscript could add: the likeliest candidates that repeat no other."""

import json
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from embedflow.keywords.candidates import Candidates, candidates
from embedflow.keywords.encoding import Encoded
from embedflow.keywords.logistic import log_odds
from embedflow.keywords.redundancy import Name
from embedflow.keywords.vocabulary import KeywordVocabulary
from embedflow.numerics import logistic

WEIGHTS_FILE = Path(__file__).with_name("suggestion_weights.json")
"""Written by `python -m benchmarks.keywords_advice --fit`."""

_MOST_OVERLAP = 0.5
_LEAST_WORDS = 3
_LEAST_CHANCE = 0.002
_ODD_ENDING = -1.0
_LONGEST_ACRONYM = 6


@dataclass(frozen=True)
class Proposal:
    keyword: str
    words: list[str]
    chance: float
    in_text: bool


def propose(
    encoded: Encoded, written: str, vocabulary: KeywordVocabulary, n: int
) -> list[Proposal]:
    """Up to n, the best first. `written` is the title and the text, for their spelling."""
    lexicon, given = encoded.lexicon, encoded.article.keywords
    if not n or (lexicon.row_of[encoded.article.all_text] >= 0).sum() < _LEAST_WORDS:
        return []
    found = candidates(encoded, vocabulary)
    weights = _weights()
    own, absent = found.own_features, found.absent_features
    scores = np.append(log_odds(own, weights["own"]), log_odds(absent, weights["absent"]))
    chances = logistic(scores)

    given_stems = given.mapped(lexicon.stem_of)
    taken = [set(given_stems[row].tolist()) for row in range(len(given))]
    names = [Name.of(words) for words in lexicon.spelled(given)]
    chosen: list[Proposal] = []
    for place in np.argsort(-scores, kind="stable"):
        if len(chosen) == n or chances[place] < _LEAST_CHANCE:
            break
        in_text = place < len(own)
        if in_text:
            stems = set(lexicon.stem_of[found.own[place]].tolist()) - {-1}
        else:
            stems = set(vocabulary.common_stems[found.absent[place - len(own)]].tolist())
        if any(_overlaps(stems, other) for other in taken):
            continue
        keyword, words = _wording(found, int(place), encoded, written, vocabulary)
        name = Name.of(words)
        if not any(map(name.repeats, names)):
            chosen.append(Proposal(keyword, words, round(float(chances[place]), 3), bool(in_text)))
            taken.append(stems)
            names.append(name)
    return chosen


def _overlaps(stems: set[int], other: set[int]) -> bool:
    """Whether a phrase adds little: "city" or "smart city services" to "smart city"."""
    return stems <= other or len(stems & other) > _MOST_OVERLAP * len(stems | other)


def _wording(
    found: Candidates, place: int, encoded: Encoded, written: str, vocabulary: KeywordVocabulary
) -> tuple[str, list[str]]:
    """A candidate as it should be shown, and its words."""
    if place >= len(found.own):
        rows = found.absent[[place - len(found.own)]]
    else:
        ids = found.own[place]
        rows = np.flatnonzero(vocabulary.common_keys == found.own_keys[place])
        # The text's own form is kept unless it seldom ends a keyword, as with "sustainable".
        if not len(rows) or vocabulary.keyness[encoded.in_corpus[ids[-1]], 1] > _ODD_ENDING:
            words = encoded.lexicon.words.gather(ids).to_list()
            return _as_written(words, written), words
    usual = vocabulary.common.row(int(rows[0]), named=True)
    return usual["keyword"], usual["words"].split()


def _as_written(words: list[str], text: str) -> str:
    """With the text's hyphens and capitals, but not those of a title or a sentence's start."""
    pattern = r"(?:['’]s)?\W{1,3}".join(map(re.escape, words))
    forms = re.findall(rf"(?<!\w){pattern}(?!\w)", text, re.IGNORECASE)
    form = min(forms, key=lambda form: sum(map(str.isupper, form)), default=" ".join(words))
    return (
        form.lower()
        if form.isupper() and len(form) > _LONGEST_ACRONYM and form.replace(" ", "").isalpha()
        else form
    )


@cache
def _weights() -> dict[str, np.ndarray]:
    return {name: np.array(own) for name, own in json.loads(WEIGHTS_FILE.read_text()).items()}
