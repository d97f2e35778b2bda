"""What every reader yields, and its way into batches of the article schema."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from embedflow.corpus.readers.cells import to_articles
from embedflow.corpus.readers.layouts import Layout
from embedflow.corpus.schema import SHARD_RECORDS
from embedflow.parallel import Threads

_BATCH_CHARACTERS = 100_000_000
_CLEANERS = 3


@dataclass(frozen=True, eq=False)
class Form:
    """What the cells of a record mean."""

    layout: Layout
    syntax: str
    names: Sequence[str]


Record = tuple[Form, Sequence[str | None] | pl.DataFrame | str]
"""A cell for each of the form's names, a table of such records, or why a record cannot be used."""

_forms: dict[str, Form] = {}


def form_of(layout: Layout, syntax: str, names: Sequence[str], types: object = None) -> Form:
    """One object for all files of a kind, so that their records are cleaned together."""
    return _forms.setdefault(repr((layout, syntax, names, types)), Form(layout, syntax, names))


def count(record: Record) -> int:
    return len(record[1]) if isinstance(record[1], pl.DataFrame) else 1


def batches(records: Iterable[Record]) -> Iterator[pl.DataFrame]:
    """Cleaned articles in the records' order, with the `fault` of each record that has one."""
    # Polars cleans batches, without the interpreter's lock, while Python parses the next.
    with Threads(_CLEANERS) as cleaners:
        yield from cleaners.map(_batch, _groups(records), ahead=_CLEANERS)


def _groups(records: Iterable[Record]) -> Iterator[list[Record]]:
    waiting: list[Record] = []
    size = n_records = 0
    for record in records:
        more = count(record)
        if n_records + more > SHARD_RECORDS or size > _BATCH_CHARACTERS:
            yield waiting
            waiting, size, n_records = [], 0, 0
        waiting.append(record)
        n_records += more
        if isinstance(cells := record[1], pl.DataFrame):
            size += int(cells.estimated_size())
        else:
            size += sum(map(len, filter(None, cells)))
    if waiting:
        yield waiting


def _batch(records: list[Record]) -> pl.DataFrame:
    rows: dict[Form, list[Any]] = defaultdict(list)
    places: dict[Form, list[int]] = defaultdict(list)
    first = 0
    for record in records:
        rows[record[0]].append(record[1])
        places[record[0]] += range(first, first := first + count(record))
    frames = [_frame(form, own) for form, own in rows.items()]
    if len(frames) == 1:
        return frames[0]
    order = pl.Series([place for own in places.values() for place in own])
    return pl.concat(frames)[order.arg_sort()]


def _frame(form: Form, rows: list[Any]) -> pl.DataFrame:
    if isinstance(rows[0], pl.DataFrame):
        return to_articles(pl.concat(rows, rechunk=True), form.layout, form.syntax)
    blank = (None,) * len(form.names)
    columns = zip(*(blank if isinstance(row, str) else row for row in rows), strict=True)
    cells = pl.DataFrame(
        [pl.Series(name, c, dtype=pl.String) for name, c in zip(form.names, columns, strict=True)]
    )
    faults = pl.Series([row if isinstance(row, str) else None for row in rows], dtype=pl.String)
    return to_articles(cells, form.layout, form.syntax).with_columns(fault=faults)
