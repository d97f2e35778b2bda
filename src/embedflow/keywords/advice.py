"""What can be said about each keyword of a list."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from embedflow.keywords.encoding import Encoded
from embedflow.keywords.kdr import word_costs
from embedflow.keywords.lexicon import Lexicon
from embedflow.keywords.lists import KeywordLists, KeywordStatus, keyword_statuses
from embedflow.keywords.off_topic import Judged, OffTopic
from embedflow.keywords.redundancy import earlier_twins
from embedflow.keywords.spelling import Speller
from embedflow.keywords.usage import Usage, translations
from embedflow.keywords.vocabulary import KeywordVocabulary
from embedflow.phrases import counted
from embedflow.text.ragged import Ragged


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
    """The log odds that it is off-topic."""
    redundant_with: str | None
    unknown_words: list[str]
    not_counted: str | None
    """Why it is left out of the KDR."""


_NOT_COUNTED = {
    KeywordStatus.SET_ASIDE: "a classification code or a placeholder",
    KeywordStatus.REPEATED: "it has the stems of an earlier keyword",
    KeywordStatus.LOST: "none of its words has a vector",
}


_OFF_TOPIC = "seems off-topic"
_TRANSLATION = "in another language, so not judged"


def repeats_of(keywords: list[list[str]], is_term: np.ndarray) -> dict[int, int]:
    """The place of each keyword that repeats an earlier one, and that one's."""
    terms = np.flatnonzero(is_term).tolist()
    twins = earlier_twins([keywords[place] for place in terms])
    return {terms[place]: terms[twin] for place, twin in enumerate(twins) if twin is not None}


def excused(
    keywords: list[list[str]], repeats: dict[int, int], english: Usage | None
) -> tuple[np.ndarray, dict[int, int]]:
    """Which keywords are translations, and the repeats that remain faults beside them."""
    is_foreign = translations(keywords, english) if english else np.zeros(len(keywords), bool)
    if is_foreign.sum() < 2:
        return is_foreign, repeats
    # In a bilingual list, a name such as "Chile" stands once for each language.
    kept, times = {}, Counter[int]()
    for place, twin in repeats.items():
        times[twin] += 1
        if times[twin] > 1:
            kept[place] = twin
    return is_foreign, kept


@dataclass(frozen=True)
class Adviser:
    vocabulary: KeywordVocabulary
    speller: Speller | None
    model: OffTopic | None
    cost: str

    def advise(
        self, given: list[str], encoded: Encoded, source: str, *, by_topic: bool
    ) -> list[KeywordAdvice]:
        """On each keyword as `given`. None is called off-topic unless `by_topic`."""
        article, lexicon = encoded.article, encoded.lexicon
        lists, keywords = KeywordLists.single(article.keywords), lexicon.spelled(article.keywords)
        status = keyword_statuses(lists, lexicon)
        is_term = status != KeywordStatus.SET_ASIDE
        scores, threshold = np.full(len(given), np.nan), 0.0
        if self.model and by_topic:
            judged = Judged.of_one(article.keywords, article.all_text, lexicon, source)
            scores = self.model.scores(judged, self.vocabulary, len(given))
            threshold = self.model.threshold_for(source)
        repeats, is_foreign = repeats_of(keywords, is_term), np.zeros(len(given), bool)
        unknown = lexicon.spelled(lexicon.unknown(article.keywords))
        usual: list[str | None] = [None] * len(given)
        if self.speller:
            words = lexicon.words.gather(article.all_text).to_list()
            usual = self.speller.usual_forms(given, keywords, words)
        if repeats or any(unknown) or any(usual) or (scores > threshold).any():
            is_foreign, repeats = excused(keywords, repeats, self.vocabulary.english)
        landings = _landings(lexicon.known(article.keywords), article.text, lexicon, self.cost)

        advice = []
        for place, keyword in enumerate(given):
            is_judged = is_term[place] and not is_foreign[place]
            form = usual[place] if is_judged else None
            twin = given[repeats[place]] if place in repeats else None
            remarks = {
                "off_topic": is_judged and not form and scores[place] > threshold and _OFF_TOPIC,
                "redundant": twin and f"repeats “{twin}”",
                "misspelt": form and f"is usually written “{form}”",
                "unknown": is_judged and unknown[place] and not form and _unknown(unknown[place]),
            }
            raised = {flag: str(remark) for flag, remark in remarks.items() if remark}
            not_counted = _NOT_COUNTED.get(status[place])
            lands_on = landings[place] if is_term[place] else []
            distances = [to.distance for to in lands_on]
            advice.append(
                KeywordAdvice(
                    keyword,
                    list(raised),
                    "; ".join(raised.values())
                    or (_TRANSLATION if is_foreign[place] else None)
                    or (None if is_term[place] else not_counted),
                    form,
                    round(float(np.mean(distances)), 4) if distances else None,
                    lands_on,
                    None if np.isnan(scores[place]) else round(float(scores[place]), 3),
                    twin,
                    unknown[place] if is_term[place] else [],
                    not_counted,
                )
            )
        return advice


def _unknown(words: list[str]) -> str:
    return f"the corpus does not know “{'”, “'.join(words)}”: check the spelling and the topic"


def headline(advice: list[KeywordAdvice], *, has_topics: bool) -> str:
    """What to do about a list. `has_topics` tells whether it was checked for off-topic keywords."""
    n, flagged = len(advice), sum(bool(one.flags) for one in advice)
    if not n:
        return "No keywords were given."
    if flagged:
        need = "needs" if flagged == 1 else "need"
        return f"{flagged} of {counted(n, 'keyword')} {need} a look."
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
