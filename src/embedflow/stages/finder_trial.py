"""Fit a finder on the split's training side, and rank its test side beside the other models."""

import time
from dataclasses import replace

import numpy as np
import polars as pl

from embedflow.arrays import blocks
from embedflow.corpus.articles import Selected
from embedflow.engine.stage import Job
from embedflow.finder.candidates import Candidacy
from embedflow.finder.fit import Training, fit_finder
from embedflow.finder.slices import slices_of
from embedflow.journals.metrics import ranks_by_size, with_intervals
from embedflow.journals.ranks import Ranking, Ranks, write_rankings
from embedflow.journals.split import Split
from embedflow.stages.finder import articles_of, labelled_of
from embedflow.tables import read_parquet

_MODELS = {"text": "finder", "references": "finder-references"}
_MOST_MEASURED = 30_000
_OUTCOMES = "outcomes.parquet"


def build(job: Job) -> None:
    """With the size prior and without, since the fit is the same."""
    started = time.perf_counter()
    split, settings, articles = Split.of(job), job.settings.finder, articles_of(job)
    sides = split.sides()
    known = Selected.of(job).columns("journal", "year")[sides["article"]]
    # For a test side drawn at random, the years say nothing.
    known = known if job.settings.split.test_from_year else known.with_columns(year=0)
    sides = known.hstack(sides.drop("journal"))
    train, test = (labelled_of(sides.filter(test=side)) for side in (False, True))
    n_journals = len(Selected.of(job).journals())
    candidacy = Candidacy(np.ones(n_journals, bool), min_articles=1, keeps_ended=True)
    training = Training(
        settings.epochs, settings.max_articles, candidacy, np.zeros(n_journals, np.float32)
    )
    model = fit_finder(articles, train, slices_of(train), training, job.advance).model

    articles = replace(articles, check=lambda: job.advance(9, 10))
    fitted, found = time.perf_counter() - started, []
    for given in _MODELS:
        if articles.have(given, test.articles).any():
            started = time.perf_counter()
            found.append(articles.outcomes(model, test, given))
            job.notes[given] = round(fitted + time.perf_counter() - started, 3)
    pl.concat(found).write_parquet(job.out / _OUTCOMES)
    some = test.sampled(_MOST_MEASURED).articles
    parts = (model.scorer.terms.weigh(articles.texts(some[rows])) for rows in blocks(len(some)))
    n_values = sum(len(features.values) for features, _ in parts) * len(test) // len(some)
    # As a CSR matrix of float32 with int32 indices.
    job.facts["memory_bytes"] = 8 * n_values + 4 * (len(test) + 1)


def build_ranks(job: Job) -> None:
    trial, size_prior = job.artifact("finder trial"), job.settings.finder.size_prior
    found = read_parquet(trial.folder / _OUTCOMES).filter(size_prior=size_prior)
    memory = trial.facts["memory_bytes"]
    rankings = (
        Ranking(model, "both", own["article"].to_numpy(), own, memory, trial.notes[given])
        for given, model in _MODELS.items()
        if len(own := found.filter(input=given))
    )
    write_rankings(rankings, job.out, job.facts, job.notes)


def build_comparison(job: Job) -> None:
    sides = Split.of(job).sides()
    train, test = (sides.filter(test=side)["journal"].to_numpy() for side in (False, True))
    rows = [{"model": "size alone", "field": "none", **with_intervals(ranks_by_size(train, test))}]
    ranks = Ranks.of(job)
    for row in ranks.metrics:
        own = ranks.of_model(row["model"], row["field"]).drop("id", "score").collect()
        rows.append({"model": row["model"], "field": row["field"]} | with_intervals(own))
    pl.DataFrame(rows).write_parquet(job.out / "comparison.parquet")
