"""The selected articles' keyword lists, read in blocks."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import polars as pl

from embedflow.arrays import blocks
from embedflow.keywords.lexicon import Lexicon
from embedflow.keywords.lists import KeywordLists
from embedflow.stages.job import Job
from embedflow.stages.text.opening import open_corpus
from embedflow.tables import scan_parquet
from embedflow.text.corpus import TokenCorpus
from embedflow.text.vocabulary import Vocabulary

_BLOCK_ARTICLES = 16_384


@dataclass(frozen=True)
class KeywordCorpus:
    """Holds only paths, so it is cheap to send to a worker."""

    tokens: TokenCorpus
    selected: Path

    @property
    def blocks(self) -> list[slice]:
        return blocks(self.tokens.n_articles, _BLOCK_ARTICLES)

    def pointers(self, block: slice | None = None) -> pl.LazyFrame:
        """A row for each list of a block of articles, or of all."""
        every = scan_parquet(self.selected / "keyword_lists.parquet")
        if block is None:
            return every
        return every.filter(pl.col("article").is_between(block.start, block.stop, closed="left"))

    def articles(self) -> pl.LazyFrame:
        return scan_parquet(self.selected / "articles.parquet")

    def lists(self, pointers: pl.DataFrame) -> KeywordLists:
        return KeywordLists(*self.tokens.keywords(pointers))

    def lexicon(self, rare_words: Path) -> Lexicon:
        return _lexicon(self.tokens.vocabulary.folder, rare_words)

    def preferred_source(self) -> str:
        """Advice is for authors' keywords, unless the corpus has few or none."""
        counts = dict(self.pointers().group_by("source").len().collect().iter_rows())
        weights = {"author": 10, "undivided": 3, "index": 1}
        return max(weights, key=lambda source: weights[source] * counts.get(source, 0))


@lru_cache(maxsize=1)
def _lexicon(vocabulary: Path, rare_words: Path) -> Lexicon:
    """A worker reads it once for all its blocks. An artifact's folder never changes."""
    return Lexicon.of_corpus(Vocabulary(vocabulary), rare_words)


def open_keywords(job: Job) -> KeywordCorpus:
    return KeywordCorpus(open_corpus(job), job.input("select").folder)


def article_numbers(pointers: pl.DataFrame) -> np.ndarray:
    return pointers["article"].to_numpy()
