"""What must be known of all records before any is chosen. It takes 32 bytes a record."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from embedflow.corpus.advice import fields_by_file, missing_fields
from embedflow.corpus.corrections import Exclusions, with_journal_rules
from embedflow.corpus.duplicates import KEYS
from embedflow.corpus.journal_identity import journal_numbers
from embedflow.corpus.rows import repeated

_AS_GIVEN = ["journal", "issn"]


@dataclass(frozen=True)
class Survey:
    journals: pl.DataFrame
    """For each `journal` and `issn` as given: its `name`, `journal_number` and `placed`."""
    exclusions: Exclusions | None
    shared: dict[str, pl.Series]
    """For each of the keys that copies share, the hashes that several records have."""
    advice: list[str]

    def labelled(self, records: pl.DataFrame) -> pl.DataFrame:
        """With their journals, and whether each is `listed` for exclusion and `may_be_copy`."""
        shares = (key.hash().is_in(self.shared[name].implode()) for name, key in KEYS.items())
        return (
            records.join(
                self.journals, on=_AS_GIVEN, how="left", nulls_equal=True, maintain_order="left"
            )
            .with_columns(
                journal="name",
                listed=self.exclusions.names_record if self.exclusions else False,
                may_be_copy=pl.any_horizontal(shares),
            )
            .drop("name")
        )


def survey(batches: Iterable[pl.DataFrame], exclude: Path | None, rules: Path | None) -> Survey:
    exclusions = Exclusions.read(exclude) if exclude else None
    fields, pairs, found = [], [], []
    hashes: dict[str, list[pl.Series]] = {name: [] for name in KEYS}
    for records in batches:
        fields.append(fields_by_file(records))
        pairs.append(records.group_by(_AS_GIVEN).len())
        for name, key in KEYS.items():
            hashes[name].append(records.select(key.drop_nulls().hash()).to_series())
        if exclusions:
            found.append(exclusions.found_in(records))
    advice = missing_fields(pl.concat(fields))
    given = pl.concat(pairs).group_by(_AS_GIVEN).sum()
    named = given.with_columns(placed=False)
    if rules:
        named, unmatched = with_journal_rules(given, rules)
        advice += unmatched
    if exclusions:
        advice += exclusions.unmatched(found)
    journals = given.select(*_AS_GIVEN, journal_numbers(named), named["placed"])
    return Survey(
        journals.with_columns(name=named["journal"]),
        exclusions,
        {name: repeated(hashes.pop(name)) for name in KEYS},
        advice,
    )
