"""From the cells of a file, under its own names, to cleaned records in the article schema."""

import json
from collections import defaultdict
from collections.abc import Mapping
from functools import reduce
from typing import Any

import polars as pl

from embedflow.corpus import identifiers
from embedflow.corpus.cleaning import LIST_SEPARATOR, clean_abstracts, plain_texts
from embedflow.corpus.columns import amend, map_distinct
from embedflow.corpus.keywords import clean_keywords
from embedflow.corpus.languages import detected, language_codes, look_english
from embedflow.corpus.publishers import CUT_NAME
from embedflow.corpus.readers.layouts import Layout, name_key
from embedflow.corpus.references import reference_lists
from embedflow.corpus.schema import ARTICLE
from embedflow.fields import FIELDS

INVERTED_INDEX = "abstract_inverted_index"

_MESH_NAMES = {"mh", "mesh", "meshterms"}
# These databases reach users through Web of Science, with indexers' terms under the authors' tag.
_INDEXED_IDS = r"^(?:ZOOREC|CABI|BCI|BIOSIS|BIOABS|FSTA):"


def to_articles(cells: pl.DataFrame, layout: Layout, syntax: str) -> pl.DataFrame:
    """The schema's columns, and `format`, `mapped` (the user's columns in use) and `fault`."""
    given = Cells(cells, layout)
    articles = {field.name: given.cleaned(field.name) for field in FIELDS}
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
        self._cleaned: dict[str, pl.Series] = {}
        self._columns: dict[str, list[pl.Series]] = defaultdict(list)
        for column in cells.get_columns():
            if column.null_count() < cells.height:
                self._columns[name_key(column.name)].append(column)

    def cleaned(self, name: str) -> pl.Series:
        if name not in self._cleaned:
            cleaner = next(field.cleaner for field in FIELDS if field.name == name)
            self._cleaned[name] = getattr(self, cleaner)(name).cast(ARTICLE[name])
        return self._cleaned[name]

    def raw(self, field: str) -> list[pl.Series]:
        keys = dict.fromkeys(map(name_key, self._layout.fields.get(field, ())))
        return [reduce(_filled, self._columns[key]) for key in keys if key in self._columns]

    def texts(self, field: str) -> list[pl.Series]:
        return [_as_text(column) for column in self.raw(field)]

    def coalesced(self, columns: list[pl.Series]) -> pl.Series:
        if not columns:
            return pl.repeat(None, self._height, eager=True)
        return columns[0] if len(columns) == 1 else pl.select(pl.coalesce(columns)).to_series()

    def first(self, field: str) -> pl.Series:
        """The first value that is no placeholder, as plain text."""
        firsts = [
            amend(c, c.str.ends_with(LIST_SEPARATOR), _first_items) for c in self.texts(field)
        ]
        return self.coalesced(list(map(plain_texts, firsts))).cast(pl.String)

    def joined(self, field: str) -> pl.Series:
        columns = self.texts(field)
        joined = _joined(pl.DataFrame(columns)) if len(columns) > 1 else self.coalesced(columns)
        return joined.cast(pl.String).alias(field)

    def keywords(self, field: str) -> pl.Series:
        lists = self._lists(field)
        is_indexed = self.cleaned("id").str.contains(_INDEXED_IDS).fill_null(False)
        if field == "undivided_keywords" or not is_indexed.any():
            return lists
        if field == "author_keywords":
            return lists.list.head(0).zip_with(is_indexed, lists)
        terms = self.joined("author_keywords").str.replace_all(r"\]\.?|\[|(?:^| )/|\.$", ";")
        both = pl.select(pl.concat_list(clean_keywords(terms, ";"), lists)).to_series()
        return both.list.unique(maintain_order=True).zip_with(is_indexed, lists)

    def _lists(self, field: str) -> pl.Series:
        lists = [self._keywords(column) for column in self.raw(field)]
        if not lists:
            return pl.Series([[]], dtype=ARTICLE[field]).new_from_index(0, self._height)
        return lists[0] if len(lists) == 1 else pl.select(pl.concat_list(lists)).to_series()

    def identifier(self, field: str) -> pl.Series:
        """Spreadsheets turn whole numbers into decimals."""
        return self.first(field).str.replace(r"^([0-9]{1,12})\.0$", "$1")

    def title(self, field: str) -> pl.Series:
        """With its subtitle, and in English if the abstract is."""
        titles = self.first(field)
        if self.raw("subtitle"):
            subtitles = self.first("subtitle")
            whole = titles.str.strip_chars_end(":. ") + ": " + subtitles
            is_new = ~titles.str.ends_with(pl.lit(subtitles))
            titles = whole.zip_with(is_new.fill_null(False), titles)
        for other in map(plain_texts, self.texts("translated_title")):
            fits = look_english(self.cleaned("abstract")) & look_english(other)
            titles = other.zip_with((fits & ~look_english(titles)).fill_null(False), titles)
        return titles

    def source_kind(self, field: str) -> pl.Series:
        names = self.first("journal")
        return identifiers.source_kinds(self.joined(field), names, self.cleaned("type"))

    def of_journal(self, field: str) -> pl.Series:
        return self._if_in_journal(self.first(field))

    def publisher(self, field: str) -> pl.Series:
        """Scopus cuts names short, as in "Royal Society of"."""
        names = self.of_journal(field)
        return names.set(names.str.contains(CUT_NAME).fill_null(False), None)

    def language(self, field: str) -> pl.Series:
        stated = language_codes(self.joined(field))
        texts = self.coalesced([self.cleaned("abstract"), self.cleaned("title")])
        return amend(stated, stated.is_null(), lambda _: detected(texts.filter(stated.is_null())))

    def revision(self, field: str) -> pl.Series:
        return self.joined(field).str.replace_all(r"[^0-9]", "").replace("", None)

    def abstract(self, field: str) -> pl.Series:
        return self.coalesced([_abstracts(each) for each in self.texts(field)])

    def whole(self, field: str) -> pl.Series:
        return plain_texts(self.joined(field))

    def issns(self, field: str) -> pl.Series:
        return self._if_in_journal(identifiers.issns(self.joined(field)))

    def year(self, field: str) -> pl.Series:
        return self.coalesced([identifiers.years(each) for each in self.texts(field)])

    def doi(self, field: str) -> pl.Series:
        return self.coalesced([identifiers.dois(each) for each in self.texts(field)])

    def document_type(self, field: str) -> pl.Series:
        return identifiers.document_types(self.joined(field), self.cleaned("title"))

    def origin(self, field: str) -> pl.Series:
        hints = _joined(pl.DataFrame([self.joined("id"), self.joined("hint")]))
        return identifiers.origins(self.joined(field), hints, self._layout.origin)

    def retraction(self, field: str) -> pl.Series:
        return identifiers.retractions(
            self.joined(field), self.joined("type"), self.cleaned("title")
        )

    def keyword_lists(self, field: str) -> pl.Series:
        return self.coalesced([each for each in self.raw(field) if each.dtype == ARTICLE[field]])

    def references(self, field: str) -> pl.Series:
        return self.coalesced(list(map(reference_lists, self.raw(field))))

    def _if_in_journal(self, values: pl.Series) -> pl.Series:
        is_none = self.cleaned("source_kind").is_in(identifiers.NO_JOURNALS)
        return values.set(is_none.fill_null(False), None)

    def _keywords(self, column: pl.Series) -> pl.Series:
        cells = column if column.dtype == pl.List(pl.String) else _as_text(column)
        lists = clean_keywords(cells, self._layout.separator)
        if name_key(column.name) not in _MESH_NAMES:
            return lists
        descriptors = lists.list.eval(pl.element().str.replace(r" ?/.*", ""))
        return descriptors.list.unique(maintain_order=True)


def _filled(first: pl.Series, second: pl.Series) -> pl.Series:
    """Tables that were joined may have "Title" beside "title"."""
    if first.dtype != second.dtype:
        first, second = _as_text(first), _as_text(second)
    return first.zip_with(first.is_not_null(), second)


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
