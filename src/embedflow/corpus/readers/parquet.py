"""Parquet tables of articles."""

from collections.abc import Iterator

import polars as pl

from embedflow.corpus.readers.json_records import records_of
from embedflow.corpus.readers.layouts import Columns, identify, name_key
from embedflow.corpus.readers.records import Record, form_of
from embedflow.corpus.readers.source import Source, Unreadable
from embedflow.corpus.readers.tables import no_text_column
from embedflow.corpus.schema import ARTICLE, SHARD_RECORDS

MARK = b"PAR1"


def read(source: Source, columns: Columns) -> Iterator[Record]:
    import pyarrow as pa  # a fifth of a second, which other formats need not wait for
    import pyarrow.parquet as pq

    done = 0
    try:
        with source.binary() as stream:
            file = pq.ParquetFile(stream)
            names = file.schema_arrow.names
            layout = identify("table", set(map(name_key, names)), columns)
            if layout is None:
                raise no_text_column(names, columns)
            wanted = {name_key(part) for n in layout.names for part in (n, n.partition(".")[0])}
            chosen = [name for name in names if name_key(name) in wanted]
            for batch in file.iter_batches(SHARD_RECORDS, columns=chosen, use_threads=False):
                cells = pl.DataFrame(batch)
                if any(map(_is_nested, cells.dtypes)):
                    yield from records_of(cells.iter_rows(named=True), columns, "Parquet")
                else:
                    yield form_of(layout, "Parquet", cells.columns, cells.dtypes), cells
                done += cells.height
    except (pa.ArrowException, OSError, pl.exceptions.ComputeError) as error:
        place = f"after record {done:,}" if done else "at its end"
        raise Unreadable(f"{place}: the Parquet file is damaged or cut short ({error})") from error


def _is_nested(dtype: pl.DataType) -> bool:
    inner = dtype.inner if isinstance(dtype, pl.List) else dtype
    return inner.is_nested() and dtype != ARTICLE["merged_keywords"]
