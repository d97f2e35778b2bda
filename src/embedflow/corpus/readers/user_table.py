"""A small table of the user's own, such as a list of journals, in any tabular format."""

import re
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from embedflow.corpus.readers import json_records, parquet
from embedflow.corpus.readers.layouts import name_key
from embedflow.corpus.readers.sheets import HEADER_ROWS, WORKBOOK_MARKS, sheets
from embedflow.corpus.readers.source import NotArticles, Source, Unreadable
from embedflow.errors import InputError


def read_table(path: Path, expected: Sequence[str] = ("journal", "name", "issn")) -> pl.DataFrame:
    """The table, with null for empty cells. Text and Excel tables give columns of text.

    The header is the row with the most `expected` names; those columns get just that spelling.
    """
    return _read(path, expected, may_be_list=False)


def read_list_or_table(path: Path, expected: Sequence[str]) -> pl.DataFrame:
    """As `read_table`; but text without such a header is a list, under the first expected name."""
    return _read(path, expected, may_be_list=True)


def _read(path: Path, expected: Sequence[str], *, may_be_list: bool) -> pl.DataFrame:
    spellings = {name_key(name): name for name in expected}
    source = Source(path)
    try:
        table = _list(source, spellings) if may_be_list else None
        table = _table(source, spellings) if table is None else table
    except (Unreadable, NotArticles, pl.exceptions.PolarsError) as error:
        raise InputError(f"{path}: {error}.") from error
    present = {name_key(name): name for name in reversed(table.columns)}
    return table.rename({present[key]: name for key, name in spellings.items() if key in present})


def _list(source: Source, known: dict[str, str]) -> pl.DataFrame | None:
    if source.head.startswith((*WORKBOOK_MARKS, parquet.MARK)) or json_records.SIGN.match(
        source.opening
    ):
        return None
    top = source.opening.split("\n", HEADER_ROWS)[:HEADER_ROWS]
    if any(name_key(cell) in known for line in top for cell in re.split(r"[,;\t]", line)):
        return None
    with source.text() as text:
        lines = [entry for line in text if (entry := line.strip(' \t"\n\ufeff'))]
    return pl.Series(next(iter(known.values())), lines, dtype=pl.String).to_frame()


def _table(source: Source, known: dict[str, str]) -> pl.DataFrame:
    if source.head.startswith(parquet.MARK):
        with source.binary() as stream:
            return pl.read_parquet(stream.read())  # noqa: TID251
    if not source.head.startswith(WORKBOOK_MARKS) and json_records.SIGN.match(source.opening):
        with source.text() as text:
            return pl.DataFrame(list(json_records.JsonStream(text)), infer_schema_length=None)

    def score(row: list[str]) -> int:
        return len(known.keys() & set(map(name_key, row)))

    found = [(sheet.header, list(sheet.rows)) for sheet in sheets(source, score)]
    header, rows = max(found, key=lambda sheet: (score(sheet[0]), len(sheet[1])), default=([], []))
    for row in rows:
        if any(row[len(header) :]):
            raise Unreadable(f"the row of {row[0]!r} has more cells than the header")
    return pl.DataFrame(
        {
            name.strip(): pl.Series(
                [(row[i].strip() or None) if i < len(row) else None for row in rows],
                dtype=pl.String,
            )
            for i, name in enumerate(header)
            if name.strip()
        }
    )
