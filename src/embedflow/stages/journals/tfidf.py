"""Rank the journals with one point of the TF-IDF grid."""

from functools import partial
from pathlib import Path

import numpy as np

from embedflow.arrays import mapped
from embedflow.encoders.encoder import Basis
from embedflow.encoders.tfidf import Tfidf, hashed_basis
from embedflow.stages.job import Job
from embedflow.stages.journals.evaluation import rank_fields
from embedflow.stages.journals.passes import Models
from embedflow.stages.text.opening import open_corpus


def build(job: Job) -> None:
    rank_fields(job, tfidf_model(job, **job.arguments))


def tfidf_model(job: Job, model: str, tokens: int, buckets: int) -> Models:
    vocabulary = open_corpus(job).vocabulary
    basis = hashed_basis(vocabulary.stems[:tokens].to_list(), vocabulary.stem_of, buckets)
    table = job.scratch / f"{model}.columns.npy"
    np.save(table, basis.column_of_word)
    return Models({model: Tfidf()}, partial(_open_basis, table, basis.n_columns))


def _open_basis(table: Path, n_columns: int) -> Basis:
    return Basis(mapped(table), n_columns)
