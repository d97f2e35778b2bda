"""Index every article, for `similar`."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from embedflow.arrays import blocks
from embedflow.articles.search import write_index
from embedflow.corpus.articles import Selected, ShardTexts
from embedflow.corpus.schema import pointer_columns
from embedflow.engine.stage import Job
from embedflow.tables import ROW_GROUP
from embedflow.text.corpus import TokenCorpus
from embedflow.text.tokenizer import TOKENIZER


def build(job: Job) -> None:
    corpus = TokenCorpus.of(job)
    parts = job.stoppable(blocks(corpus.n_articles))
    write_index(corpus, parts, _shown(job, corpus.n_articles), job.out, job.scratch)
    job.facts["tokenizer"] = TOKENIZER


def _shown(job: Job, n_articles: int) -> Iterator[pl.DataFrame]:
    selected = Selected.of(job)
    names, (shard, row) = (
        selected.journals()["journal"],
        selected.columns(*pointer_columns("title")),
    )
    titles = ShardTexts.of(job).text_blocks("title", shard, row, job.scratch)
    for block, own in zip(blocks(n_articles, ROW_GROUP), titles, strict=True):
        rows = selected.rows(["id", "journal", "year", "doi"], np.arange(block.start, block.stop))
        yield rows.with_columns(own, journal=names.gather(rows["journal"]))
