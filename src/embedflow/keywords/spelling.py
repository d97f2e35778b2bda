"""Misspelt and broken words, and how the corpus writes them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from string import ascii_lowercase

import numpy as np
import polars as pl

from embedflow.keywords.lists import sequence_keys
from embedflow.keywords.redundancy import Name
from embedflow.keywords.usage import RARE, Usage
from embedflow.keywords.vocabulary import KeywordVocabulary
from embedflow.text.ragged import Ragged
from embedflow.text.vocabulary import Vocabulary, positions_in

_WORD = re.compile(r"[a-z]{5,30}")
_DAMAGED = re.compile(r"[^\W\d][?\ufffd][^\W\d]")
_PREFIX = re.compile(
    r"anti|auto|bio|counter|eco|geo|hyper|inter|intra|macro|meta|micro|mis|multi|nano|neo|neuro|non"
    r"|over|paleo|palaeo|photo|poly|post|pre|pseudo|semi|socio|sub|super|trans|ultra|under"
)
_SUFFIX = re.compile(r"(?:ism|ist|er|or|ic|al|ity|ed|ing|ia|um|us|ae|ase|ate|ide|ine|ite)s?$")
_ENDING = re.compile(r"ness|tions?|sions?|ments?|ings?|ity|ities|ical|ology|ance|ence")
_SHORTEST_PART, _LONG_WORD = 3, 8
_LEAST_COUNT, _LEAST_USES = 3, 2
_WHOLE_TO_PIECE, _RIGHT_TO_WRONG = 5, 20
"""How much more often the corpus has the usual form."""
# General usage lists common mistakes too, but far below the right spelling.
_MISTAKE, _ZIPF_TO_MISTAKE = 2.7, 1.3


@dataclass(frozen=True)
class Speller:
    """Terms of art are rare too, so it corrects only where the corpus or the text says how."""

    corpus: Vocabulary
    keywords: KeywordVocabulary
    english: Usage

    def breaks(self, words: list[str]) -> np.ndarray:
        """Whether each word and the next are pieces of one word, as in "simi-larity"."""
        return np.array([*map(self._are_pieces, words, words[1:]), False][: len(words)], bool)

    def _are_pieces(self, first: str, second: str) -> bool:
        whole = first + second
        count, zipf = self._count_of.get(whole, 0), self._zipf(whole)
        if count < _LEAST_COUNT and zipf <= RARE + 1:
            return False
        # A single letter is that of "C-dating", and a prefix may take a hyphen.
        if min(len(first), len(second)) < 2 or not _WORD.fullmatch(whole):
            return False
        if _ENDING.fullmatch(second):
            return True
        for piece in (second,) if _PREFIX.fullmatch(first) else (first, second):
            own_count, own_zipf = self._count_of.get(piece, 0), self._zipf(piece)
            is_rarer = count >= _LEAST_COUNT and count > _WHOLE_TO_PIECE * own_count
            if is_rarer and own_zipf < max(zipf - 0.5, RARE):
                return True
            if not own_zipf and own_count < _LEAST_COUNT and zipf > RARE + 1:
                return True
        return False

    def usual_forms(
        self, given: Sequence[str], keywords: Sequence[list[str]], text: Sequence[str]
    ) -> list[str | None]:
        """For each keyword as `given` and as words; None if nothing is wrong with it."""
        in_text = {*text, *map(" ".join, pairwise(text))}
        return [self._usual_form(*own, in_text) for own in zip(given, keywords, strict=True)]

    def _usual_form(self, written: str, words: list[str], in_text: set[str]) -> str | None:
        fixed, form = list(words), written
        for place, (word, breaks) in enumerate(zip(words, self.breaks(words), strict=True)):
            if breaks and fixed[place]:
                fixed[place : place + 2] = word + words[place + 1], ""
                form = _rewritten(form, rf"{word}\W+{words[place + 1]}", fixed[place])
            elif fixed[place] and word not in in_text and _is_plain(word, written):
                fixed[place] = self._corrected(fixed, place, in_text)
                form = form if fixed[place] == word else _rewritten(form, word, fixed[place])
        if form == written and not _DAMAGED.search(written):
            return None
        usual = self._as_in_corpus(" ".join(fixed).split()) or form
        return None if usual == written else usual

    def _corrected(self, keyword: list[str], place: int, in_text: set[str]) -> str:
        """The word itself, unless a far commoner one, or a pair, is one slip away."""
        word = keyword[place]
        count, zipf = self._count_of.get(word, 0), self._zipf(word)
        if zipf >= _MISTAKE:
            return word
        least = max(_RIGHT_TO_WRONG * count, _LEAST_COUNT)
        choices = [
            near
            for near in _slips(word)
            if (self._count_of.get(near, 0) >= least or (near in in_text and not count))
            and (not zipf or self._zipf(near) >= zipf + _ZIPF_TO_MISTAKE)
        ]
        choices.sort(key=lambda near: (-self._count_of.get(near, 0), near))
        if any(_are_kin(word, near) for near in choices):
            return word
        if not zipf and count < _LEAST_COUNT:
            cuts = range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1)
            pairs = ((word[:cut], word[cut:]) for cut in cuts if not _PREFIX.fullmatch(word[:cut]))
            choices += [" ".join(pair) for pair in pairs if self._are_known(pair, in_text)]
        for choice in choices:
            whole = " ".join([*keyword[:place], choice, *keyword[place + 1 :]]).split()
            # Few long words lie one slip apart, so a long one needs no more proof.
            is_long = not zipf and len(word) >= _LONG_WORD and self._zipf(choice) > RARE + 1
            # A word in general use may be a real one, as "clastic" is. Only its context can tell.
            is_keyword = (not zipf or len(whole) > 1) and self._uses(whole) >= _LEAST_USES
            if is_long or is_keyword or choice in in_text:
                return choice
        return word

    def _are_known(self, words: Sequence[str], in_text: set[str]) -> bool:
        return all(word in self._count_of or word in in_text for word in words)

    def _zipf(self, word: str) -> float:
        return self.english.zipf_of.get(word, 0.0)

    @cached_property
    def _count_of(self) -> dict[str, int]:
        counts = self.corpus.word_counts
        used = np.flatnonzero(counts)
        return dict(
            zip(self.corpus.words.gather(used).to_list(), counts[used].tolist(), strict=True)
        )

    def _key(self, words: list[str]) -> np.ndarray:
        """Empty if the corpus lacks one of the words."""
        ids = positions_in(self.corpus.words, pl.Series(words, dtype=pl.String))
        stems = Ragged.from_lengths(ids, np.array([len(ids)])).mapped(self.corpus.stem_of)
        return sequence_keys(stems)[: int((ids >= 0).all())]

    def _uses(self, words: list[str]) -> int:
        return int(self.keywords.uses_of(self._key(words)).sum())

    def _as_in_corpus(self, words: list[str]) -> str | None:
        rows = self.keywords.common.filter(np.isin(self.keywords.common_keys, self._key(words)))
        for keyword, own in rows.select("keyword", "words").rows():
            if Name.of(words).repeats(Name.of(own.split())):
                return keyword
        return None


def _is_plain(word: str, written: str) -> bool:
    """No formula, acronym or name like "ApoE", and no word with accents or a lost letter."""
    written = _DAMAGED.sub("", written)
    forms = (word, word.title(), word.upper()) if written.isupper() else (word, word.title())
    return _WORD.fullmatch(word) is not None and any(form in written for form in forms)


def _are_kin(word: str, other: str) -> bool:
    """A plural, a British spelling or another derivation, such as "communism" and "communist"."""
    is_derived = _SUFFIX.search(word) is not None and other.startswith(word[:-2])
    return is_derived or Name.of([word]).repeats(Name.of([other]))


def _slips(word: str) -> set[str]:
    """With a letter dropped, added, changed or swapped. Not the first, which makes "abiotic"."""
    cuts = [(word[:cut], word[cut:]) for cut in range(1, len(word) + 1)]
    near = {head + tail[1:] for head, tail in cuts}
    near |= {head + tail[1::-1] + tail[2:] for head, tail in cuts}
    for letter in ascii_lowercase:
        near |= {head + letter + rest for head, tail in cuts for rest in (tail, tail[1:])}
    return near - {word}


def _rewritten(keyword: str, pattern: str, word: str) -> str:
    def cased(match: re.Match[str]) -> str:
        return word.upper() if match[0].isupper() else match[0][0] + word[1:]

    return re.sub(rf"\b{pattern}\b", cased, keyword, count=1, flags=re.IGNORECASE)
