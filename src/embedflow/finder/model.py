"""The fitted finder: probabilities, the chance of another journal, and texts that get no answer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from embedflow.finder.reranker import Network, Reranker, fit_network, log_softmax
from embedflow.finder.softmax import Scorer, Scores
from embedflow.finder.terms import ENGLISH, FOREIGN, Terms, Texts
from embedflow.numerics import logistic
from embedflow.signals import Signals, in_order, names_of

_REFUSED_SHARE = 0.003
"""Of real articles, by each sign."""
_MOST_BANDS = 9
_FEWEST_IN_BAND = 750
_MARGIN = 0.8

_SCORES_AT_ONCE = 65_536
"""So that the re-ranker's layers stay in the processor's cache."""


def outsider_signals(scorer: Scorer, scores: Scores, log_probabilities: np.ndarray) -> Signals:
    """How strongly and how clearly each text points to the candidates, and to which kind."""
    probabilities = np.exp(log_probabilities)
    of_journals = {
        "log probability": log_probabilities,
        "logit": scores.logits,
        "cosine": scores.cosines,
    }
    averaged = of_journals | scorer.journal_signals
    signals = {
        **{f"expected {name}": (probabilities * own).sum(axis=1) for name, own in averaged.items()},
        **{f"highest {name}": own.max(axis=1) for name, own in of_journals.items()},
        "mean cosine": scores.cosines.mean(axis=1),
        "known words": scores.known[:, 0],
        "known pairs": scores.known[:, 1],
        "log length": np.log1p(scores.lengths),
    }
    return {name: values[:, None] for name, values in signals.items()}


def chance_of_another(network: Network, signals: Signals) -> np.ndarray:
    return logistic(network(signals)[:, 0])


def fit_outsiders(parts: Sequence[Signals], is_outsider: np.ndarray) -> Network:
    return fit_network(parts, lambda cases, odds: logistic(odds) - is_outsider[cases, None])


def familiarity(terms: Terms, texts: Texts, scores: Scores) -> Signals:
    """Signs that are high for an ordinary article. It avoids such words as "my" and "you"."""
    foreign, unusual, content = np.zeros((3, len(scores.lengths)))
    for field in (texts.titles, texts.abstracts):
        text = np.repeat(np.arange(len(field)), field.lengths)
        stems = texts.stem_of.take(field.values)
        is_english = stems == ENGLISH
        unusual += np.bincount(text[is_english], terms.rarity(field.values[is_english]), len(field))
        foreign += np.bincount(text[stems == FOREIGN], minlength=len(field))
        content += np.bincount(text[stems >= 0], minlength=len(field))
    # Unknown words have no place in the features, so one known word could give a high cosine.
    nearest = scores.cosines.max(axis=1) * np.sqrt(scores.known[:, 0]) * (content > 0)
    lengths = np.maximum(scores.lengths, 1)
    return {
        "known words": scores.known[:, 0],
        "known pairs": scores.known[:, 1],
        "nearest journal": nearest,
        "no foreign function words": 1 - foreign / lengths,
        "no unusual function words": np.exp(-unusual / lengths),
    }


@dataclass(frozen=True)
class Floors:
    """The least familiarity of real articles, by length."""

    signals: np.ndarray
    """Their names."""
    lengths: np.ndarray
    least: np.ndarray

    def admit(self, signs: Signals, lengths: np.ndarray) -> np.ndarray:
        floors = np.column_stack([np.interp(lengths, self.lengths, row) for row in self.least])
        return np.all(np.column_stack(in_order(signs, self.signals)) >= floors, axis=1)


def fit_floors(parts: Sequence[Signals], lengths: np.ndarray) -> Floors:
    signs = np.concatenate([np.column_stack(list(part.values())) for part in parts])
    # An article without a title leaves nothing when its abstract is cut away.
    if lengths.any():
        signs, lengths = signs[lengths > 0], lengths[lengths > 0]
    n_bands = min(np.clip(len(lengths) // _FEWEST_IN_BAND, 3, _MOST_BANDS), len(lengths))
    bands = np.array_split(np.argsort(lengths, kind="stable"), n_bands)
    middles = np.array([np.median(lengths[band]) for band in bands])
    least = np.column_stack([_low_quantile(signs[band]) for band in bands])
    return Floors(names_of(parts[0]), middles, least)


def _low_quantile(signs: np.ndarray) -> np.ndarray:
    """A new text falls below the kth lowest of n with chance k / (n + 1)."""
    k = int(_REFUSED_SHARE * (len(signs) + 1))
    return np.sort(signs, axis=0)[k - 1] if k else _MARGIN * signs.min(axis=0)


@dataclass(frozen=True)
class Prediction:
    """A row for each text."""

    log_probabilities: np.ndarray
    """Of each candidate journal, given that the text belongs to one of them."""
    another: np.ndarray
    """The chance that it belongs to none."""
    has_terms: np.ndarray
    matches: np.ndarray
    """False for a text that is too unlike the corpus to be given an answer."""
    log_sizes: np.ndarray

    def ranking(self, *, size_prior: bool) -> np.ndarray:
        """Without the prior: by Bayes' rule, the logarithms if all journals were of one size."""
        if size_prior:
            return self.log_probabilities
        return log_softmax(self.log_probabilities - self.log_sizes)

    def fit(self, journal: np.ndarray | int) -> np.ndarray:
        """The logarithm of each text's probability for the given journal."""
        own = self.log_probabilities[np.arange(len(self.another)), journal]
        return own + np.log1p(-np.minimum(self.another, 1 - 1e-6))


@dataclass(frozen=True)
class Model:
    scorer: Scorer
    reranker: Reranker
    outsiders: Network | None
    """None if every journal of the corpus is a candidate."""
    floors: Floors

    def predict(self, texts: Texts) -> Prediction:
        scores = self.scorer.score(texts)
        logs = self.reranker.log_probabilities(self.scorer, scores)
        another = np.zeros(len(logs), np.float32)
        if self.outsiders:
            another = chance_of_another(self.outsiders, outsider_signals(self.scorer, scores, logs))
        signs = familiarity(self.scorer.terms, texts, scores)
        matches = scores.has_terms & self.floors.admit(signs, scores.lengths)
        return Prediction(logs, another, scores.has_terms, matches, self.scorer.log_sizes)


def batches(texts: Texts, scorer: Scorer) -> Iterator[tuple[np.ndarray, Texts]]:
    """The texts a few at a time, with their row numbers."""
    size = max(_SCORES_AT_ONCE // len(scorer.log_sizes), 1)
    for start in range(0, len(texts.titles), size):
        rows = np.arange(start, min(start + size, len(texts.titles)))
        yield rows, texts.take(rows)
