"""The fingerprints of all ingested files, read a batch of shards at a time."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import polars as pl

from embedflow.corpus.schema import SKIPPED
from embedflow.corpus.stored import ShardTexts, shard_files
from embedflow.errors import InputError
from embedflow.tables import read_parquet

Ingested = Sequence[tuple[Path, Mapping[str, Any]]]
"""The folder and the facts of each file."""

BATCH_RECORDS = 250_000
"""About so many fingerprints are in memory at once."""


@dataclass(frozen=True)
class Catalog:
    """A record's `place` is one number for its shard and row, which sorts as they do."""

    texts: ShardTexts
    file_of_shard: Sequence[int]
    batches: Sequence[range]
    """Of shard numbers."""
    skipped: pl.DataFrame
    """file, record and reason."""
    formats: dict[str, int]

    def records(self, batch: range) -> pl.DataFrame:
        """Fingerprints, with file, shard, row and place."""
        return self._beside(batch, "fingerprints", "row")

    def lists(self, batch: range) -> pl.DataFrame:
        """shard, list, source, origin and size of each keyword list, and its record's place."""
        return self._beside(batch, "lists", "list").drop("file", "row")

    def _beside(self, batch: range, kind: str, counter: str) -> pl.DataFrame:
        def read(shard: int) -> pl.DataFrame:
            part = self.texts.parts[shard]
            table = read_parquet(part.with_name(part.name.replace("part", kind)))
            return table.with_columns(
                pl.int_range(pl.len(), dtype=pl.Int32).alias(counter),
                shard=pl.lit(shard, pl.Int32),
                file=pl.lit(self.file_of_shard[shard], pl.Int32),
            )

        place = pl.col("shard").cast(pl.Int64) * 2**32 + pl.col("row")
        return pl.concat(map(read, batch)).rechunk().with_columns(place=place)


def in_batch(batch: range, place: str = "place") -> pl.Expr:
    return pl.col(place).is_between(batch.start * 2**32, batch.stop * 2**32, closed="left")


def load_catalog(files: Ingested, columns: Mapping[Any, str]) -> Catalog:
    parts = [(file, part) for file, (folder, _) in enumerate(files) for part in shard_files(folder)]
    if not parts:
        causes = dict.fromkeys(facts["passed_over"] for _, facts in files if "passed_over" in facts)
        passed = [f"A file was passed over: {cause}." for cause in causes]
        raise InputError(" ".join(["No record has a title or an abstract.", *passed]))
    for field, name in columns.items():
        if not any(field in facts["mapped"] for _, facts in files):
            raise InputError(f"corpus.columns.{field} is {name!r}, but no table has that column.")
    skipped = [
        read_parquet(folder / "skipped.parquet").select(
            pl.lit(file, pl.Int32).alias("file"), *SKIPPED
        )
        for file, (folder, facts) in enumerate(files)
        if facts["records"]
    ]
    formats = sum((Counter(facts["formats"]) for _, facts in files), Counter[str]())
    return Catalog(
        ShardTexts([part for _, part in parts]),
        [file for file, _ in parts],
        _batches([files[file][1]["records"] / files[file][1]["parts"] for file, _ in parts]),
        pl.concat(skipped),
        dict(sorted(formats.items())),
    )


def _batches(sizes: list[float]) -> list[range]:
    numbers = (pl.Series(sizes).cum_sum() // BATCH_RECORDS).to_list()
    groups = (list(shards) for _, shards in groupby(range(len(sizes)), numbers.__getitem__))
    return [range(shards[0], shards[-1] + 1) for shards in groups]
