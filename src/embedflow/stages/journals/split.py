"""Choose the candidate journals, and hold out the test articles."""

import numpy as np
import polars as pl

from embedflow.errors import Unsuitable
from embedflow.journals.split import auto_min_articles, candidates, held_out
from embedflow.stages.job import Job
from embedflow.tables import ROW_GROUP, parquet_writer, read_parquet, read_rows


def build(job: Job) -> None:
    settings, selected = job.settings.split, job.input("select").folder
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

    journals = read_parquet(selected / "journals.parquet")
    journals = journals.with_row_index("source_row")[kept]
    journals.write_parquet(job.out / "journals.parquet")
    is_candidate = np.isin(journal, kept)
    outsiders = articles.filter(~is_candidate).select("article", "test")
    outsiders.write_parquet(job.out / "outsiders.parquet")
    sides = articles.filter(is_candidate)
    sides = sides.with_columns(journal=np.searchsorted(kept, sides["journal"]).astype(np.int32))
    sides.write_parquet(job.out / "sides.parquet")
    with parquet_writer(job.out / "split.parquet", "zstd") as write:
        for part in sides.iter_slices(ROW_GROUP):
            ids = read_rows(selected / "articles.parquet", ["id"], part["article"])["id"]
            side = pl.when("test").then(pl.lit("test")).otherwise(pl.lit("train"))
            write(part.select(ids, journals["journal"].gather(part["journal"]), side=side))
    n_test = int(sides["test"].sum())
    job.facts.update(
        min_articles=minimum, journals=len(kept), train=len(sides) - n_test, test=n_test
    )


def _with_sides(job: Job) -> pl.DataFrame:
    """The articles that have a journal and a year in range, with the column `test`."""
    settings, year = job.settings.split, pl.col("year")
    path = job.input("select").folder / "articles.parquet"
    articles = (
        read_parquet(path, ["journal", "year", "text_hash"])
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
    if settings.test_from_year is not None:
        return articles.drop_nulls("year").with_columns(test=year >= settings.test_from_year)
    hashes = articles["text_hash"].to_numpy()
    return articles.with_columns(test=held_out(hashes, settings.seed, settings.test_share))
