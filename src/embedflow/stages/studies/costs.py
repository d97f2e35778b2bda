"""Time the products of all pairs of some articles, in three representations."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from embedflow.encoders.encoder import document_frequencies, feature_bytes
from embedflow.encoders.encoder import inverse_document_frequencies as idf
from embedflow.encoders.kernels import count
from embedflow.encoders.pooled import POOLED_MODELS
from embedflow.errors import Unsuitable
from embedflow.journals.centroids import Features
from embedflow.journals.metrics import RANKED_FIELDS
from embedflow.spreadsheet import write_csv
from embedflow.stages.job import Job
from embedflow.stages.journals.embeddings import pooled_models
from embedflow.stages.journals.passes import Models
from embedflow.stages.journals.tfidf import tfidf_model
from embedflow.stages.studies.opening import PAPERS_BEST_TFIDF, sample
from embedflow.stages.text.opening import open_corpus
from embedflow.studies.costs import seconds_at_once, seconds_pair_by_pair
from embedflow.text.ragged import Ragged


def build(job: Job) -> None:
    corpus, rows = open_corpus(job), []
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
