"""Formats with a tag before each field, such as RIS, Web of Science text and MEDLINE."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from embedflow.corpus.cleaning import LIST_SEPARATOR, as_list
from embedflow.corpus.readers.layouts import LAYOUTS, Columns
from embedflow.corpus.readers.records import Record, form_of
from embedflow.corpus.readers.source import Block, Source, blocks, cut_short
from embedflow.fields import KEYWORD_COLUMNS

_LISTED_FIELDS = ("doi", "references")
_REPEATED_FIELDS = ("abstract", "issn", "type", "hint", *_LISTED_FIELDS, *KEYWORD_COLUMNS.values())
_TWO_LETTERS = r"([A-Z][A-Z0-9])(?: |$)"
_INDEXERS_TERMS = re.compile(r"\nOTO - (?!NOTNLM).*(?:\nOT  -.*)+")


@dataclass(frozen=True)
class Dialect:
    syntax: str
    layout: str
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

    starts_anywhere: bool = False
    """Whether other tags may come before the first line, or stand in for it."""
    amend: Callable[[str], str] = str
    """For tags whose meaning depends on their neighbours."""
    list_tag: str | None = None
    """The tag whose indented lines are items, and not one wrapped line."""

    def is_in(self, opening: str) -> bool:
        signs = [rf"\n{self.start}.*\n\s*{self.line}"]
        if self.starts_anywhere:
            signs.append(rf"\n{self.line}.*\n{self.end}")
        return any(re.search(sign, f"\n{opening}", flags=re.MULTILINE) for sign in signs)

    def read(self, source: Source, columns: Columns) -> Iterator[Record]:
        return _Parser(self).records(source)


def _as_owned(medline: str) -> str:
    """Other terms are the authors' only under NOTNLM, and another abstract counts in English."""
    if "\nOAB" in medline:
        medline = re.sub(r"\nOAB -.*(?=\nOABL- (?!eng))", "", medline)
    return _INDEXERS_TERMS.sub(lambda terms: terms[0].replace("\nOT  -", "\nMH  -"), medline)


def _with_references(ris: str) -> str:
    """Scopus gives them as a note."""
    return re.sub(r"\nN1 {1,2}[-–—] References: ", "\nCR  - ", ris)


RIS = Dialect(
    "RIS",
    "ris",
    r"TY {1,2}-",
    r"([A-Z][A-Z0-9]) {1,2}[-–—](?: |$)",
    end=r"ER *(?:-|$)",
    starts_anywhere=True,
    amend=_with_references,
)
DIALECTS = (
    Dialect(
        "MEDLINE",
        "medline",
        r"PMID ?- ",
        r"([A-Z]{2,4}) {0,2}-(?: |$)",
        indent="      ",
        closing_tags=("SO", "BTI"),
        amend=_as_owned,
    ),
    RIS,
    Dialect(
        "plain text", "wos-tags", r"PT [A-Z]", _TWO_LETTERS, r"ER(?:EF)? *$", "   ", list_tag="CR"
    ),
    Dialect("tagged", "endnote-tags", r"%0 ", r"%(\S)(?: |$)"),
    Dialect("tagged", "refworks-tags", r"RT [A-Z]", _TWO_LETTERS),
    Dialect("plain text", "cochrane", r"Record #[0-9]+ of ", r"([A-Z]{2,3}):(?: |$)"),
    Dialect("tagged", "noteexpress", r"\{Reference Type\}", r"\{([\w /]+)\}: ?"),
)


class _Parser:
    def __init__(self, dialect: Dialect) -> None:
        layout = LAYOUTS[dialect.layout]
        self._dialect = dialect
        self._form = form_of(layout, dialect.syntax, layout.names)
        self._tag = re.compile(dialect.line).match
        self._end = re.compile(rf"\n{dialect.end}", flags=re.MULTILINE) if dialect.end else None
        self._closed_before = False
        tags = [*layout.names, *dialect.closing_tags]
        # Most lines are authors and addresses. Dropping them unparsed halves the time.
        wanted = "|".join(map(re.escape, tags))
        unwanted = rf"\n(?![%{{]?(?:{wanted})\W){dialect.line}"
        self._unwanted = re.compile(rf"{unwanted}.*(?:\n(?!{dialect.line}).*)*+", re.MULTILINE)
        self._list = re.compile(rf"\n{dialect.list_tag} .*(?:\n{dialect.indent}.*)*+")
        self._listed = {tag for field in _LISTED_FIELDS for tag in layout.fields.get(field, ())}
        self._repeated = {tag for field in _REPEATED_FIELDS for tag in layout.fields.get(field, ())}

    def records(self, source: Source) -> Iterator[Record]:
        if self._dialect.starts_anywhere:
            yield from self._records_by_end(source)
            return
        for block in blocks(source, self._dialect.start):
            text, *after = self._end.split(block.text) if self._end else [block.text]
            if self._end and block.is_last and not after:
                raise cut_short(block.place, "the record that starts here has no ER line")
            yield self._form, self._cells(text, block)
            for stray in after[:-1]:
                if stray.strip():
                    yield (
                        self._form,
                        f"malformed: no {self._dialect.start[:2]} line, after {block.place}",
                    )

    def _records_by_end(self, source: Source) -> Iterator[Record]:
        """A record runs to its last line, or to a second first line if it lacks that."""
        dialect = self._dialect
        starts = re.compile(rf"\n(?={dialect.start})")
        has_tag = re.compile(rf"^{dialect.line}", re.MULTILINE).search
        for block in blocks(source, rf"(?m:{dialect.end})", with_preamble=True):
            text = block.text.partition("\n")[2] if block.line else block.text
            if not has_tag(text):
                continue
            if block.is_last:
                if not self._unwanted.sub("", f"\n{text}").strip():
                    continue  # Ovid adds a link after each record
                last = Block(text, block.line + 1, is_last=True)
                raise cut_short(last.place, "the record that starts here has no ER line")
            before, *parts = starts.split(f"\n{text}")
            for part in [f"{before}\n{''.join(parts[:1])}", *parts[1:]]:
                yield self._form, self._cells(part, block)

    def _cells(self, text: str, block: Block) -> list[str | None]:
        if indent := self._dialect.indent:
            if self._dialect.list_tag:
                text = self._list.sub(lambda m: m[0].replace(f"\n{indent}", LIST_SEPARATOR), text)
            text = text.replace(f"\n{indent}", " ")
        text = self._unwanted.sub("", self._dialect.amend(text))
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
        is_split_later = layout.separator and tag not in self._listed
        return ";".join(value) if is_split_later else as_list(value)
