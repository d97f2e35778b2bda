"""Fit content models on the training side and rank the test side, a block of articles at a time."""

import shutil
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, TypeVar

import numpy as np
import polars as pl

from embedflow.arrays import BLOCK_ARTICLES, blocks
from embedflow.encoders.encoder import (
    inverse_document_frequencies,
)
from embedflow.errors import Unsuitable
from embedflow.journals.centroids import Centroids, Features
from embedflow.journals.metrics import RANKED_FIELDS
from embedflow.journals.ranking import labelled
from embedflow.stages.job import Job
from embedflow.stages.journals.passes import Block, Models, Passes, Words, save_columns
from embedflow.stages.text.opening import open_corpus
from embedflow.tables import parquet_writer, read_parquet

Result = TypeVar("Result")


@dataclass(frozen=True)
class Evaluation:
    articles: np.ndarray
    """Those of the test side."""
    ranks: dict[str, pl.DataFrame]
    """Of each model, with a row for each of the articles."""
    centroids: dict[str, Features]
    """Of each model, at unit length, a journal to a column."""
    memory_bytes: dict[str, int]
    seconds: dict[str, float]
    """Summed over the workers. Each model is charged the whole of the counting that they share."""


def sides_by_field(job: Job) -> dict[str, pl.DataFrame]:
    """The split of the articles that have each field, for the fields that both sides have."""
    corpus, sides = open_corpus(job), read_parquet(job.input("split").folder / "sides.parquet")
    present = {f: sides.filter(corpus.has(f)[sides["article"].to_numpy()]) for f in RANKED_FIELDS}
    return {field: rows for field, rows in present.items() if rows["test"].n_unique() == 2}


def rank_fields(job: Job, models: Models) -> dict[str, Evaluation]:
    """Write a rank stage's output, for each field that both sides have."""
    corpus = open_corpus(job)
    # Side by side, one field's blocks keep the workers busy while the other's are being added up.
    with ThreadPoolExecutor(job.threads) as pool:
        pending = {
            field: pool.submit(evaluate, job, models, partial(corpus.words, field), sides)
            for field, sides in sides_by_field(job).items()
        }
    done = {field: future.result() for field, future in pending.items()}
    if not done:
        raise Unsuitable("The training and test articles share neither titles nor abstracts.")
    with parquet_writer(job.out / "ranks.parquet", "lz4") as write:
        for field, each in done.items():
            for model, ranks in each.ranks.items():
                write(labelled(ranks, each.articles, model, field))
    job.facts["memory_bytes"] = {field: each.memory_bytes for field, each in done.items()}
    job.notes["seconds"] = {field: each.seconds for field, each in done.items()}
    return done


def evaluate(job: Job, models: Models, words: Words, sides: pl.DataFrame) -> Evaluation:
    """Rank the test rows of `sides` against the centroids of its training rows."""
    n_journals = job.input("split").facts["journals"]
    train, test = sides.filter(~pl.col("test")), sides.filter("test")
    scratch = Path(mkdtemp(dir=job.scratch))
    work = Passes(models, words, n_journals, scratch)
    # Each training block sends back a row for every journal, so more journals call for larger ones.
    train_size = min(max(8 * n_journals, BLOCK_ARTICLES), 4 * BLOCK_ARTICLES)
    seconds: Counter[str] = Counter()

    def over(
        rows: pl.DataFrame, step: Callable[[Block], tuple[Result, Any]], size: int
    ) -> Iterator[Result]:
        articles, journal = rows["article"].to_numpy(), rows["journal"].to_numpy()
        parts = [Block(articles[block], journal[block]) for block in blocks(len(rows), size)]
        for result, spent in job.map(step, parts):
            seconds.update(spent)
            yield result

    frequencies = np.zeros(models.open_basis().n_columns, np.int64)
    for columns, n in over(train, work.frequencies, train_size):
        frequencies[columns] += n
    np.save(scratch / "idf.npy", inverse_document_frequencies(frequencies, len(train)))

    totals = {name: Centroids() for name in models.encoders}
    for part in over(train, work.sums, train_size):
        for name, sums in part.items():
            totals[name].add(sums)
    centroids = {name: total.unit_columns() for name, total in totals.items()}
    for name, columns in centroids.items():
        save_columns(work.columns_file(name), columns)

    parts = list(over(test, work.ranks, BLOCK_ARTICLES // 2))
    shutil.rmtree(scratch)
    ranks = {name: pl.concat(part[name][0] for part in parts) for name in models.encoders}
    memory = {name: sum(part[name][1] for part in parts) for name in models.encoders}
    spent: dict[str, float] = {name: round(total, 3) for name, total in seconds.items()}
    return Evaluation(test["article"].to_numpy(), ranks, centroids, memory, spent)
