"""What every reader yields, and its way into batches of the article schema."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from embedflow.corpus.cleaning import LIST_SEPARATOR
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


Record = tuple[Form, Sequence[str | None] | str]
"""A cell for each of the form's names, or else why the record cannot be used."""


def as_list(items: Iterable[str]) -> str | None:
    """One cell for the items of a field that the file gives as a list."""
    return "".join(item + LIST_SEPARATOR for item in items) or None


def batches(records: Iterable[Record]) -> Iterator[pl.DataFrame]:
    """Cleaned articles in the file's order, with the `fault` of each record that has one."""
    # Polars cleans batches, without the interpreter's lock, while Python parses the next.
    with Threads(_CLEANERS) as cleaners:
        yield from cleaners.map(_batch, _groups(records), ahead=_CLEANERS)


def _groups(records: Iterable[Record]) -> Iterator[list[Record]]:
    waiting: list[Record] = []
    size = 0
    for record in records:
        waiting.append(record)
        size += sum(map(len, filter(None, record[1])))
        if len(waiting) == SHARD_RECORDS or size > _BATCH_CHARACTERS:
            yield waiting
            waiting, size = [], 0
    if waiting:
        yield waiting


def _batch(records: list[Record]) -> pl.DataFrame:
    places: dict[Form, list[int]] = defaultdict(list)
    for place, (form, _) in enumerate(records):
        places[form].append(place)
    frames = [_frame(form, [records[place][1] for place in own]) for form, own in places.items()]
    if len(frames) == 1:
        return frames[0]
    order = pl.Series([place for own in places.values() for place in own])
    return pl.concat(frames)[order.arg_sort()]


def _frame(form: Form, rows: list[Sequence[str | None] | str]) -> pl.DataFrame:
    blank = (None,) * len(form.names)
    columns = zip(*(blank if isinstance(row, str) else row for row in rows), strict=True)
    cells = pl.DataFrame(
        [pl.Series(name, c, dtype=pl.String) for name, c in zip(form.names, columns, strict=True)]
    )
    faults = pl.Series([row if isinstance(row, str) else None for row in rows], dtype=pl.String)
    return to_articles(cells, form.layout, form.syntax).with_columns(fault=faults)
