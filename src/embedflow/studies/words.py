"""What several studies start from: the corpus's words as written, and samples of articles."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from embedflow.engine.stage import Job
from embedflow.text.corpus import TokenCorpus
from embedflow.text.vocabulary import commonest_words
from embedflow.wordvectors.table import WordVectors

PAPERS_BEST_TFIDF = ("tfidf-10k-10k", 10_000, 10_000)


@dataclass(frozen=True)
class CorpusWords:
    """The rows of the word vectors that the corpus uses, from the most frequent down."""

    rows: np.ndarray
    words: pl.Series
    """As most often written."""
    counts: np.ndarray
    vectors: np.ndarray
    row_of_word: np.ndarray


def open_words(job: Job) -> CorpusWords:
    vocabulary, table = (
        TokenCorpus.of(job).vocabulary,
        WordVectors.load(job.artifact("vectors").folder),
    )
    row, n_rows = table.row_of_word, len(table.matrix)
    counts = np.bincount(row[row >= 0], vocabulary.word_counts[row >= 0], n_rows).astype(np.int64)
    rows = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    words = commonest_words(vocabulary.words, vocabulary.word_counts, row, n_rows)
    return CorpusWords(rows, words[rows], counts[rows], table.matrix[rows], row)


def sample(job: Job, articles: np.ndarray, size: int) -> np.ndarray:
    """At most so many of the articles, at random but in their order."""
    rng = np.random.default_rng(job.settings.studies.seed)
    return np.sort(rng.choice(articles, min(size, len(articles)), replace=False))
