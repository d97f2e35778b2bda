"""The facts in a list of journals: DOAJ's, Scimago's, Web of Science's, OpenAlex's or any."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from embedflow.corpus.cleaning import plain_texts
from embedflow.corpus.identifiers import issns
from embedflow.corpus.readers.layouts import name_key
from embedflow.corpus.readers.user_table import read_table
from embedflow.errors import InputError
from embedflow.journals.facts import values
from embedflow.journals.facts.table import COLUMN_NAMES, FACTS, fact_named

ISSN_COLUMNS = (
    *("issn", "eissn", "print issn", "online issn", "electronic issn", "issns", "issn_l", "pissn"),
    *("issn print", "issn online", "Journal ISSN (print version)"),
    "Journal EISSN (online version)",
)
NAME_COLUMNS = (
    *("journal", "journal name", "journal title", "source title", "full journal title"),
    *("display_name", "name", "title"),
)
NAMING_COLUMNS = (*ISSN_COLUMNS, *NAME_COLUMNS)

# In the order of precedence, after the user's own tables. Each is known by one of its columns.
_DATABASES = {
    "DOAJ": ("URL in DOAJ", "Journal EISSN (online version)"),
    "Scimago": ("Sourceid", "SJR Best Quartile"),
    values.WEB_OF_SCIENCE: ("Web of Science Categories",),
    "OpenAlex": ("is_in_doaj", "host_organization_name", "apc_prices"),
}
_PARSERS: dict[str, Callable[[str], Any]] = {
    "oa": values.open_access,
    "weeks": values.weeks,
    "quartile": values.quartile,
    "index": values.indexes,
    "publisher": lambda cell: None if values.is_blank(cell) else cell,
}


@dataclass
class JournalList:
    source: str
    precedence: tuple[int, int]
    """The lowest wins."""
    rows: pl.DataFrame
    """journal, issns, `other_fees`, and a column for each of `FACTS` that the list has."""
    unread: dict[str, list[str]] = field(default_factory=dict)
    """For each column, the cells that say something which was not understood."""


def read_list(path: Path, name: str) -> JournalList:
    """`name` is the file's, which alone says which index a list of Web of Science is of."""
    table = read_table(path, NAMING_COLUMNS)
    if table.schema.get("results") == pl.List:  # pages of OpenAlex's API
        table = table.select(pl.col("results").explode(empty_as_null=False)).unnest("results")
    found = journal_list(table, name)
    if not FACTS.keys() & {*found.rows.columns}:
        raise InputError(
            f"{name} has no column of journal facts. Name one {', '.join(FACTS)}. It has: "
            f"{', '.join(table.columns[:20])}."
        )
    return found


def journal_list(table: pl.DataFrame, name: str) -> JournalList:
    columns = _Columns(table)
    database = next((each for each, signs in _DATABASES.items() if columns.named(signs)), None)
    facts = {fact: cells for fact in FACTS if (cells := columns.fact(fact)) is not None}
    source, year, other_fees = database or name, 0, [False] * len(table)
    implied: dict[str, Sequence[Any]] = {}
    if database == "DOAJ":
        implied = {"oa": [True] * len(table), "index": [["DOAJ"]] * len(table)}
        other_fees = [bool(values.flag(cell)) for cell in columns.cells("Has other fees")]
    elif database == "Scimago":
        year = max(
            (int(y) for y in re.findall(r"\(([0-9]{4})\)", " ".join(table.columns))), default=0
        )
        source, implied = f"Scimago {year or ''}".strip(), _scimago(columns, year)
    elif database == values.WEB_OF_SCIENCE:
        implied = {"index": [_citation_indexes(name)] * len(table)}
    elif database == "OpenAlex":
        implied = _openalex(columns)
    for fact, told in implied.items():
        facts[fact] = _first_known(told, facts.get(fact, told))
    if "fee" in facts:
        facts["fee"] = [fee and values.written(fee) for fee in facts["fee"]]
    rows = named_journals(table, name).with_columns(
        pl.Series("other_fees", other_fees, pl.Boolean),
        *(pl.Series(fact, cells, FACTS[fact]) for fact, cells in facts.items()),
    )
    place = [None, *_DATABASES].index(database)
    return JournalList(source, (place, -year), rows, columns.unread)


def fact_for(
    table: pl.DataFrame, rows: pl.DataFrame, fact: str, column: str | None
) -> list[Any] | None:
    """The fact in each of a list's `rows`, from `column` if a condition names one.

    None if that column is about something else, as a "price" of low or high is.
    """
    columns = _Columns(table)
    named = columns.parsed(fact, column) if column else []
    # In DOAJ's list the column APC says yes or no, and another has the amount.
    if any(any(value.values()) if isinstance(value, dict) else value for value in named):
        return named
    if columns.unread and all(value is None for value in named):
        return None
    return rows[fact].to_list() if fact in rows.columns else [None] * len(rows)


def named_journals(table: pl.DataFrame, name: str) -> pl.DataFrame:
    """Each row's `journal` and its list of `issns`."""
    columns = _Columns(table)
    numbers, names = columns.named(ISSN_COLUMNS), columns.named(NAME_COLUMNS)
    if not numbers and not names:
        raise InputError(
            f"{name} needs a column named journal or issn. It has: {', '.join(table.columns[:20])}."
        )
    nothing = pl.repeat(None, len(table), dtype=pl.String, eager=True)
    listed = (issns(columns.text(column)) for column in numbers)
    joined = pl.concat_str(nothing, *listed, separator="; ", ignore_nulls=True)
    return pl.select(
        journal=pl.coalesce(*map(columns.text, names), nothing),
        issns=joined.str.extract_all("[0-9X-]{9}").list.unique(maintain_order=True),
    )


class _Columns:
    def __init__(self, table: pl.DataFrame) -> None:
        self.table = table
        self.unread: dict[str, list[str]] = {}

    def named(self, names: Sequence[str]) -> list[str]:
        present = {name_key(column): column for column in reversed(self.table.columns)}
        return [present[key] for key in map(name_key, names) if key in present]

    def text(self, column: str) -> pl.Series:
        cells = self.table[column]
        if cells.dtype == pl.List:
            cells = cells.cast(pl.List(pl.String)).list.join("; ")
        cells = (cells.round(2) if cells.dtype.is_float() else cells).cast(pl.String)
        # Scimago writes "&amp;". A plain "None" may be a fee, and must not become unknown.
        return cells.zip_with(~cells.str.contains("&").fill_null(False), plain_texts(cells))

    def cells(self, *names: str) -> list[str]:
        found = self.named(names)
        return self.text(found[0]).fill_null("").to_list() if found else [""] * len(self.table)

    def fact(self, fact: str) -> list[Any] | None:
        """Each row's value, from the first of the fact's columns that has one."""
        keys = [name_key(name) for name in COLUMN_NAMES[fact]]
        own = [column for column in self.table.columns if fact_named(column) == fact]
        own.sort(key=lambda column: keys.index(name_key(values.split_currency(column)[0])))
        parsed = [self.parsed(fact, column) for column in own]
        if fact == "fee" and len(parsed) > 1:  # such as "APC (EUR)" beside "APC (USD)"
            return [_all_quotes(fees) for fees in zip(*parsed, strict=True)]
        if fact == "index" and (ticked := self._ticked_indexes()):
            parsed += ticked
            return [sum(filter(None, row), []) or None for row in zip(*parsed, strict=True)]  # noqa: RUF017
        return _first_known(*parsed) if parsed else None

    def parsed(self, fact: str, column: str) -> list[Any]:
        cells = self.text(column).fill_null("").to_list()
        if fact == "fee":
            stated = values.split_currency(column)[1]
            currencies = self.cells("currency", "apc currency", "fee currency")
            parsed = [
                values.prices(c, stated or own) for c, own in zip(cells, currencies, strict=True)
            ]
        else:
            known = {cell: _PARSERS[fact](cell) for cell in set(cells)}
            parsed = [known[cell] for cell in cells]
        if unread := [
            cell
            for cell, value in zip(cells, parsed, strict=True)
            if value is None and not values.is_blank(cell) and values.flag(cell) is None
        ]:
            self.unread[column] = unread
        return parsed

    def _ticked_indexes(self) -> list[list[list[str] | None]]:
        """Columns such as "Scopus" that say yes or no."""
        return [
            [[index] if values.flag(cell) else None for cell in self.cells(*names)]
            for index in values.INDEXES
            if self.named(names := (index, f"in {index}", f"is in {index}"))
        ]


def _first_known(*columns: Sequence[Any]) -> list[Any]:
    rows = zip(*columns, strict=True)
    return [next((value for value in row if value is not None), None) for row in rows]


def _all_quotes(fees: Sequence[values.Prices | None]) -> values.Prices | None:
    first, *others = [fee for fee in fees if fee] or [{}]
    for other in others if "" not in first else ():
        first = first | {name: price for name, price in other.items() if name and name not in first}
    return first or None


def _scimago(columns: _Columns, year: int) -> dict[str, Sequence[Any]]:
    last_covered = (max(re.findall("[0-9]{4}", c), default=year) for c in columns.cells("Coverage"))
    is_diamond = map(values.flag, columns.cells("Open Access Diamond"))
    return {
        # A category's list gives the quartile in that category, and other lists the best one.
        "quartile": [values.quartile(cell) for cell in columns.cells("Categories")],
        # A title that Scopus has dropped stays in the list for three years.
        "index": [["Scopus"] if int(last) >= year else None for last in last_covered],
        "fee": [{"": 0} if diamond else None for diamond in is_diamond],
    }


def _citation_indexes(file_name: str) -> list[str]:
    words = re.sub(r"[_-]", " ", file_name.casefold())
    ways = values.CITATION_INDEXES.items()
    named = [index for index, way in ways if re.search(rf"(?<![a-z])(?:{way})(?![a-z])", words)]
    # "Social Science Citation Index" holds the name of another, so the first alone counts.
    is_one = len(named) == 1 or (named and "citation index" in words)
    return named[:1] if is_one else [values.WEB_OF_SCIENCE]


def _openalex(columns: _Columns) -> dict[str, Sequence[Any]]:
    if columns.table.schema.get("apc_prices") != pl.List:
        return {}
    quoted = (
        "; ".join(f"{each['price']} {each['currency']}" for each in listed or ())
        for listed in columns.table["apc_prices"].to_list()
    )
    dollars = (values.prices(cell, "USD") for cell in columns.cells("apc_usd"))
    return {
        "fee": [_all_quotes(fees) for fees in zip(map(values.prices, quoted), dollars, strict=True)]
    }
