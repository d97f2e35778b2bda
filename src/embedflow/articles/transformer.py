"""The journal study's content models, as scikit-learn transformers of raw text."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, Self

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from embedflow.arrays import blocks
from embedflow.characters import whole_characters
from embedflow.corpus.articles import Selected
from embedflow.errors import InputError
from embedflow.journals import models
from embedflow.journals.ranking import Features, norms
from embedflow.outputs import Outputs
from embedflow.settings.model import grid_point
from embedflow.text.corpus import TokenCorpus
from embedflow.text.ragged import Ragged
from embedflow.text.stems import stems_of
from embedflow.text.tokenizer import Tokens, tokenize
from embedflow.text.vocabulary import positions_in
from embedflow.wordvectors.table import WordVectors

DEFAULT_MODEL = "embedding-tfidf"


class ContentModel(TransformerMixin, BaseEstimator):
    """Texts in, a row of features for each out. A text with no known word gives zeros.

    `name` is one of `metrics.csv`, such as `tfidf-10k-5k` or `embedding-tfidf`. An embedding needs
    `vectors`, which `Run.content_model` supplies. Fitting learns the IDF and, for TF-IDF, the most
    frequent stems; it never changes the word vectors.
    """

    def __init__(self, name: str = "tfidf-10k-10k", vectors: WordVectors | None = None) -> None:
        self.name = name
        self.vectors = vectors

    def fit(self, X: Iterable[str | None], y: object = None) -> Self:
        tokens = _tokens(X)
        counts = np.bincount(tokens.ids.values, minlength=len(tokens.words))
        return self._fit(tokens.words, counts, [tokens.ids])

    def fit_corpus(self, corpus: TokenCorpus) -> Self:
        """On a run's titles and abstracts."""
        vocabulary = corpus.vocabulary
        return self._fit(vocabulary.words, vocabulary.word_counts, _article_words(corpus))

    def transform(self, X: Iterable[str | None]) -> Features:
        """A dense array from an embedding, and a sparse one from TF-IDF."""
        check_is_fitted(self)
        tokens = _tokens(X)
        return self._features(self._basis(tokens.words), tokens.ids)

    def transform_corpus(self, corpus: TokenCorpus) -> Iterator[Features]:
        """A run's titles with their abstracts, a block at a time."""
        basis = self._basis(corpus.vocabulary.words)
        return (self._features(basis, words) for words in _article_words(corpus))

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array([f"{self.name} {n}" for n in range(self.n_features_out_)], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def _fit(self, words: pl.Series, word_counts: np.ndarray, texts: Iterable[Ragged]) -> Self:
        if sizes := re.fullmatch(r"tfidf-([0-9]+k?)-([0-9]+k?)", self.name):
            n_stems, buckets = grid_point(f"{sizes[1]}/{sizes[2]}")
            counted = pl.DataFrame({"stem": stems_of(words), "n": word_counts}).drop_nulls()
            ranked = counted.group_by("stem").sum().sort("n", "stem", descending=[True, False])
            self.stems_ = ranked["stem"].head(n_stems)
            hashed = models.hashed_basis(
                self.stems_.to_list(), np.arange(len(self.stems_)), buckets
            )
            self.columns_, self.n_features_out_ = hashed.column_of_word, hashed.n_columns
        elif self.name not in models.POOLED_MODELS:
            raise InputError(
                f"There is no content model {self.name!r}. Choose tfidf-V-B, such as "
                f"tfidf-10k-5k, or one of {', '.join(models.POOLED_MODELS)}."
            )
        elif self.vectors is None:
            raise InputError(f"{self.name} needs word vectors. Get it from Run.content_model.")
        else:
            self.n_features_out_ = self.vectors.matrix.shape[1]
        basis = self._basis(words)
        frequencies, n_texts = np.zeros(basis.n_columns, np.int64), 0
        for part in texts:
            frequencies += models.document_frequencies(_counts(basis, part))
            n_texts += len(part)
        self.idf_ = models.inverse_document_frequencies(frequencies, n_texts)
        return self

    def _basis(self, words: pl.Series) -> models.Basis:
        if self.vectors and self.name in models.POOLED_MODELS:
            matrix = self.vectors.matrix
            return models.Basis(self.vectors.rows(words), len(matrix), matrix)
        columns = np.append(self.columns_, -1)[positions_in(self.stems_, stems_of(words))]
        return models.Basis(columns, self.n_features_out_)

    def _features(self, basis: models.Basis, words: Ragged) -> Features:
        encoder = models.POOLED_MODELS.get(self.name, models.Tfidf())
        features = basis.features(encoder.weights(_counts(basis, words), self.idf_))
        if not isinstance(features, np.ndarray):
            features.sort_indices()
        return features


def _counts(basis: models.Basis, words: Ragged) -> csr_array:
    return models.count(words, basis.column_of_word, basis.n_columns)


def _tokens(texts: Iterable[str | None]) -> Tokens:
    if isinstance(texts, str) or getattr(texts, "ndim", 1) > 1 or hasattr(texts, "columns"):
        raise InputError("Give a list of texts, or one column of a table.")
    return tokenize([whole_characters(text) for text in texts])


def _article_words(corpus: TokenCorpus) -> Iterator[Ragged]:
    for block in blocks(corpus.n_articles):
        articles = np.arange(block.start, block.stop)
        yield Ragged.side_by_side([corpus.words(name, articles) for name in ("title", "abstract")])


def fitted_model(run: Outputs, name: str) -> ContentModel:
    is_pooled = name in models.POOLED_MODELS
    vectors = WordVectors.load(run.artifact("vectors").folder) if is_pooled else None
    return ContentModel(name, vectors).fit_corpus(TokenCorpus.of(run))


def article_vectors(run: Outputs, name: str = DEFAULT_MODEL) -> Iterator[pl.DataFrame]:
    """Blocks of `id` and `vector`, which is null where no word has one."""
    if name not in models.POOLED_MODELS:
        raise InputError(f"Choose one of {', '.join(models.POOLED_MODELS)}, not {name!r}.")
    model, corpus = fitted_model(run, name), TokenCorpus.of(run)
    ids = Selected.of(run).columns("id")["id"]
    for block, features in zip(blocks(len(ids)), model.transform_corpus(corpus), strict=True):
        listed = pl.Series(np.asarray(features)).arr.to_list()
        yield (
            ids[block]
            .to_frame()
            .with_columns(vector=pl.when(pl.Series(norms(features) > 0)).then(listed))
        )
