"""The rows that manuscripts were read from, as their files have them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import polars as pl

from embedflow.corpus.manuscripts import ALL_KEYWORDS, Manuscripts
from embedflow.corpus.readers import parquet, tables
from embedflow.corpus.readers.formats import is_archive, reader_for
from embedflow.corpus.readers.source import Source
from embedflow.errors import InputError
from embedflow.settings.loading import load_settings
from embedflow.settings.model import CorpusSettings
from embedflow.tables import read_parquet


@dataclass(frozen=True)
class Rows:
    """Of one sheet. All are equally long."""

    cells: list[list[Any]]
    header_row: int
    manuscripts: dict[int, int]
    """Which one each row holds. Headings and empty rows hold none."""
    path: Path | None = None
    sheet: str | None = None
    delimiter: str = ","

    @property
    def header(self) -> list[Any]:
        return self.cells[self.header_row]


def own_rows(manuscripts: Manuscripts) -> list[Rows]:
    """A table's own rows. For a document, or a record of another format, what was read."""
    if manuscripts.frame is not None:
        return [_of_frame(manuscripts.frame, range(len(manuscripts.table)))]
    if not (origins := manuscripts.origins):
        return [_as_read(manuscripts, range(len(manuscripts.table)))]
    settings = load_settings(overrides=manuscripts.reading).corpus
    found: list[Rows] = []
    numbers = range(len(origins))
    for path, group in groupby(numbers, lambda n: not origins[n].is_document and origins[n].path):
        own = list(group)
        saved = list(_of_table(path, own, settings)) if path else []
        if saved and sum(len(rows.manuscripts) for rows in saved) != len(own):
            raise InputError(f"{path} has changed since it was read. Ask again.")
        found += saved or [_as_read(manuscripts, own)]
    return found


def pooled(sheets: Sequence[Rows]) -> Rows:
    """One sheet of the manuscripts' rows, which says where each comes from."""
    if len(sheets) == 1:
        return sheets[0]
    places: dict[str, list[Any]] = {
        "from file": [rows.path and rows.path.name for rows in sheets],
        "from sheet": [rows.sheet for rows in sheets],
    }
    places = {name: values for name, values in places.items() if len(set(values)) > 1}
    keys = [_counted(rows.header) for rows in sheets]
    columns = list(dict.fromkeys(key for own in keys for key in own))
    cells, manuscripts = [[*places, *(name for name, _ in columns)]], {}
    for number, (rows, own) in enumerate(zip(sheets, keys, strict=True)):
        place = [values[number] for values in places.values()]
        for row, manuscript in rows.manuscripts.items():
            manuscripts[len(cells)] = manuscript
            cells.append([*place, *map(dict(zip(own, rows.cells[row], strict=True)).get, columns)])
    return Rows(cells, 0, manuscripts, delimiter=sheets[0].delimiter)


def _counted(header: list[Any]) -> list[tuple[Any, int]]:
    """Two columns may have one name, or none."""
    seen: Counter[Any] = Counter()
    keys = []
    for name in header:
        keys.append((name, seen[name]))
        seen[name] += 1
    return keys


def _of_table(path: Path, numbers: list[int], settings: CorpusSettings) -> Iterator[Rows]:
    source = Source(path, settings.encoding)
    reader = None if is_archive(source) else reader_for(source)
    if reader is parquet.read:
        yield _of_frame(read_parquet(path), numbers, path)
    if reader is not tables.read:
        return
    first = numbers[0]
    for saved, places in tables.saved_sheets(source, settings.columns):
        width = max(map(len, saved.rows))
        cells = [row + [""] * (width - len(row)) for row in saved.rows]
        held = {place: first + count for count, place in enumerate(places)}
        first += len(places)
        yield Rows(cells, saved.header_row, held, path, saved.name, saved.delimiter)


def _as_read(manuscripts: Manuscripts, numbers: Sequence[int]) -> Rows:
    count = pl.col("references").list.len().fill_null(0).alias("references read")
    table = manuscripts.table[list(numbers)]
    known = [name for name in ("journal", "year", "doi") if table[name].count()]
    frame = table.select("id", "title", "abstract", ALL_KEYWORDS, *known, count)
    origin = manuscripts.origins[numbers[0]] if manuscripts.origins else None
    return _of_frame(frame, numbers, origin.path if origin and not origin.is_document else None)


def _of_frame(frame: Any, numbers: Sequence[int], path: Path | None = None) -> Rows:
    """Of Polars or pandas."""
    columns = (frame[name].to_list() for name in frame.columns)
    cells = [list(frame.columns), *map(list, zip(*columns, strict=True))]
    return Rows(cells, 0, dict(enumerate(numbers, start=1)), path)
