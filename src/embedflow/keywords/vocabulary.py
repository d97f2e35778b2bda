"""The keywords that a corpus uses, and how its words take part in them."""

from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import polars as pl

from embedflow.arrays import load_arrays, mapped, save_arrays
from embedflow.corpus.articles import ShardTexts
from embedflow.keywords.corpus import KeywordCorpus
from embedflow.keywords.lexicon import Lexicon
from embedflow.keywords.lists import KeywordLists, KeywordStatus, keyword_statuses, sequence_keys
from embedflow.keywords.usage import Usage, write_english
from embedflow.parallel import Map
from embedflow.tables import read_parquet, scan_parquet
from embedflow.text.ragged import Ragged

N_COMMON = 8_000
"""How many of the most used keywords can be suggested to a text that does not contain them."""


_MOST_PASSES = 16
_LEAST_USES = 2


@dataclass(frozen=True)
class KeywordVocabulary:
    keys: np.ndarray
    """The `sequence_keys` of every keyword's stems, sorted."""
    uses: np.ndarray
    """How many lists hold each."""
    keyness: np.ndarray
    """For each of the corpus's words, the log of how much likelier it is in a keyword, and as a
    keyword's last word, than in running text. A last row of zeros serves the word id -1."""
    common: pl.DataFrame
    """The most used keywords: each `keyword` as it is usually written, its `words` and `uses`."""
    common_stems: Ragged
    common_topics: np.ndarray
    english: Usage | None = None
    """Format 1 lacks it, and gives the advice that needs none."""

    @classmethod
    def load(cls, folder: Path) -> "KeywordVocabulary":
        common = read_parquet(folder / "common.parquet")
        stems = Ragged.from_lengths(mapped(folder / "stems.npy"), common["n_stems"].to_numpy())
        given = {"common": common, "common_stems": stems, "english": Usage.load(folder)}
        return load_arrays(cls, folder, given=given)

    def save(self, folder: Path) -> None:
        common = self.common.with_columns(n_stems=self.common_stems.lengths)
        common.write_parquet(folder / "common.parquet")
        np.save(folder / "stems.npy", self.common_stems.values)
        save_arrays(self, folder, without=["common", "common_stems", "english"])
        write_english(folder)

    def uses_of(self, keys: np.ndarray) -> np.ndarray:
        if not len(self.keys):
            return np.zeros(len(keys), np.int32)
        places = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        return np.where(self.keys[places] == keys, self.uses[places], 0)

    @cached_property
    def total_uses(self) -> int:
        return int(self.uses.sum())

    @cached_property
    def common_keys(self) -> np.ndarray:
        return sequence_keys(self.common_stems)


def keyness(keyword_uses: np.ndarray, text_uses: np.ndarray) -> np.ndarray:
    """The smoothed log ratio of each word's uses in keywords to those that the texts predict."""
    expected = np.outer(text_uses, keyword_uses.sum(axis=0) / max(text_uses.sum(), 1))
    ratios = np.log((keyword_uses + 0.5) / (expected + 0.5), dtype=np.float32)
    return np.pad(ratios, [(0, 1), (0, 0)])


def count_keywords(
    corpus: KeywordCorpus,
    rare_words: Path,
    source: str,
    texts: ShardTexts,
    map_: Map,
    scratch: Path,
) -> KeywordVocabulary:
    lexicon = corpus.lexicon(rare_words)
    word_uses = np.zeros((len(lexicon.words), 2), np.int32)
    paths: list[Path] = []
    for forms, used, uses in map_(partial(_count, corpus, rare_words, source), corpus.blocks):
        word_uses[used] += uses
        paths.append(scratch / f"{len(paths)}.parquet")
        forms.write_parquet(paths[-1], compression="lz4")
    totals = _totals(scan_parquet(paths), min(len(paths), _MOST_PASSES))
    most_used = totals.filter(pl.col("uses") >= _LEAST_USES).top_k(N_COMMON, by=["uses", "key"])
    is_common = pl.col("key").is_in(most_used["key"].implode())
    forms = _summed(scan_parquet(paths).filter(is_common)).collect()
    usual_forms = forms.join(most_used, on="key", suffix="_in_all").sort(
        "uses_in_all", "uses", "form", descending=True
    )
    common = usual_forms.unique("key", keep="first", maintain_order=True)

    lists = corpus.lists(common)
    words = lists.keywords.take(lists.offsets[:-1] + common["place"].to_numpy())
    written = texts.keywords(common["shard"], common["list"]).list.get(common["place"])
    joined = pl.Series([" ".join(own) for own in lexicon.spelled(words)], dtype=pl.String)
    return KeywordVocabulary(
        totals["key"].to_numpy(),
        totals["uses"].to_numpy(),
        keyness(word_uses, corpus.tokens.vocabulary.word_counts),
        pl.DataFrame({"keyword": written, "words": joined, "uses": common["uses_in_all"]}),
        words.mapped(lexicon.stem_of),
        lexicon.topics(words),
    )


def _totals(forms: pl.LazyFrame, passes: int) -> pl.DataFrame:
    """Each key's uses, by key. Keys are hashes, so each pass holds an even share of them."""
    share = pl.col("key") // 2**32 * passes // 2**32
    return pl.concat(
        forms.filter(share == number)
        .group_by("key")
        .agg(pl.col("uses").sum())
        .sort("key")
        .collect()
        for number in range(passes)
    )


def _count(
    corpus: KeywordCorpus, rare_words: Path, source: str, block: slice
) -> tuple[pl.DataFrame, np.ndarray, np.ndarray]:
    """The block's forms of keywords, each with a place that has it; its words; and their uses."""
    pointers = corpus.pointers(block).filter(source=source).collect()
    lists, lexicon = corpus.lists(pointers), corpus.lexicon(rare_words)
    status = keyword_statuses(lists, lexicon)
    kept = np.flatnonzero((status == KeywordStatus.COUNTED) | (status == KeywordStatus.LOST))
    keywords = lists.keywords.take(kept)
    forms = _summed(_forms(pointers, lists, kept, keywords, lexicon).lazy()).collect()
    return forms, *_word_uses(keywords)


def _forms(
    pointers: pl.DataFrame,
    lists: KeywordLists,
    kept: np.ndarray,
    keywords: Ragged,
    lexicon: Lexicon,
) -> pl.DataFrame:
    row = lists.list_of_keyword[kept]
    return pointers.select("number", "shard", "list")[row].with_columns(
        key=sequence_keys(keywords.mapped(lexicon.stem_of)),
        form=sequence_keys(keywords),
        place=(kept - lists.offsets[row]).astype(np.int32),
        uses=np.ones(len(kept), np.int32),
    )


def _summed(forms: pl.LazyFrame) -> pl.LazyFrame:
    return forms.group_by("form").agg(pl.exclude("uses").first(), pl.col("uses").sum())


def _word_uses(keywords: Ragged) -> tuple[np.ndarray, np.ndarray]:
    anywhere = np.bincount(keywords.values)
    last = np.bincount(keywords.values[keywords.offsets[1:] - 1], minlength=len(anywhere))
    words = np.flatnonzero(anywhere)
    return words, np.column_stack([anywhere[words], last[words]]).astype(np.int32)
