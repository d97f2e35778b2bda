"""The time to compare articles with each other: the journal paper's Table 4."""

import time
import timeit
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array, issparse
from sklearn.utils.extmath import safe_sparse_dot

from embedflow.engine.stage import Job
from embedflow.errors import Unsuitable
from embedflow.journals.evaluation import Models
from embedflow.journals.metrics import RANKED_FIELDS
from embedflow.journals.models import POOLED_MODELS, count, document_frequencies, feature_bytes
from embedflow.journals.models import inverse_document_frequencies as idf
from embedflow.journals.ranking import Features
from embedflow.spreadsheet import write_csv
from embedflow.stages.rank import pooled_models, tfidf_model
from embedflow.studies.words import PAPERS_BEST_TFIDF, sample
from embedflow.text.corpus import TokenCorpus
from embedflow.text.ragged import Ragged

_LOOPED_ARTICLES = 30


def build(job: Job) -> None:
    corpus, rows = TokenCorpus.of(job), []
    for done, field in enumerate(RANKED_FIELDS):
        articles = sample(
            job, np.flatnonzero(corpus.has(field)), job.settings.studies.cost_articles
        )
        if len(articles) < 2:
            continue
        for name, features in _representations(job, corpus.words(field, articles)):
            job.advance(done, len(RANKED_FIELDS))
            rows.append(
                {
                    "field": field,
                    "representation": name,
                    "articles": len(articles),
                    "memory_bytes": feature_bytes(features),
                    "seconds": seconds_at_once(features),
                    "seconds_pair_by_pair": seconds_pair_by_pair(features),
                }
            )
    if not rows:
        raise Unsuitable("Timing pairs of articles needs two titles or two abstracts.")
    table = pl.DataFrame(rows)
    table.write_parquet(job.out / "costs.parquet")
    write_csv(table, job.out / "costs.csv")


def _representations(job: Job, words: Ragged) -> Iterator[tuple[str, Features]]:
    sparse = csr_array(_features(tfidf_model(job, *PAPERS_BEST_TFIDF), words))
    sparse.resize(len(words), PAPERS_BEST_TFIDF[-1])  # the paper's dense vectors hold every bucket
    yield "sparse TF-IDF", sparse
    yield "dense TF-IDF", sparse.toarray()
    yield "embedding", _features(pooled_models(job, {"mean": POOLED_MODELS["embedding"]}), words)


def _features(models: Models, words: Ragged) -> Features:
    basis, (encoder,) = models.open_basis(), models.encoders.values()
    counts = count(words, basis.column_of_word, basis.n_columns)
    return basis.features(encoder.weights(counts, idf(document_frequencies(counts), len(words))))


def all_pairs(features: np.ndarray | csr_array) -> Callable[[], np.ndarray]:
    """One matrix product that fills the whole table of dot products.

    The transpose is made beforehand, and as a copy: NumPy would otherwise compute only half
    of a dense table, which no sparse routine can.
    """
    transposed = csr_array(features.T) if issparse(features) else features.T.copy()
    return lambda: safe_sparse_dot(features, transposed, dense_output=True)


def seconds_at_once(features: np.ndarray | csr_array) -> float:
    return _fastest(all_pairs(features))


def seconds_pair_by_pair(features: np.ndarray | csr_array) -> float:
    """For a Python loop over all pairs, scaled up from the first few articles."""
    n_articles = features.shape[0]
    rows: list[Any] = [features[row] for row in range(min(n_articles, _LOOPED_ARTICLES))]
    return _fastest(lambda: [a @ b for a in rows for b in rows]) * (n_articles / len(rows)) ** 2


def _fastest(work: Callable[[], object]) -> float:
    """By this thread's CPU time, which other work on the machine does not add to."""
    timer = timeit.Timer(work, timer=time.thread_time)
    calls = 1
    while timer.timeit(calls) < 0.02:  # also warms the caches
        calls *= 4
    return min(timer.repeat(3, calls)) / calls
