"""Which row of a list is which journal of the corpus, and which list's word counts."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from embedflow.corpus.identifiers import is_valid_issn
from embedflow.corpus.journals import journal_rows
from embedflow.corpus.publishers import as_shown, publisher_names
from embedflow.journals.facts.lists import JournalList
from embedflow.journals.facts.table import FACTS
from embedflow.phrases import first_few

CORPUS = "the corpus"
_SHOWN = 3


@dataclass(frozen=True)
class Matches:
    rows: dict[int, list[int]]
    """For each journal that the list has, its rows."""
    by_name: int
    namesakes: list[str]
    """The journals whose name is in the list, but not surely as theirs."""


def match(journals: pl.DataFrame, listed: pl.DataFrame) -> Matches:
    """By ISSN, and then by name. `listed` has `journal` and `issns`, and may have `publisher`."""
    owners = {issn: j for j, own in enumerate(journals["issns"].to_list()) for issn in own}
    named = journal_rows(journals, listed["journal"]).to_list()
    rows: dict[int, list[int]] = defaultdict(list)
    issns = listed["issns"].to_list()
    for row, listed_issns in enumerate(issns):
        for journal in {owners[issn] for issn in listed_issns if issn in owners}:
            rows[journal].append(row)
    for journal, own in rows.items():  # a former title may share the ISSN
        own.sort(key=lambda row: named[row] != journal)

    # Scimago tells namesakes apart by a place in brackets, which other databases leave off.
    bare = listed["journal"].str.replace(r" \([^()]*\)$", "")
    taken = {row for own in rows.values() for row in own}
    claims: dict[int, list[int]] = defaultdict(list)
    for row, pair in enumerate(zip(named, journal_rows(journals, bare), strict=True)):
        journal = pair[0] if pair[0] is not None else pair[1]
        if journal is not None and row not in taken and not (journal in rows and issns[row]):
            claims[journal].append(row)
    by_issn, namesakes = len(rows), []
    for journal, claiming in sorted(claims.items()):
        ours = journals.row(journal, named=True)
        fitting = [row for row in claiming if _may_be_one(ours, listed.row(row, named=True))]
        if fitting and len({frozenset(issns[row]) for row in fitting if issns[row]}) < 2:
            rows[journal] += fitting
        else:
            namesakes.append(ours["journal"])
    return Matches(dict(rows), len(rows) - by_issn, namesakes)


def _may_be_one(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> bool:
    """Of one name, without an ISSN in common. One may have the print ISSN, one the electronic."""
    issns = [issn for issn in theirs["issns"] if is_valid_issn(issn)]
    if not issns or not ours["issns"]:
        return True
    if ours["publisher"] and theirs.get("publisher"):
        names = publisher_names({ours["publisher"]: 1, theirs["publisher"]: 1})
        return len(set(names.values())) == 1
    return len(issns) + len(ours["issns"]) == 2


def facts_table(
    journals: pl.DataFrame, lists: Mapping[str, JournalList]
) -> tuple[pl.DataFrame, dict[str, Any]]:
    """The table of `JournalFacts`, and its summary. The lists are by their files' names."""
    known: list[dict[str, Any]] = [{"issns": own} for own in journals["issns"].to_list()]
    matched, notes = set[int](), list[str]()
    for name, listed in sorted(lists.items(), key=lambda pair: pair[1].precedence):
        matches = match(journals, listed.rows)
        for journal, rows in matches.rows.items():
            # A list by category has a row for each, and the best quartile counts.
            own = [listed.rows.row(row, named=True) for row in rows]
            best = min(filter(None, (row.get("quartile") for row in own)), default=None)
            for row in own:
                _learn(known[journal], row | {"quartile": best}, listed.source)
        matched |= matches.rows.keys()
        notes += _notes(name, listed, matches)
    for facts, publisher in zip(known, journals["publisher"], strict=True):
        _learn(facts, {"publisher": publisher}, CORPUS)

    schema: dict[str, pl.DataType] = {"issns": pl.List(pl.String)}
    for fact, dtype in FACTS.items():
        schema |= {fact: dtype, f"{fact}_source": dtype if fact == "index" else pl.String()}
    table = pl.DataFrame(known, schema=schema)
    names = publisher_names(Counter(table["publisher"].drop_nulls()))
    publishers = [publisher and as_shown(names[publisher]) for publisher in table["publisher"]]
    table = table.with_columns(pl.Series("publisher", publishers, pl.String))
    if lists:
        notes.insert(0, f"Journal facts: {len(matched):,} of {len(journals):,} journals matched.")
    summary = {
        "journals": len(journals),
        "matched": len(matched),
        "known": {fact: table[fact].count() for fact in FACTS},
        "notes": notes,
    }
    return journals.select("journal").hstack(table), summary


def _learn(known: dict[str, Any], row: Mapping[str, Any], source: str) -> None:
    """The first word on a fact stands, but every list adds its indexes."""
    known["issns"] = known["issns"] or list(filter(is_valid_issn, row.get("issns", ())))
    for index in row.get("index") or ():
        if index not in known.setdefault("index", []):
            known["index"].append(index)
            known.setdefault("index_source", []).append(source)
    for fact in FACTS:
        if fact not in known and row.get(fact) is not None:
            caveat = ", which lists other fees" if fact == "fee" and row["other_fees"] else ""
            known |= {fact: row[fact], f"{fact}_source": source + caveat}


def _notes(name: str, listed: JournalList, matches: Matches) -> list[str]:
    unused = len(listed.rows) - len({row for rows in matches.rows.values() for row in rows})
    rest = f"; {unused:,} of its {len(listed.rows):,} rows are not used" if unused else ""
    kind = "" if listed.source == name else f" ({listed.source})"
    notes = [
        f"{name}{kind}: {len(matches.rows) - matches.by_name:,} by ISSN and {matches.by_name:,} by "
        f"name{rest}."
    ]
    if matches.namesakes:
        notes.append(
            f"{name}: not matched, since the name may be another journal's: "
            f"{_some(matches.namesakes)}."
        )
    for column, cells in listed.unread.items():
        notes.append(f"{name}: not understood in {column}, and so unknown: {_some(cells)}.")
    return notes


def _some(entries: list[str]) -> str:
    return first_few([entry[:80] for entry in entries], _SHOWN)
