"""Answers in an Excel workbook: a copy of the user's own, or a new one."""

import io
import math
import re
import warnings
import zipfile
from collections.abc import Sequence
from copy import copy
from datetime import date, time, timedelta
from pathlib import Path
from typing import Any

from lxml import etree
from openpyxl import Workbook, load_workbook
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter
from openpyxl.utils.datetime import to_excel
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.worksheet.table import TableColumn

from embedflow.errors import InputError
from embedflow.sheets.replies import Cell, Chance
from embedflow.sheets.rows import Rows
from embedflow.spreadsheet import cell_text

MOST_ROWS, MOST_COLUMNS, MOST_CHARACTERS = 1_048_576, 16_384, 32_767
"""Excel's own limits. The last is for a cell."""

_EXACT_INTEGERS = 10**15
_NARROWEST, _WIDEST, _ROWS_MEASURED = 8, 50, 100
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_SHAPE = re.compile(rb"</(?:\w+:)?(?:sp|cxnSp)>")
_NOT_COPIED = {
    "xl/vbaProject": "macros",
    "xl/slicers/": "slicers",
    "xl/threadedComments/": "threads of comments",
}
"""By the start of a part's name."""

Further = dict[int, list[Cell]]
"""The cells to add, by row from 0."""


def write_workbook(sheets: Sequence[tuple[Rows, Further]], path: Path) -> list[str]:
    """Gives notes on the cells that were cut, and on what the copy lacks."""
    for own, further in sheets:
        width = len(own.header) + len(further[own.header_row])
        if len(own.cells) > MOST_ROWS or width > MOST_COLUMNS:
            raise InputError("The answers have more rows or columns than Excel holds. Use .csv.")
    book = _opened([own for own, _ in sheets])
    is_new, cut = book is None, 0
    if book is None:
        book = Workbook()
        book.remove(book.active)
    for own, further in sheets:
        sheet = book.create_sheet(own.sheet or "Answers") if is_new else book[own.sheet]
        start = len(own.header) if is_new else _used_columns(sheet)
        if is_new:
            cut += _put(sheet, dict(enumerate(own.cells)), 0, own.header_row)
            sheet.freeze_panes = f"A{own.header_row + 2}"
            end = f"{get_column_letter(start)}{len(own.cells)}"
            sheet.auto_filter.ref = f"A{own.header_row + 1}:{end}"
        cut += _put(sheet, further, start, own.header_row)
        _widen_filters(sheet, own.header_row, start, further[own.header_row])
    saved = io.BytesIO()
    book.save(saved)
    note = f"Cells cut to Excel's {MOST_CHARACTERS:,} characters: {cut:,}. A .csv holds them whole."
    notes, source = [note] if cut else [], sheets[0][0].path
    if is_new or source is None:
        path.write_bytes(saved.getvalue())
        return notes
    _write_with_results(book, saved, source, path)
    if lost := _lost_from(source):
        notes.append(f"The copy lacks the workbook's {', '.join(lost)}, so keep the original.")
    return notes


def _lost_from(workbook: Path) -> list[str]:
    with zipfile.ZipFile(workbook) as archive:
        names = archive.namelist()
        drawings = (archive.read(name) for name in names if name.startswith("xl/drawings/drawing"))
        lost = ["drawn shapes"] if any(map(_SHAPE.search, drawings)) else []
    return lost + [
        what for start, what in _NOT_COPIED.items() if any(n.startswith(start) for n in names)
    ]


def _opened(sheets: list[Rows]) -> Any:
    """The user's workbook, with its formats and other sheets. None for any other format."""
    path = sheets[0].path
    if path is None or sheets[0].sheet is None:
        return None
    try:
        with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
            book = load_workbook(file, rich_text=True)
    except (OSError, KeyError, TypeError, ValueError, zipfile.BadZipFile):  # .xls, .xlsb or .ods
        return None
    book.template = False
    return book if all(own.sheet in book.sheetnames for own in sheets) else None


def _used_columns(sheet: Any) -> int:
    """A format may reach much further to the right than any value."""
    # `iter_rows` would make every cell up to the furthest format.
    filled = (column for (_, column), cell in sheet._cells.items() if cell.value is not None)
    return max([*filled, *(merged.max_col for merged in sheet.merged_cells.ranges)], default=0)


def _put(sheet: Any, rows: dict[int, list[Any]], start: int, header_row: int) -> int:
    """Gives the number of cells that were too long."""
    cut = 0
    for row, values in rows.items():
        for column, given in enumerate(values, start=start + 1):
            if (value := _storable(given)) == "":
                continue
            cell = sheet.cell(row + 1, column, value)
            if isinstance(value, str):
                cell.data_type = "s"  # or "=A1" would be a formula, and "#N/A" an error
                cut += len(value) > MOST_CHARACTERS
            elif isinstance(value, Chance):
                cell.number_format = "0.0%"
    measured = [values for row, values in rows.items() if 0 <= row - header_row < _ROWS_MEASURED]
    for column, sample in enumerate(zip(*measured, strict=True), start=start + 1):
        heading = sheet.cell(header_row + 1, column)
        if start:
            heading._style = copy(sheet.cell(header_row + 1, start)._style)
        else:
            heading.font = Font(bold=True)
        if not any(
            (d.min or 0) <= column <= (d.max or 0) for d in sheet.column_dimensions.values()
        ):
            width = max(_NARROWEST, *(len(cell_text(value)) + 3 for value in sample))
            sheet.column_dimensions[get_column_letter(column)].width = min(width, _WIDEST)
    return cut


def _storable(value: Any) -> Any:
    if isinstance(value, int | float) and math.isfinite(value) and abs(value) < _EXACT_INTEGERS:
        return value
    is_time = isinstance(value, date | time | timedelta) and not getattr(value, "tzinfo", None)
    if is_time and cell_text(value):
        return value
    return _NOT_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", cell_text(value))


def _widen_filters(sheet: Any, header_row: int, start: int, names: list[Cell]) -> None:
    """Sorting a filtered range or a table must move each row's answers with it."""

    def widened(reference: str | None) -> str | None:
        cells = CellRange(reference) if reference and re.search("[0-9]", reference) else None
        if not cells or cells.min_row != header_row + 1:
            return None
        cells.max_col = max(cells.max_col, start + len(names))
        return cells.coord

    sheet.auto_filter.ref = widened(sheet.auto_filter.ref) or sheet.auto_filter.ref
    for table in sheet.tables.values():
        if CellRange(table.ref).max_col == start and (wider := widened(table.ref)):
            table.ref = wider
            if table.autoFilter:
                table.autoFilter.ref = widened(table.autoFilter.ref)
            first = max(column.id for column in table.tableColumns) + 1
            table.tableColumns += [TableColumn(n, name=name) for n, name in enumerate(names, first)]


def _write_with_results(book: Any, saved: io.BytesIO, source: Path, path: Path) -> None:
    """openpyxl keeps a formula but not its result, which viewers and other programs go by."""
    formulas = {
        sheet.path.lstrip("/"): sheet.title
        for sheet in book.worksheets
        if any(cell.data_type == "f" for cell in sheet._cells.values())
    }
    if not formulas:
        path.write_bytes(saved.getvalue())
        return
    with warnings.catch_warnings(action="ignore"), source.open("rb") as file:
        results = load_workbook(file, data_only=True)
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            content = old.read(name)
            if name in formulas:
                content = _with_results(content, results[formulas[name]])
            new.writestr(name, content)


def _with_results(content: bytes, results: Any) -> bytes:
    root = etree.fromstring(content)
    for formula in root.iterfind(".//{*}c/{*}f"):
        cell, value = formula.getparent(), formula.getnext()
        result = results[cell.get("r")]
        if result.value is None or value is None:
            continue
        cell.set("t", {"s": "str", "d": "n"}.get(result.data_type, result.data_type))
        stored = to_excel(result.value, results.parent.epoch) if result.is_date else result.value
        value.text = str(int(stored) if isinstance(stored, bool) else stored)
    return etree.tostring(root)
