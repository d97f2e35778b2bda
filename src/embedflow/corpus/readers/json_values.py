"""JSON and JSON Lines: an array of works, a page of an API, or one work after another."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

import polars as pl

from embedflow.characters import whole_characters
from embedflow.corpus.readers.fields import INVERTED_INDEX, from_inverted_index
from embedflow.corpus.readers.json_stream import WRAPPERS, JsonStream
from embedflow.corpus.readers.layouts import LAYOUTS, Columns, identify, name_key
from embedflow.corpus.readers.records import Form, Record, as_list, batches
from embedflow.corpus.readers.source import (
    Source,
    Unreadable,
)
from embedflow.corpus.readers.tables import no_text_column

DEPTH_LIMIT = 100

_UNKNOWN = Form(LAYOUTS["table"], "JSON", ["title"])


def read(source: Source, columns: Columns) -> Iterator[pl.DataFrame]:
    with source.text() as text:
        works = (work for value in JsonStream(text) for work in _unwrapped(value))
        yield from batches(records_of(works, columns, "JSON"))


def records_of(works: Iterable[Any], columns: Columns, syntax: str) -> Iterator[Record]:
    forms: dict[tuple[Any, ...], Form] = {}

    @lru_cache(maxsize=1024)
    def form_for(keys: frozenset[str]) -> Form | None:
        layout = identify("json", keys, columns)
        if layout is None:
            return None
        return forms.setdefault(
            (layout.database, *sorted(layout.mapped)), Form(layout, syntax, layout.names)
        )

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
            yield form, [_cell(fields, name) for name in form.names]
    if strays:
        raise no_text_column(stray_names, columns)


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
