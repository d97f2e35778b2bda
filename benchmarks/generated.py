"""A corpus of any size, with real lengths and a vocabulary that grows as real ones do.

The words are made of syllables, so it serves to measure time and memory, not accuracy.
"""

from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa

_ARTICLES_PER_FILE = 20_000
_FUNCTION_WORDS = "the of and in to a for with is that on by as are this was from we were".split()  # noqa: SIM905
_FUNCTION_SHARE = 0.36
_TOPICAL_SHARE = 0.3
_WORDS_PER_CLAUSE = 11
_MOST_WORDS = 16_000_000
# Ranks follow a Zipf-Mandelbrot law, and a text repeats a few of its words. Both are fitted to real
# abstracts, where 27 million tokens hold 300,000 stems, and 88,000 of them five times or more.
_TAIL, _HEAD = 0.72, 600
_REPEATED_SHARE, _REPEATED_PART = 0.3, 0.07
_SYLLABLES = [onset + vowel for onset in "bcdfghklmnprstvz" for vowel in "aiou"]


def write_corpus(folder: Path, articles: int, journals: int, seed: int = 0) -> Path:
    """Write Parquet files into the folder, and give it back."""
    folder.mkdir(parents=True, exist_ok=True)
    words = _words(min(_MOST_WORDS, 100_000 + 20 * articles))
    for first in range(0, articles, _ARTICLES_PER_FILE):
        numbers = np.arange(first, min(first + _ARTICLES_PER_FILE, articles))
        table = _articles(numbers, journals, words, np.random.default_rng([seed, first]))
        table.write_parquet(folder / f"articles-{seed}-{first:08}.parquet", compression_level=1)
    return folder


def _articles(
    numbers: np.ndarray, journals: int, words: pl.Series, rng: np.random.Generator
) -> pl.DataFrame:
    n = len(numbers)
    journal = (journals * rng.random(n) ** 1.6).astype(int)  # a few large, many small
    topic = journal + rng.integers(0, 4, n)  # neighbouring journals share topics

    def texts(topics: np.ndarray, lengths: np.ndarray, *, running: bool) -> pl.Series:
        ids = _word_ids(np.repeat(topics, lengths), len(words), rng, running=running)
        if running:
            ids = _with_repeats(ids, lengths, rng)
        joined = _in_lists(words.gather(ids), lengths).list.join(" ")
        return joined.str.replace_all(" , ", ", ", literal=True)

    def keywords(mean: float, share: float) -> pl.Series:
        counts = rng.poisson(mean, n) * (rng.random(n) < share)
        lengths = rng.integers(1, 4, counts.sum())
        return _in_lists(texts(np.repeat(topic, counts), lengths, running=False), counts)

    tag = f"{rng.integers(1 << 32):08x}"
    return pl.DataFrame(
        {
            "id": [f"synthetic-{tag}-{number}" for number in numbers],
            "title": texts(topic, 5 + rng.poisson(8, n), running=True),
            "abstract": texts(topic, 20 + rng.gamma(6, 29, n).astype(int), running=True),
            "journal": "Synthetic Journal of " + words.gather(journal + 1000).str.to_titlecase(),
            "year": rng.integers(2005, 2026, n),
            "publisher": "Synthetic Press " + words.gather(journal % 23 + 500).str.to_titlecase(),
            "author_keywords": keywords(5, 0.62),
            "index_keywords": keywords(7.5, 0.68),
            "origin": "synthetic",
        }
    )


def _word_ids(
    topics: np.ndarray, n_words: int, rng: np.random.Generator, *, running: bool
) -> np.ndarray:
    reserved = len(_FUNCTION_WORDS) + 1
    ranks = (_HEAD * rng.pareto(_TAIL, len(topics))).clip(max=1e15).astype(np.int64)
    kind = rng.random(len(topics))
    # A topic has its own order of the middling words.
    topical = 300 + (topics * 7919 + (ranks // 4) * 104_729) % 20_000
    ranks = np.where((kind > 1 - _TOPICAL_SHARE) | ((kind > 0.3) & (not running)), topical, ranks)
    ids = reserved + ranks % (n_words - reserved)
    if running:
        ids = np.where(kind < _FUNCTION_SHARE, 1 + ranks % len(_FUNCTION_WORDS), ids)
        ids[kind < 1 / _WORDS_PER_CLAUSE / 2] = 0
    return ids


def _with_repeats(ids: np.ndarray, lengths: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    starts, sizes = np.repeat(np.cumsum(lengths) - lengths, lengths), np.repeat(lengths, lengths)
    opening = starts + (rng.random(len(ids)) * _REPEATED_PART * sizes).astype(int)
    return np.where(rng.random(len(ids)) < _REPEATED_SHARE, ids[opening], ids)


def _words(n: int) -> pl.Series:
    """A comma, the function words, then made-up words that get longer as they get rarer."""
    base, syllables = len(_SYLLABLES), pl.Series(_SYLLABLES)
    numbers = np.arange(n) + base**2
    digits = [
        pl.when(pl.Series(numbers >= base**place)).then(
            syllables.gather(numbers // base**place % base)
        )
        for place in range(4)
    ]
    made_up = pl.select(pl.concat_str(*digits, pl.lit("n"), ignore_nulls=True)).to_series()
    return pl.concat([pl.Series([",", *_FUNCTION_WORDS]), made_up])


def _in_lists(values: pl.Series, lengths: np.ndarray) -> pl.Series:
    offsets = np.concatenate([[0], np.cumsum(lengths)])
    return pl.Series(pa.LargeListArray.from_arrays(offsets, values.to_arrow()))
