"""The user's own word on the corpus: articles to leave out, and journals to merge or split."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_
from pathlib import Path

import polars as pl

from embedflow.corpus import identifiers
from embedflow.corpus.cleaning import plain_texts
from embedflow.corpus.fingerprints import bare_titles, letters_of, text_hashes
from embedflow.corpus.journals import journal_keys
from embedflow.corpus.readers.user_table import read_list_or_table, read_table
from embedflow.errors import InputError

_EXCLUSION_COLUMNS = ("doi", "id", "title")
_SHOWN = 3


@dataclass(frozen=True)
class Exclusions:
    """A list that names records by DOI, id or title."""

    entries: pl.Series
    keys: dict[str, pl.Series]
    """Each entry as the value of each column that it may name."""

    @classmethod
    def read(cls, path: Path) -> "Exclusions":
        entries = plain_texts(_entries(path)).drop_nulls()
        titles = text_hashes(letters_of(bare_titles(entries)))
        return cls(entries, {"id": entries, "doi": identifiers.dois(entries), "text_hash": titles})

    @property
    def names_record(self) -> pl.Expr:
        named = (pl.col(column).is_in(keys.implode()) for column, keys in self.keys.items())
        return pl.any_horizontal(named).fill_null(False)

    def found_in(self, records: pl.DataFrame) -> pl.Series:
        """Whether each entry names one of the records."""
        found = (keys.is_in(records[column].implode()) for column, keys in self.keys.items())
        return pl.select(pl.any_horizontal(found).fill_null(False)).to_series()

    def unmatched(self, found: Sequence[pl.Series]) -> list[str]:
        """A word on the entries that were found in no batch of records."""
        return _unmatched("corpus.exclude", self.entries.filter(~reduce(or_, found)))


def with_journal_rules(pairs: pl.DataFrame, path: Path) -> tuple[pl.DataFrame, list[str]]:
    """Give each `journal` and `issn` that a rule matches its journal, and mark it as `placed`."""
    targets = _journal_rules(path)
    used, chosen = set(), []
    for key, listed in zip(journal_keys(pairs["journal"]), pairs["issn"], strict=True):
        issns = listed.split("; ") if listed else []
        # The most specific rule wins.
        fitting = [*((key, issn) for issn in issns), *((None, issn) for issn in issns), (key, None)]
        matched = [rule for rule in fitting if rule in targets]
        used.update(matched)
        chosen.append(targets[matched[0]] if matched else None)
    names = pl.Series(chosen, dtype=pl.String)
    placed = pairs.with_columns(journal=pl.coalesce(names, "journal"), placed=names.is_not_null())
    unused = pl.Series([targets[rule] for rule in targets if rule not in used], dtype=pl.String)
    return placed, _unmatched("corpus.journals", unused)


def _journal_rules(path: Path) -> dict[tuple[str | None, str | None], str]:
    """The journal for each name's key and ISSN, either of which may be None."""
    table = read_table(path)
    if "journal" not in table.columns or not {"name", "issn"} & set(table.columns):
        raise InputError(
            f"{path} needs a column `journal`, and `name` or `issn` to say which records belong "
            f"to it. It has: {', '.join(table.columns)}."
        )
    absent = {column: pl.lit(None) for column in ("name", "issn") if column not in table.columns}
    rules = table.with_columns(**absent).select("name", "issn", "journal").cast(pl.String)
    rules = rules.with_columns(
        key=journal_keys(rules["name"]), number=identifiers.issns(rules["issn"])
    )
    is_faulty = pl.col("journal").is_null() | pl.coalesce("key", "number").is_null()
    for row in rules.filter(
        is_faulty | pl.col("issn").is_not_null() & pl.col("number").is_null()
    ).rows():
        shown = ", ".join(filter(None, row[:3]))
        raise InputError(f"{path}: the row {shown!r} needs a journal, and a name or an ISSN.")
    targets: dict[tuple[str | None, str | None], str] = {}
    for name, _, journal, key, numbers in rules.rows():
        for issn in numbers.split("; ") if numbers else [None]:
            if targets.setdefault((key, issn), journal) != journal:
                raise InputError(f"{path} gives {name or issn!r} to two journals.")
    return targets


def _entries(path: Path) -> pl.Series:
    """Of each row its DOI, else its id, else its title."""
    table = read_list_or_table(path, _EXCLUSION_COLUMNS)
    known = [name for name in _EXCLUSION_COLUMNS if name in table.columns]
    if not known:
        raise InputError(f"{path} needs a column named doi, id or title.")
    return table.select(pl.coalesce(pl.col(known).cast(pl.String))).to_series()


def _unmatched(setting: str, entries: pl.Series) -> list[str]:
    if entries.is_empty():
        return []
    shown = "; ".join(entries.head(_SHOWN))
    return [f"{len(entries):,} of the entries in {setting} match no record, such as {shown}."]
