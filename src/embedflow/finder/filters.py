"""Which journals a question means: by name, publisher, activity or a table of the user's."""

import operator
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

import numpy as np
import polars as pl

from embedflow.characters import whole_characters
from embedflow.corpus.journals import journal_rows
from embedflow.corpus.publishers import publisher_names
from embedflow.errors import InputError

_NAMING_COLUMNS = (
    *("issn", "eissn", "print issn", "online issn", "electronic issn"),
    *("journal", "journal name", "journal title", "source title", "name", "title"),
)
_NAMES_SHOWN = 20

_LONGEST_NAME = 300

_ORDERS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
_CONDITION = re.compile(r"([^<>=]+?)(<=|>=|!=|==?|<|>)(.*)", flags=re.DOTALL)
_UNITS = r"[\s'’%\p{Sc}]|(?i)usd|eur|gbp|chf"
_DECIMAL_COMMA = r",(?:[0-9]{1,2}|[0-9]{4,})$|\..*,|^-?0,"


@dataclass(frozen=True)
class AllowedJournals:
    journals: np.ndarray
    """The numbers of the candidates that pass."""
    notes: tuple[str, ...]


@dataclass(frozen=True)
class JournalFilter:
    """A journal must pass every part that is given."""

    publishers: Sequence[str] = ()
    journals: Sequence[str] = ()
    """Names or ISSNs."""
    active_since: int | None = None
    """The corpus must have an article of the journal from this year or later."""
    table: str | Path | pl.DataFrame | None = None
    """The user's own journals: a table with a journal or ISSN column, or a plain list."""
    where: Sequence[str] = ()
    """Conditions on that table's columns, such as "apc<=2000"."""

    def select(self, candidates: pl.DataFrame) -> AllowedJournals:
        passes, notes = np.ones(len(candidates), bool), list[str]()
        if self.publishers:
            passes &= published_by(candidates, _listed(self.publishers))
        if self.journals:
            passes &= _in_table(
                candidates, pl.DataFrame({"journal": _listed(self.journals)}), notes
            )
        if self.active_since is not None:
            passes &= _active(candidates, self.active_since)
        if self.table is not None:
            passes &= _in_table(candidates, _read(self.table), notes, _listed(self.where))
        elif self.where:
            raise InputError("A condition needs your table of journals (--journals FILE).")
        if not passes.any():
            raise InputError(" ".join(["No candidate journal passes the filters.", *notes]))
        return AllowedJournals(np.flatnonzero(passes), tuple(notes))


def _listed(given: Sequence[str]) -> list[str]:
    return list(map(whole_characters, [given] if isinstance(given, str) else given))


def _active(candidates: pl.DataFrame, year: int) -> np.ndarray:
    latest = candidates.select(pl.max("last_year")).item()
    if latest is None or latest < year:
        extent = "gives no years" if latest is None else f"ends in {latest}"
        raise InputError(f"The corpus {extent}, so it cannot tell who has published since {year}.")
    return (candidates["last_year"] >= max(year, 0)).fill_null(False).to_numpy()


def _in_table(
    candidates: pl.DataFrame, table: pl.DataFrame, notes: list[str], where: Sequence[str] = ()
) -> np.ndarray:
    by_name = {column.name.strip().lower(): column.cast(pl.String) for column in table}
    columns = [by_name[name] for name in _NAMING_COLUMNS if name in by_name]
    if not columns:
        raise InputError("The table of journals needs a column named journal or issn.")
    numbers = pl.select(pl.coalesce(journal_rows(candidates, c) for c in columns)).to_series()
    wanted = pl.repeat(True, len(table), eager=True)
    for condition in where:
        wanted &= meets(table, condition, notes)
    names = pl.select(pl.coalesce(reversed(columns))).to_series()
    if unknown := names.filter(wanted & numbers.is_null()).drop_nulls().to_list():
        more = f" and {len(unknown) - _NAMES_SHOWN:,} more" if len(unknown) > _NAMES_SHOWN else ""
        hint = did_you_mean(unknown[0], candidates["journal"]) if len(unknown) == 1 else ""
        notes.append(f"Not among the candidates: {'; '.join(unknown[:_NAMES_SHOWN])}{more}.{hint}")
    return np.isin(np.arange(len(candidates)), numbers.filter(wanted).drop_nulls())


def _read(given: str | Path | pl.DataFrame) -> pl.DataFrame:
    if isinstance(given, pl.DataFrame):
        return given
    from embedflow.corpus.readers.user_table import read_list_or_table  # slow to import

    return read_list_or_table(Path(given).expanduser(), _NAMING_COLUMNS)


def find_journal(journals: pl.DataFrame, name: str) -> int:
    name = whole_characters(name)
    number = journal_rows(journals, pl.Series([name])).item()
    if number is None:
        raise InputError(
            f"{name!r} is not among the finder's {len(journals):,} journals."
            f"{did_you_mean(name, journals['journal'])} One with too few articles in the corpus "
            "(split.min_articles) is not a candidate."
        )
    return number


def published_by(journals: pl.DataFrame, wanted: Sequence[str]) -> np.ndarray:
    """Whether each candidate has one of these publishers, under any spelling or imprint."""
    known = journals["publisher"].drop_nulls().unique().sort().to_list()
    if not known:
        raise InputError("The corpus names no publishers. Export that field too, and run again.")
    names = publisher_names(dict.fromkeys([*known, *wanted], 1))
    present = {names[publisher] for publisher in known}
    for publisher in wanted:
        if names[publisher] not in present:
            hint = did_you_mean(publisher, known)
            raise InputError(f"No candidate journal has the publisher {publisher!r}.{hint}")
    chosen = {names[publisher] for publisher in wanted}
    return np.array([names.get(publisher) in chosen for publisher in journals["publisher"]])


def did_you_mean(name: str, choices: Iterable[str]) -> str:
    typed, by_folded = name[:_LONGEST_NAME].lower(), {each.lower(): each for each in choices}
    containing = sorted((each for each in by_folded if typed and typed in each), key=len)
    nearest = containing[:3] or get_close_matches(typed, by_folded, n=3)
    return f" Did you mean {' or '.join(by_folded[each] for each in nearest)}?" if nearest else ""


def meets(table: pl.DataFrame, condition: str, notes: list[str]) -> pl.Series:
    """Whether each row meets it. Letter case is ignored. Doubts are added to `notes`."""
    parsed = _CONDITION.fullmatch(condition)
    if not parsed:
        raise InputError(f"{condition!r} is no condition. Write one like 'apc<=2000' or 'oa=yes'.")
    name, sign, value = (part.strip(" \"'") for part in parsed.groups())
    column = next((c for c in table.columns if c.strip().lower() == name.lower()), None)
    if column is None:
        raise InputError(f"The journal table has no column {name!r}: {', '.join(table.columns)}.")
    cells = table[column].cast(pl.String).fill_null("").str.strip_chars()
    numbers, number = _numbers(cells), _numbers(pl.Series([value])).item()
    if number is not None and (doubt := _doubtful(cells)):
        notes.append(f"In the column {column}, the comma of {doubt} is read as marking thousands.")
    if sign not in _ORDERS:
        is_equal = (cells.str.to_lowercase() == value.lower()) | (numbers == pl.Series([number]))
        return is_equal.fill_null(False) != (sign == "!=")
    if number is None:
        raise InputError(f"{sign} needs a number, and {value!r} in {condition!r} is none.")
    if numbers.has_nulls():
        notes.append(f"Rows without a number for {column} are left out: {numbers.null_count():,}.")
    return _ORDERS[sign](numbers, number).fill_null(False)


def _numbers(cells: pl.Series) -> pl.Series:
    """One cell with a decimal comma tells how the whole column is written."""
    bare = cells.str.replace_all(_UNITS, "")
    marks = {".": "", ",": "."} if bare.str.contains(_DECIMAL_COMMA).any() else {",": ""}
    return bare.str.replace_many(marks).cast(pl.Float64, strict=False).fill_nan(None)


def _doubtful(cells: pl.Series) -> str | None:
    bare = cells.str.replace_all(_UNITS, "")
    if bare.str.contains(rf"{_DECIMAL_COMMA}|\.[0-9]|,.*,").any():
        return None
    return next(iter(cells.filter(bare.str.contains(r"^[0-9]+,[0-9]{3}$"))), None)
