"""The product's own Parquet files."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import mkdtemp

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
    found = pl.concat([table.head(0).collect(), *parts])[np.argsort(order)]
    # The reader may leave another row's string under a null, and an Arrow file would keep it.
    strings = pl.col(pl.String)
    return found.with_columns(pl.when(strings.is_not_null()).then(strings.fill_null("")))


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


class SortedTable:
    """Takes rows in any order, and gives them back by a column that numbers them from 0.

    Rows wait on disk in blocks of `size` numbers. Those with the same number keep their order.
    """

    def __init__(self, by: str, size: int, scratch: Path) -> None:
        self._by, self._size, self._scratch = by, size, scratch
        self._files: dict[int, list[Path]] = defaultdict(list)
        self._latest: pl.DataFrame | None = None  # most tables come in one part, and need no disk

    def add(self, part: pl.DataFrame) -> None:
        if self._latest is not None:
            folder = Path(mkdtemp(dir=self._scratch))
            for block, rows in self._by_block(self._latest).items():
                self._files[block].append(folder / f"{block}.parquet")
                rows.write_parquet(self._files[block][-1], compression="lz4", statistics=False)
        self._latest = part

    def blocks(self) -> Iterator[pl.DataFrame]:
        """Once any part was added there is one block at least, if only an empty one."""
        if self._latest is None:
            return
        latest, empty = self._by_block(self._latest), self._latest.clear()
        self._latest = None
        for block in sorted({*self._files, *latest}) or [0]:
            parts = [*map(read_parquet, self._files.pop(block, [])), latest.pop(block, empty)]
            yield pl.concat(parts).sort(self._by, maintain_order=True)

    def _by_block(self, part: pl.DataFrame) -> dict[int, pl.DataFrame]:
        numbered = part.with_columns(_block=pl.col(self._by) // self._size)
        groups = numbered.partition_by("_block", as_dict=True, include_key=False)
        return {block: rows for (block,), rows in groups.items()}
