"""Keywords that a manuscript could add: its likeliest phrases that repeat no other."""

import json
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from embedflow.keywords.encoding import Encoded
from embedflow.keywords.lexicon import rarity
from embedflow.keywords.lists import row_sums, sequence_keys
from embedflow.keywords.redundancy import Name
from embedflow.keywords.spelling import Speller
from embedflow.keywords.vocabulary import KeywordVocabulary
from embedflow.numerics import log_odds, logistic
from embedflow.text.ragged import Ragged, spans
from embedflow.text.stems import BREAK

_MOST_WORDS = 4
_MOST_TEXT_WORDS = 3_000
_MOST_ABSENT = 60
_JOINING = ["of", "and"]
_FIGURE, _SHORT_NAME = r"^[0-9]", r"^[0-9]{1,2}[a-z]$"  # "600x600", but "3d" and "16s"
_ADDRESS = re.compile(r"(?:https?://|www\.)\S+")

WEIGHTS_FILE = Path(__file__).with_name("suggestion_weights.json")
"""Written by `python -m benchmarks.keywords_fit`."""

_MOST_OVERLAP = 0.5
_LEAST_WORDS = 3
_LEAST_CHANCE, _LEAST_CHANCE_OF_FORMAT_1 = 0.02, 0.002
_ODD_ENDING = -1.0
_LONGEST_ACRONYM = 6


@dataclass(frozen=True)
class Candidates:
    own: Ragged
    """The text's own phrases, as word ids, each in its most keyword-like form."""
    own_keys: np.ndarray
    own_features: np.ndarray
    is_fragment: np.ndarray
    absent: np.ndarray
    """The rows of the vocabulary's common keywords that suit the text but are not in it."""
    absent_features: np.ndarray


def candidates(
    encoded: Encoded, vocabulary: KeywordVocabulary, speller: Speller | None
) -> Candidates:
    lexicon, article = encoded.lexicon, encoded.article
    text = article.all_text[:_MOST_TEXT_WORDS]
    keyness = vocabulary.keyness[encoded.in_corpus]

    starts, lengths = _phrase_spans(text, len(article.title), encoded)
    ends = starts + lengths
    phrases = Ragged.from_lengths(text[spans(starts, lengths)], lengths)
    keys = sequence_keys(phrases.mapped(lexicon.stem_of))
    order = np.lexsort((lengths, -keyness[text[ends - 1], 1], keys))
    starts, ends = starts[order], ends[order]
    keys, first, count = np.unique(keys[order], return_index=True, return_counts=True)
    own = phrases.take(order[first])
    content = own.where(lexicon.stem_of[own.values] >= 0)
    size, words = content.lengths, content.values

    def share(of_occurrence: np.ndarray) -> np.ndarray:
        return np.add.reduceat(of_occurrence * 1.0, first) / count

    def mean(of_word: np.ndarray) -> np.ndarray:
        return row_sums(of_word, content.offsets) / size

    is_edge = np.append(lexicon.stem_of[text] < 0, True)  # the last serves place -1 too
    opens, closes = is_edge[starts - 1], is_edge[ends]
    _, stem_place, stem_count = np.unique(lexicon.stem_of[text], False, True, True)
    repeats = np.ones(len(lexicon.words))
    repeats[text] = stem_count[stem_place]
    topic = lexicon.topic(text)
    as_keyword, is_single = np.log1p(vocabulary.uses_of(keys)), size == 1
    fit = lexicon.topics(content) @ topic
    features = [
        np.log(count),
        np.log(count) * is_single,
        count > 1,
        share(starts < len(article.title)) > 0,
        np.log1p(np.minimum.reduceat(starts, first) / 10),
        np.maximum.reduceat(starts, first) / len(text),
        is_single,
        size == 2,
        size == 3,
        own.lengths > size,
        as_keyword > 0,
        as_keyword,
        as_keyword * is_single,
        share(opens),
        share(closes),
        share(opens & closes),
        share(opens & closes) * is_single,
        mean(keyness[words, 0]),
        np.minimum.reduceat(keyness[words, 0], content.offsets[:-1]),
        keyness[words[content.offsets[1:] - 1], 1],
        mean(rarity(lexicon.frequency[words])),
        mean(rarity(lexicon.frequency[words])) * is_single,
        mean(np.log(repeats[words])),
        fit,
    ]
    is_fragment = np.zeros(len(keys), bool)
    if speller:
        spelled = lexicon.words.gather(text).to_list()
        is_piece = speller.breaks(spelled)
        is_piece |= np.roll(is_piece, 1)
        pieces = np.cumulative_sum(is_piece, include_initial=True)
        strings = lexicon.words.str
        is_figure = (strings.contains(_FIGURE) & ~strings.contains(_SHORT_NAME)).to_numpy()
        heads = words[content.offsets[:-1]]
        # "COVID-19" is a name if the corpus has it as a keyword, or the text repeats it.
        is_measure = (mean(is_figure[words]) > 0) & (is_figure[heads] | (count == 1))
        is_fragment = (share(pieces[ends] > pieces[starts]) == 1) | (is_measure & (as_keyword == 0))

        zipf, tails = speller.english.zipf(lexicon.words.to_list()), words[content.offsets[1:] - 1]
        is_verb = lexicon.words.str.contains("..(ed|ly)$").to_numpy()
        bounded = np.append(lexicon.stem_of[text], -1)

        def always_beside(neighbours: np.ndarray) -> np.ndarray:
            """Whether it is only ever a part of one longer phrase."""
            least = np.minimum.reduceat(neighbours, first)
            return (least >= 0) & (least == np.maximum.reduceat(neighbours, first)) & (count > 1)

        is_defined = _defines_acronym(spelled, starts, ends)
        features += [
            mean(zipf[words]),
            zipf[heads],
            zipf[tails] * is_single,
            keyness[heads, 0],
            is_verb[tails],
            always_beside(bounded[starts - 1]),
            always_beside(bounded[ends]),
            share(is_defined) > 0,
        ]
    absent = _absent(vocabulary, keys, lexicon.stem_of[text], topic)
    return Candidates(own, keys, np.column_stack(features), is_fragment, *absent)


def _defines_acronym(words: list[str], starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Whether each span is followed by its initials in brackets."""
    padded, is_break = [*words, "", ""], np.append(np.array(words) == BREAK, [False] * 3)
    defines = is_break[ends] & is_break[ends + 2] & (ends - starts > 1)
    for place in np.flatnonzero(defines).tolist():
        name = Name.of(words[starts[place] : ends[place]])
        defines[place] = name.repeats(Name.of([padded[ends[place] + 1]]))
    return defines


def _phrase_spans(text: np.ndarray, title_end: int, encoded: Encoded) -> tuple[np.ndarray, ...]:
    """The start and length of each run of words that could be a name."""
    words = encoded.lexicon.words
    is_content = encoded.lexicon.stem_of[text] >= 0
    is_name = is_content & words.str.contains(r"\p{L}").to_numpy()[text]
    divides = ~is_content & ~words.is_in(_JOINING).to_numpy()[text]
    starts, lengths = np.divmod(np.arange(len(text) * _MOST_WORDS), _MOST_WORDS)
    last = np.minimum(starts + lengths, len(text) - 1)
    dividers = np.cumsum(divides)
    kept = (
        (starts + lengths < len(text))
        & is_name[starts]
        & is_content[last]
        & (dividers[last] == dividers[starts])
        & ((starts < title_end) == (last < title_end))
    )
    return starts[kept], lengths[kept] + 1


def _absent(
    vocabulary: KeywordVocabulary, own_keys: np.ndarray, stems: np.ndarray, topic: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    common, fit = vocabulary.common_stems, vocabulary.common_topics @ topic
    covered = row_sums(np.isin(common.values, stems), common.offsets) / common.lengths
    nearest = np.argsort(-fit - 0.2 * covered, kind="stable")[:_MOST_ABSENT]
    rows = nearest[~np.isin(vocabulary.common_keys[nearest], own_keys)]
    uses = np.log(vocabulary.common["uses"].to_numpy()[rows])
    is_single = common.lengths[rows] == 1
    return rows, np.column_stack([fit[rows], uses, covered[rows], covered[rows] == 1, is_single])


@dataclass(frozen=True)
class Proposal:
    keyword: str
    words: list[str]
    chance: float
    in_text: bool


def propose(
    encoded: Encoded, written: str, vocabulary: KeywordVocabulary, speller: Speller | None, n: int
) -> list[Proposal]:
    """Up to n, the best first. `written` is the title and the text, for their spelling."""
    lexicon, given = encoded.lexicon, encoded.article.keywords
    if not n or (lexicon.row_of[encoded.article.all_text] >= 0).sum() < _LEAST_WORDS:
        return []
    found = candidates(encoded, vocabulary, speller)
    own, absent = found.own_features, found.absent_features
    weights, least = _weights(), _LEAST_CHANCE if speller else _LEAST_CHANCE_OF_FORMAT_1
    own_scores = log_odds(own, weights["own" if speller else "own of format 1"])
    own_scores[found.is_fragment] = -np.inf
    scores = np.append(own_scores, log_odds(absent, weights["absent"]))
    chances = logistic(scores)

    given_stems = given.mapped(lexicon.stem_of)
    taken = [set(given_stems[row].tolist()) for row in range(len(given))]
    names = [Name.of(words) for words in lexicon.spelled(given)]
    unwanted = _only_in_addresses(written) if speller else set()
    chosen: list[Proposal] = []
    for place in np.argsort(-scores, kind="stable"):
        if len(chosen) == n or chances[place] < least:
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
        if unwanted.isdisjoint(words) and not any(map(name.repeats, names)):
            chosen.append(Proposal(keyword, words, round(float(chances[place]), 3), bool(in_text)))
            taken.append(stems)
            names.append(name)
    return chosen


def _only_in_addresses(text: str) -> set[str]:
    """The words that stand in web addresses alone, such as the name of an account."""
    within, outside = (
        set(re.findall(r"[^\W_]+", part.lower()))
        for part in (" ".join(_ADDRESS.findall(text)), _ADDRESS.sub(" ", text))
    )
    return within - outside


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
