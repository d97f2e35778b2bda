"""Delimited text and workbooks as a header and rows, wherever the header is."""

import csv
import io
import re
import zipfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import IO, Any

from python_calamine import CalamineError, CalamineWorkbook

from embedflow.corpus.readers.source import (
    OLE_MARK,
    RECORD_LIMIT,
    ZIP_FAULTS,
    ZIP_MARK,
    NotArticles,
    Source,
    Unreadable,
    cut_short,
    too_large,
)

WORKBOOK_MARKS = (ZIP_MARK, OLE_MARK)
WORKBOOK_LIMIT = 1_000_000_000
"""Bytes, unpacked. A workbook is read whole."""
CELL_LIMIT = 100_000_000
HEADER_ROWS = 50

_DELIMITERS = {"\t": "tab-delimited", ",": "CSV", ";": "CSV", "|": "CSV"}
_END = "\0end of file\0"
# Web of Science does not quote its cells, so a title may simply begin with a quotation mark.
_UNQUOTED_CELL = re.compile(r'(?<![^\t])"(?!(?:[^"]|"")*+" *(?:\t|$))[^\t]*(?=\t)')
_CELL_NAME = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d+)"[^>/]*>')

Score = Callable[[list[str]], int]
"""How many names of a would-be header are known."""


@dataclass(frozen=True)
class Saved:
    """A sheet's rows as its file has them, the empty ones and those above the header included."""

    rows: list[list[Any]]
    """They grow as the sheet is read, so the last is the one just given."""
    header_row: int
    name: str | None = None
    delimiter: str = ","


@dataclass(frozen=True)
class Sheet:
    syntax: str
    header: list[str]
    rows: Iterator[list[str]]
    """Those below the header that are not empty."""
    saved: Saved | None = None


def sheets(source: Source, score: Score, *, keep_saved: bool = False) -> Iterator[Sheet]:
    if source.head.startswith(WORKBOOK_MARKS):
        yield from _workbook_sheets(source, score, keep_saved)
        return
    csv.field_size_limit(RECORD_LIMIT)
    headers = {mark: _best_header(_top_rows(source.opening, mark), score) for mark in _DELIMITERS}
    mark = max(headers, key=lambda mark: headers[mark][0])
    _, place, header = headers[mark]
    with source.text() as text:
        saved = Saved([], place, delimiter=mark) if keep_saved else None
        rows = _delimited_rows(text, mark, place, len(header), saved)
        yield Sheet(_DELIMITERS[mark], header, rows, saved)


def _top_rows(opening: str, delimiter: str) -> list[list[str]]:
    """Line by line, so that a stray quote in a title above the header swallows nothing."""
    lines = opening.split("\n", HEADER_ROWS)[:HEADER_ROWS]
    return [next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) for line in lines]


def _best_header(rows: list[list[str]], score: Score) -> tuple[tuple[int, int], int, list[str]]:
    """The row with the most known names, then the fullest, then the first."""
    merits = [(score(row), sum(map(bool, row))) for row in rows]
    if not any(known for known, _ in merits):
        merits = [(0, filled) for _, filled in merits[:3]]
    place = merits.index(max(merits))
    return merits[place], place, rows[place]


def _delimited_rows(
    text: IO[str], delimiter: str, header_line: int, width: int, saved: Saved | None
) -> Iterator[list[str]]:
    ends_in_newline = True
    spanned: list[str] = []

    def lines() -> Iterator[str]:
        nonlocal ends_in_newline
        number = 0
        while line := text.readline(RECORD_LIMIT):
            number += 1
            if len(line) == RECORD_LIMIT:
                raise too_large(f"line {number:,}")
            ends_in_newline = line[-1] == "\n"
            if delimiter == "\t" and '"' in line and line.count("\t") >= width - 1:
                line = _UNQUOTED_CELL.sub(lambda cell: '"' + cell[0].replace('"', '""') + '"', line)
            spanned.append(line)
            yield line
        yield _END

    below = lines()
    deque(islice(below, header_line + 1), maxlen=0)
    if saved:
        above = [text.lstrip("\ufeff").rstrip("\n") for text in spanned]
        saved.rows.extend(_top_rows("\n".join(above), delimiter))
    spanned.clear()
    reader = csv.reader(below, delimiter=delimiter, skipinitialspace=True)
    line, short_rows, is_short = header_line + 2, 0, False
    try:
        for row in reader:
            if row and row[-1].endswith(_END):
                if row != [_END]:
                    raise cut_short(f"line {line:,}", "a quoted cell that starts here never ends")
                break
            line = header_line + reader.line_num + 2
            swallowed = _swallowed_rows(spanned, delimiter, width) if len(spanned) > 1 else []
            if saved and not swallowed:
                saved.rows.append(_with_its_spaces(row, spanned, delimiter))
            spanned.clear()
            for mended in swallowed:
                if saved:
                    saved.rows.append(mended.copy())
                yield mended
            if not swallowed and any(row) and row != ["```"]:
                is_short = len(row) < width
                short_rows += is_short
                yield row
    except csv.Error as error:
        raise too_large(f"line {line:,}") from error
    if is_short and short_rows == 1 and not ends_in_newline:
        raise cut_short(f"line {line - 1:,}", "the last row lacks cells")


def _with_its_spaces(row: list[str], lines: list[str], delimiter: str) -> list[str]:
    spaced = next(csv.reader(lines, delimiter=delimiter), [])
    is_same = [cell.lstrip(" ") for cell in spaced] == [cell.lstrip(" ") for cell in row]
    return spaced if is_same else row.copy()


def _swallowed_rows(lines: list[str], delimiter: str, width: int) -> list[list[str]]:
    """The rows that one cell's lines really are, if a stray quote opened it; else none."""

    def cells(line: str, quoting: Any = csv.QUOTE_MINIMAL) -> list[str]:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True, quoting=quoting))

    first, *others = (line for line in lines if line.strip())
    rows = list(map(cells, others))
    whole = sum(len(row) == width for row in rows)
    if width < 2 or not rows or 2 * whole <= len(rows):
        return []
    try:
        list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        is_sound = False
    else:
        is_sound = width < 3 or whole < len(rows)
    before, _, after = first.rpartition('"')
    as_typed = (cells(f"{before}\0{after}"), cells(first, csv.QUOTE_NONE))
    mended = next((row for row in as_typed if len(row) == width), None)
    if mended is None:
        if is_sound or whole < len(rows) or len(rows) < 2:
            return []
        return [[*as_typed[1], *["?"] * width], *rows]  # too many cells, and so reported
    return [] if is_sound else [[cell.replace("\0", '"') for cell in mended], *rows]


def _workbook_sheets(source: Source, score: Score, keep_saved: bool) -> Iterator[Sheet]:
    with source.binary() as stream:
        content = io.BytesIO(stream.read(WORKBOOK_LIMIT))
    try:
        if source.head.startswith(ZIP_MARK):
            _check_archive(zipfile.ZipFile(content))
            content.seek(0)
        workbook = CalamineWorkbook.from_filelike(content)
        for name in workbook.sheet_names:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            if not sheet.height:
                continue
            top = list(islice(_filled(sheet.iter_rows()), HEADER_ROWS)) or [[]]
            _, place, header = _best_header(top, score)
            if keep_saved:
                yield _saved_sheet(name, sheet.to_python(skip_empty_area=False), place)
            else:
                yield Sheet("Excel", header, islice(_filled(sheet.iter_rows()), place + 1, None))
    except (CalamineError, *ZIP_FAULTS) as error:
        raise Unreadable(f"the workbook is damaged, cut short or locked ({error})") from error


def _saved_sheet(name: str, cells: list[list[Any]], filled_above: int) -> Sheet:
    kept: list[list[Any]] = []

    def keeping() -> Iterator[list[Any]]:
        for row in cells:
            kept.append(row)
            yield row

    rows = _filled(keeping())
    header = next(islice(rows, filled_above, None), [])
    return Sheet("Excel", header, rows, Saved(kept, len(kept) - 1, name))


def _check_archive(archive: zipfile.ZipFile) -> None:
    names = archive.namelist()
    if not any(name.startswith("xl/") or name == "content.xml" for name in names):
        raise NotArticles("a document or an archive, not a workbook")
    if sum(member.file_size for member in archive.infolist()) > WORKBOOK_LIMIT:
        raise Unreadable(f"the workbook unpacks to over {WORKBOOK_LIMIT:,} bytes. Save it as CSV")
    # The parser allocates the whole rectangle between a sheet's corners, filled or not.
    for name in (name for name in names if name.startswith("xl/worksheets/sheet")):
        width = height = 0
        with archive.open(name) as member:
            while cells := set(_CELL_NAME.findall(member.read(RECORD_LIMIT))):
                width = max(width, *map(_column_number, {letters for letters, _ in cells}))
                height = max(height, *(int(row) for _, row in cells))
        if width * height > CELL_LIMIT:
            raise Unreadable(
                f"{name} spans {height:,} rows and {width:,} columns, over the limit of "
                f"{CELL_LIMIT:,} cells. Clear the far cells, or save it as CSV"
            )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(letters[::-1]))


def _filled(rows: Iterable[list[Any]]) -> Iterator[list[str]]:
    for row in rows:
        cells = [_cell_text(cell) for cell in row]
        if any(cells):
            yield cells


def _cell_text(cell: object) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()
