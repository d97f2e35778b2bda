"""Lay the journals out in two dimensions."""

import numpy as np

from embedflow.engine.stage import Job
from embedflow.errors import Unsuitable
from embedflow.journals.map import tsne
from embedflow.journals.split import Split
from embedflow.spreadsheet import write_csv


def build(job: Job) -> None:
    centroids = np.load(job.artifact("rank embeddings").folder / "centroids.npy")
    journals = Split.of(job).journals()
    # A journal without a centroid has no meaningful place.
    placed = np.flatnonzero(centroids.any(axis=1))
    if len(placed) < 2:
        raise Unsuitable("Fewer than 2 journals have any text with a word vector.")
    x, y = tsne(centroids[placed], job.settings.map.perplexity, job.advance).T
    table = journals[placed].select("journal", "publisher", "articles", x=x, y=y)
    write_csv(table, job.out / "journal_map.csv")
    table.with_columns(candidate=placed).write_parquet(job.out / "journal_map.parquet")
