"""Formats with a tag before each field: RIS, Web of Science text, MEDLINE and EndNote's own."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from embedflow.corpus.readers.layouts import LAYOUTS, Columns
from embedflow.corpus.readers.records import Form, Record, as_list, batches
from embedflow.corpus.readers.source import Block, Source, blocks, cut_short
from embedflow.fields import KEYWORD_COLUMNS

_REPEATED_FIELDS = ("abstract", "issn", "doi", "type", "hint", *KEYWORD_COLUMNS.values())


@dataclass(frozen=True)
class Dialect:
    syntax: str
    layout: str
    first_tag: str
    start: str
    """The pattern of a record's first line."""
    line: str
    """The pattern of a line up to its value, with the tag as its group."""
    end: str | None = None
    """The pattern of a record's last line, where there is one."""
    indent: str | None = None
    """What begins a wrapped line, where that is how lines are wrapped."""
    closing_tags: tuple[str, ...] = ()
    """Without an end line: tags of which a whole record has one."""

    def is_in(self, opening: str) -> bool:
        return bool(re.search(rf"^{self.start}.*\n\s*{self.line}", opening, flags=re.MULTILINE))

    def read(self, source: Source, columns: Columns) -> Iterator[pl.DataFrame]:
        return batches(_Parser(self).records(source))


RIS = Dialect(
    "RIS", "ris", "TY", r"TY {1,2}-", r"([A-Z][A-Z0-9]) {1,2}[-–—](?: |$)", end=r"ER *(?:-|$)"
)
WOS = Dialect(
    "plain text", "wos-tags", "PT", r"PT [A-Z]", r"([A-Z][A-Z0-9])(?: |$)", r"ER(?:EF)? *$", "   "
)
MEDLINE = Dialect(
    "MEDLINE",
    "medline",
    "PMID",
    r"PMID ?- ",
    r"([A-Z]{2,4}) {0,2}-(?: |$)",
    indent="      ",
    closing_tags=("SO", "BTI"),
)
ENDNOTE = Dialect("tagged", "endnote-tags", "0", r"%0 ", r"%(\S)(?: |$)")


class _Parser:
    def __init__(self, dialect: Dialect) -> None:
        layout = LAYOUTS[dialect.layout]
        self._dialect = dialect
        self._form = Form(layout, dialect.syntax, layout.names)
        self._tag = re.compile(dialect.line).match
        self._end = re.compile(rf"\n{dialect.end}", flags=re.MULTILINE) if dialect.end else None
        self._closed_before = False
        tags = [*layout.names, *dialect.closing_tags]
        # Most lines are authors and references. Dropping them unparsed halves the time.
        wanted = "|".join(map(re.escape, tags))
        unwanted = rf"\n(?!%?(?:{wanted})\W){dialect.line}"
        self._unwanted = re.compile(rf"{unwanted}.*(?:\n(?!{dialect.line}).*)*+", re.MULTILINE)
        self._repeated = {tag for field in _REPEATED_FIELDS for tag in layout.fields.get(field, ())}

    def records(self, source: Source) -> Iterator[Record]:
        for block in blocks(source, self._dialect.start):
            text, *after = self._end.split(block.text) if self._end else [block.text]
            if self._end and block.is_last and not after:
                raise cut_short(block.place, "the record that starts here has no ER line")
            yield self._form, self._cells(text, block)
            for stray in after[:-1]:
                if stray.strip():
                    yield (
                        self._form,
                        f"malformed: no {self._dialect.first_tag} line, after {block.place}",
                    )

    def _cells(self, text: str, block: Block) -> list[str | None]:
        if self._dialect.indent:
            text = text.replace("\n" + self._dialect.indent, " ")
        text = self._unwanted.sub("", text)
        record = self._values(text)
        closed = any(tag in record for tag in self._dialect.closing_tags)
        if block.is_last and self._closed_before and not closed:
            raise cut_short(block.place, "the record that starts here has no SO line")
        self._closed_before = closed
        values = zip(self._form.names, map(record.get, self._form.names), strict=True)
        return [self._joined(tag, v) if isinstance(v, list) else v for tag, v in values]

    def _values(self, text: str) -> dict[str, str | list[str]]:
        """A tag that may repeat has an item for each line. Of any other, the first counts."""
        values: dict[str, Any] = {}
        tag = None
        for line in text.split("\n"):
            if start := self._tag(line):
                tag, value = start[1], line[start.end() :].strip()
            else:
                value = line.strip()
            if tag in self._repeated:
                values.setdefault(tag, []).append(value)
            elif start:
                values.setdefault(start[1], value)
            elif tag:
                values[tag] = f"{values[tag]} {value}"
        return values

    def _joined(self, tag: str, value: list[str]) -> str | None:
        layout = self._form.layout
        if tag in layout.fields["abstract"]:
            return " ".join(value)
        is_split_later = layout.separator and tag not in layout.fields["doi"]
        return ";".join(value) if is_split_later else as_list(value)
