"""The fingerprints of all ingested files, and what must be known of them before any is chosen."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, groupby
from pathlib import Path
from typing import Any

import polars as pl

from embedflow.corpus.articles import ShardTexts, shard_files
from embedflow.corpus.columns import repeated
from embedflow.corpus.corrections import Exclusions, with_journal_rules
from embedflow.corpus.duplicates import KEYS
from embedflow.corpus.journals import journal_numbers
from embedflow.corpus.schema import DELETION, SKIPPED
from embedflow.errors import InputError
from embedflow.tables import read_parquet

Ingested = Sequence[tuple[Path, Mapping[str, Any]]]
"""The folder and the facts of each file, or bundle of files."""

BATCH_RECORDS = 250_000
"""About so many fingerprints are in memory at once."""

_AS_GIVEN = ["journal", "issn"]


@dataclass(frozen=True)
class Catalog:
    """A record's `place` is one number for its shard and row, which sorts as they do."""

    texts: ShardTexts
    first_file: Sequence[int]
    """The number of the first file in each shard's bundle."""
    batches: Sequence[range]
    """Of shard numbers."""
    skipped: pl.DataFrame
    """file, record and reason."""
    formats: dict[str, int]
    notes: list[str]

    @cached_property
    def deleted(self) -> pl.Series:
        """The ids that PubMed's update files withdraw."""
        reasons = self.skipped["reason"]
        return reasons.filter(reasons.str.starts_with(DELETION)).str.strip_prefix(DELETION)

    def records(self, batch: range) -> pl.DataFrame:
        """Fingerprints, with file, shard, row and place."""
        return self._beside(batch, "fingerprints", "row", file=True)

    def lists(self, batch: range) -> pl.DataFrame:
        """shard, list, source, origin and size of each keyword list, and its record's place."""
        return self._beside(batch, "lists", "list").drop("row")

    def _beside(self, batch: range, kind: str, counter: str, *, file: bool = False) -> pl.DataFrame:
        def read(shard: int) -> pl.DataFrame:
            part = self.texts.parts[shard]
            table = read_parquet(part.with_name(part.name.replace("part", kind)))
            return table.with_columns(
                pl.int_range(pl.len(), dtype=pl.Int32).alias(counter),
                shard=pl.lit(shard, pl.Int32),
                **({"file": pl.col("file") + self.first_file[shard]} if file else {}),
            )

        place = pl.col("shard").cast(pl.Int64) * 2**32 + pl.col("row")
        return pl.concat(map(read, batch)).rechunk().with_columns(place=place)


def in_batch(batch: range, place: str = "place") -> pl.Expr:
    return pl.col(place).is_between(batch.start * 2**32, batch.stop * 2**32, closed="left")


def load_catalog(files: Ingested, columns: Mapping[Any, str]) -> Catalog:
    firsts = list(accumulate((len(facts["formats"]) for _, facts in files), initial=0))
    parts = [(n, part) for n, (folder, _) in enumerate(files) for part in shard_files(folder)]
    if not parts:
        causes = dict.fromkeys(why for _, facts in files for why in facts["passed_over"] if why)
        passed = [f"A file was passed over: {cause}." for cause in causes]
        raise InputError(" ".join(["No record has a title or an abstract.", *passed]))
    for field, name in columns.items():
        if not any(field in facts["mapped"] for _, facts in files):
            raise InputError(f"corpus.columns.{field} is {name!r}, but no table has that column.")
    skipped = [
        read_parquet(folder / "skipped.parquet").select(pl.col("file") + firsts[n], *SKIPPED)
        for n, (folder, facts) in enumerate(files)
        if facts["records"]
    ]
    formats = sum((Counter(own) for _, facts in files for own in facts["formats"]), Counter[str]())
    return Catalog(
        ShardTexts([part for _, part in parts]),
        [firsts[n] for n, _ in parts],
        _batches([files[n][1]["records"] / files[n][1]["parts"] for n, _ in parts]),
        pl.concat(skipped),
        dict(sorted(formats.items())),
        sorted({note for _, facts in files for note in facts["notes"]}),
    )


def _batches(sizes: list[float]) -> list[range]:
    numbers = (pl.Series(sizes).cum_sum() // BATCH_RECORDS).to_list()
    groups = (list(shards) for _, shards in groupby(range(len(sizes)), numbers.__getitem__))
    return [range(shards[0], shards[-1] + 1) for shards in groups]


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
    pairs, found = [], []
    hashes: dict[str, list[pl.Series]] = {name: [] for name in KEYS}
    for records in batches:
        pairs.append(records.group_by(_AS_GIVEN).len())
        for name, key in KEYS.items():
            hashes[name].append(records.select(key.drop_nulls().hash()).to_series())
        if exclusions:
            found.append(exclusions.found_in(records))
    advice: list[str] = []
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
