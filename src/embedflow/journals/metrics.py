"""Summaries of ranks, with their intervals and baselines."""

import numpy as np
import polars as pl

from embedflow.intervals import bootstrap_interval

RANKED_FIELDS = ("title", "abstract")

_RANK = pl.col("rank")
_HAS_ANSWER = pl.col("best_journal").is_not_null()

PER_ARTICLE = {
    "hit_at_1": (_RANK <= 1) & _HAS_ANSWER,
    "hit_at_10": (_RANK <= 10) & _HAS_ANSWER,
    "mrr": 1 / _RANK,
}
"""The metrics that are means over articles."""

_RESAMPLES = 1000


def summarise(ranks: pl.DataFrame) -> dict[str, float]:
    """The metrics of one model on one field."""
    # NumPy sums in a fixed order, whatever the number of threads.
    means = ranks.select(mean_rank=_RANK, **PER_ARTICLE)
    return {
        "n_test": len(ranks),
        "median_rank": ranks.select(_RANK.median()).item(),
        **{column.name: round(float(column.to_numpy().mean()), 6) for column in means},
    }


def chance(n_journals: int) -> dict[str, float]:
    """What a random order of the journals would score."""
    every_rank = pl.DataFrame({"rank": range(1, n_journals + 1)}, {"rank": pl.Float64})
    scores = summarise(every_rank.with_columns(best_journal=0))
    return {name: value for name, value in scores.items() if name != "n_test"}


def with_intervals(ranks: pl.DataFrame) -> dict[str, float]:
    """Each metric with its 95% interval, and the mean over journals of their hit@10."""
    per_article = ranks.select(**PER_ARTICLE).cast(pl.Float64)
    distinct = per_article.group_by(pl.all()).len().sort(pl.all())
    values, shares = distinct.drop("len").to_numpy(), distinct["len"].to_numpy() / len(ranks)
    # Resampling articles is drawing how often each distinct outcome comes up.
    draws = np.random.default_rng(0).multinomial(len(ranks), shares, _RESAMPLES)
    figures = {"journal_hit_at_10": journal_hit_at_10(ranks)}
    resampled = (draws @ values / len(ranks)).T
    for name, observed, means in zip(PER_ARTICLE, shares @ values, resampled, strict=True):
        mean, low, high, _ = bootstrap_interval(observed, means, len(ranks))
        figures |= {name: mean, f"{name}_low": low, f"{name}_high": high}
    return {name: round(float(value), 6) for name, value in figures.items()}


def journal_hit_at_10(ranks: pl.DataFrame) -> float:
    """Every journal counts the same, whatever its size."""
    hits = ranks.group_by("journal").agg(hit=PER_ARTICLE["hit_at_10"].mean())
    return round(float(hits["hit"].sort().to_numpy().mean()), 6)


def ranks_by_size(train: np.ndarray, test: np.ndarray) -> pl.DataFrame:
    """From the journal of each training and test article."""
    sizes = np.bincount(train)
    rank = pl.Series(sizes).rank("average", descending=True).gather(test)
    return pl.DataFrame({"journal": test, "rank": rank, "best_journal": int(sizes.argmax())})
