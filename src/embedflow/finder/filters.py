"""Which of the candidate journals may be suggested."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from embedflow.characters import whole_characters
from embedflow.corpus.journal_lookup import journal_rows
from embedflow.errors import InputError
from embedflow.finder.conditions import meets
from embedflow.finder.naming import did_you_mean, published_by

_NAMING_COLUMNS = (
    *("issn", "eissn", "print issn", "online issn", "electronic issn"),
    *("journal", "journal name", "journal title", "source title", "name", "title"),
)
_NAMES_SHOWN = 20


@dataclass(frozen=True)
class Selection:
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

    def select(self, candidates: pl.DataFrame) -> Selection:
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
        return Selection(np.flatnonzero(passes), tuple(notes))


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
