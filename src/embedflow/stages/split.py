"""Choose the candidate journals, and hold out the test articles."""

import numpy as np
import polars as pl

from embedflow.corpus.articles import Selected
from embedflow.engine.stage import Job
from embedflow.errors import Unsuitable
from embedflow.journals.split import Split, auto_min_articles, candidates, held_out


def build(job: Job) -> None:
    settings = job.settings.split
    articles = _with_sides(job).select("article", "journal", "test")
    journal, test = articles["journal"].to_numpy(), articles["test"].to_numpy()
    minimum = settings.min_articles
    if minimum == "auto":
        minimum = auto_min_articles(journal, test)
        job.facts["chosen"] = {"split.min_articles": minimum}
    kept = candidates(journal, test, minimum)
    if len(kept) < 2:
        raise Unsuitable(
            f"Matching articles to journals needs 2 journals that each have {minimum} articles "
            f"(split.min_articles), some for training and some for testing. The corpus has "
            f"{len(kept)}."
        )

    Split.write(articles, kept, Selected.of(job), job.out)
    n_train, n_test = np.bincount(test[np.isin(journal, kept)]).tolist()
    job.facts.update(min_articles=minimum, journals=len(kept), train=n_train, test=n_test)


def _with_sides(job: Job) -> pl.DataFrame:
    settings, articles = job.settings.split, articles_in_range(job)
    if settings.test_from_year is not None:
        return articles.drop_nulls("year").with_columns(
            test=first_year() >= settings.test_from_year
        )
    hashes = articles["twin"].fill_null(articles["text_hash"]).to_numpy()
    return articles.with_columns(test=held_out(hashes, settings.seed, settings.test_share))


def first_year() -> pl.Expr:
    """Copies of one abstract all count as of the earliest's year, or one would teach another."""
    year = pl.col("year")
    return pl.when(pl.col("twin").is_null()).then(year).otherwise(year.min().over("twin"))


def articles_in_range(job: Job) -> pl.DataFrame:
    """Those that have a journal, and a year in the settings' range."""
    settings, year = job.settings.split, pl.col("year")
    articles = (
        Selected.of(job)
        .columns("journal", "year", "text_hash", "twin")
        .with_columns(article=pl.int_range(pl.len(), dtype=pl.Int32))
        .drop_nulls("journal")
    )
    if articles.is_empty():
        raise Unsuitable(
            "No article names its journal. Export the source title too, or name its column in "
            "corpus.columns."
        )
    if settings.first_year is not None:
        articles = articles.filter(year >= settings.first_year)
    if settings.last_year is not None:
        articles = articles.filter(year <= settings.last_year)
    return articles
