"""What the corpus's articles cite, as it is stored."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from embedflow.arrays import load_arrays, save_arrays
from embedflow.citations.cited import UNMATCHED, Cited
from embedflow.citations.matching import COLUMNS, ReferenceMatcher
from embedflow.citations.parsing import parse
from embedflow.corpus.articles import Selected
from embedflow.corpus.schema import pointer_columns
from embedflow.outputs import Output
from embedflow.tables import read_parquet
from embedflow.text.ragged import Ragged, offsets_of, spans

_PARSED, _LISTS, _MATCHER = "parsed.parquet", "lists", "matcher"


class References(Output):
    """Its facts are how many `articles` have any, and how many `references` are `matched`."""

    stage = "references"

    def cited(self, articles: np.ndarray) -> Cited:
        return load_arrays(Cited, self.folder).take(articles)

    def matcher(self) -> ReferenceMatcher:
        return ReferenceMatcher.load(self.folder / _MATCHER)


def write_shard(lists: pl.Series, folder: Path) -> None:
    """Each distinct reference parsed, and the records' lists as rows of that table."""
    if lists.null_count() == len(lists):
        return
    texts = lists.explode(empty_as_null=False, keep_nulls=False)
    distinct = texts.unique(maintain_order=True)
    rows = texts.replace_strict(distinct, pl.int_range(len(distinct), dtype=pl.Int32, eager=True))
    parse(distinct).rechunk().write_parquet(folder / _PARSED, compression="lz4", statistics=False)
    lengths = lists.list.len().fill_null(0).to_numpy()
    Ragged.from_lengths(rows.to_numpy(), lengths).save(folder, _LISTS)


def write_references(shards: Sequence[Path], selected: Selected, folder: Path) -> dict[str, int]:
    """Match the parsed shards to the selected articles and journals, and give the facts."""
    shard, row = pointer_columns("references")
    articles = selected.columns("id", "origin", "doi", "journal", "year", "text_hash", shard, row)
    pointers = articles.select(shard=shard, row=row).with_row_index("article").drop_nulls()
    parts = list(_used(shards, pointers))
    parsed = pl.concat([table for _, _, table in parts]) if parts else pl.DataFrame()
    matcher = ReferenceMatcher.fit(selected.journals(), articles, parsed)
    matcher.save(folder / _MATCHER)
    numbers = (
        matcher.numbers(parsed) if parts else pl.DataFrame(schema=dict.fromkeys(COLUMNS, pl.Int8))
    )
    lists = _by_article(((own, lists, len(table)) for own, lists, table in parts), len(articles))
    citing = np.repeat(np.arange(len(articles)), lists.lengths)
    lists = lists.where(numbers["article"].to_numpy()[lists.values] != citing)
    columns = {n: numbers[n].to_numpy().astype(kind)[lists.values] for n, kind in COLUMNS.items()}
    save_arrays(Cited(lists.offsets, **columns), folder)
    return {
        "articles": int(np.count_nonzero(lists.lengths)),
        "references": len(lists.values),
        "matched": int(np.count_nonzero(columns["journal"] != UNMATCHED)),
    }


def _used(
    shards: Sequence[Path], pointers: pl.DataFrame
) -> Iterator[tuple[np.ndarray, Ragged, pl.DataFrame]]:
    """For each shard, its articles, their lists, and the references that are in them."""
    for own in pointers.partition_by("shard"):
        folder = shards[own["shard"][0]]
        lists, parsed = (
            Ragged.load(folder, _LISTS).take(own["row"].to_numpy()),
            read_parquet(folder / _PARSED),
        )
        citations = np.bincount(lists.values, minlength=len(parsed)).astype(np.uint32)
        table = parsed.with_columns(citations=citations).filter(pl.col("citations") > 0)
        yield own["article"].to_numpy(), lists.mapped(np.cumsum(citations > 0) - 1), table


def _by_article(parts: Iterable[tuple[np.ndarray, Ragged, int]], n_articles: int) -> Ragged:
    """Each article's list, as rows of the shards' tables end to end."""
    lengths, parts = np.zeros(n_articles, np.int64), list(parts)
    for articles, lists, _ in parts:
        lengths[articles] = lists.lengths
    offsets, first = offsets_of(lengths), 0
    values = np.empty(offsets[-1], np.int32)
    for articles, lists, n_rows in parts:
        values[spans(offsets[articles], lists.lengths)] = lists.values + first
        first += n_rows
    return Ragged(values, offsets)
