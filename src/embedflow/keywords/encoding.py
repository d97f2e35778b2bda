"""Manuscripts as word ids, each with a lexicon of its own that agrees with the corpus's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from embedflow.keywords.composing import ContextMap, contexts, from_spelling, has_vector
from embedflow.keywords.lexicon import Lexicon, stem_frequencies
from embedflow.numerics import unit_rows
from embedflow.text.ragged import Ragged, offsets_of
from embedflow.text.stems import stems_of
from embedflow.text.tokenizer import Tokens, tokenize
from embedflow.text.vocabulary import Vocabulary, positions_in
from embedflow.wordvectors.table import WordVectors


@dataclass(frozen=True)
class Article:
    """As word ids."""

    title: np.ndarray
    text: np.ndarray
    keywords: Ragged

    @property
    def all_text(self) -> np.ndarray:
        return np.concatenate([self.title, self.text])


@dataclass(frozen=True)
class Encoded:
    article: Article
    lexicon: Lexicon
    in_corpus: np.ndarray
    """The corpus's id of each word, or -1."""
    is_new: np.ndarray
    """Whether each word's vector was composed for this manuscript's keywords alone."""


@dataclass(frozen=True)
class ManuscriptEncoder:
    vocabulary: Vocabulary
    trained: WordVectors
    composed: WordVectors
    centre: np.ndarray
    composes: bool
    context_map: ContextMap | None
    tokenizer: str

    def encode(
        self,
        titles: Sequence[str | None],
        texts: Sequence[str | None],
        keywords: Sequence[Sequence[str]],
    ) -> Iterator[Encoded]:
        """Words are looked up for all at once, but no manuscript's result depends on another."""
        phrases = tokenize(
            [keyword for own in keywords for keyword in own], self.tokenizer, keywords=True
        )
        return self._encode(
            tokenize([*titles, *texts], self.tokenizer), phrases, list(map(len, keywords))
        )

    def extend(
        self, encoded: Sequence[Encoded], added: Sequence[Sequence[list[str]]]
    ) -> Iterator[Encoded]:
        """The manuscripts with more keywords, which are given as the tokenizer's words."""
        titles = [one.lexicon.words.gather(one.article.title).to_list() for one in encoded]
        texts = [one.lexicon.words.gather(one.article.text).to_list() for one in encoded]
        lists = [
            [*one.lexicon.spelled(one.article.keywords), *more]
            for one, more in zip(encoded, added, strict=True)
        ]
        phrases = _as_tokens([keyword for own in lists for keyword in own])
        return self._encode(_as_tokens([*titles, *texts]), phrases, list(map(len, lists)))

    def _encode(self, prose: Tokens, phrases: Tokens, n_keywords: list[int]) -> Iterator[Encoded]:
        """`prose` has every title, then every text."""
        words = pl.concat([prose.words, phrases.words]).unique().sort()
        prose_ids = prose.ids.mapped(positions_in(words, prose.words))
        phrase_ids = phrases.ids.mapped(positions_in(words, phrases.words))
        table = self._look_up(words)
        offsets = offsets_of(np.array(n_keywords, np.int64))
        for number in range(len(n_keywords)):
            title, text = prose_ids[number], prose_ids[len(n_keywords) + number]
            own = phrase_ids.take(np.arange(offsets[number], offsets[number + 1]))
            used, ids = np.unique(np.concatenate([title, text, own.values]), return_inverse=True)
            title, text, values = np.split(ids, np.cumsum([len(title), len(text)]))
            yield self._encoded(Article(title, text, Ragged(values, own.offsets)), table[used])

    @cached_property
    def _frequencies(self) -> np.ndarray:
        return stem_frequencies(self.vocabulary)

    def _look_up(self, words: pl.Series) -> pl.DataFrame:
        in_corpus = positions_in(self.vocabulary.words, words)
        stem_of = np.where(in_corpus >= 0, self.vocabulary.stem_of[in_corpus], -1)
        stems = stems_of(words)
        new = np.flatnonzero((stem_of < 0) & stems.is_not_null().to_numpy())
        if len(new):
            stem_of[new] = self._stem_ids(stems.gather(new))
        keys = self.trained.keys(words)
        return pl.DataFrame(
            {
                "word": words,
                "key": keys,
                "in_corpus": in_corpus,
                "stem": stem_of,
                "trained": positions_in(self.trained.words, keys),
                "composed": positions_in(self.composed.words, keys),
            }
        )

    def _stem_ids(self, stems: pl.Series) -> np.ndarray:
        """Stems that the corpus lacks are numbered after its own."""
        known = self.vocabulary.stems
        ids = positions_in(known, stems)
        unknown = stems.filter(ids < 0)
        ids[ids < 0] = len(known) + positions_in(unknown.unique(maintain_order=True), unknown)
        return ids

    def _encoded(self, article: Article, table: pl.DataFrame) -> Encoded:
        row_of = np.full(len(table), -1)
        parts: list[np.ndarray] = []
        for column, vectors in (("trained", self.trained), ("composed", self.composed)):
            rows = table[column].to_numpy()
            found = (rows >= 0) & (row_of < 0)
            distinct, places = np.unique(rows[found], return_inverse=True)
            row_of[found] = sum(map(len, parts)) + places
            parts.append(unit_rows(vectors.matrix[distinct]))
        stem_of = table["stem"].to_numpy()
        frequency = self._frequencies.take(np.minimum(stem_of, len(self._frequencies) - 1))
        unit, n_trained = np.concatenate(parts), len(parts[0])
        lexicon = Lexicon(table["word"], stem_of, frequency, row_of, unit, n_trained, self.centre)
        if self.composes:
            lexicon = self._with_new_words(article, lexicon, table["key"])
        return Encoded(article, lexicon, table["in_corpus"].to_numpy(), lexicon.row_of >= len(unit))

    def _with_new_words(self, article: Article, lexicon: Lexicon, keys: pl.Series) -> Lexicon:
        """Compose the keywords' unknown words as the corpus's were, from this text's contexts."""
        unknown = lexicon.unknown(article.keywords).values
        if not len(unknown):
            return lexicon
        new = keys.gather(unknown).unique().sort()
        key_of = positions_in(new, keys)
        vectors = from_spelling(new, self.trained)
        if self.context_map:
            texts = Ragged.from_lengths(
                article.all_text, np.array([len(article.title), len(article.text)])
            )
            trained_rows = np.where(lexicon.row_of < lexicon.n_trained, lexicon.row_of, -1)
            targets, rows = contexts(texts, key_of, trained_rows)
            for key in np.unique(targets):
                mean = lexicon.unit[rows[targets == key]].mean(axis=0, keepdims=True)
                vectors[key] = self.context_map(new[[key]], mean)[0]
        gains = (key_of >= 0) & has_vector(vectors)[key_of]
        row_of = np.where(gains, len(lexicon.unit) + key_of, lexicon.row_of)
        return replace(lexicon, row_of=row_of, unit=np.concatenate([lexicon.unit, vectors]))


def _as_tokens(rows: list[list[str]]) -> Tokens:
    words = pl.Series("word", [word for row in rows for word in row], pl.String)
    return Tokens(words, Ragged.from_lengths(np.arange(len(words)), np.array(list(map(len, rows)))))
