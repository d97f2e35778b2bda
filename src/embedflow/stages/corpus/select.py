"""Choose the articles and journals of the corpus."""

import polars as pl

from embedflow.corpus.catalog import load_catalog
from embedflow.corpus.schema import TEXT_COLUMNS
from embedflow.corpus.selection import Rules, select
from embedflow.spreadsheet import write_csv
from embedflow.stages.job import Job
from embedflow.tables import parquet_writer


def build(job: Job) -> None:
    settings = job.settings.corpus
    ingested = [(part.folder, part.facts) for part in job.parts("ingest")]
    rules = Rules(
        leave_out_types=settings.leave_out_types,
        keep_retracted=settings.keep_retracted,
        exclusions=job.files.get("corpus.exclude"),
        journals=job.files.get("corpus.journals"),
    )
    selection = select(load_catalog(ingested, settings.columns), rules)
    pointers = [f"{text}_{part}" for text in TEXT_COLUMNS for part in ("shard", "row")]
    with (
        parquet_writer(job.out / "articles.parquet", "lz4") as write_articles,
        parquet_writer(job.out / "keyword_lists.parquet", "lz4") as write_lists,
    ):
        for articles, lists in selection.batches():
            job.advance(0, 1)
            journal = pl.col("journal_row").alias("journal")
            write_articles(
                articles.select("id", journal, "year", "doi", "origin", "text_hash", *pointers)
            )
            write_lists(lists.select("article", "source", "origin", "shard", "list"))
    selection.journals.rechunk().write_parquet(job.out / "journals.parquet")
    write_csv(selection.journals, job.out / "journals.csv")
    write_csv(selection.skipped, job.out / "skipped.csv")
    job.facts.update(selection.facts)
