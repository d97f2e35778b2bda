"""Audits manuscripts' keywords against a corpus."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from embedflow.arrays import blocks
from embedflow.corpus.journal_lookup import journal_rows
from embedflow.errors import InputError
from embedflow.keywords.audit import Audit, Suggestion, judged
from embedflow.keywords.distances import Measure
from embedflow.keywords.encoding import Encoded, Encoder
from embedflow.keywords.findings import advise
from embedflow.keywords.kdr import Scoring, score_lists
from embedflow.keywords.lists import KeywordLists, standings
from embedflow.keywords.manuscripts import Manuscript, read_files, typed_manuscript
from embedflow.keywords.off_topic import OffTopic
from embedflow.keywords.peers import MIN_TEXT_COVERAGE, Peers, described, doubt
from embedflow.keywords.suggestions import Proposal, propose
from embedflow.keywords.vocabulary import KeywordVocabulary
from embedflow.tables import read_parquet
from embedflow.text.ragged import Ragged, offsets_of

SUGGESTIONS, MOST_SUGGESTIONS = 5, 30

_BATCH = 256
_MIN_JUDGED_WORDS = 15
_SUMS = ("kdr", "numerator", "denominator", "n_keywords", "coverage")


@dataclass(frozen=True)
class Auditor:
    run: str
    settings: Scoring
    reading: dict[str, Any]
    """The settings with which files of manuscripts are read, by key."""
    encoder: Encoder
    vocabulary: KeywordVocabulary
    peers: Peers
    off_topic: OffTopic | None
    journals: Path
    """The corpus's table of journals."""

    def audit(
        self,
        abstract: str | None,
        keywords: str | Sequence[str] = (),
        *,
        title: str | None = None,
        full_text: str | None = None,
        journal: str | None = None,
        suggestions: int = SUGGESTIONS,
    ) -> Audit:
        """`keywords` is a list, or one string with semicolons between them."""
        one = typed_manuscript(
            abstract, keywords, title=title, full_text=full_text, journal=journal
        )
        return next(self.audit_all([one], suggestions=suggestions))

    def audit_files(
        self, *inputs: str | Path, source: str | None = None, suggestions: int = SUGGESTIONS
    ) -> Iterator[Audit]:
        """Files in any input format. Each record that cannot be used gives a warning."""
        manuscripts, notes = read_files(inputs, self.reading, source)
        for note in notes:
            warnings.warn(note, stacklevel=2)
        return self.audit_all(manuscripts, suggestions=suggestions)

    def audit_all(
        self, manuscripts: Sequence[Manuscript], *, suggestions: int = SUGGESTIONS
    ) -> Iterator[Audit]:
        if not 0 <= suggestions <= MOST_SUGGESTIONS:
            raise InputError(f"Ask for 0 to {MOST_SUGGESTIONS} suggestions, not {suggestions}.")
        batches = (manuscripts[block] for block in blocks(len(manuscripts), _BATCH))
        return (audit for batch in batches for audit in self._audit_batch(batch, suggestions))

    def _audit_batch(self, given: Sequence[Manuscript], n_suggestions: int) -> Iterator[Audit]:
        batch = [Manuscript(id=one.id) if one.excess else one for one in given]
        titles, texts = [one.title for one in batch], [self._text(one) for one in batch]
        encoded = list(self.encoder.encode(titles, texts, [one.keywords for one in batch]))
        scores = self._placed(given, pl.concat([self._scores(one) for one in encoded]))
        proposals = [
            propose(own, f"{title or ''}. {text or ''}", self.vocabulary, n_suggestions)
            if score["text_coverage"] >= MIN_TEXT_COVERAGE or not text
            else []
            for own, title, text, score in zip(encoded, titles, texts, scores, strict=True)
        ]
        added = [[proposal.words for proposal in own] for own in proposals]
        extended = self.encoder.extend(encoded, added) if any(added) else encoded
        yield from map(self._answer, batch, encoded, scores, proposals, extended)

    def _answer(
        self,
        manuscript: Manuscript,
        encoded: Encoded,
        score: dict[str, Any],
        proposals: list[Proposal],
        extended: Encoded,
    ) -> Audit:
        article, lexicon, n_given = encoded.article, encoded.lexicon, len(manuscript.keywords)
        is_legible = score["text_coverage"] >= MIN_TEXT_COVERAGE
        model = self.off_topic if is_legible and score["text_words"] >= _MIN_JUDGED_WORDS else None
        standing = standings(KeywordLists.single(article.keywords), lexicon)
        added = range(n_given, n_given + len(proposals))
        variants = [[*range(n_given), place] for place in added] + [[*range(n_given), *added]]
        *each, together = self._scores(extended, variants)["kdr"] if proposals else [None]
        verdict, meaning = judged(score["percentile"], score["doubt"])
        return Audit(
            id=manuscript.id,
            title=manuscript.title,
            run=self.run,
            keyword_source=manuscript.keyword_source,
            **{name: score[name] for name in _SUMS},
            percentile=score["percentile"],
            compared_with=verdict and described(score),
            verdict=verdict,
            meaning=meaning,
            keywords=advise(
                manuscript.keywords, article, standing, lexicon, model, self.settings.cost
            ),
            suggestions=[
                Suggestion(proposal.keyword, proposal.chance, proposal.in_text, kdr)
                for proposal, kdr in zip(proposals, each, strict=True)
            ],
            kdr_with_suggestions=together,
        )

    def _text(self, manuscript: Manuscript) -> str | None:
        texts = [manuscript.abstract, manuscript.full_text]
        return next(
            filter(None, texts if self.settings.against == "abstract" else texts[::-1]), None
        )

    def _scores(self, encoded: Encoded, variants: list[list[int]] | None = None) -> pl.DataFrame:
        """Score each choice among the keywords; by default, the whole list."""
        keywords, text = encoded.article.keywords, encoded.article.text
        chosen = [np.array(places, int) for places in variants or [list(range(len(keywords)))]]
        lists = KeywordLists(
            offsets_of(np.array([len(places) for places in chosen])),
            keywords.take(np.concatenate(chosen)),
        )
        # A word composed for one keyword is known only to the lists that hold it.
        row_of, is_new = encoded.lexicon.row_of, encoded.is_new
        texts = [
            text[~is_new[text] | np.isin(row_of[text], row_of[lists[row].values])]
            for row in range(len(lists))
        ]
        documents = Ragged.from_lengths(np.concatenate(texts), np.array(list(map(len, texts))))
        measure = Measure(self.settings.distance, self.settings.cost, self.settings.side)
        return score_lists(lists, documents, encoded.lexicon, measure)

    def _placed(self, batch: Sequence[Manuscript], scores: pl.DataFrame) -> list[dict[str, Any]]:
        unlike = pl.Series([self._unlike_the_corpus(one) for one in batch], dtype=pl.String)
        scores = scores.with_columns(
            keyword_source=pl.Series([one.keyword_source for one in batch]),
            origin=pl.Series([one.origin for one in batch], dtype=pl.String),
            journal=self._journal_rows(pl.Series([one.journal for one in batch], dtype=pl.String)),
            doubt=pl.coalesce(unlike, doubt(self.settings.min_coverage)),
        )
        return scores.hstack(self.peers.place(scores)).to_dicts()

    def _unlike_the_corpus(self, manuscript: Manuscript) -> str | None:
        if manuscript.excess:
            return f"the record has {manuscript.excess}"
        if not getattr(manuscript, self.settings.against):
            return f"the manuscript has no {self.settings.against.replace('_', ' ')}"
        return None

    def _journal_rows(self, names: pl.Series) -> pl.Series:
        if names.is_null().all():
            return names.cast(pl.Int32)
        return journal_rows(self._journals, names).cast(pl.Int32)

    @cached_property
    def _journals(self) -> pl.DataFrame:
        return read_parquet(self.journals, ["journal", "spellings", "issns"])
