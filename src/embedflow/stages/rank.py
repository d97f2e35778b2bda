"""Rank the journals with a point of the TF-IDF grid, or with the pooled embeddings."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from embedflow.arrays import mapped
from embedflow.engine.stage import Job
from embedflow.errors import Unsuitable
from embedflow.journals.evaluation import Evaluation, Models, evaluate
from embedflow.journals.metrics import RANKED_FIELDS
from embedflow.journals.models import POOLED_MODELS, Basis, ContentModel, Tfidf, hashed_basis
from embedflow.journals.ranks import Ranking, write_rankings
from embedflow.journals.split import Split
from embedflow.parallel import Threads
from embedflow.text.corpus import TokenCorpus
from embedflow.wordvectors.table import WordVectors


def build_tfidf(job: Job) -> None:
    rank_fields(job, tfidf_model(job, **job.arguments))


def tfidf_model(job: Job, model: str, tokens: int, buckets: int) -> Models:
    vocabulary = TokenCorpus.of(job).vocabulary
    basis = hashed_basis(vocabulary.stems[:tokens].to_list(), vocabulary.stem_of, buckets)
    table = job.scratch / f"{model}.columns.npy"
    np.save(table, basis.column_of_word)
    return Models({model: Tfidf()}, partial(_hashed_columns, table, basis.n_columns))


def _hashed_columns(table: Path, n_columns: int) -> Basis:
    return Basis(mapped(table), n_columns)


def build_embeddings(job: Job) -> None:
    done = rank_fields(job, pooled_models(job, POOLED_MODELS))
    field = "abstract" if "abstract" in done else "title"
    np.save(job.out / "centroids.npy", done[field].centroids["embedding"].T.copy())
    job.facts["centroid_field"] = field


def pooled_models(job: Job, encoders: Mapping[str, ContentModel]) -> Models:
    return Models(encoders, partial(_vector_rows, job.artifact("vectors").folder))


def _vector_rows(folder: Path) -> Basis:
    vectors = WordVectors.load(folder)
    return Basis(vectors.row_of_word, len(vectors.matrix), vectors.matrix)


def sides_by_field(job: Job) -> dict[str, pl.DataFrame]:
    """The split of the articles that have each field, for the fields that both sides have."""
    corpus, sides = TokenCorpus.of(job), Split.of(job).sides()
    present = {f: sides.filter(corpus.has(f)[sides["article"].to_numpy()]) for f in RANKED_FIELDS}
    shared = {field: rows for field, rows in present.items() if rows["test"].n_unique() == 2}
    if not shared:
        raise Unsuitable("The training and test articles share neither titles nor abstracts.")
    return shared


def rank_fields(job: Job, models: Models) -> dict[str, Evaluation]:
    """Write a rank stage's output, for each field that both sides have."""
    corpus, sides = TokenCorpus.of(job), sides_by_field(job)
    n_journals = Split.of(job).n_journals

    def on_field(field: str) -> Evaluation:
        words = partial(corpus.words, field)
        return evaluate(models, words, sides[field], n_journals, job.map, job.scratch)

    # Side by side, one field's blocks keep the workers busy while the other's are being added up.
    with Threads(job.threads) as threads:
        done = dict(zip(sides, threads.map(on_field, sides), strict=True))
    rankings = (
        Ranking(model, field, each.articles, ranks, each.memory_bytes[model], each.seconds[model])
        for field, each in done.items()
        for model, ranks in each.ranks.items()
    )
    write_rankings(rankings, job.out, job.facts, job.notes)
    return done
