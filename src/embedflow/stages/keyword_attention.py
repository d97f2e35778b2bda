"""The keyword lists most in need of attention, with the reasons."""

import numpy as np
import polars as pl

from embedflow.corpus.articles import ShardTexts
from embedflow.engine.stage import Job
from embedflow.keywords.advice import Article, Faults, faults
from embedflow.keywords.corpus import KeywordCorpus, article_numbers
from embedflow.keywords.lists import keyword_statuses
from embedflow.keywords.off_topic import OffTopic
from embedflow.keywords.scores import KdrScores

_FARTHEST, _REPEATING = 300, 100
_MOST_COMPOSED = 0.25
"""Lists with more rare words than this are often in another language, and look astray."""
_LISTED = 100


def build(job: Job) -> None:
    corpus = KeywordCorpus.of(job)
    lexicon = corpus.lexicon(job.artifact("rare words").folder)
    model = OffTopic.load(job.artifact("keyword threshold").folder)
    suspects = _suspects(job, corpus)
    lists, numbers = corpus.lists(suspects), article_numbers(suspects)
    titles, texts = (corpus.tokens.words(f, numbers) for f in ("title", job.settings.kdr.against))
    status = np.split(keyword_statuses(lists, lexicon), lists.offsets[1:-1])
    found: list[Faults] = [
        faults(Article(titles[row], texts[row], lists[row]), status[row], lexicon, model)
        for row in range(len(lists))
    ]
    worst = (
        suspects.with_columns(severity=pl.Series([own.severity for own in found], dtype=pl.Float64))
        .with_row_index()
        .filter(pl.col("severity") > 0)
        .sort("severity", "percentile", "article", descending=[True, False, False], nulls_last=True)
        .head(_LISTED)
    )
    keywords = ShardTexts.of(job).keywords(worst["shard"], worst["list"])
    reasons = [
        found[row].reasons(own.to_list()) for row, own in zip(worst["index"], keywords, strict=True)
    ]
    dois = corpus.selected.rows(["doi"], worst["article"])["doi"]
    worst.drop("index", "number", "shard", "list").with_columns(
        keywords, dois, reasons=pl.Series(reasons, dtype=pl.String)
    ).write_parquet(job.out / "attention.parquet")
    job.facts.update(source=corpus.preferred_source(), is_cut=len(worst) == _LISTED)


def _suspects(job: Job, corpus: KeywordCorpus) -> pl.DataFrame:
    """The reliable lists that the KDR's own pass found farthest from their texts, or repeating."""
    source = corpus.preferred_source()
    reliable = (
        KdrScores.of(job)
        .scan()
        .filter(
            pl.col("doubt").is_null(),
            pl.col("composed") <= _MOST_COMPOSED,
            pl.col("n_set_aside") < pl.col("n_keywords"),  # else the rest are shreds of codes too
            keyword_source=source,
        )
    )
    shown = ("article", "id", "origin", "year", "journal", "kdr", "percentile")
    distance, repeated = pl.col("distance_to_text"), pl.col("n_repeated")
    # The mean distance of few keywords is high by chance more often than that of many.
    farness = (distance - distance.mean()) * pl.col("n_keywords").clip(upper_bound=6).sqrt()
    farthest = reliable.top_k(_FARTHEST, by=[farness, "article"])
    repeating = reliable.filter(repeated > 0).top_k(
        _REPEATING, by=[repeated / pl.col("n_given"), "article"]
    )
    chosen = pl.concat([farthest.select(shown), repeating.select(shown)]).unique().collect()
    pointers = (
        corpus.pointers().filter(source=source).with_columns(pl.col("origin").cast(pl.String))
    )
    return (
        pointers.join(chosen.lazy(), on=["article", "origin"], nulls_equal=True)
        .sort("article", "origin")
        .collect()
    )
