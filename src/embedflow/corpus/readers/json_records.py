"""JSON and JSON Lines, one value in memory at a time: an array of works, or a page of an API."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import IO, Any

from embedflow.characters import whole_characters
from embedflow.corpus.cleaning import as_list
from embedflow.corpus.entries import written
from embedflow.corpus.readers.cells import INVERTED_INDEX, from_inverted_index
from embedflow.corpus.readers.layouts import LAYOUTS, Columns, identify, name_key
from embedflow.corpus.readers.records import Form, Record, form_of
from embedflow.corpus.readers.source import (
    CHUNK,
    RECORD_LIMIT,
    Source,
    Unreadable,
    cut_short,
    too_large,
)
from embedflow.corpus.readers.tables import no_text_column

WRAPPERS = (
    "results",
    "items",
    "message",
    "data",
    "records",
    "works",
    "articles",
    "resultList",
    "result",
)
"""The keys under which a page of an API holds its works."""
PAGE_LIMIT = 16 * RECORD_LIMIT
"""Characters in such a page, which is read whole."""

_REMARK = r"(?://|```)[^\n]*(?:\n|$)"
SIGN = re.compile(rf'(?:\s|{_REMARK})*+(?:\{{\s*["}}]|\[\s*[{{\[\]])')

_WRAPS_A_LIST = re.compile(rf'"(?:{"|".join(WRAPPERS)})"\s*:\s*\[')
_BETWEEN_VALUES = re.compile(rf"(?:[\s,\ufeff]|{_REMARK})++")
_LAST_TOKEN = re.compile(r"[\w\\.+-]{0,12}\s*")
_DECODER = json.JSONDecoder(strict=False)

DEPTH_LIMIT = 100

_UNKNOWN = Form(LAYOUTS["table"], "JSON", ["title"])


class JsonStream:
    def __init__(self, text: IO[str]) -> None:
        self._text = text
        self._buffer = ""
        self._start = 0
        self._lines_before = 0

    def __iter__(self) -> Iterator[Any]:
        in_array = False
        while self._find_value():
            if self._buffer[self._start] == ("]" if in_array else "["):
                in_array = not in_array
                self._start += 1
            else:
                yield self._value()
        if in_array:
            raise cut_short(self._place(self._start), "the JSON array never ends")

    def _find_value(self) -> bool:
        while True:
            if gap := _BETWEEN_VALUES.match(self._buffer, self._start):
                self._start = gap.end()
            if self._start < len(self._buffer):
                return True
            if not self._read_more():
                return False

    def _value(self) -> Any:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._start)
            except json.JSONDecodeError as error:
                place = self._place(error.pos)
                # An error in the last few characters may only be a token that is cut in two.
                at_end = _LAST_TOKEN.fullmatch(self._buffer, error.pos)
                if not (at_end or error.msg.startswith("Unterminated")):
                    raise Unreadable(f"{place}: invalid JSON ({error.msg})") from error
                self._check_size(len(self._buffer))
                if not self._read_more():
                    raise cut_short(place, "a JSON value never ends") from error
            except (RecursionError, ValueError) as error:
                excess = "nested far too deep, or has an endless number"
                raise Unreadable(f"{self._place(self._start)}: the JSON is {excess}") from error
            else:
                self._check_size(end)
                self._start = end
                return value

    def _read_more(self) -> bool:
        """Doubles what is held, so that a long value is not parsed again and again."""
        more = self._text.read(max(CHUNK, len(self._buffer) - self._start))
        self._lines_before += self._buffer.count("\n", 0, self._start)
        self._buffer, self._start = self._buffer[self._start :] + more, 0
        return bool(more)

    def _check_size(self, end: int) -> None:
        size = end - self._start
        if size > RECORD_LIMIT and (
            size > PAGE_LIMIT
            or not _WRAPS_A_LIST.search(self._buffer, self._start, self._start + CHUNK)
        ):
            raise too_large(self._place(self._start))

    def _place(self, position: int) -> str:
        line = self._lines_before + self._buffer.count("\n", 0, position) + 1
        return f"line {line:,}"


def read(source: Source, columns: Columns) -> Iterator[Record]:
    with source.text() as text:
        works = (work for value in JsonStream(text) for work in _unwrapped(value))
        yield from records_of(works, columns, "JSON")


def records_of(works: Iterable[Any], columns: Columns, syntax: str) -> Iterator[Record]:
    @lru_cache(maxsize=1024)
    def form_for(keys: frozenset[str]) -> Form | None:
        layout = identify("json", keys, columns)
        return form_of(layout, syntax, layout.names) if layout else None

    # Values without article fields are faulty records if any other value is an article.
    form, strays, stray_names = _UNKNOWN, 0, list[str]()
    for work in works:
        fields = {name_key(k): v for k, v in work.items()} if isinstance(work, dict) else {}
        if own := form_for(frozenset(fields)):
            form = own
        else:
            strays += 1
            stray_names = stray_names or list(work if fields else ())
        if form is not _UNKNOWN:
            yield from [(form, "no title or abstract")] * strays
            strays = 0
        if own:
            _settle_own_updates(fields)
            _prefer_a_journal(fields)
            _write_references(fields, form.layout.fields.get("references", ()))
            yield form, [_cell(fields, name) for name in form.names]
    if strays:
        raise no_text_column(stray_names, columns)


def _settle_own_updates(fields: dict[str, Any]) -> None:
    """In Crossref, a work that updates its own DOI was changed in place, and is no notice."""
    updates = fields.get("updateto")
    if isinstance(updates, list) and all(isinstance(each, dict) for each in updates):
        doi = str(fields.get("doi")).lower()
        own = [each for each in updates if str(each.get("DOI")).lower() == doi]
        fields["updateto"] = [each for each in updates if each not in own]
        fields["updatedby"] = [fields.get("updatedby"), own]


def _write_references(fields: dict[str, Any], names: Iterable[str]) -> None:
    for key in map(name_key, names):
        if isinstance(cited := fields.get(key), list):
            fields[key] = [written(each) if isinstance(each, dict) else each for each in cited]


def _prefer_a_journal(fields: dict[str, Any]) -> None:
    """OpenAlex may give a repository as the primary location of a journal's article."""
    places = fields.get("locations")
    if isinstance(places, list) and places:
        in_journals = (
            place
            for place in (fields.get("primarylocation"), *places)
            if _leaves(place, ["source", "type"], 0) == ["journal"]
        )
        fields["primarylocation"] = next(in_journals, fields.get("primarylocation"))


def _unwrapped(value: Any) -> list[Any]:
    while isinstance(value, dict) and not {"title", "abstract", "DOI"} & value.keys():
        inner = [value[key] for key in WRAPPERS if isinstance(value.get(key), list | dict)]
        if not inner:
            break
        value = inner[0]
    return value if isinstance(value, list) else [value]


def _cell(fields: dict[str, Any], name: str) -> str | None:
    value, path = fields.get(name_key(name)), []
    if value is None and "." in name:
        first, *path = name.split(".")
        value = fields.get(name_key(first))
    if value is None:
        return None
    if name == INVERTED_INDEX and isinstance(value, dict):
        value = from_inverted_index(value)
    leaves = _leaves(value, path, 0)
    cell = (
        leaves[0] if len(leaves) == 1 and not (path or isinstance(value, list)) else as_list(leaves)
    )
    return cell if not cell or cell.isascii() else whole_characters(cell)


def _leaves(value: Any, path: list[str], depth: int) -> list[str]:
    if depth > DEPTH_LIMIT:
        raise Unreadable(f"a field of a JSON record is nested over {DEPTH_LIMIT} deep")
    if isinstance(value, list):
        return [leaf for item in value for leaf in _leaves(item, path, depth + 1)]
    if isinstance(value, dict):
        inner = value.get(path[0]) if path else value.get("name", value.get("display_name"))
        return _leaves(inner, path[1:], depth + 1)
    return [] if value is None else [str(value)]
