"""Count the corpus's keywords, for suggestions."""

from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from embedflow.keywords.lexicon import Lexicon
from embedflow.keywords.lists import KeywordLists, Standing, sequence_keys, standings
from embedflow.keywords.vocabulary import N_COMMON, KeywordVocabulary, keyness
from embedflow.stages.corpus.opening import open_texts
from embedflow.stages.job import Job
from embedflow.stages.keywords.opening import KeywordCorpus, open_keywords
from embedflow.tables import scan_parquet
from embedflow.text.ragged import Ragged

_MOST_PASSES = 16
_LEAST_USES = 2


def build(job: Job) -> None:
    corpus, rare_words = open_keywords(job), job.input("rare words").folder
    source, lexicon = corpus.preferred_source(), corpus.lexicon(rare_words)
    word_uses = np.zeros((len(lexicon.words), 2), np.int32)
    paths: list[Path] = []
    for forms, used, uses in job.map(partial(_count, corpus, rare_words, source), corpus.blocks):
        word_uses[used] += uses
        paths.append(job.scratch / f"{len(paths)}.parquet")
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
    written = open_texts(job).keywords(common["shard"], common["list"]).list.get(common["place"])
    joined = pl.Series([" ".join(own) for own in lexicon.spelled(words)], dtype=pl.String)
    KeywordVocabulary(
        totals["key"].to_numpy(),
        totals["uses"].to_numpy(),
        keyness(word_uses, corpus.tokens.vocabulary.word_counts),
        pl.DataFrame({"keyword": written, "words": joined, "uses": common["uses_in_all"]}),
        words.mapped(lexicon.stem_of),
        lexicon.topics(words),
    ).save(job.out)
    job.facts.update(source=source, keywords=len(totals))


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
    standing = standings(lists, lexicon)
    kept = np.flatnonzero((standing == Standing.COUNTED) | (standing == Standing.LOST))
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
