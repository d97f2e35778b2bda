"""Rank the journals with the pooled embeddings."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np

from embedflow.encoders.encoder import Basis, Encoder
from embedflow.encoders.pooled import POOLED_MODELS
from embedflow.stages.job import Job
from embedflow.stages.journals.evaluation import rank_fields
from embedflow.stages.journals.passes import Models
from embedflow.wordvectors.table import WordVectors


def build(job: Job) -> None:
    done = rank_fields(job, pooled_models(job, POOLED_MODELS))
    field = "abstract" if "abstract" in done else "title"
    np.save(job.out / "centroids.npy", done[field].centroids["embedding"].T.copy())
    job.facts["centroid_field"] = field


def pooled_models(job: Job, encoders: Mapping[str, Encoder]) -> Models:
    return Models(encoders, partial(_open_basis, job.input("vectors").folder))


def _open_basis(folder: Path) -> Basis:
    vectors = WordVectors.load(folder)
    return Basis(vectors.row_of_word, len(vectors.matrix), vectors.matrix)
