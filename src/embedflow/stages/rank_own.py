"""Rank the journals with a user's own article vectors, as the content models do."""

import time

import numpy as np
import polars as pl

from embedflow.corpus.articles import Selected
from embedflow.engine.stage import Job
from embedflow.errors import InputError
from embedflow.journals.own_vectors import VectorTable
from embedflow.journals.ranking import (
    Centroids,
    journal_sums,
    rank_by_cosine,
)
from embedflow.journals.ranks import Ranking, write_rankings
from embedflow.journals.split import Split
from embedflow.stages.rank import sides_by_field

_LEAST_COVERED = 0.5


def build(job: Job) -> None:
    (path,), sides = job.files.values(), sides_by_field(job)
    try:
        table = VectorTable.open(path)
        fields = {field or [*sides][-1]: field for field in table.fields() or [None]}
        if unknown := sorted(fields.keys() - sides.keys()):
            raise InputError(
                f"In {path.name}, field must be {' or '.join(sides)}, not {unknown[0]!r}."
            )
        rankings = [_ranking(job, table, own, field, sides[field]) for field, own in fields.items()]
    except pl.exceptions.PolarsError as error:
        cause = str(error).partition("\n")[0]
        raise InputError(
            f"{path.name} is no Parquet or CSV table of id and vector: {cause}"
        ) from error
    write_rankings(rankings, job.out, job.facts, job.notes)


def _ranking(
    job: Job, table: VectorTable, own_field: str | None, field: str, sides: pl.DataFrame
) -> Ranking:
    started, n_journals = time.perf_counter(), Split.of(job).n_journals
    places = table.places(own_field, Selected.of(job).rows(["id", "doi"], sides["article"]))
    journal, is_test = sides["journal"].to_numpy(), sides["test"].to_numpy()
    centroids, n_trained = Centroids(), 0
    for rows, vectors in job.stoppable(table.blocks(own_field, (places >= 0) & ~is_test[places])):
        centroids.add(journal_sums(vectors, journal[places[rows]], n_journals))
        n_trained += len(rows)
    if n_trained < _LEAST_COVERED * (~is_test).sum():
        raise InputError(
            f"{table.name} has vectors for only {n_trained:,} of the {(~is_test).sum():,} training "
            "articles. Its ids must be those of Run.articles, or DOIs."
        )
    columns, parts = centroids.unit_columns(), []
    for rows, vectors in job.stoppable(table.blocks(own_field, (places >= 0) & is_test[places])):
        ranks = rank_by_cosine(vectors, columns, journal[places[rows]])
        parts.append(ranks.with_columns(place=places[rows]))
    if not parts:
        raise InputError(f"{table.name} has no vector for any test article.")
    # An article without a vector counts as a text with no known word does.
    tested = pl.DataFrame({"place": np.flatnonzero(is_test), "journal": journal[is_test]})
    found = pl.concat(parts).drop("journal")
    ranks = tested.join(found, on="place", how="left", maintain_order="left").with_columns(
        pl.col("journal").cast(pl.Int32), pl.col("rank").fill_null((n_journals + 1) / 2)
    )
    job.facts.setdefault("lacking", {})[field] = len(tested) - len(found)
    articles, memory = sides["article"].to_numpy()[is_test], 4 * len(found) * columns.shape[0]
    seconds = time.perf_counter() - started
    return Ranking(job.arguments["model"], field, articles, ranks.drop("place"), memory, seconds)
