"""The topics' sizes by year, growth, journals and gaps, and each journal's drift."""

import numpy as np
import polars as pl

from embedflow.corpus.articles import Selected
from embedflow.engine.stage import Job
from embedflow.finder.candidates import are_dated
from embedflow.journals.sizes import JournalSizes
from embedflow.topics.coverage import Counts, find_stretches
from embedflow.topics.drift import journal_drift
from embedflow.topics.growth import Growth, topic_growth
from embedflow.topics.mixes import with_homes
from embedflow.topics.tables import (
    FADING,
    GROWING,
    NO_CLEAR_TREND,
    UNKNOWN,
    Topics,
    clearest,
    write_tables,
)

_UNIT = 1000
_JOURNALS_NAMED = 5
_FEWEST_IN_A_GAP = 30
_SIZEABLE = 0.5
"""Times the mean topic's size."""
_COHERENT = 0.75
"""Times the median topic's cohesion. Clustering leaves a few mixed bags, which are no gaps."""


def build(job: Job) -> None:
    articles, journals = articles_with_topics(job), Selected.of(job).journals()
    described, n_years = Topics.of(job).table(), job.settings.studies.trend_years
    names = described["topic"]
    counts = Counts.of(articles, len(names))
    stretches = find_stretches(counts)
    growth = topic_growth(counts, stretches, n_years)
    job.advance(1, 2)
    drift = journal_drift(counts, stretches, names.to_list(), n_years)

    cells = with_homes(summed(articles, "topic", "journal")).drop_nulls("journal")
    # The proceedings of one meeting are no place to submit.
    is_open = pl.lit(pl.Series(~are_dated(journals))).gather("journal")
    topic, journal = pl.lit(names).gather("topic"), pl.lit(journals["journal"]).gather("journal")
    cells = (
        cells.with_columns(home=pl.col("home") & is_open)
        .sort("topic", "size", "journal", descending=[False, True, False])
        .with_columns(topic=topic, journal=journal)
    )
    topics = _topic_table(described, summed(articles, "topic"), growth, cells)
    gaps = _gap_table(topics, cells)
    write_tables(
        job.out,
        topics=topics.drop("typical_ids"),
        topic_years=_year_table(articles, counts, growth).with_columns(topic=topic),
        topic_journals=cells.drop("size"),
        drift=drift.with_columns(journal=journal).sort(
            "drifted", "drift", "journal", descending=[True, True, False]
        ),
        gaps=gaps,
    )
    last = counts.first_year + counts.n_years - 1
    job.facts.update(
        years=[max(counts.first_year, last - n_years + 1), last] if len(counts.year) else None,
        breaks=[
            {"year": counts.first_year + year, "topics": names.gather(jumped).to_list()}
            for year, jumped in stretches.breaks.items()
        ],
        is_sample=bool((articles["size"] > _UNIT).any()),
        tested=topics["growth"].count(),
        **{trend: clearest(topics, trend)["topic"].to_list() for trend in (GROWING, FADING)},
        gaps=gaps["topic"].to_list(),
    )


def articles_with_topics(job: Job) -> pl.DataFrame:
    """journal, origin, year, topic, and `size`: the published articles that a record stands for.

    Sizes are in thousandths, as whole numbers have the same sum in any order.
    """
    selected = Selected.of(job)
    articles = selected.columns("journal", "origin", "year")
    journal, year = (
        c.to_numpy() for c in articles.drop_nulls("journal")["journal", "year"].fill_null(0)
    )
    sampling = np.exp(JournalSizes.of(job).log_sampling(journal, year, len(selected.journals())))
    sizes = pl.lit(pl.Series(np.rint(_UNIT * sampling).astype(np.int64)))
    return articles.with_columns(
        topic=Topics.of(job).of_article(), size=sizes.gather("journal").fill_null(_UNIT)
    ).filter(pl.col("topic") >= 0)


def summed(articles: pl.DataFrame, *keys: str) -> pl.DataFrame:
    sums = articles.group_by(keys).agg(articles=pl.len().cast(pl.Int64), size=pl.sum("size"))
    return sums.sort(keys)


def _topic_table(
    described: pl.DataFrame, sizes: pl.DataFrame, growth: Growth, cells: pl.DataFrame
) -> pl.DataFrame:
    trend = np.array([NO_CLEAR_TREND, GROWING, FADING])[growth.direction]
    carriers = cells.group_by("topic").agg(
        journals=pl.len(),
        largest_journals=pl.col("journal").head(_JOURNALS_NAMED),
        homes=pl.col("journal").filter("home").head(_JOURNALS_NAMED),
    )
    rates = pl.DataFrame(growth.rate, ["growth", "growth_low", "growth_high"], orient="row")
    share, cohesion = pl.col("share"), pl.col("cohesion")
    is_gap = (
        (pl.col("homes").list.len() == 0)
        & ((share >= _SIZEABLE * share.mean()) | (pl.col("trend") == GROWING))
        & (pl.col("articles") >= _FEWEST_IN_A_GAP)
        & (cohesion >= _COHERENT * cohesion.median())
    )
    return (
        sizes.select(
            described["topic"],
            "articles",
            share=pl.col("size") / pl.sum("size"),
            trend=np.where(np.isnan(growth.p_value), UNKNOWN, trend),
        )
        .hstack(rates.fill_nan(None))
        .join(carriers, on="topic", how="left", maintain_order="left")
        .with_columns(pl.col("journals").fill_null(0))
        .with_columns(pl.col("largest_journals", "homes").fill_null([]))
        .hstack(described.drop("topic"))
        .with_columns(gap=is_gap & (len(cells) > 0))
    )


def _year_table(articles: pl.DataFrame, counts: Counts, growth: Growth) -> pl.DataFrame:
    """Every topic in every year that has an article."""
    sums, size = summed(articles.drop_nulls("year"), "topic", "year"), pl.col("size")
    topic, year = np.nonzero(~np.isnan(growth.like_for_like))
    relative = pl.DataFrame(
        {
            "topic": topic,
            "year": counts.first_year + year,
            "ratio": growth.like_for_like[topic, year],
        }
    ).cast(sums.select("topic", "year").schema)
    every = sums.select(pl.col("topic").unique()).join(
        sums.select(pl.col("year").unique()), how="cross"
    )
    return (
        every.join(sums, on=["topic", "year"], how="left")
        .fill_null(0)
        .join(relative, on=["topic", "year"], how="left")
        .select(
            "topic",
            "year",
            "articles",
            share=size / size.sum().over("year"),
            like_for_like="ratio",
        )
        .sort("topic", "year")
    )


def _gap_table(topics: pl.DataFrame, cells: pl.DataFrame) -> pl.DataFrame:
    nearest = cells.unique("topic", keep="first").select(
        "topic", nearest_journal="journal", nearest_share="share_of_topic"
    )
    return (
        topics.filter("gap")
        .join(nearest, on="topic", how="left", maintain_order="left")
        .sort(pl.col("trend") == GROWING, "share", descending=True, maintain_order=True)
        .drop("gap", "homes", "largest_journals", "phrases", "cohesion")
    )
