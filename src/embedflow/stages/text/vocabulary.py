"""Join the shards' dictionaries, lay the articles' words out in order, and count them.

Nothing here says where a record was or what its journal is, so neither retrains the vectors.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from embedflow.arrays import blocks, save_in_parts
from embedflow.stages.job import Job
from embedflow.tables import read_parquet
from embedflow.text.ragged import Ragged, offsets_of, save_in_order
from embedflow.text.shard import FIELDS, PHRASE_LENGTHS, PHRASES, shard_rows, shard_words
from embedflow.text.tokenizer import positions_in
from embedflow.text.vocabulary import write_vocabulary

_SHARDS_AT_ONCE = 32
_BYTES_AT_ONCE = 2**22
"""Of the shards' token files."""
_MOST_PARTS = 1024
"""Every part is dealt out to as many files as there are parts."""
_COUNTED = ("title", "abstract")


def build(job: Job) -> None:
    shards, selected = [part.folder for part in job.parts("tokenize")], job.input("select").folder
    words = _write_global_ids(shards, job.scratch)
    counts = np.zeros(len(words), np.int64)
    for field in FIELDS:
        places = read_parquet(selected / "articles.parquet", [f"{field}_shard", f"{field}_row"])
        np.save(job.out / f"{field}.given.npy", places.to_series().is_not_null().to_numpy())
        _lay_out(job, shards, field, places, counts if field in _COUNTED else None)
    places = read_parquet(selected / "keyword_lists.parquet", ["shard", "list"])
    for name in (PHRASES, PHRASE_LENGTHS):
        _lay_out(job, shards, name, places)
    stem_counts = write_vocabulary(job.out, words, counts).stem_counts
    job.facts.update(tokens=int(stem_counts.sum()), stems=int(np.count_nonzero(stem_counts)))


def _write_global_ids(shards: Sequence[Path], folder: Path) -> pl.Series:
    """Give the sorted words, and write where each shard's words are among them."""
    words, lengths = pl.Series("word", [], pl.String), []
    for group in blocks(len(shards), _SHARDS_AT_ONCE):
        dictionaries = [shard_words(shard) for shard in shards[group]]
        lengths += [len(dictionary) for dictionary in dictionaries]
        words = pl.concat([words, *dictionaries]).unique()
    words = words.sort().rechunk()
    np.save(folder / "global_ids.offsets.npy", offsets_of(np.array(lengths)))
    groups = (shards[group] for group in blocks(len(shards), _SHARDS_AT_ONCE))
    ids = (positions_in(words, pl.concat(map(shard_words, group))) for group in groups)
    save_in_parts(folder / "global_ids.npy", ids, np.int32, (sum(lengths),))
    return words


def _lay_out(
    job: Job,
    shards: Sequence[Path],
    name: str,
    places: pl.DataFrame,
    counts: np.ndarray | None = None,
) -> None:
    """Write the row at each of the places, a shard and a row in it, and add to the counts."""
    stored = name if name in FIELDS else PHRASES
    sizes = np.array([(shard / f"{stored}.npy").stat().st_size for shard in shards])
    part_of_shard = np.cumsum(sizes) // max(_BYTES_AT_ONCE, sizes.sum() // _MOST_PARTS)
    shard_of, row_of = (column.fill_null(-1).to_numpy() for column in places)
    order = np.argsort(shard_of, kind="stable")
    in_shard = Ragged(order, np.searchsorted(shard_of[order], np.arange(len(shards) + 1)))
    used = np.flatnonzero(in_shard.lengths)

    def parts() -> Iterator[tuple[np.ndarray, Ragged]]:
        for part in np.unique(part_of_shard[used]):
            job.advance(part, part_of_shard[-1] + 1)
            own = used[part_of_shard[used] == part]
            global_ids, found = Ragged.load(job.scratch, "global_ids"), []
            for shard in own:
                rows = shard_rows(shards[shard], name).take(row_of[in_shard[shard]])
                if counts is not None:
                    ids = global_ids[shard]
                    counts[ids] += np.bincount(rows.values, minlength=len(ids))
                if name != PHRASE_LENGTHS:
                    rows = Ragged(global_ids[shard].take(rows.values), rows.offsets)
                found.append(rows)
            yield in_shard.take(own).values, Ragged.stack(found)

    size = len(places) // int(part_of_shard[-1] + 1) + 1
    save_in_order(job.out / name, parts(), len(places), size, job.scratch)
