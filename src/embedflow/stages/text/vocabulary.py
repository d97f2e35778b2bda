"""Join the shards' dictionaries, and count the words of the selected articles."""

from functools import partial

import numpy as np
import polars as pl

from embedflow.arrays import blocks, save_in_parts
from embedflow.stages.job import Job
from embedflow.tables import read_parquet
from embedflow.text.corpus import TokenCorpus
from embedflow.text.ragged import offsets_of
from embedflow.text.shard import FIELDS, shard_words
from embedflow.text.tokenizer import positions_in
from embedflow.text.vocabulary import write_vocabulary

_SHARDS_AT_ONCE = 32


def build(job: Job) -> None:
    corpus = TokenCorpus(tuple(part.folder for part in job.parts("tokenize")), job.out)
    _write_places(job)
    words = _write_global_ids(corpus)
    counts = np.zeros(len(words), np.int64)
    for ids, n in job.map(partial(_count_words, corpus), blocks(corpus.n_articles)):
        counts[ids] += n
    stem_counts = write_vocabulary(job.out, words, counts).stem_counts
    job.facts.update(tokens=int(stem_counts.sum()), stems=int(np.count_nonzero(stem_counts)))


def _write_places(job: Job) -> None:
    """Kept here, so that a change to journals alone does not retrain the vectors."""
    articles = job.input("select").folder / "articles.parquet"
    for field in FIELDS:
        places = read_parquet(articles, [f"{field}_shard", f"{field}_row"])
        np.save(job.out / f"{field}.places.npy", places.fill_null(-1).to_numpy(order="c"))


def _write_global_ids(corpus: TokenCorpus) -> pl.Series:
    """Give the sorted words, and write where each shard's words are among them."""
    words, lengths = pl.Series("word", [], pl.String), []
    for group in blocks(len(corpus.shards), _SHARDS_AT_ONCE):
        dictionaries = [shard_words(shard) for shard in corpus.shards[group]]
        lengths += [len(dictionary) for dictionary in dictionaries]
        words = pl.concat([words, *dictionaries]).unique()
    words = words.sort()
    np.save(corpus.folder / "global_ids.offsets.npy", offsets_of(np.array(lengths)))
    groups = (corpus.shards[group] for group in blocks(len(corpus.shards), _SHARDS_AT_ONCE))
    ids = (positions_in(words, pl.concat(map(shard_words, group))) for group in groups)
    save_in_parts(corpus.folder / "global_ids.npy", ids, np.int32, (sum(lengths),))
    return words


def _count_words(corpus: TokenCorpus, block: slice) -> tuple[np.ndarray, np.ndarray]:
    articles = np.arange(block.start, block.stop)
    ids = [corpus.words(field, articles).values for field in ("title", "abstract")]
    counts = np.bincount(np.concatenate(ids))
    present = np.flatnonzero(counts)
    return present, counts[present]
