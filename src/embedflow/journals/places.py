"""Which journals are on the map, and where."""

from pathlib import Path

import numpy as np
import polars as pl

from embedflow.outputs import Output
from embedflow.spreadsheet import write_csv
from embedflow.tables import read_parquet

_TABLE = "journal_map.parquet"
_FEWEST_ARTICLES = 5
_FULL_MAP = 1000


def least_size_on_map(sizes: np.ndarray, n_placed: int) -> int:
    """From the sizes of the journals that could join those placed, as far as there is room."""
    without_room = np.sort(sizes)[::-1][max(_FULL_MAP - n_placed, 0) :]
    return max(int(without_room.max(initial=0)) + 1, _FEWEST_ARTICLES)


class JournalPlaces(Output):
    stage = "map"

    @staticmethod
    def write(table: pl.DataFrame, folder: Path) -> None:
        table.write_parquet(folder / _TABLE)
        write_csv(table.drop("candidate"), folder / "journal_map.csv")

    @property
    def file(self) -> Path:
        return self.folder / _TABLE

    def table(self) -> pl.DataFrame:
        """journal, publisher, articles, x, y, and `candidate`: its number in the split, if any."""
        return read_parquet(self.file)
