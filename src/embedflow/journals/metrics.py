"""Summaries of ranks."""

import polars as pl

RANKED_FIELDS = ("title", "abstract")

_RANK = pl.col("rank")
_HAS_ANSWER = pl.col("best_journal").is_not_null()

PER_ARTICLE = {
    "hit_at_1": (_RANK <= 1) & _HAS_ANSWER,
    "hit_at_10": (_RANK <= 10) & _HAS_ANSWER,
    "mrr": 1 / _RANK,
}
"""The metrics that are means over articles."""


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
