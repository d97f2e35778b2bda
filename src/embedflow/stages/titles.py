"""The articles as an answer lists them, in a file that a question maps instead of reading."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl
from pyarrow import RecordBatchFileWriter, Table

from embedflow.arrays import blocks
from embedflow.corpus.articles import Selected, ShardTexts
from embedflow.corpus.schema import pointer_columns
from embedflow.engine.stage import Job
from embedflow.tables import ROW_GROUP


def write_titles(job: Job, articles: np.ndarray, columns: Sequence[str], path: Path) -> None:
    """These columns, with a journal by its name, and then the title."""
    selected = Selected.of(job)
    names, pointers = selected.journals()["journal"], pointer_columns("title")
    shard, row = selected.rows(pointers, articles)
    titles = ShardTexts.of(job).text_blocks("title", shard, row, job.scratch)

    def table(block: slice, own: pl.Series) -> Table:
        rows = selected.rows(columns, articles[block]).with_columns(own)
        if "journal" in columns:
            rows = rows.with_columns(names.gather(rows["journal"]))
        # This level lays strings out plainly, so that the bytes depend on the values alone.
        return rows.rechunk().to_arrow(compat_level=pl.CompatLevel.oldest())

    tables = map(table, blocks(len(articles), ROW_GROUP), titles)
    first = next(tables)
    with RecordBatchFileWriter(path, first.schema) as writer:
        for part in chain([first], tables):
            writer.write_table(part)
