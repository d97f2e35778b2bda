"""Files into batches of cleaned articles, and into shards with their fingerprints."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from embedflow.corpus.discovery import PUBMED_FILE
from embedflow.corpus.fingerprints import fingerprints
from embedflow.corpus.readers.formats import records_in
from embedflow.corpus.readers.records import Record, batches, count
from embedflow.corpus.readers.source import NotArticles, Source, Unreadable
from embedflow.corpus.schema import ARTICLE, keyword_lists
from embedflow.errors import InputError
from embedflow.settings.model import CorpusSettings


@dataclass(frozen=True)
class Batch:
    articles: pl.DataFrame
    """The article schema, `file` and `record` (counted from 0 and 1), `format` and `mapped`."""
    skipped: pl.DataFrame
    """file, record, reason, format and id."""


@dataclass
class Reading:
    """Of some files as one stream. What is known of each fills in as `batches` goes."""

    paths: Sequence[Path]
    settings: CorpusSettings
    passed_over: dict[int, str] = field(default_factory=dict)
    """Why a file was. A single file may have given batches before that came out."""
    notes: list[str] = field(default_factory=list)

    def batches(self) -> Iterator[Batch]:
        starts: list[int] = []
        serials = pl.Series([_serial(path) for path in self.paths], dtype=pl.String)
        has_no_text = pl.col("title").is_null() & pl.col("abstract").is_null()
        done = 0
        for frame in batches(self._records(starts)):
            numbers, firsts = pl.int_range(done, done + len(frame), eager=True), pl.Series(starts)
            file = (firsts.search_sorted(numbers, side="right") - 1).cast(pl.Int32)
            revised = pl.concat_str("revised", serials.gather(file), ignore_nulls=True)
            records = frame.with_columns(
                file=file,
                record=numbers - firsts.gather(file) + 1,
                revised=pl.when(revised != "").then(revised),
                fault=pl.coalesce(
                    "fault", pl.when(has_no_text).then(pl.lit("no title or abstract"))
                ),
            )
            done += len(frame)
            faulty = records["fault"].is_not_null()
            skipped = records.filter(faulty).select(
                "file", "record", "format", "id", reason="fault"
            )
            yield Batch(records.filter(~faulty).drop("fault"), skipped)

    def _records(self, starts: list[int]) -> Iterator[Record]:
        done = 0
        for number, path in enumerate(self.paths):
            starts.append(done)
            source = Source(path, self.settings.encoding)
            try:
                records = records_in(source, self.settings.columns, self.notes)
                # Among others, a file that turns out to be damaged must leave nothing behind.
                for record in list(records) if len(self.paths) > 1 else records:
                    done += count(record)
                    yield record
                if done == starts[-1]:
                    raise NotArticles("it holds no records")
            except (NotArticles, Unreadable) as error:
                if isinstance(error, Unreadable) and not self.settings.skip_unreadable:
                    raise InputError(
                        f"{path}: {error}. To go on without such files, set "
                        "corpus.skip_unreadable=true."
                    ) from error
                self.passed_over[number] = str(error)


def _serial(path: Path) -> str | None:
    found = re.search(PUBMED_FILE, path.name)
    return found and f" {found[1]}{found[2]}"


def ingest(
    paths: Sequence[Path],
    folder: Path,
    settings: CorpusSettings,
    on_batch: Callable[[], None] = lambda: None,
) -> dict[str, Any]:
    """Fill an empty folder, and give the facts of the files. They never hold a file's name."""
    folder.mkdir(exist_ok=True)
    reading = Reading(paths, settings)
    formats: list[Counter[str]] = [Counter() for _ in paths]
    mapped: set[str] = set()
    skipped, parts = [], 0
    for batch in reading.batches():
        on_batch()
        skipped.append(batch.skipped)
        both = pl.concat(each.select("file", "format") for each in (batch.articles, batch.skipped))
        for file, name, n_records in both.group_by("file", "format").len().rows():
            formats[file][name] += n_records
        if len(batch.articles):
            mapped.update(*map(str.split, batch.articles["mapped"].unique()))
            _write_shard(batch.articles, folder, parts)
            parts += 1
    if len(reading.passed_over) == len(paths):
        formats, mapped, parts = [Counter() for _ in paths], set(), 0
        for written in folder.glob("*.parquet"):
            written.unlink()
    else:
        pl.concat(skipped).drop("format", "id").rechunk().write_parquet(folder / "skipped.parquet")
    return {
        "records": sum(own.total() for own in formats),
        "parts": parts,
        "mapped": sorted(mapped),
        "formats": [dict(sorted(own.items())) for own in formats],
        "passed_over": [reading.passed_over.get(file) for file in range(len(paths))],
        "notes": reading.notes,
    }


def _write_shard(articles: pl.DataFrame, folder: Path, number: int) -> None:
    lists = keyword_lists(articles).with_columns(size=pl.col("keywords").list.len())
    tables = {
        "part": articles.select(*ARTICLE, "record"),
        "fingerprints": fingerprints(articles),
        "lists": lists.drop("keywords"),
    }
    for name, table in tables.items():
        file = folder / f"{name}-{number:05d}.parquet"
        # Even LZ4 would add a fifth to the time of reading, to save two fifths of the space.
        table.rechunk().write_parquet(file, compression="uncompressed", statistics=False)
