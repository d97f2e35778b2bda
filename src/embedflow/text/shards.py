"""Token shards, each with a dictionary of its own, and their joining into one corpus."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from embedflow.arrays import blocks, mapped, save_in_parts
from embedflow.corpus.articles import Selected, ShardTexts
from embedflow.corpus.schema import keyword_lists, pointer_columns
from embedflow.fields import TEXT_COLUMNS
from embedflow.parallel import Advance
from embedflow.tables import read_parquet
from embedflow.text.corpus import PHRASE_LENGTHS, PHRASES
from embedflow.text.ragged import Ragged, offsets_of, save_in_order, spans
from embedflow.text.tokenizer import merged, tokenize
from embedflow.text.vocabulary import Vocabulary, positions_in, write_vocabulary

_SHARDS_AT_ONCE = 32
_BYTES_AT_ONCE = 2**22
"""Of the shards' token files."""
_MOST_PARTS = 1024
"""Every part is dealt out to as many files as there are parts."""
_COUNTED = ("title", "abstract")


def write_shard(records: pl.DataFrame, folder: Path) -> None:
    """The unstemmed words of some records, as ids into the shard's own dictionary."""
    lists = keyword_lists(records)["keywords"]
    tokens = {field: tokenize(records[field]) for field in TEXT_COLUMNS}
    tokens[PHRASES] = tokenize(lists.explode(empty_as_null=False), keywords=True)
    words, places = merged([each.words for each in tokens.values()])
    words.to_frame("word").write_parquet(folder / "words.parquet", statistics=False)
    narrowest = np.min_scalar_type(len(words))
    for (field, each), place in zip(tokens.items(), places, strict=True):
        Ragged(place.take(each.ids.values).astype(narrowest), each.ids.offsets).save(folder, field)
    np.save(folder / "lists.offsets.npy", offsets_of(lists.list.len().to_numpy()))


def join_shards(
    shards: Sequence[Path],
    selected: Selected,
    texts: ShardTexts,
    folder: Path,
    scratch: Path,
    advance: Advance,
) -> Vocabulary:
    """Write a `TokenCorpus`: the articles' words in order and under one dictionary, counted."""
    words = _write_global_ids(shards, scratch)
    counts = np.zeros(len(words), np.int64)
    lay_out = partial(_lay_out, shards, folder, scratch, advance)
    for field in TEXT_COLUMNS:
        places = selected.columns(*pointer_columns(field))
        np.save(folder / f"{field}.given.npy", places.to_series().is_not_null().to_numpy())
        cuts = _cut_tokens(selected, texts) if field == "abstract" else None
        lay_out(field, places, counts if field in _COUNTED else None, cuts)
    places = selected.keyword_lists().select("shard", "list").collect()
    for name in (PHRASES, PHRASE_LENGTHS):
        lay_out(name, places)
    return write_vocabulary(folder, words, counts)


def _words_of(folder: Path) -> pl.Series:
    return read_parquet(folder / "words.parquet")["word"]


def _rows_of(folder: Path, name: str) -> Ragged:
    """A field's words by record; or by keyword list, its words or the lengths of its phrases."""
    if name in TEXT_COLUMNS:
        return Ragged.load(folder, name)
    phrases, lists = Ragged.load(folder, PHRASES), mapped(folder / "lists.offsets.npy")
    if name == PHRASES:
        return Ragged(phrases.values, phrases.offsets[lists])
    return Ragged(phrases.lengths.astype(np.int32), lists)


def _cut_tokens(selected: Selected, texts: ShardTexts) -> np.ndarray:
    """How many tokens each abstract loses at its start, and at its end."""
    cuts = selected.columns("cut_head", "cut_tail")
    articles = np.flatnonzero(cuts.sum_horizontal())
    tokens = np.zeros((2, len(cuts)), np.int32)
    if len(articles):
        abstracts, (head, tail) = selected.texts("abstract", articles, texts).str, cuts[articles]
        for row, passages in enumerate([abstracts.head(head), abstracts.tail(tail)]):
            tokens[row, articles] = tokenize(passages).ids.lengths
    return tokens


def _write_global_ids(shards: Sequence[Path], folder: Path) -> pl.Series:
    """Give the sorted words, and write where each shard's words are among them."""
    words, lengths = pl.Series("word", [], pl.String), []
    for group in blocks(len(shards), _SHARDS_AT_ONCE):
        dictionaries = [_words_of(shard) for shard in shards[group]]
        lengths += [len(dictionary) for dictionary in dictionaries]
        words = pl.concat([words, *dictionaries]).unique()
    words = words.sort().rechunk()
    np.save(folder / "global_ids.offsets.npy", offsets_of(np.array(lengths)))
    groups = (shards[group] for group in blocks(len(shards), _SHARDS_AT_ONCE))
    ids = (positions_in(words, pl.concat(map(_words_of, group))) for group in groups)
    save_in_parts(folder / "global_ids.npy", ids, np.int32, (sum(lengths),))
    return words


def _lay_out(
    shards: Sequence[Path],
    folder: Path,
    scratch: Path,
    advance: Advance,
    name: str,
    places: pl.DataFrame,
    counts: np.ndarray | None = None,
    cuts: np.ndarray | None = None,
) -> None:
    """Write the row at each of the places, a shard and a row in it, and add to the counts."""
    stored = name if name in TEXT_COLUMNS else PHRASES
    sizes = np.array([(shard / f"{stored}.npy").stat().st_size for shard in shards])
    part_of_shard = np.cumsum(sizes) // max(_BYTES_AT_ONCE, sizes.sum() // _MOST_PARTS)
    shard_of, row_of = (column.fill_null(-1).to_numpy() for column in places)
    order = np.argsort(shard_of, kind="stable")
    in_shard = Ragged(order, np.searchsorted(shard_of[order], np.arange(len(shards) + 1)))
    used = np.flatnonzero(in_shard.lengths)

    def parts() -> Iterator[tuple[np.ndarray, Ragged]]:
        for part in np.unique(part_of_shard[used]):
            advance(part, part_of_shard[-1] + 1)
            own = used[part_of_shard[used] == part]
            global_ids, found = Ragged.load(scratch, "global_ids"), []
            for shard in own:
                rows = _rows_of(shards[shard], name).take(row_of[in_shard[shard]])
                if cuts is not None and (cut := cuts[:, in_shard[shard]]).any():
                    lengths = np.maximum(rows.lengths - cut.sum(axis=0), 0)
                    kept = rows.values[spans(rows.offsets[:-1] + cut[0], lengths)]
                    rows = Ragged.from_lengths(kept, lengths)
                if counts is not None:
                    ids = global_ids[shard]
                    counts[ids] += np.bincount(rows.values, minlength=len(ids))
                if name != PHRASE_LENGTHS:
                    rows = Ragged(global_ids[shard].take(rows.values), rows.offsets)
                found.append(rows)
            yield in_shard.take(own).values, Ragged.stack(found)

    size = len(places) // int(part_of_shard[-1] + 1) + 1
    save_in_order(folder / name, parts(), len(places), size, scratch)
