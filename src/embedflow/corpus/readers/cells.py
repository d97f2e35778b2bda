"""From the cells of a file, under its own names, to cleaned records in the article schema."""

import json
from collections.abc import Mapping
from typing import Any

import polars as pl

from embedflow.corpus import identifiers
from embedflow.corpus.cleaning import LIST_SEPARATOR, clean_abstracts, clean_keywords, plain_texts
from embedflow.corpus.columns import amend, map_distinct
from embedflow.corpus.readers.layouts import Layout, name_key
from embedflow.corpus.schema import ARTICLE
from embedflow.fields import FIELDS

INVERTED_INDEX = "abstract_inverted_index"

_MESH_NAMES = {"mh", "mesh", "meshterms"}


def to_articles(cells: pl.DataFrame, layout: Layout, syntax: str) -> pl.DataFrame:
    """The schema's columns, and `format`, `mapped` (the user's columns in use) and `fault`."""
    given = Cells(cells, layout)
    articles = {field.name: getattr(given, field.cleaner)(field.name) for field in FIELDS}
    return pl.DataFrame(articles, schema=ARTICLE, strict=False).with_columns(
        format=pl.lit(f"{layout.database} {syntax}".strip()),
        mapped=pl.lit(" ".join(sorted(layout.mapped))),
        fault=pl.lit(None, pl.String),
    )


def from_inverted_index(index: Mapping[str, Any]) -> str | None:
    """OpenAlex gives each word of an abstract with all of its positions."""
    try:
        placed = [(float(place), word) for word, places in index.items() for place in places]
    except (TypeError, ValueError, OverflowError):
        return None
    return " ".join(word for _, word in sorted(placed))


class Cells:
    """A batch of records. Each field's `cleaner` names a method here."""

    def __init__(self, cells: pl.DataFrame, layout: Layout) -> None:
        self._layout = layout
        self._height = cells.height
        self._firsts: dict[str, pl.Series] = {}
        self._columns = {
            name_key(column.name): column
            for column in reversed(cells.get_columns())
            if column.null_count() < cells.height
        }

    def raw(self, field: str) -> list[pl.Series]:
        keys = dict.fromkeys(map(name_key, self._layout.fields.get(field, ())))
        return [self._columns[key] for key in keys if key in self._columns]

    def texts(self, field: str) -> list[pl.Series]:
        return [_as_text(column) for column in self.raw(field)]

    def coalesced(self, columns: list[pl.Series]) -> pl.Series:
        if not columns:
            return pl.repeat(None, self._height, eager=True)
        return columns[0] if len(columns) == 1 else pl.select(pl.coalesce(columns)).to_series()

    def first(self, field: str) -> pl.Series:
        """The first value that is no placeholder, as plain text."""
        if field not in self._firsts:
            columns = self.texts(field)[: 1 if self._layout.aliases else None]
            firsts = [amend(c, c.str.ends_with(LIST_SEPARATOR), _first_items) for c in columns]
            self._firsts[field] = self.coalesced(list(map(plain_texts, firsts))).cast(pl.String)
        return self._firsts[field]

    def joined(self, field: str) -> pl.Series:
        columns = self.texts(field)
        joined = _joined(pl.DataFrame(columns)) if len(columns) > 1 else self.coalesced(columns)
        return joined.cast(pl.String).alias(field)

    def keywords(self, field: str) -> pl.Series:
        lists = [self._keywords(column) for column in self.raw(field)]
        if not lists:
            return pl.Series([[]], dtype=ARTICLE[field]).new_from_index(0, self._height)
        return lists[0] if len(lists) == 1 else pl.select(pl.concat_list(lists)).to_series()

    def identifier(self, field: str) -> pl.Series:
        """Spreadsheets turn whole numbers into decimals."""
        return self.first(field).str.replace(r"^([0-9]{1,12})\.0$", "$1")

    def abstract(self, field: str) -> pl.Series:
        return self.coalesced([_abstracts(each) for each in self.texts(field)])

    def whole(self, field: str) -> pl.Series:
        return plain_texts(self.joined(field))

    def issns(self, field: str) -> pl.Series:
        return identifiers.issns(self.joined(field))

    def year(self, field: str) -> pl.Series:
        return self.coalesced([identifiers.years(each) for each in self.texts(field)])

    def doi(self, field: str) -> pl.Series:
        return self.coalesced([identifiers.dois(each) for each in self.texts(field)])

    def document_type(self, field: str) -> pl.Series:
        return identifiers.document_types(self.joined(field), self.first("title"))

    def origin(self, field: str) -> pl.Series:
        hints = _joined(pl.DataFrame([self.joined("id"), self.joined("hint")]))
        return identifiers.origins(self.joined(field), hints, self._layout.origin)

    def retraction(self, field: str) -> pl.Series:
        return identifiers.retractions(self.joined(field), self.joined("type"), self.first("title"))

    def keyword_lists(self, field: str) -> pl.Series:
        return self.coalesced([each for each in self.raw(field) if each.dtype == ARTICLE[field]])

    def _keywords(self, column: pl.Series) -> pl.Series:
        cells = column if column.dtype == pl.List(pl.String) else _as_text(column)
        lists = clean_keywords(cells, self._layout.separator)
        if name_key(column.name) not in _MESH_NAMES:
            return lists
        descriptors = lists.list.eval(pl.element().str.replace(r" ?/.*", ""))
        return descriptors.list.unique(maintain_order=True)


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype == pl.List:
        return column.cast(pl.List(pl.String)).list.join(LIST_SEPARATOR) + LIST_SEPARATOR
    return column.cast(pl.String)


def _first_items(cells: pl.Series) -> pl.Series:
    return cells.str.split(LIST_SEPARATOR).list.first()


def _joined(columns: pl.DataFrame) -> pl.Series:
    return columns.select(pl.concat_str(pl.all(), separator=";", ignore_nulls=True)).to_series()


def _abstracts(cells: pl.Series) -> pl.Series:
    if name_key(cells.name) == name_key(INVERTED_INDEX):
        cells = amend(
            cells, cells.str.starts_with("{"), lambda c: map_distinct(c, _from_json_index)
        )
    return clean_abstracts(cells)


def _from_json_index(cell: str) -> str | None:
    try:
        return from_inverted_index(json.loads(cell))
    except (ValueError, RecursionError):  # spreadsheets cut long cells
        return None
