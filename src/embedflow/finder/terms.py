"""The finder's features: sublinear, unit-length TF-IDF of words, word pairs and stems.

A term is a head and a tail. The head is 2 × a word's id, or 2 × a stem's id + 1. The tail is
ALONE, IN_TITLE (a title's stems count a second time, as terms of their own), or FOLLOWED_BY plus
the id of the next word.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
import polars as pl

from embedflow.jit import kernel
from embedflow.text.ragged import Ragged, spans
from embedflow.text.stems import stems_of
from embedflow.text.tokenizer import tokenize
from embedflow.text.vocabulary import positions_in

FEATURES = "sublinear TF-IDF of words, pairs, stems and title stems"
"""Stored with every finder. Other features for the same text call for another name."""

ALONE, IN_TITLE, FOLLOWED_BY = 0, 1, 2

ENGLISH, FOREIGN = -1, -2
"""What such a word has in place of a stem id."""

_FOREIGN_WORDS = {
    "Dutch": "de een het naar niet op van voor zijn",
    "French": "au aux avec chez dans de des du en entre est et la le les par pour que sur un une",
    "German": "auf aus bei das dem den der des die ein eine einer fur im ist mit und von zum zur",
    "Indonesian": "dan dalam dengan pada terhadap untuk yang",
    "Italian": "dei degli dell della delle di il nel nella sul sulla tra",
    "Polish and Czech": "dla jako na nie oraz przez",
    "Portuguese": "ao da das dos em nas nos pela pelo uma",
    "Scandinavian": "af av det fra och og som til",
    "Spanish": "como con del desde el las los para por sobre una",
    "Turkish": "bir icin ile uzerine",
}


Counted = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Offsets, keys (head << 32 | tail) and counts of each text's terms."""


class Countable(Protocol):
    """What has terms: texts, or lists of references."""

    @property
    def lengths(self) -> np.ndarray: ...

    def counted(self) -> Counted: ...


@dataclass(frozen=True)
class Texts:
    """Titles and abstracts as word ids."""

    titles: Ragged
    abstracts: Ragged
    stem_of: np.ndarray
    """The stem id of each word id; negative for a function word."""
    stems_only: bool = False

    @property
    def lengths(self) -> np.ndarray:
        return self.titles.lengths + self.abstracts.lengths

    def take(self, rows: np.ndarray) -> "Texts":
        return Texts(self.titles.take(rows), self.abstracts.take(rows), self.stem_of)

    def cut(self, n_words: int | None) -> "Texts":
        """With only so much of each abstract."""
        if n_words is None:
            return self
        lengths = np.minimum(self.abstracts.lengths, n_words)
        words = self.abstracts.values[spans(self.abstracts.offsets[:-1], lengths)]
        return Texts(self.titles, Ragged.from_lengths(words, lengths), self.stem_of)

    def counted(self) -> Counted:
        titles, abstracts = self.titles, self.abstracts
        # Numba compiles anew for a read-only array, so stems are looked up here.
        return _count(
            (titles.values, abstracts.values),
            (self.stem_of.take(titles.values), self.stem_of.take(abstracts.values)),
            (titles.offsets, abstracts.offsets),
            self.stems_only,
        )


class Features(NamedTuple):
    """A sparse row for each text."""

    offsets: np.ndarray
    columns: np.ndarray
    values: np.ndarray


@dataclass(frozen=True)
class Terms:
    """The known terms in order of head and tail. A term's place is its column."""

    starts: np.ndarray
    """The first column of each head."""
    tails: np.ndarray
    idf: np.ndarray
    """0 for a term that counts as unknown."""

    def weigh(self, texts: Countable) -> tuple[Features, np.ndarray]:
        """The features, and for each text the shares of its words and pairs that are known."""
        offsets, columns, values, known = _weigh(
            *texts.counted(), self.starts, self.tails, self.idf
        )
        return Features(offsets, columns, values), known

    @property
    def first_free_id(self) -> int:
        """No word or stem from this id on is in a term."""
        return len(self.starts) // 2 + 1

    @cached_property
    def is_stem(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.starts) - 1) % 2 == 1, np.diff(self.starts))

    def rarity(self, words: np.ndarray) -> np.ndarray:
        """Each word's IDF less its least value, 1. An unknown word is as rare as can be."""
        first, stop = (self.starts.take(2 * words + step, mode="clip") for step in (0, 1))
        rarity = np.full(len(words), self._highest_idf - 1, np.float32)
        rarity[first < stop] = self.idf[first[first < stop]] - 1
        return rarity

    @cached_property
    def _highest_idf(self) -> float:
        return float(self.idf.max(initial=1))

    def heads(self, columns: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.starts, columns.astype(self.starts.dtype), side="right") - 1


def fit_terms(blocks: Iterable[Countable]) -> Terms:
    """Keep the terms that two texts or more have."""
    keys, n_texts = np.empty(0, np.int64), 0
    for texts in blocks:
        offsets, own, _ = texts.counted()
        extend(keys, own)
        n_texts += len(offsets) - 1
    keys.sort()
    kept, frequency = _repeated(keys)
    starts = np.searchsorted(kept >> 32, np.arange((kept.max(initial=0) >> 32) + 2))
    idf = np.log((n_texts + 1) / (frequency + 1)) + 1
    return Terms(starts.astype(np.int32), kept.astype(np.int32), idf.astype(np.float32))


def extend(array: np.ndarray, more: np.ndarray) -> None:
    """In place. Joining all parts at the end would take twice the memory."""
    start = len(array)
    array.resize(start + len(more), refcheck=False)
    array[start:] = more


@kernel()
def count_keys(keys: np.ndarray, bounds: np.ndarray) -> Counted:
    """From each text's keys, which it overwrites."""
    offsets, counts = np.zeros_like(bounds), np.zeros(len(keys), np.int32)
    for text in range(len(bounds) - 1):
        first, last = offsets[text], offsets[text] + bounds[text + 1] - bounds[text]
        for i in range(last - first):
            keys[first + i] = keys[bounds[text] + i]
        offsets[text + 1] = first + _merge_repeats(keys[first:last], counts[first:last])
    return offsets, keys[: offsets[-1]], counts[: offsets[-1]]


_Fields = tuple[np.ndarray, np.ndarray]


@kernel()
def _count(words: _Fields, stems: _Fields, bounds: _Fields, stems_only: bool) -> Counted:
    offsets = np.zeros(len(bounds[0]), np.int64)
    keys = np.empty(4 * len(words[0]) + 3 * len(words[1]), np.int64)
    counts = np.zeros(len(keys), np.int32)
    end = 0
    for text in range(len(offsets) - 1):
        first = last = end
        for field in range(2):
            word, stem, stop = words[field], stems[field], bounds[field][text + 1]
            for i in range(bounds[field][text], stop):
                head = np.int64(word[i]) << 33
                keys[last] = head | ALONE
                last += not stems_only
                if i + 1 < stop and not stems_only:
                    keys[last] = head | (FOLLOWED_BY + word[i + 1])
                    last += 1
                if stem[i] >= 0:
                    for tail in range(IN_TITLE + 1 if field == 0 else ALONE + 1):
                        keys[last] = (2 * np.int64(stem[i]) + 1) << 32 | tail
                        last += 1
        end = offsets[text + 1] = first + _merge_repeats(keys[first:last], counts[first:last])
    return offsets, keys[:end], counts[:end]


@kernel()
def _merge_repeats(keys: np.ndarray, counts: np.ndarray) -> int:
    """Move the distinct keys to the front through a hash table, and say how many they are."""
    size = 1 << int(np.log2(len(keys) + 1) + 2)
    places = np.full(size, -1, np.int32)
    distinct = 0
    for key in keys:
        slot = ((key ^ key >> 29) * 0x2545F4914F6CDD1D >> 32) & (size - 1)
        while places[slot] >= 0 and keys[places[slot]] != key:
            slot = (slot + 1) & (size - 1)
        if places[slot] < 0:
            places[slot] = distinct
            keys[distinct] = key
            distinct += 1
        counts[places[slot]] += 1
    return distinct


@kernel()
def _repeated(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The keys that a sorted array holds more than once, and how often."""
    kept = np.empty(len(keys) // 2, np.int64)
    frequency = np.empty(len(kept), np.int32)
    n_kept = start = 0
    for i in range(1, len(keys) + 1):
        if i == len(keys) or keys[i] != keys[start]:
            if i - start > 1:
                kept[n_kept], frequency[n_kept] = keys[start], i - start
                n_kept += 1
            start = i
    return kept[:n_kept], frequency[:n_kept]


@kernel(error_model="numpy")
def _weigh(
    bounds: np.ndarray,
    keys: np.ndarray,
    counts: np.ndarray,
    starts: np.ndarray,
    tails: np.ndarray,
    idf: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    offsets = np.zeros(len(bounds), np.int64)
    columns = np.empty(len(keys), np.int32)
    values = np.empty(len(keys), np.float32)
    met = np.zeros((len(bounds) - 1, 2), np.float32)
    known = np.zeros_like(met)
    end = 0
    for text in range(len(known)):
        squares, first = 0.0, bounds[text]
        found, rarities = _find(keys[first : bounds[text + 1]], starts, tails, idf)
        for i in range(first, bounds[text + 1]):
            head, tail = keys[i] >> 32, keys[i] & 0xFFFFFFFF
            column, rarity = found[i - first], rarities[i - first]
            is_known = rarity > 0
            if head % 2 == 0:
                met[text, int(tail != ALONE)] += 1
                known[text, int(tail != ALONE)] += is_known
            if is_known:
                value = rarity if counts[i] == 1 else rarity * (1 + np.log(counts[i]))
                columns[end], values[end] = column, value
                squares += value * value
                end += 1
        for i in range(offsets[text], end):
            values[i] /= np.sqrt(squares)
        offsets[text + 1] = end
    return offsets, columns[:end], values[:end], known / np.maximum(met, np.float32(1))


@kernel()
def _find(
    keys: np.ndarray, starts: np.ndarray, tails: np.ndarray, idf: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each key's column and IDF, which is 0 for an unknown one.

    All binary searches take each step together, so that their cache misses overlap.
    """
    columns, sizes = np.zeros(len(keys), np.uint32), np.zeros(len(keys), np.uint32)
    rarities, wanted = np.zeros(len(keys), np.float32), keys.astype(np.int32)
    if not len(tails):
        return columns, rarities
    searching, n_searching = np.empty(len(keys), np.uint32), 0
    for i in range(len(keys)):
        head = keys[i] >> 32
        if head + 1 < len(starts):
            columns[i] = min(starts[head], len(tails) - 1)
            sizes[i] = starts[head + 1] - starts[head]
        searching[n_searching] = i
        n_searching += (sizes[i] > 1) & (wanted[i] != ALONE)
    while n_searching:
        n_left = 0
        for k in searching[:n_searching]:
            half = sizes[k] >> np.uint32(1)
            columns[k] += half * np.uint32(tails[columns[k] + half] <= wanted[k])
            sizes[k] -= half
            searching[n_left] = k
            n_left += sizes[k] > 1
        n_searching = n_left
    for i in range(len(keys)):
        column = columns[i]
        rarities[i] = idf[column] * np.float32((sizes[i] > 0) & (tails[column] == wanted[i]))
    return columns, rarities


def with_foreign_marked(stem_of: np.ndarray, words: pl.Series) -> np.ndarray:
    """The stem ids of the words, with FOREIGN for the function words of other languages."""
    is_foreign = words.is_in(" ".join(_FOREIGN_WORDS.values()).split()).to_numpy()
    return np.where(is_foreign, FOREIGN, stem_of).astype(np.int32)


def known_ids(terms: Terms, words: pl.Series, stems: pl.Series) -> list[pl.DataFrame]:
    """Of all the corpus's words and stems, tables of those that are terms, sorted by text."""
    is_known = np.diff(terms.starts) > 0
    ids = (np.flatnonzero(is_known[parity::2]).astype(np.int32) for parity in (0, 1))
    return [
        pl.DataFrame({"text": texts.gather(known), "id": known}).sort("text")
        for texts, known in zip((words, stems), ids, strict=True)
    ]


@dataclass(frozen=True)
class TermIds:
    words: pl.DataFrame
    stems: pl.DataFrame
    first_free_id: int
    tokenizer: str

    def encode(self, titles: pl.Series, abstracts: pl.Series) -> tuple[Texts, dict[int, str]]:
        """The texts, and the spelling of each word id in them."""
        tokens = tokenize(pl.concat([titles, abstracts]), self.tokenizer)
        stems = stems_of(tokens.words)
        word_ids = self._ids(self.words, tokens.words)
        stem_of = np.zeros(self.first_free_id + len(word_ids), np.int32)
        stem_ids = np.where(stems.is_null(), ENGLISH, self._ids(self.stems, stems.fill_null("")))
        stem_of[word_ids] = with_foreign_marked(stem_ids, tokens.words)
        both = Ragged(word_ids.take(tokens.ids.values), tokens.ids.offsets)
        rows = np.arange(len(titles))
        texts = Texts(both.take(rows), both.take(rows + len(titles)), stem_of)
        return texts, dict(zip(word_ids.tolist(), tokens.words, strict=True))

    def _ids(self, known: pl.DataFrame, texts: pl.Series) -> np.ndarray:
        """An unknown text gets an id of its own, so that it counts as unknown just once."""
        ids = np.arange(self.first_free_id, self.first_free_id + len(texts), dtype=np.int32)
        places = positions_in(known["text"].set_sorted(), texts)
        ids[places >= 0] = known["id"].to_numpy()[places[places >= 0]]
        return ids
