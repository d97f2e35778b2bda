"""A token shard: the unstemmed words of some records, as ids into the shard's own dictionary."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import polars as pl

from embedflow.arrays import mapped
from embedflow.tables import read_parquet
from embedflow.text.ragged import Ragged, offsets_of

FIELDS = ("title", "abstract", "full_text")
PHRASES = "keywords"
PHRASE_LENGTHS = "keyword_lengths"


def write_shard(
    folder: Path, words: pl.Series, fields: Mapping[str, Ragged], list_lengths: np.ndarray
) -> None:
    """`fields[PHRASES]` has a row for each keyword; `list_lengths` groups those into lists."""
    words.to_frame("word").write_parquet(folder / "words.parquet", statistics=False)
    narrowest = np.min_scalar_type(len(words))
    for field, rows in fields.items():
        np.save(folder / f"{field}.npy", rows.values.astype(narrowest))
        np.save(folder / f"{field}.offsets.npy", rows.offsets)
    np.save(folder / "lists.offsets.npy", offsets_of(list_lengths))


def shard_words(folder: Path) -> pl.Series:
    return read_parquet(folder / "words.parquet")["word"]


def shard_rows(folder: Path, name: str) -> Ragged:
    """A field's words by record; or by keyword list, its words or the lengths of its phrases."""
    if name in FIELDS:
        return Ragged.load(folder, name)
    phrases, lists = Ragged.load(folder, PHRASES), mapped(folder / "lists.offsets.npy")
    if name == PHRASES:
        return Ragged(phrases.values, phrases.offsets[lists])
    return Ragged(phrases.lengths.astype(np.int32), lists)
