"""Topics as clusters: spherical k-means on the leading factors of the articles' TF-IDF.

The model sees neither years nor journals, so it cannot make a trend or an overlap by itself.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d
from scipy.sparse import csr_array
from sklearn.cluster import kmeans_plusplus
from sklearn.utils.extmath import randomized_svd

from embedflow.arrays import blocks
from embedflow.journals.models import (
    count,
    document_frequencies,
    inverse_document_frequencies,
    product,
    scaled_columns,
)
from embedflow.journals.ranking import Features, journal_sums, unit_rows
from embedflow.parallel import Advance
from embedflow.text.corpus import TokenCorpus
from embedflow.topics.names import are_readable

NO_TOPIC = -1

_MOST_STEMS = 30_000
_FEWEST_USES = 3
_TITLE_WEIGHT = 2
_ENGLISH, _WORDS_AROUND = ["the", "of", "and", "to", "with", "for"], 21
_FACTORS = 120, 300
"""The fewest and the most."""
_STEPS = 30


def auto_topics(n_articles: int) -> int:
    return int(np.clip(round(np.sqrt(n_articles) / 2), 2, 250))


@dataclass(frozen=True)
class TopicModel:
    column_of_word: np.ndarray
    idf: np.ndarray
    centroids: np.ndarray
    """Stems × topics, each at length 1."""

    def assign(self, corpus: TokenCorpus, articles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each article's topic and its cosine to it. One with no known word has NO_TOPIC."""
        features = _weighted(_counts(corpus, articles, self.column_of_word), self.idf)
        topic, fit = _nearest(features, self.centroids)
        return np.where(fit > 0, topic, NO_TOPIC).astype(np.int16), fit


def fit_topics(
    corpus: TokenCorpus, articles: np.ndarray, n_topics: int, seed: int, advance: Advance
) -> TopicModel | None:
    """At most so many topics, from the largest down; None if the articles share too few words."""
    stem_of = corpus.vocabulary.stem_of
    is_used = np.append(are_readable(corpus.vocabulary.stems[:_MOST_STEMS]), False)
    column_of_word = np.where(is_used[stem_of.clip(max=len(is_used) - 1)], stem_of, -1)
    column_of_word[_are_translated(corpus, articles)] = -1
    counts = _counts(corpus, articles, column_of_word)
    uses = document_frequencies(counts)
    idf = inverse_document_frequencies(uses, len(articles)) * (uses >= _FEWEST_USES)
    features = _weighted(counts, idf)
    features = features[features.sum(axis=1) > 0]
    if (n_topics := min(n_topics, features.shape[0], int(np.count_nonzero(idf)))) < 2:
        return None
    # On the stems themselves, k-means would stay close to its random start.
    rank = min(int(np.clip(2 * n_topics, *_FACTORS)), *features.shape)
    left, strengths, _ = randomized_svd(features, rank, n_iter=3, random_state=seed)
    factors = np.asarray(unit_rows(left * strengths))
    # Too many at first, or chance would decide which small and distinct themes get a topic.
    starts = kmeans_plusplus(factors, min(2 * n_topics, len(factors)), random_state=seed)[0]
    topic = _nearest(factors, starts.T)[0]
    for step in range(_STEPS):
        advance(step, _STEPS)
        topic = _merged(factors, topic, n_topics) if step == _STEPS // 2 else topic
        topic = _nearest(factors, _centroids(factors, topic))[0]
    return TopicModel(column_of_word, idf, _centroids(features, topic))


def _merged(rows: np.ndarray, topic: np.ndarray, n_topics: int) -> np.ndarray:
    """Join the two clusters whose rows lose the least cosine to their centroid, until few."""
    sums = np.asarray(journal_sums(rows, topic, topic.max() + 1), np.float64)
    products, joined = sums @ sums.T, np.arange(len(sums))
    while len(products) > n_topics:
        squares = products.diagonal()
        together = np.sqrt(np.maximum(squares[:, None] + 2 * products + squares, 0))
        losses = np.add.outer(np.sqrt(squares), np.sqrt(squares)) - together
        np.fill_diagonal(losses, np.inf)
        kept, other = sorted(divmod(int(losses.argmin()), len(losses)))
        products[kept] += products[other]
        products[:, kept] += products[:, other]
        products = np.delete(np.delete(products, other, 0), other, 1)
        joined = np.where(joined == other, kept, joined - (joined > other))
    return joined[topic]


def _are_translated(corpus: TokenCorpus, articles: np.ndarray) -> np.ndarray:
    """The words of the translations that follow some English abstracts, which would cluster."""
    is_marker = corpus.vocabulary.words.is_in(_ENGLISH).to_numpy()
    uses, in_english = np.zeros((2, len(is_marker)), np.int64)
    for block in blocks(len(articles)):
        words = corpus.words("abstract", articles[block]).values
        is_near = maximum_filter1d(is_marker[words], _WORDS_AROUND)
        uses += np.bincount(words, minlength=len(uses))
        in_english += np.bincount(words[is_near], minlength=len(uses))
    return (3 * in_english < uses) & (2 * in_english.sum() > uses.sum())


def _counts(corpus: TokenCorpus, articles: np.ndarray, column_of_word: np.ndarray) -> csr_array:
    n_columns = min(_MOST_STEMS, len(corpus.vocabulary.stem_counts))
    title, abstract = (
        count(corpus.words(field, articles), column_of_word, n_columns)
        for field in ("title", "abstract")
    )
    return _TITLE_WEIGHT * title + abstract


def _weighted(counts: csr_array, idf: np.ndarray) -> csr_array:
    sublinear = csr_array((1 + np.log(counts.data), counts.indices, counts.indptr), counts.shape)
    return csr_array(unit_rows(scaled_columns(sublinear, idf)))


def _nearest(rows: Features, centroids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    topic, fit = np.zeros(rows.shape[0], np.int32), np.zeros(rows.shape[0], np.float32)
    for block in blocks(len(topic)):
        some = rows[block]
        cosines = some @ centroids if isinstance(some, np.ndarray) else product(some, centroids)
        topic[block], fit[block] = cosines.argmax(axis=1), cosines.max(axis=1)
    return topic, fit


def _centroids(rows: Features, topic: np.ndarray) -> np.ndarray:
    """A column for each topic that has a row, the largest first."""
    sizes = np.bincount(topic)
    order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    sums = unit_rows(journal_sums(rows, topic, len(sizes)))
    return (sums if isinstance(sums, np.ndarray) else sums.toarray())[order].T.copy()
