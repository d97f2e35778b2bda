"""CSV files that are safe to open in a spreadsheet."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl

_FORMULA_STARTS = "=+-@\t\r"


def as_text(cell: str) -> str:
    """The cell, with an apostrophe before it if a spreadsheet would take it for a formula."""
    return f"'{cell}" if cell.startswith(tuple(_FORMULA_STARTS)) else cell


def write_csv(table: "pl.DataFrame", path: Path) -> None:
    """Write the table, with its lists joined by semicolons and its text kept as text."""
    import polars as pl  # not at the top: an unchanged rerun needs `as_text` alone

    joined = table.with_columns(pl.col(pl.List(pl.String)).list.join("; "))
    starts = "".join(rf"\x{ord(character):02x}" for character in _FORMULA_STARTS)
    joined.with_columns(pl.col(pl.String).str.replace(f"^([{starts}])", "'$1")).write_csv(path)


def write_rows(rows: Iterable[Iterable[object]], path: Path) -> None:
    """As `write_csv`, without Polars. The first row is the header."""
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerows([as_text(c) if isinstance(c, str) else c for c in row] for row in rows)
