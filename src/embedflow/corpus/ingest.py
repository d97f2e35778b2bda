"""One file into batches of cleaned articles, and into shards with their fingerprints."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from embedflow.corpus.fingerprints import fingerprints
from embedflow.corpus.readers.formats import reader_for
from embedflow.corpus.readers.source import NotArticles, Source, Unreadable
from embedflow.corpus.schema import ARTICLE, keyword_lists
from embedflow.errors import InputError
from embedflow.settings.model import CorpusSettings


@dataclass(frozen=True)
class Batch:
    articles: pl.DataFrame
    """The article schema, `record` (counted from 1 in the file), `format` and `mapped`."""
    skipped: pl.DataFrame
    """record, reason and format."""


def read_articles(path: Path, settings: CorpusSettings) -> Iterator[Batch]:
    """Raises `Unreadable` or `NotArticles`, possibly after some batches."""
    source = Source(path, settings.encoding)
    first = 1
    has_no_text = pl.col("title").is_null() & pl.col("abstract").is_null()
    for frame in reader_for(source)(source, settings.columns):
        records = frame.with_columns(
            record=pl.int_range(first, first + frame.height, dtype=pl.Int64),
            fault=pl.coalesce("fault", pl.when(has_no_text).then(pl.lit("no title or abstract"))),
        )
        first += frame.height
        faulty = records["fault"].is_not_null()
        skipped = records.filter(faulty).select("record", "format", reason="fault")
        yield Batch(records.filter(~faulty).drop("fault"), skipped)


def ingest(
    path: Path,
    folder: Path,
    settings: CorpusSettings,
    on_batch: Callable[[], None] = lambda: None,
) -> dict[str, Any]:
    """Fill an empty folder, and give the facts of the file. They never hold its name."""
    folder.mkdir(exist_ok=True)
    try:
        return _write_shards(path, folder, settings, on_batch)
    except (NotArticles, Unreadable) as error:
        if isinstance(error, Unreadable) and not settings.skip_unreadable:
            raise InputError(
                f"{path}: {error}. To go on without such files, set corpus.skip_unreadable=true."
            ) from error
        for written in folder.glob("*.parquet"):
            written.unlink()
        return {"records": 0, "parts": 0, "formats": {}, "mapped": [], "passed_over": str(error)}


def _write_shards(
    path: Path, folder: Path, settings: CorpusSettings, on_batch: Callable[[], None]
) -> dict[str, Any]:
    formats: Counter[str] = Counter()
    mapped: set[str] = set()
    skipped, parts = [], 0
    for batch in read_articles(path, settings):
        on_batch()
        articles = batch.articles
        skipped.append(batch.skipped)
        formats.update(
            dict(pl.concat([articles["format"], skipped[-1]["format"]]).value_counts().rows())
        )
        if articles.is_empty():
            continue
        mapped.update(*map(str.split, articles["mapped"].unique()))
        lists = keyword_lists(articles).with_columns(size=pl.col("keywords").list.len())
        tables = {
            "part": articles.select(*ARTICLE, "record"),
            "fingerprints": fingerprints(articles),
            "lists": lists.drop("keywords"),
        }
        for name, table in tables.items():
            file = folder / f"{name}-{parts:05d}.parquet"
            # Even LZ4 would add a fifth to the time of reading, to save two fifths of the space.
            table.rechunk().write_parquet(file, compression="uncompressed", statistics=False)
        parts += 1
    if not formats:
        raise NotArticles("it holds no records")
    pl.concat(skipped).drop("format").rechunk().write_parquet(folder / "skipped.parquet")
    facts = {"records": formats.total(), "parts": parts, "mapped": sorted(mapped)}
    return facts | {"formats": dict(sorted(formats.items()))}
