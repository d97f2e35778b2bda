"""CSV files that are safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from embedflow.characters import whole_characters

if TYPE_CHECKING:
    import polars as pl

ENCODING = "utf-8-sig"
"""Excel takes a CSV file for UTF-8 only by its byte order mark."""

_FORMULA_STARTS = "=+-@\t\r"
_NUMBER = re.compile(r"[-+](?:[0-9][0-9.,]*(?:[eE][-+]?[0-9]+)?%?)?")


def as_text(cell: str) -> str:
    """The cell, with an apostrophe before it if a spreadsheet would take it for a formula."""
    return f"'{cell}" if cell.startswith(tuple(_FORMULA_STARTS)) else cell


def number_or_text(cell: str) -> str:
    """As `as_text`, for a cell that may be a signed number or a lone dash."""
    return cell if _NUMBER.fullmatch(cell) else as_text(cell)


def cell_text(value: object) -> str:
    """A value of a workbook, Polars or pandas, as a CSV file has it."""
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | dict):
        return "; ".join(map(cell_text, value))
    return whole_characters(
        int(value) if isinstance(value, float) and value.is_integer() else value
    )


def write_csv(table: "pl.DataFrame", path: Path) -> None:
    """Write the table, with its lists joined by semicolons and its text kept as text."""
    import polars as pl  # not at the top: an unchanged rerun needs `as_text` alone

    joined = table.with_columns(pl.col(pl.List(pl.String)).list.join("; "))
    starts = "".join(rf"\x{ord(character):02x}" for character in _FORMULA_STARTS)
    safe = joined.with_columns(pl.col(pl.String).str.replace(f"^([{starts}])", "'$1"))
    _write(safe.write_csv(), path)


def write_rows(rows: Iterable[Iterable[object]], path: Path) -> None:
    """As `write_csv`, without Polars. The first row is the header."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows([as_text(c) if isinstance(c, str) else c for c in row] for row in rows)
    _write(text.getvalue(), path)


def _write(text: str, path: Path) -> None:
    """A file without accents gets no mark, which some programs would read as part of a name."""
    path.write_bytes(text.encode("ascii" if text.isascii() else ENCODING, errors="replace"))
