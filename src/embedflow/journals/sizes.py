"""How many articles each journal really published, where the corpus is only a sample of them."""

from pathlib import Path

import numpy as np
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

    def log_sampling(self, journal: np.ndarray, year: np.ndarray, n_journals: int) -> np.ndarray:
        """From each record's journal and year: for how many articles a journal's records stand."""
        known = year[year > 0]
        true = self.table()
        true = (
            true.filter(pl.col("year").is_between(known.min(), known.max())) if len(known) else true
        )
        published = np.bincount(true["journal"], true["articles"], n_journals)
        records = np.maximum(np.bincount(journal, minlength=n_journals), 1)
        return np.log(np.maximum(published / records, 1), dtype=np.float32)
