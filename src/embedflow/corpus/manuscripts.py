"""Manuscripts to ask about, cleaned as the corpus was, with none merged or left out.

The readers are slow to import, so a typed manuscript does without them.
"""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, Self, runtime_checkable

import polars as pl

from embedflow.characters import printable, whole_characters
from embedflow.corpus.cleaning import as_list, clean_abstract, clean_title
from embedflow.corpus.keywords import split_keywords
from embedflow.corpus.references import typed_references
from embedflow.corpus.schema import ARTICLE, SKIPPED
from embedflow.errors import InputError
from embedflow.fields import KEYWORD_COLUMNS

if TYPE_CHECKING:
    from embedflow.corpus.discovery import Discovery
    from embedflow.corpus.documents.files import Document
    from embedflow.settings.model import CorpusSettings

ALL_KEYWORDS = pl.concat_list(pl.col(KEYWORD_COLUMNS.values()).fill_null([])).alias("keywords")

_RECORD = pl.Schema({**ARTICLE, "file": pl.String(), **SKIPPED, "path": pl.String()})
_IS_FILE = (pl.col("record").is_null() | (pl.col("id") == pl.col("file"))).alias("is_file")
_NO_TEXT = "No record has a title or an abstract."


@runtime_checkable
class Frame(Protocol):
    """A DataFrame of Polars or pandas."""

    @property
    def columns(self) -> Any: ...

    def __getitem__(self, column: Any, /) -> Any: ...


@dataclass(frozen=True, slots=True)
class Origin:
    """Where a manuscript was read. `record` counts from 1, and `fault` is why it has no text."""

    path: Path
    record: int
    fault: str | None = None
    is_document: bool = False
    """Whether its parts were found by their look, so that the user should see them."""
    doubts: tuple[str, ...] = ()
    """On the parts of a document that were not found, or only guessed."""


@dataclass(frozen=True)
class Manuscripts:
    table: pl.DataFrame
    """In the article schema. A row without text keeps its place, so that answers line up."""
    notes: tuple[str, ...] = ()
    """On the files and records that could not be used."""
    origins: tuple[Origin, ...] = ()
    """One for each row, if they come from files."""
    files: tuple[Path, ...] = ()
    """All that were given, with those that held no manuscript."""
    reading: Mapping[str, Any] = field(default_factory=dict)
    """The settings that read those files."""
    frame: Frame | None = None
    """The user's own, if they come from one."""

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

        given, frame = frame, as_polars(frame)
        layout = identify("table", set(map(name_key, frame.columns)), {})
        if layout is None:
            raise InputError(
                f"The table needs a title or an abstract column: it has {frame.columns}."
            )
        if frame.is_empty():
            return cls(ARTICLE.to_frame(), frame=given)
        return cls(to_articles(frame, layout, "").select(*ARTICLE), frame=given)

    @classmethod
    def from_files(
        cls, inputs: str | Path | Sequence[str | Path], reading: Mapping[str, Any] | None = None
    ) -> Self:
        """Documents, and records in any input format. `reading` holds settings by key."""
        from embedflow.corpus.discovery import discover
        from embedflow.corpus.documents.files import sorted_out
        from embedflow.settings.loading import load_settings

        settings = load_settings(overrides=reading).corpus
        found = discover([inputs] if isinstance(inputs, str | Path) else inputs, documents=True)
        documents, others = sorted_out(found, settings)
        records = pl.concat([_records(others, settings), *map(_record_of, documents)])
        _check_any_text(records)
        skipped = records.drop_nulls("reason")
        notes = (
            printable(f"{file}{'' if is_whole else f', record {record}'}: {reason}")
            for file, record, reason, is_whole in skipped.select("file", *SKIPPED, _IS_FILE).rows()
        )
        paths = {whole_characters(path): path for path in found.files}
        places = {name: place for place, name in enumerate(paths)}
        records = records.drop_nulls("record").sort(
            pl.col("path").replace_strict(places), maintain_order=True
        )
        doubts = {(whole_characters(d.path), d.record): d.parts.doubts for d in documents}
        origins = (
            Origin(paths[path], n, fault, (path, n) in doubts, doubts.get((path, n), ()))
            for path, n, fault in records.select("path", *SKIPPED).rows()
        )
        table = records.select(*ARTICLE)
        return cls(table, tuple(notes), tuple(origins), tuple(found.files), reading or {})

    def as_read(self) -> Iterator[dict[str, Any]]:
        """Each one's abstract, keywords and references."""
        references = pl.col("references").fill_null([])
        return self.table.select("abstract", ALL_KEYWORDS, references).iter_rows(named=True)

    def corrected(
        self,
        *,
        title: str | None = None,
        abstract: str | None = None,
        keywords: str | Sequence[str] | None = None,
        references: str | Sequence[str] | None = None,
    ) -> Self:
        """One manuscript, with these in place of what was read."""
        given = {"title": title, "abstract": abstract, "references": references}
        names = [name for name, value in given.items() if value is not None]
        names += [] if keywords is None else KEYWORD_COLUMNS.values()
        if not names:
            return self
        if len(self.table) != 1:
            raise InputError(f"Only one manuscript can be corrected, not {len(self.table):,}.")
        typed = self.from_text(title, abstract, keywords or (), references=references or ())
        origins = tuple(
            replace(each, doubts=tuple(d for d in each.doubts if not any(n in d for n in names)))
            for each in self.origins
        )
        return replace(self, table=self.table.with_columns(*typed.table[names]), origins=origins)


AnyManuscripts = Manuscripts | Frame | str | Path | Sequence[str | Path]


def as_polars(frame: Frame) -> pl.DataFrame:
    """A frame of pandas goes cell by cell, as a column may mix texts, numbers and NaN."""
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return frame.lazy().collect()
    cells = {str(name): [*map(_cell, frame[name])] for name in frame.columns}
    if len(cells) < len(frame.columns):
        raise InputError("Two columns of the table have the same name. Rename one.")
    return pl.DataFrame(cells, schema=dict.fromkeys(cells, pl.String))


def manuscript_table(given: AnyManuscripts, reading: Mapping[str, Any]) -> pl.DataFrame:
    """Each record of a file that cannot be used gives a warning, as does a part that is guessed."""
    if isinstance(given, Manuscripts):
        return given.table
    if isinstance(given, Frame):
        return Manuscripts.from_frame(given).table
    read = Manuscripts.from_files(given, reading)
    doubts = [f"{each.path.name}: {doubt}" for each in read.origins for doubt in each.doubts]
    for note in [*read.notes, *doubts]:
        warnings.warn(note, stacklevel=3)
    return read.table


def _records(found: "Discovery", settings: "CorpusSettings") -> pl.DataFrame:
    """Every record in order. Then each file that was passed over, with a null `record`."""
    from embedflow.corpus.ingest import Reading

    reading = Reading(found.files, settings)
    names = pl.Series([whole_characters(path.name) for path in found.files], dtype=pl.String)
    paths = pl.Series(map(whole_characters, found.files), dtype=pl.String)
    parts = [_RECORD.to_frame()]
    for batch in list(reading.batches()):
        both = pl.concat([batch.articles, batch.skipped], how="diagonal").sort("file", "record")
        both = both.filter(~pl.col("file").is_in(list(reading.passed_over)))
        both = both.with_columns(file=names.gather(both["file"]), path=paths.gather(both["file"]))
        parts.append(both.select(*_RECORD))
    passed_over = [
        *found.passed_over,
        *((found.files[n], why) for n, why in reading.passed_over.items()),
    ]
    unread = [
        {"file": whole_characters(path.name), "path": whole_characters(path), "reason": reason}
        for path, reason in passed_over
    ]
    unread += [{"file": "Note", "reason": note} for note in reading.notes]
    records = pl.concat([*parts, pl.DataFrame(unread, schema=_RECORD)])
    return records.with_columns(pl.coalesce("id", pl.format("{}:{}", "file", "record")))


def _record_of(document: "Document") -> pl.DataFrame:
    parts, name = document.parts, whole_characters(document.name)
    read = Manuscripts.from_text(parts.title, parts.abstract, parts.keywords).table
    return read.with_columns(
        id=pl.lit(name),
        references=pl.Series([parts.references or None], dtype=ARTICLE["references"]),
        file=pl.lit(name),
        record=pl.lit(document.record, pl.Int64),
        reason=pl.lit(document.fault, pl.String),
        path=pl.lit(whole_characters(document.path)),
    )


def _check_any_text(records: pl.DataFrame) -> None:
    if records["reason"].has_nulls():
        return
    unread = records.filter(_IS_FILE).drop_nulls("path").select("path", "reason").rows()
    causes = [f"{path}: {reason}." for path, reason in unread]
    opening = [] if records["record"].count() == len(unread) > 0 else [_NO_TEXT]
    raise InputError(" ".join([*opening, *causes]))


def _cell(value: object) -> str | None:
    """A value of Python or pandas, as the readers would give it."""
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return as_list(map(whole_characters, value))
    return whole_characters(value) or None
