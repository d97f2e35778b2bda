"""CSV, tab-delimited and Excel tables of articles."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice

from embedflow.corpus.advice import how_to_get
from embedflow.corpus.readers.layouts import Columns, Layout, candidates, identify, name_key
from embedflow.corpus.readers.records import Record, form_of
from embedflow.corpus.readers.sheets import HEADER_ROWS, Saved, Sheet, sheets
from embedflow.corpus.readers.source import NotArticles, Source, Unreadable

_NAMES_SHOWN = 8
_LONGEST_NAME = 100
_ROWS_LEARNT = 200
_YEAR = re.compile(r"(?:19|20)[0-9]{2}")


def no_text_column(names: list[str], columns: Columns) -> Exception:
    """An export that lacks both text fields is a mistake; another table is a bystander."""
    keys = set(map(name_key, names))
    for layout in candidates("table", keys, columns):
        if layout.database and len(layout.fields_among(keys)) > 1:
            advice = how_to_get(layout.database, "abstract")
            return Unreadable(f"this {layout.database} export has no title or abstract. {advice}")
    shown = ", ".join(repr(name[:40]) for name in islice(filter(None, names), _NAMES_SHOWN))
    return NotArticles(
        f"no title or abstract among its fields ({shown}). If it holds articles, name the "
        "column with --set corpus.columns.title=NAME or corpus.columns.abstract=NAME"
    )


def known_fields(row: list[str], columns: Columns) -> int:
    """How many a would-be header names. None count without a title or an abstract."""
    keys = set(map(name_key, (cell for cell in row if len(cell) < _LONGEST_NAME)))
    layout = identify("table", keys, columns)
    return len(layout.fields_among(keys)) if layout else 0


def saved_sheets(source: Source, columns: Columns) -> Iterator[tuple[Saved, list[int]]]:
    """Each sheet that `read` takes, with the row of each of its records."""
    for sheet in sheets(source, partial(known_fields, columns=columns), keep_saved=True):
        layout = identify("table", set(map(name_key, sheet.header)), columns)
        if layout and (saved := sheet.saved):
            yield saved, [len(saved.rows) - 1 for _ in _rows(sheet, sheet.rows, layout)]


def read(source: Source, columns: Columns) -> Iterator[Record]:
    score = partial(known_fields, columns=columns)
    found, others = False, []
    for sheet in sheets(source, score):
        layout = identify("table", set(map(name_key, sheet.header)), columns)
        # Prose with a line that says "Abstract" is no table.
        if layout is None or (len(sheet.header) == 1 and not source.named_as_data):
            others.append(sheet.header)
            continue
        rows = sheet.rows
        if score(sheet.header) == 1:
            top = list(islice(rows, HEADER_ROWS))
            if score([sheet.header[0], *(row[0] for row in top)]) > 2:
                raise Unreadable("its fields run down the rows. Export them by column instead")
            rows = chain(top, rows)
        found = True
        yield from _rows(sheet, rows, layout)
    if not found:
        raise no_text_column(max(others, key=len, default=[]), columns)


def _rows(sheet: Sheet, rows: Iterator[list[str]], layout: Layout) -> Iterator[Record]:
    keys = [name_key(name) for name in sheet.header]
    wanted = [key for key in dict.fromkeys(map(name_key, layout.names)) if key in keys]
    form = form_of(layout, sheet.syntax, wanted)
    places, width = [keys.index(key) for key in wanted], len(keys)
    spares = [(wanted.index(k), n) for n, k in enumerate(keys) if k in wanted and n not in places]
    years = map(name_key, layout.fields.get("year", ()))
    widest, columns = None, _ColumnShapes(next((keys.index(k) for k in years if k in keys), 0))
    for row in rows:
        widest = widest or max(len(row), width)
        if len(row) != width:
            row = _realigned(row, sheet.header, layout)
            # In a typed table an extra cell, even an empty one, may come from an unquoted comma.
            is_long = any(map(str.strip, row[width:])) or (
                len(row) > widest and not layout.database
            )
            if is_long or (len(row) < width and columns.lacks_a_cell(row)):
                yield form, f"malformed: {len(row)} cells under {width} column names"
                continue
            row += [""] * (width - len(row))
        else:
            columns.learn(row)
        cells = [row[place] for place in places]
        for cell, place in spares:
            cells[cell] = cells[cell] or row[place]
        if row[width - 1] not in (sheet.header[-1], "") or not _repeats_header(cells, wanted):
            yield form, cells


class _ColumnShapes:
    """Tells a row that lost a cell from one whose last, empty cells were not written."""

    def __init__(self, year_column: int) -> None:
        self._year_column = year_column
        self._rows: list[list[str]] = []
        self._seen: list[set[str]] = []
        self._writes_empty_ends = False

    def learn(self, row: list[str]) -> None:
        self._writes_empty_ends |= not row[-1]
        if len(self._rows) < _ROWS_LEARNT:
            self._rows.append(row)
            self._seen = []

    def lacks_a_cell(self, row: list[str]) -> bool:
        if self._writes_empty_ends:
            return True
        if not self._rows:  # a year out of its place is all that can be told
            return any(_YEAR.fullmatch(cell) for cell in row[1 : self._year_column])
        self._seen = self._seen or [set(map(_shape, c)) for c in zip(*self._rows, strict=True)]
        return any(
            shape not in self._seen[place] and any(shape in s for s in self._seen[place + 1 :])
            for place, shape in enumerate(map(_shape, row))
            if shape
        )


def _shape(cell: str) -> str:
    """Years, ISSNs and DOIs of one column look alike, and its journals come again."""
    return "10./" if cell.startswith("10.") else re.sub("[0-9]", "0", cell[:_LONGEST_NAME])


def _realigned(row: list[str], header: list[str], layout: Layout) -> list[str]:
    """Scopus exports that were pasted together differ in their number of funding columns."""
    if not layout.elastic or not row[-1].startswith(layout.elastic["last_cell"]):
        return row
    stretch = [i for i, name in enumerate(header) if name.startswith(layout.elastic["columns"])]
    surplus = len(row) - len(header)
    if not stretch or len(stretch) + surplus < 0:
        return row
    return row[: stretch[0]] + [""] * len(stretch) + row[stretch[-1] + 1 + surplus :]


def _repeats_header(cells: list[str], keys: list[str]) -> bool:
    return all(
        len(cell) < _LONGEST_NAME and name_key(cell) == key
        for cell, key in zip(cells, keys, strict=True)
    )
