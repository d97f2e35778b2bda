"""Fit a finder on the training side, and test it as the paper's models are tested."""

import time

import numpy as np
import polars as pl

from embedflow.arrays import blocks
from embedflow.finder.fitting import Progress, Survey, fit_model
from embedflow.finder.held_out import calibration_error, outcomes, reliabilities
from embedflow.finder.intervals import journal_hit_at_10
from embedflow.finder.training import OUTSIDE
from embedflow.journals.metrics import summarise
from embedflow.journals.ranking import labelled
from embedflow.stages.finder.inputs import labelled_of, sides_of, trainer_on
from embedflow.stages.job import Job
from embedflow.stages.text.opening import open_corpus
from embedflow.tables import read_parquet

_IS_INSIDER = pl.col("journal") != OUTSIDE
_MOST_TITLES_TESTED = 50_000


def build_trial(job: Job) -> None:
    """With the size prior and without, since the fit is the same."""
    started = time.perf_counter()
    split = job.input("split")
    sides, progress = sides_of(split), Progress(job.advance)
    train, test = labelled_of(sides.filter(~pl.col("test"))), labelled_of(sides.filter("test"))
    trainer = trainer_on(open_corpus(job), split.facts["journals"], job.settings.finder)
    model = fit_model(trainer, train, job.threads, progress)[0]
    survey = Survey(trainer.read, job.threads, progress.advance)
    outcomes(model, survey, test).write_parquet(job.out / "both.parquet")
    job.notes["seconds"] = round(time.perf_counter() - started, 3)

    articles = test.insiders.articles
    parts = (trainer.read(articles[block]) for block in blocks(len(articles)))
    n_values = sum(len(model.scorer.terms.weigh(texts)[0].values) for texts in parts)
    # As a CSR matrix of float32 with int32 indices.
    job.facts["memory_bytes"] = 8 * n_values + 4 * (len(articles) + 1)
    some = test.sampled(_MOST_TITLES_TESTED, np.random.default_rng(0))
    outcomes(model, survey, some, title_only=True).write_parquet(job.out / "title.parquet")


def build(job: Job) -> None:
    trial, size_prior = job.input("finder trial"), job.settings.finder.size_prior
    whole, titles = (
        read_parquet(trial.folder / f"{text}.parquet").filter(size_prior=size_prior)
        for text in ("both", "title")
    )
    tested = whole.filter(_IS_INSIDER)
    ranks = tested.select("journal", "rank", "score", "best_journal")
    articles = tested["article"].to_numpy()
    labelled(ranks, articles, "finder", "both").write_parquet(job.out / "ranks.parquet")
    job.notes["seconds"] = {"both": {"finder": trial.notes["seconds"]}}
    job.facts["memory_bytes"] = {"both": {"finder": trial.facts["memory_bytes"]}}
    job.facts.update(both=_figures(whole), title=_figures(titles), size_prior=size_prior)
    pl.concat(
        bins.with_columns(claim=pl.lit(claim)) for claim, bins in reliabilities(whole).items()
    ).write_parquet(job.out / "calibration.parquet")


def _figures(found: pl.DataFrame) -> dict[str, object]:
    tested = found.filter(_IS_INSIDER)
    errors = {claim: calibration_error(bins) for claim, bins in reliabilities(found).items()}
    return {
        **summarise(tested),
        "journal_hit_at_10": journal_hit_at_10(tested),
        "calibration_error": {claim: round(error, 6) for claim, error in errors.items()},
        "no_match": round((~tested["matches"]).sum() / len(tested), 6),
        "no_match_overall": round((~found["matches"]).sum() / len(found), 6),
        "outsiders": len(found) - len(tested),
    }
