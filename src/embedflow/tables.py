"""The product's own Parquet files."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

ROW_GROUP = 65_536
"""A read of a few rows takes about so many from the disk."""


def scan_parquet(path: Path | list[Path]) -> pl.LazyFrame:
    """Polars would take a folder named "runs [2024]" for a pattern."""
    return pl.scan_parquet(path, glob=False)  # noqa: TID251


def read_parquet(path: Path, columns: Sequence[str] | None = None) -> pl.DataFrame:
    return scan_parquet(path).select(columns or pl.all()).collect()


def read_rows(path: Path, columns: Sequence[str], rows: ArrayLike) -> pl.DataFrame:
    """In the order asked. Only one row group of the file is in memory at a time."""
    numbers = np.asarray(rows, np.int64)
    order = np.argsort(numbers, kind="stable")
    groups, firsts = np.unique(numbers[order] // ROW_GROUP, return_index=True)
    table = scan_parquet(path).select(columns)
    parts = [
        table.slice(start, ROW_GROUP).collect()[numbers[own] - start]
        for start, own in zip(groups * ROW_GROUP, np.split(order, firsts[1:]), strict=False)
    ]
    return pl.concat([table.head(0).collect(), *parts])[np.argsort(order)]


@contextmanager
def parquet_writer(path: Path, compression: str) -> Iterator[Callable[[pl.DataFrame], None]]:
    """For a table too large to hold at once. Give it one part at least, if only an empty one."""
    from pyarrow.parquet import ParquetWriter  # slow to import, and questions only read

    with ExitStack() as opened:
        writer = None

        def write(part: pl.DataFrame) -> None:
            nonlocal writer
            table = part.rechunk().to_arrow()
            writer = writer or opened.enter_context(
                ParquetWriter(path, table.schema, compression=compression)
            )
            writer.write_table(table, ROW_GROUP)

        yield write
