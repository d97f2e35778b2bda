"""The fitted finder: each candidate's probability, and the chance of another journal."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from embedflow.citations.cited import Cited
from embedflow.finder.citing import Citing, citations, citing_shortlist
from embedflow.finder.network import Network
from embedflow.finder.refusal import SUBJECT, Floors, familiarity, familiarity_of_terms
from embedflow.finder.reranker import (
    Reranker,
    chance_of_another,
    first_guess,
    log_softmax,
    outsider_signals,
    shortlist_of,
)
from embedflow.finder.softmax import Scorer, Scores
from embedflow.finder.terms import Texts

_SCORES_AT_ONCE = 400_000
_MOST_TEXTS_AT_ONCE = 512
"""So that a batch stays in the processor's cache."""


@dataclass(frozen=True)
class Documents:
    """Articles or manuscripts, as the finder reads them."""

    texts: Texts
    cited: Cited | None = None

    def __len__(self) -> int:
        return len(self.texts.titles)

    def take(self, rows: np.ndarray) -> "Documents":
        return Documents(self.texts.take(rows), self.cited and self.cited.take(rows))

    def batches(self, n_journals: int) -> Iterator[tuple[np.ndarray, "Documents"]]:
        """A few at a time, with their row numbers."""
        size = int(np.clip(_SCORES_AT_ONCE // n_journals, 1, _MOST_TEXTS_AT_ONCE))
        for start in range(0, len(self), size):
            rows = np.arange(start, min(start + size, len(self)))
            yield rows, self.take(rows)


@dataclass(frozen=True)
class Prediction:
    """A row for each text."""

    log_probabilities: np.ndarray
    """Of each candidate journal, given that the text belongs to one of them."""
    another: np.ndarray
    """The chance that it belongs to none."""
    has_terms: np.ndarray
    passed: np.ndarray
    """For each sign of familiarity, whether the text has enough of it."""
    log_sizes: np.ndarray

    @property
    def matches(self) -> np.ndarray:
        """False for a text that is too unlike the corpus to be given an answer."""
        return self.has_terms & self.passed.all(axis=1)

    def ranking(self, *, size_prior: bool) -> np.ndarray:
        """Without the prior: by Bayes' rule, the logarithms if all journals were of one size."""
        if size_prior:
            return self.log_probabilities
        return log_softmax(self.log_probabilities - self.log_sizes)

    def fit(self, journal: np.ndarray | int) -> np.ndarray:
        return fit_of(self.log_probabilities[np.arange(len(self.another)), journal], self.another)


def fit_of(log_probability: np.ndarray, another: np.ndarray) -> np.ndarray:
    """The logarithm of a text's probability for a journal, with the other journals counted."""
    return log_probability + np.log1p(-np.minimum(another, 1 - 1e-6))


@dataclass(frozen=True)
class Journals:
    """A value for each candidate."""

    rows: np.ndarray
    """In the corpus's table of journals."""
    without_abstracts: np.ndarray
    """This and the next are the share of its records that lack what the corpus usually has."""
    without_references: np.ndarray
    log_sampling: np.ndarray
    """How many true articles each of its records stands for, against the usual number."""


@dataclass(frozen=True)
class Model:
    journals: Journals
    scorer: Scorer
    reranker: Reranker
    outsiders: Network | None
    """None if every held-out article's journal was a candidate."""
    citation_weight: np.ndarray
    citing: Citing | None
    """None if the corpus has too few references."""
    field_weights: np.ndarray
    floors: Floors

    def predict(self, documents: Documents) -> Prediction:
        texts, journals = documents.texts, self.journals
        scores = self.scorer.score(texts)
        logs, another = self._chances(scores, documents.cited)
        rows = np.flatnonzero((texts.abstracts.lengths > 0) & (texts.titles.lengths > 0))
        if journals.without_abstracts.any() and len(rows):
            some = documents.take(rows)
            by_title = self._chances(self.scorer.score(some.texts.cut(0)), some.cited)[0]
            logs[rows] = blended(by_title, logs[rows], journals.without_abstracts)
        if journals.log_sampling.any():
            logs = log_softmax(logs + journals.log_sampling)
        if SUBJECT in self.floors.signals:
            signs = familiarity(texts, self.field_weights, scores)
        else:
            signs = familiarity_of_terms(self.scorer.terms, texts, scores)
        passed = self.floors.passed(signs, scores.lengths)
        log_sizes = self.scorer.log_sizes + journals.log_sampling
        return Prediction(logs, another, scores.has_terms, passed, log_sizes)

    def _chances(self, scores: Scores, cited: Cited | None) -> tuple[np.ndarray, np.ndarray]:
        reranker, size = self.reranker, int(self.reranker.shortlist)
        guess = first_guess(self.scorer, scores, reranker.size_weight)
        shortlist = shortlist_of(self.scorer, scores, guess, size)
        options = reranker.log_chances(shortlist, scores.lengths)
        logs = shortlist.spread(options, guess)
        another = chance_of_another(self.outsiders, outsider_signals(shortlist, options))
        if cited is None or not len(rows := np.flatnonzero(cited.lengths)):
            return logs, another

        cited, journals = cited.take(rows), self.journals
        counts = citations(cited, journals.rows)
        logs[rows] = log_softmax(logs[rows] + self.citation_weight * np.log1p(counts))
        if (citing := self.citing) and len(suited := np.flatnonzero(citing.suits(cited))):
            rows, cited = rows[suited], cited.take(suited)
            own = replace(scores, **{name: values[rows] for name, values in vars(scores).items()})
            text = self.scorer, own, guess[rows]
            shortlist, guess = citing_shortlist(
                text, citing.scorer, cited, journals.rows, citing.guess_weights, size
            )
            options = shortlist.corrected(citing.reranker(shortlist.all_signals))
            fitted = shortlist.spread(options, guess)
            logs[rows] = blended(logs[rows], fitted, journals.without_references)
            signals = outsider_signals(shortlist, options)
            another[rows] = chance_of_another(citing.outsiders, signals)
        return logs, another


def blended(poorer: np.ndarray, richer: np.ndarray, lacking: np.ndarray) -> np.ndarray:
    """Log probabilities from two readings of a text, where some journals' records lack the richer.

    That reading knows nothing of such records, so they keep the chance that the poorer gives them.
    """
    if not lacking.any():
        return richer
    kept = np.exp(poorer) * lacking
    left = np.maximum(1 - kept.sum(axis=1, keepdims=True), 0)
    return np.log(np.maximum(kept + left * np.exp(richer), 1e-37))


def lacking_shares(having: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Of each journal's records, against the better half of the corpus. A small lack is none."""
    shares = having / np.maximum(sizes, 1)
    usual = shares[shares * sizes.sum() >= having.sum() - 1e-6]
    lacking = 1 - shares / usual.mean() if having.any() else np.zeros(len(sizes))
    return np.where(lacking > 1 / 3, lacking, 0).astype(np.float32)
