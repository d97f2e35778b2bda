"""How many articles each journal really published, where the corpus is only a sample of them."""

from pathlib import Path

import polars as pl

from embedflow.outputs import Output
from embedflow.tables import read_parquet

_TABLE = "journal_sizes.parquet"
_SCHEMA = pl.Schema({"journal": pl.Int32(), "year": pl.Int32(), "articles": pl.Int64()})


class JournalSizes(Output):
    stage = "journal sizes"

    @staticmethod
    def write(sizes: dict[tuple[int, int], int], folder: Path) -> None:
        rows = [
            (*journal_and_year, articles) for journal_and_year, articles in sorted(sizes.items())
        ]
        pl.DataFrame(rows, schema=_SCHEMA, orient="row").write_parquet(folder / _TABLE)

    def table(self) -> pl.DataFrame:
        """journal (a row of `select`'s), year and articles. It lacks journals of unknown size."""
        return read_parquet(self.folder / _TABLE)
