import polars as pl

from embedflow.corpus.discovery import discover
from embedflow.corpus.manuscripts import _records
from embedflow.settings.model import CorpusSettings


def read_records(inputs, **settings):
    """The usable articles, with `file` and `record`; and file, record and reason of the rest.

    As in a run, no file is taken for a document.
    """
    records = _records(discover(inputs), CorpusSettings(**settings))
    usable = records.filter(pl.col("reason").is_null()).drop("reason", "path")
    return usable, records.select("file", "record", "reason").drop_nulls("reason")
