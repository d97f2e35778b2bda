"""The selected articles' keyword lists, read in blocks."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Self

import polars as pl

from embedflow.arrays import blocks
from embedflow.corpus.articles import Selected
from embedflow.keywords.lexicon import Lexicon
from embedflow.keywords.lists import KeywordLists
from embedflow.outputs import Outputs
from embedflow.text.corpus import TokenCorpus
from embedflow.text.ragged import Ragged
from embedflow.text.vocabulary import Vocabulary

_BLOCK_ARTICLES = 16_384


@dataclass(frozen=True)
class KeywordCorpus:
    """Holds only paths, so it is cheap to send to a worker."""

    tokens: TokenCorpus
    selected: Selected

    @classmethod
    def of(cls, outputs: Outputs) -> Self:
        return cls(TokenCorpus.of(outputs), Selected.of(outputs))

    @property
    def blocks(self) -> list[slice]:
        return blocks(self.tokens.n_articles, _BLOCK_ARTICLES)

    def pointers(self, block: slice | None = None) -> pl.LazyFrame:
        """A row for each list of a block of articles, or of all."""
        every = self.selected.keyword_lists()
        if block is None:
            return every
        return every.filter(pl.col("article").is_between(block.start, block.stop, closed="left"))

    def lists(self, pointers: pl.DataFrame) -> KeywordLists:
        return KeywordLists(*self.tokens.keywords(pointers))

    def texts(self, pointers: pl.DataFrame, field: str) -> Ragged:
        """For each list, its article's title and then this field."""
        numbers = pointers["article"].to_numpy()
        return Ragged.side_by_side([self.tokens.words(name, numbers) for name in ("title", field)])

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
