"""What can be said about each keyword of a list, and how badly the list needs attention."""

from dataclasses import dataclass

import numpy as np

from embedflow.keywords.kdr import word_costs
from embedflow.keywords.lexicon import Lexicon
from embedflow.keywords.lists import KeywordStatus
from embedflow.keywords.off_topic import OffTopic
from embedflow.keywords.redundancy import earlier_twins
from embedflow.text.ragged import Ragged

_SURE = 3
"""Log odds beyond this count no more: one keyword must not decide for a list."""
_ON_TOPIC_WEIGHT = 3
_REPEAT_WEIGHT = 12
_MOST_NAMED = 6


@dataclass(frozen=True)
class Landing:
    """A keyword's word, and the text's word that is nearest to it."""

    word: str
    on: str
    distance: float


@dataclass(frozen=True)
class KeywordAdvice:
    keyword: str
    flags: list[str]
    """Any of `off_topic`, `redundant`, `misspelt` and `unknown`."""
    remark: str | None
    """The flags in plain words, or else why it was not judged or counted."""
    usual_form: str | None
    """How the corpus writes a misspelt or broken keyword."""
    distance: float | None
    """One-sided RWMD to the text: 0 if all its words are there."""
    lands_on: list[Landing]
    off_topic_score: float | None
    """The log odds that it comes from another article."""
    redundant_with: str | None
    unknown_words: list[str]
    not_counted: str | None
    """Why it is left out of the KDR."""


_NOT_COUNTED = {
    KeywordStatus.SET_ASIDE: "a classification code or a placeholder",
    KeywordStatus.REPEATED: "it has the stems of an earlier keyword",
    KeywordStatus.LOST: "none of its words has a vector",
}


@dataclass(frozen=True)
class Article:
    """As word ids."""

    title: np.ndarray
    text: np.ndarray
    keywords: Ragged

    @property
    def all_text(self) -> np.ndarray:
        return np.concatenate([self.title, self.text])


def off_topic_scores(
    article: Article, status: np.ndarray, lexicon: Lexicon, model: OffTopic
) -> np.ndarray:
    """NaN for a keyword that cannot be judged."""
    scores = np.full(len(status), np.nan)
    # A repeat is judged too, but is no company for its twin.
    own, repeats = (
        np.flatnonzero(status == s) for s in (KeywordStatus.COUNTED, KeywordStatus.REPEATED)
    )
    judged = np.append(own, repeats[lexicon.known(article.keywords).lengths[repeats] > 0])
    if len(own):
        keywords = article.keywords.take(judged)
        scores[judged] = model.scores(keywords, article.all_text, len(own), lexicon)
    for place in np.flatnonzero(scores > 0).tolist():
        if _is_quoted(article.keywords[place], article.all_text, lexicon.stem_of):
            scores[place] = 0  # never above the threshold
    return scores


def _is_quoted(keyword: np.ndarray, text: np.ndarray, stem_of: np.ndarray) -> bool:
    phrase, stems = (stem_of[words][stem_of[words] >= 0] for words in (keyword, text))
    if len(phrase) > len(stems):
        return False
    windows = np.lib.stride_tricks.sliding_window_view(stems, len(phrase))
    return bool((windows == phrase).all(axis=1).any())


def advise(
    given: list[str],
    article: Article,
    status: np.ndarray,
    lexicon: Lexicon,
    model: OffTopic | None,
    cost: str,
) -> list[KeywordAdvice]:
    """Advice on each keyword as `given`. Without a model none is called off-topic."""
    keywords = article.keywords
    scores = off_topic_scores(article, status, lexicon, model) if model else [np.nan] * len(given)
    twins = earlier_twins(lexicon.spelled(keywords))
    is_unknown = (lexicon.row_of[keywords.values] < 0) & (lexicon.stem_of[keywords.values] >= 0)
    unknown = lexicon.spelled(keywords.where(is_unknown))
    landings = _landings(lexicon.known(keywords), article.text, lexicon, cost)
    advice = []
    for place, keyword in enumerate(given):
        is_term = status[place] != KeywordStatus.SET_ASIDE
        twin, lands_on = twins[place] if is_term else None, landings[place] if is_term else []
        raised = {
            "off_topic": model is not None and scores[place] > model.threshold,
            "redundant": twin is not None,
            "unknown": is_term and unknown[place],
        }
        wording = {
            "off_topic": "seems off-topic",
            "redundant": f"repeats “{given[twin or 0]}”",
            "unknown": f"unknown to the corpus: {', '.join(unknown[place])}",
        }
        flags = [flag for flag, is_raised in raised.items() if is_raised]
        advice.append(
            KeywordAdvice(
                keyword,
                flags,
                "; ".join(map(wording.__getitem__, flags)) or _NOT_COUNTED.get(status[place]),
                None,
                round(float(np.mean([to.distance for to in lands_on])), 4) if lands_on else None,
                lands_on,
                None if np.isnan(scores[place]) else round(float(scores[place]), 3),
                None if twin is None else given[twin],
                unknown[place] if is_term else [],
                _NOT_COUNTED.get(status[place]),
            )
        )
    return advice


def headline(advice: list[KeywordAdvice], *, has_topics: bool) -> str:
    """What to do about a list. `has_topics` tells whether it was checked for off-topic keywords."""
    n, flagged = len(advice), sum(bool(one.flags) for one in advice)
    if not n:
        return "No keywords were given."
    if flagged:
        need = "needs" if flagged == 1 else "need"
        return f"{flagged} of {n} keyword{'s' * (n > 1)} {need} a look."
    if not has_topics:
        return "The keywords could not be checked against the text."
    return f"None of the {n} keywords needs a look." if n > 1 else "The keyword needs no look."


def _landings(known: Ragged, text: np.ndarray, lexicon: Lexicon, cost: str) -> list[list[Landing]]:
    text = np.unique(text[lexicon.row_of[text] >= 0])
    if not len(text):
        return [[] for _ in range(len(known))]
    costs = word_costs(lexicon.unit, lexicon.row_of[known.values], lexicon.row_of[text], cost)
    # Of the words that share a stem, the keyword's own form is the one to show.
    nearest = np.argmin(costs - (known.values[:, None] == text), axis=1)
    words, targets = lexicon.words.gather(known.values), lexicon.words.gather(text[nearest])
    flat = list(map(Landing, words, targets, costs.min(axis=1).round(4).tolist()))
    return [flat[known.offsets[row] : known.offsets[row + 1]] for row in range(len(known))]


@dataclass(frozen=True)
class Faults:
    severity: float
    astray: list[int]
    """The places of the off-topic keywords, if the list as a whole misses its text."""
    repeats: list[tuple[int, int]]

    def reasons(self, keywords: list[str]) -> str:
        astray = [f"“{keywords[place]}”" for place in self.astray]
        pairs = [
            f"“{keywords[later]}” repeats “{keywords[first]}”" for first, later in self.repeats
        ]
        sentences = []
        if astray:
            sentences.append(f"{len(astray)} of {len(keywords)} are off-topic: {_some(astray)}.")
        if pairs:
            sentences.append(f"{_some(pairs)}.")
        return " ".join(sentences)


def faults(
    article: Article, status: np.ndarray, lexicon: Lexicon, model: OffTopic | None
) -> Faults:
    terms = np.flatnonzero(status != KeywordStatus.SET_ASIDE)
    twins = earlier_twins(lexicon.spelled(article.keywords.take(terms)))
    repeats = [(terms[twin], terms[place]) for place, twin in enumerate(twins) if twin is not None]
    astray, straying = [], 0.0
    if model:
        scores = off_topic_scores(article, status, lexicon, model)
        # A good list often adds methods or places that its abstract omits. So keywords that
        # clearly fit outweigh those that do not, and only a list that misses as a whole ranks.
        votes = np.clip(np.nan_to_num(scores), -_SURE, _SURE)
        flagged = np.flatnonzero(scores > model.threshold).tolist()
        if 2 * len(flagged) >= len(terms):
            astray = flagged
            straying = max(np.where(votes < 0, _ON_TOPIC_WEIGHT * votes, votes).sum(), 1)
            straying *= len(flagged) / len(terms)
    repeating = _REPEAT_WEIGHT * max(len(repeats) - 0.5, 0)  # one pair may be a real distinction
    severity = straying / np.sqrt(len(terms)) + repeating / len(terms)
    return Faults(round(float(severity), 3), astray, repeats)


def _some(items: list[str]) -> str:
    more = f" and {len(items) - _MOST_NAMED} more" if len(items) > _MOST_NAMED else ""
    return ", ".join(items[:_MOST_NAMED]) + more
