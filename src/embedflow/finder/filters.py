"""Which journals a question means: by name, publisher, activity, facts or a table of the user's."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from embedflow.characters import whole_characters
from embedflow.corpus.journals import did_you_mean, journal_rows
from embedflow.corpus.publishers import publisher_names
from embedflow.errors import InputError
from embedflow.journals.facts.conditions import Condition
from embedflow.journals.facts.table import FACTS
from embedflow.phrases import counted, first_few

_NAMES_SHOWN = 20
_BETWEEN_PUBLISHERS = re.compile(r"(?i)[;|]|,(?!\s*(?:inc|ltd|llc|co)\b)| or ")
_AND = re.compile(r"(?i) and | & | ?[+/] ?")


Others = pl.DataFrame | None
"""The corpus's journals that are no candidates, and `why`. A finder of format 1 knows none."""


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
    """Conditions such as "fee<=2000", on that table's columns or else on the journals' facts."""

    def select(self, candidates: pl.DataFrame, others: Others = None) -> AllowedJournals:
        passes, notes = np.ones(len(candidates), bool), list[str]()
        if self.publishers:
            passes &= published_by(candidates, _listed(self.publishers))
        if self.journals:
            passes &= _among(candidates, others, pl.Series(_listed(self.journals)), notes)
        if self.active_since is not None:
            passes &= _active(candidates, self.active_since)
        conditions = [Condition.parse(text) for text in _listed(self.where)]
        if self.table is not None:
            passes &= _in_table(candidates, others, self.table, conditions, notes)
        else:
            for condition in conditions:
                passes &= _meet(_stated(candidates, condition), condition, notes)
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


def _stated(candidates: pl.DataFrame, condition: Condition) -> list[Any]:
    """What the run's facts say of each candidate."""
    if condition.fact is None:
        raise InputError(
            f"{condition.name!r} is none of the journal facts ({', '.join(FACTS)}), so a condition "
            "on it needs your table of journals (--journals FILE)."
        )
    if condition.fact not in candidates.columns:
        return [None] * len(candidates)
    return candidates[condition.fact].to_list()


def _meet(known: list[Any], condition: Condition, notes: list[str]) -> np.ndarray:
    if known and all(value is None for value in known):
        raise InputError(
            f"No candidate journal's {condition.name} is known. Run with --set "
            "journals.facts=FILE, or give a table with that column (--journals FILE)."
        )
    if condition.fact != "publisher" or not known:
        return np.array(condition.on_fact(known, notes) if known else [], bool)
    publishers = pl.Series("publisher", known, pl.String)
    named = published_by(publishers.to_frame(), [condition.value])
    return (named == condition.wants_equal) & publishers.is_not_null().to_numpy()


def _in_table(
    candidates: pl.DataFrame,
    others: Others,
    given: str | Path | pl.DataFrame,
    conditions: Sequence[Condition],
    notes: list[str],
) -> np.ndarray:
    from embedflow.journals.facts.lists import fact_for, journal_list  # slow to import
    from embedflow.journals.facts.matching import match

    table = _read(given)
    name = "The table of journals" if isinstance(given, pl.DataFrame) else Path(given).name
    listed = journal_list(table, name).rows
    rows = match(candidates, listed).rows
    wanted, passes = np.ones(len(table), bool), np.ones(len(rows), bool)
    for condition in conditions:
        column = condition.column_of(table.columns)
        if condition.fact and (own := fact_for(table, listed, condition.fact, column)) is not None:
            stated = _stated(candidates, condition)
            known = [_said(condition.fact, [own[r] for r in rows[j]], stated[j]) for j in rows]
            passes &= _meet(known, condition, notes)
        elif column:
            wanted &= np.array(condition.on_cells(table[column], notes), bool)
        else:
            columns = ", ".join(table.columns)
            raise InputError(f"The journal table has no column {condition.name!r}: {columns}.")
    is_known = np.isin(np.arange(len(table)), [row for own in rows.values() for row in own])
    names = listed["journal"].fill_null(listed["issns"].list.first())
    _note_unknown(candidates, others, names.filter(wanted & ~is_known), notes)
    passing = [j for j, ok in zip(rows, passes, strict=True) if ok and wanted[rows[j]].any()]
    return np.isin(np.arange(len(candidates)), passing)


def _said(fact: str, in_table: list[Any], stated: Any) -> Any:
    """As among the lists of `journals.facts`, with the user's table first."""
    given = [value for value in in_table if value is not None]
    if fact == "index":
        return [index for indexes in (*given, stated or ()) for index in indexes] or None
    if not given:
        return stated
    return min(given) if fact == "quartile" else given[0]


def _among(
    candidates: pl.DataFrame, others: Others, names: pl.Series, notes: list[str]
) -> np.ndarray:
    numbers = journal_rows(candidates, names)
    _note_unknown(candidates, others, names.filter(numbers.is_null()), notes)
    return np.isin(np.arange(len(candidates)), numbers.drop_nulls())


def _note_unknown(
    candidates: pl.DataFrame, others: Others, names: pl.Series, notes: list[str]
) -> None:
    if unknown := names.drop_nulls().to_list():
        hint = ""
        if len(unknown) == 1:
            why = _why_no_candidate(others, unknown[0])
            hint = f" {why}" if why else did_you_mean(unknown[0], candidates["journal"])
        notes.append(f"Not among the candidates: {first_few(unknown, _NAMES_SHOWN)}.{hint}")


def _read(given: str | Path | pl.DataFrame) -> pl.DataFrame:
    if isinstance(given, pl.DataFrame):
        return given
    from embedflow.corpus.readers.user_table import read_list_or_table  # slow to import
    from embedflow.journals.facts.lists import NAMING_COLUMNS

    return read_list_or_table(Path(given).expanduser(), ("journal", *NAMING_COLUMNS))


def find_journal(journals: pl.DataFrame, name: str, others: Others = None) -> int:
    name = whole_characters(name)
    number = journal_rows(journals, pl.Series([name])).item()
    if number is None:
        raise InputError(
            _why_no_candidate(others, name)
            or f"{name!r} is not among the finder's {len(journals):,} journals."
            + did_you_mean(name, journals["journal"])
        )
    return number


def _why_no_candidate(others: Others, name: str) -> str | None:
    if others is None or (row := journal_rows(others, pl.Series([name])).item()) is None:
        return None
    journal, articles, why = others.select("journal", "articles", "why").row(row)
    return f"{journal} has {counted(articles, 'article')} in the corpus, {why}"


def published_by(journals: pl.DataFrame, wanted: Sequence[str]) -> np.ndarray:
    """Whether each candidate has one of these publishers, under any spelling or imprint."""
    known = journals["publisher"].drop_nulls().unique().sort().to_list()
    if not known:
        raise InputError("The corpus names no publishers. Export that field too, and run again.")
    parts = {part for text in wanted for part in _pieces(text, _BETWEEN_PUBLISHERS)}
    pieces = {piece for part in parts for piece in _pieces(part, _AND)}
    names = publisher_names(dict.fromkeys([*known, *wanted, *parts, *pieces], 1))
    present = {names[publisher] for publisher in known}
    spelled = {publisher.casefold() for publisher in known}

    def meant(text: str) -> set[str]:
        """One text may name several, and one name may have a comma or "and" in it."""
        if text.strip().casefold() in spelled:
            return {names[text]}
        chosen = set()
        for part in _pieces(text, _BETWEEN_PUBLISHERS):
            several = {names[piece] for piece in _pieces(part, _AND)}
            if not several <= present and names[part] not in present:
                hint = did_you_mean(part, known)
                raise InputError(f"No candidate journal has the publisher {part!r}.{hint}")
            chosen |= several if several <= present else {names[part]}
        return chosen

    chosen = set().union(*map(meant, wanted))
    return np.array([names.get(publisher) in chosen for publisher in journals["publisher"]])


def _pieces(text: str, between: re.Pattern[str]) -> list[str]:
    return [piece.strip() for piece in between.split(text) if piece.strip()] or [text]
