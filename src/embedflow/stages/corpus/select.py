"""Choose the articles and journals of the corpus."""

import polars as pl

from embedflow.corpus.catalog import load_catalog
from embedflow.corpus.schema import TEXT_COLUMNS
from embedflow.corpus.selection import Rules, Selection, select
from embedflow.spreadsheet import write_csv
from embedflow.stages.job import Job
from embedflow.tables import ROW_GROUP, SortedTable, parquet_writer

_SORTED_AT_ONCE = 2 * ROW_GROUP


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
    _write_articles(job, selection)
    selection.journals.rechunk().write_parquet(job.out / "journals.parquet")
    write_csv(selection.journals, job.out / "journals.csv")
    write_csv(selection.skipped, job.out / "skipped.csv")
    job.facts.update(selection.facts)


def _write_articles(job: Job, selection: Selection) -> None:
    """An article's number is its row, and so is a keyword list's."""
    articles, lists = (SortedTable("article", _SORTED_AT_ONCE, job.scratch) for _ in range(2))
    journal = pl.col("journal_row").alias("journal")
    pointers = [f"{text}_{part}" for text in TEXT_COLUMNS for part in ("shard", "row")]
    for some, their_lists in selection.batches():
        job.advance(0, 1)
        articles.add(
            some.select("article", "id", journal, "year", "doi", "origin", "text_hash", *pointers)
        )
        lists.add(their_lists.select("article", "source", "origin", "shard", "list"))
    with parquet_writer(job.out / "articles.parquet", "lz4") as write:
        for block in articles.blocks():
            write(block.drop("article"))
    with parquet_writer(job.out / "keyword_lists.parquet", "lz4") as write:
        first = 0
        for block in lists.blocks():
            write(block.with_row_index("number", first))
            first += len(block)
