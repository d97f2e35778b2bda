"""A domain's related word pairs, read off its vectors."""

from difflib import SequenceMatcher

import numpy as np
import polars as pl
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

from embedflow.arrays import blocks
from embedflow.engine.stage import Job
from embedflow.errors import Unsuitable
from embedflow.spreadsheet import write_csv
from embedflow.studies.words import CorpusWords, open_words
from embedflow.text.corpus import TokenCorpus
from embedflow.topics.names import are_readable

_COMMON_WORDS = 5000  # rarer words have less reliable vectors, and are often names


def related_pairs(words: pl.Series, vectors: np.ndarray) -> pl.DataFrame:
    """Words that are each other's nearest neighbour, the closest pairs first.

    Two spellings or forms of one word ("tumor", "tumour") say nothing of a domain: left out.
    """
    # Between unit vectors Euclidean distance gives the same order, and is searched in blocks.
    search = NearestNeighbors(n_neighbors=1, algorithm="brute").fit(normalize(vectors))
    distances, nearest = (column[:, 0] for column in search.kneighbors())
    cosines = 1 - distances**2 / 2
    rows = np.arange(len(words))
    mutual = rows[(nearest[nearest] == rows) & (rows < nearest)]
    pairs = pl.DataFrame(
        {"first": words[mutual], "second": words[nearest[mutual]], "cosine": cosines[mutual]}
    )
    distinct = [not _are_one_word(first, second) for first, second, _ in pairs.iter_rows()]
    return pairs.filter(pl.Series(distinct, dtype=pl.Boolean)).sort(
        "cosine", "first", descending=[True, False]
    )


def _are_one_word(first: str, second: str) -> bool:
    return first[:5] == second[:5] or SequenceMatcher(None, first, second).ratio() >= 0.8


def build(job: Job) -> None:
    words = open_words(job)
    is_term = are_readable(words.words) & _are_title_words(job, words)
    common = np.flatnonzero(is_term)[:_COMMON_WORDS]
    if len(common) < 2:
        raise Unsuitable("Fewer than two words have a vector.")
    pairs = related_pairs(words.words[common], words.vectors[common])
    pairs = pairs.head(job.settings.studies.word_pairs)
    pairs.write_parquet(job.out / "pairs.parquet")
    write_csv(pairs, job.out / "word_pairs.csv")
    job.facts["words"] = len(common)


def _are_title_words(job: Job, words: CorpusWords) -> np.ndarray:
    """A domain's terms reach its titles. Months, numerals and connectives stay in abstracts."""
    corpus = TokenCorpus.of(job)
    in_titles = np.zeros(words.row_of_word.max() + 1)
    for block in blocks(corpus.n_articles):
        rows = corpus.words("title", np.arange(block.start, block.stop)).mapped(words.row_of_word)
        in_titles += np.bincount(rows.values, minlength=len(in_titles))
    return in_titles[words.rows] / words.counts >= 0.5 * in_titles.sum() / words.counts.sum()
