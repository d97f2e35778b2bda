"""Manuscripts to ask about, cleaned as the corpus was, with none merged or left out.

The readers are slow to import, so a typed manuscript does without them.
"""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, Self, runtime_checkable

import polars as pl

from embedflow.characters import printable, whole_characters
from embedflow.corpus.cleaning import (
    LIST_SEPARATOR,
    clean_abstract,
    clean_title,
)
from embedflow.corpus.keywords import split_keywords
from embedflow.corpus.references import typed_references
from embedflow.corpus.schema import ARTICLE, SKIPPED
from embedflow.errors import InputError
from embedflow.fields import KEYWORD_COLUMNS

if TYPE_CHECKING:
    from embedflow.settings.model import CorpusSettings

_RECORD = pl.Schema({**ARTICLE, "file": pl.String(), **SKIPPED})


@runtime_checkable
class Frame(Protocol):
    """A DataFrame of Polars or pandas."""

    @property
    def columns(self) -> Any: ...

    def __getitem__(self, column: Any, /) -> Any: ...


@dataclass(frozen=True)
class Manuscripts:
    table: pl.DataFrame
    """In the article schema. A row without text keeps its place, so that answers line up."""
    notes: tuple[str, ...] = ()
    """On the files and records that could not be used."""

    @classmethod
    def from_text(
        cls,
        title: str | None,
        abstract: str | None,
        keywords: str | Sequence[str] = (),
        *,
        full_text: str | None = None,
        journal: str | None = None,
        references: str | Sequence[str] = (),
    ) -> Self:
        """`keywords` is a list, or one string with any usual separator between them.

        `references` is a list too, or one text in any usual style, BibTeX or RIS.
        """
        row = {
            "title": clean_title(whole_characters(title)),
            "abstract": clean_abstract(whole_characters(abstract)),
            "full_text": whole_characters(full_text).strip() or None,
            "journal": whole_characters(journal).strip() or None,
            KEYWORD_COLUMNS["author"]: split_keywords(_cell(keywords)),
            "references": typed_references(references) or None,
        }
        return cls(pl.DataFrame([row], schema=ARTICLE))

    @classmethod
    def from_frame(cls, frame: Frame) -> Self:
        """Its columns may have any of the names that a file's may."""
        from embedflow.corpus.readers.cells import to_articles
        from embedflow.corpus.readers.layouts import identify, name_key

        names = {str(name): name for name in frame.columns}
        layout = identify("table", set(map(name_key, names)), {})
        if layout is None:
            raise InputError(f"The table needs a title or an abstract column: it has {[*names]}.")
        if not isinstance(frame, pl.DataFrame):
            # Cell by cell, as a column of pandas may mix texts, numbers and NaN.
            cells = {text: [*map(_cell, frame[name])] for text, name in names.items()}
            frame = pl.DataFrame(cells, schema=dict.fromkeys(cells, pl.String))
        if frame.is_empty():
            return cls(ARTICLE.to_frame())
        return cls(to_articles(frame, layout, "").select(*ARTICLE))

    @classmethod
    def from_files(cls, inputs: Sequence[str | Path], reading: Mapping[str, Any]) -> Self:
        """`reading` holds settings by key, such as `corpus.columns`."""
        from embedflow.settings.loading import load_settings

        records = _records(inputs, load_settings(overrides=reading).corpus)
        notes = (
            printable(f"{file}{'' if record is None else f', record {record}'}: {reason}")
            for file, record, reason in _skipped(records).rows()
        )
        return cls(records.drop_nulls("record").select(*ARTICLE), tuple(notes))


AnyManuscripts = Manuscripts | Frame | str | Path | Sequence[str | Path]


def manuscript_table(given: AnyManuscripts, reading: Mapping[str, Any]) -> pl.DataFrame:
    """Each record of a file that cannot be used gives a warning."""
    if isinstance(given, Manuscripts):
        return given.table
    if isinstance(given, Frame):
        return Manuscripts.from_frame(given).table
    read = Manuscripts.from_files([given] if isinstance(given, str | Path) else given, reading)
    for note in read.notes:
        warnings.warn(note, stacklevel=3)
    return read.table


def read_manuscripts(
    inputs: Sequence[str | Path], settings: "CorpusSettings | None" = None
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The usable articles, with `file` and `record`; and file, record and reason of the rest."""
    from embedflow.settings.model import CorpusSettings

    records = _records(inputs, settings or CorpusSettings())
    return records.filter(pl.col("reason").is_null()).drop("reason"), _skipped(records)


def _records(inputs: Sequence[str | Path], settings: "CorpusSettings") -> pl.DataFrame:
    """Every record in order. Then each file that was passed over, with a null `record`."""
    from embedflow.corpus.discovery import discover
    from embedflow.corpus.ingest import Reading

    found = discover(inputs)
    reading, names = Reading(found.files, settings), pl.Series([path.name for path in found.files])
    parts = [_RECORD.to_frame()]
    for batch in list(reading.batches()):
        both = pl.concat([batch.articles, batch.skipped], how="diagonal").sort("file", "record")
        both = both.filter(~pl.col("file").is_in(list(reading.passed_over)))
        parts.append(both.with_columns(file=names.gather(both["file"])).select(*_RECORD))
    passed_over = [
        *found.passed_over,
        *((found.files[n], why) for n, why in reading.passed_over.items()),
    ]
    if not any(part["reason"].has_nulls() for part in parts):
        causes = [f"{path}: {reason}." for path, reason in passed_over]
        raise InputError(" ".join(["No record has a title or an abstract.", *causes]))
    unread = [{"file": path.name, "reason": reason} for path, reason in passed_over]
    unread += [{"file": "Note", "reason": note} for note in reading.notes]
    records = pl.concat([*parts, pl.DataFrame(unread, schema=_RECORD)])
    return records.with_columns(pl.coalesce("id", pl.format("{}:{}", "file", "record")))


def _skipped(records: pl.DataFrame) -> pl.DataFrame:
    return records.select("file", *SKIPPED).drop_nulls("reason")


def _cell(value: object) -> str | None:
    """A value of Python or pandas, as the readers would give it."""
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return "".join(whole_characters(item) + LIST_SEPARATOR for item in value) or None
    return whole_characters(value) or None
