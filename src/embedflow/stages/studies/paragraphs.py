"""Rank the journals with paragraph vectors. The model never trains on a test article."""

import time

import numpy as np
import polars as pl

from embedflow.arrays import blocks
from embedflow.encoders.encoder import feature_bytes
from embedflow.errors import Unsuitable
from embedflow.journals.centroids import cosines, journal_sums, norms, unit_rows
from embedflow.journals.ranking import labelled, rank_journals
from embedflow.stages.job import Job
from embedflow.stages.journals.evaluation import sides_by_field
from embedflow.stages.text.opening import open_corpus
from embedflow.studies.paragraphs import ParagraphModel
from embedflow.text.corpus import TokenCorpus

_MODEL = "doc2vec"
_MIN_COUNT = 5
_TEXTS_AT_ONCE = 1024


def build(job: Job) -> None:
    corpus, started = open_corpus(job), time.perf_counter()
    sides = sides_by_field(job)
    counts = corpus.vocabulary.stem_counts
    if not sides or counts[:1].sum() < _MIN_COUNT:
        raise Unsuitable("The training and test articles have too little text for Doc2Vec.")
    settings = job.settings.studies
    model = ParagraphModel(
        counts[counts >= _MIN_COUNT],
        job.settings.vectors.dimensions,
        settings.paragraph_epochs,
        settings.seed,
    )
    train = {field: rows.filter(~pl.col("test")) for field, rows in sides.items()}
    vectors = _train(
        job, model, corpus, {f: rows["article"].to_numpy() for f, rows in train.items()}
    )
    training_seconds = time.perf_counter() - started

    ranks = []
    job.facts["memory_bytes"], job.notes["seconds"] = {}, {}
    for field, rows in sides.items():
        started, memory = time.perf_counter(), 0
        journal, n_journals = (
            train[field]["journal"].to_numpy(),
            job.input("split").facts["journals"],
        )
        centroids: np.ndarray = np.asarray(
            unit_rows(journal_sums(vectors[field], journal, n_journals))
        )
        for done, test in enumerate(parts := list(rows.filter("test").iter_slices(_TEXTS_AT_ONCE))):
            job.advance(done, len(parts))
            articles = test["article"].to_numpy()
            features = model.infer(corpus.stems(field, articles))
            scores, known = cosines(features, centroids.T), norms(features) > 0
            found = rank_journals(scores, test["journal"].to_numpy(), known)
            ranks.append(labelled(found, articles, _MODEL, field))
            memory += feature_bytes(features)
        job.facts["memory_bytes"][field] = {_MODEL: memory}
        seconds = training_seconds + time.perf_counter() - started
        job.notes["seconds"][field] = {_MODEL: round(seconds, 3)}
    pl.concat(ranks).write_parquet(job.out / "ranks.parquet")


def _train(
    job: Job, model: ParagraphModel, corpus: TokenCorpus, articles: dict[str, np.ndarray]
) -> dict[str, np.ndarray]:
    """A vector for each training text. Titles and abstracts are documents of one model."""
    rng = np.random.default_rng(job.settings.studies.seed)
    vectors = {field: model.first_vectors(len(rows), rng) for field, rows in articles.items()}
    for epoch in range(model.epochs):
        batches = [
            (field, order[block])
            for field, order in ((f, rng.permutation(len(rows))) for f, rows in articles.items())
            for block in blocks(len(order), _TEXTS_AT_ONCE)
        ]
        for done, batch in enumerate(rng.permutation(len(batches))):
            progress = (epoch + done / len(batches)) / model.epochs
            job.advance(progress, 1)
            field, rows = batches[batch]
            texts = corpus.stems(field, articles[field][rows])
            model.train(texts, vectors[field], rows, progress)
    return vectors
