"""Manuscripts in any form that users give them, cleaned as the corpus was."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from embedflow.characters import whole_characters
from embedflow.corpus.cleaning import clean_abstracts, plain_texts
from embedflow.errors import InputError

_COLUMNS = ("id", "title", "abstract")


@dataclass(frozen=True)
class Cleaned:
    table: pl.DataFrame
    notes: tuple[str, ...] = ()
    """On the files and records that could not be used."""


Manuscripts = Cleaned | pl.DataFrame | str | Path | Sequence[str | Path]


def manuscript_table(given: Manuscripts, reading: Mapping[str, Any]) -> pl.DataFrame:
    """The columns id, title and abstract."""
    if isinstance(given, Cleaned):
        return given.table
    if isinstance(given, pl.DataFrame):
        return _cleaned(given)
    read = from_files([given] if isinstance(given, str | Path) else given, reading)
    for note in read.notes:
        warnings.warn(note, stacklevel=3)
    return read.table


def one_manuscript(title: str | None, abstract: str | None) -> Cleaned:
    texts = [whole_characters(text) for text in (title, abstract)]
    return Cleaned(_cleaned(pl.DataFrame({"title": texts[:1], "abstract": texts[1:]})))


def from_files(inputs: Sequence[str | Path], reading: Mapping[str, Any]) -> Cleaned:
    """A record without text keeps its place, so that answers line up with the records.

    `reading` holds settings by key, such as `corpus.columns`.
    """
    from embedflow.corpus.manuscripts import notes_on, read_manuscripts  # slow to import
    from embedflow.settings.loading import load_settings

    records, skipped = read_manuscripts(inputs, load_settings(overrides=reading).corpus)
    blanks = skipped.drop_nulls("record").with_columns(id=pl.format("{}:{}", "file", "record"))
    if len(blanks):
        both = pl.concat([records, blanks], how="diagonal_relaxed").with_row_index()
        records = both.sort(pl.min("index").over("file"), "record", "index")
    return Cleaned(records.select(_COLUMNS), tuple(notes_on(skipped)))


def _cleaned(table: pl.DataFrame) -> pl.DataFrame:
    found = {column.name.strip().lower(): column for column in table}
    if not found.keys() & {"title", "abstract"}:
        raise InputError(f"The table needs a title or an abstract column: it has {table.columns}.")
    missing = pl.Series(dtype=pl.String).extend_constant(None, len(table))
    ids, titles, abstracts = (found.get(name, missing).cast(pl.String) for name in _COLUMNS)
    return pl.DataFrame(
        {"id": ids, "title": plain_texts(titles), "abstract": clean_abstracts(abstracts)}
    )
