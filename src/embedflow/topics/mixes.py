"""A journal's mix of topics: how two mixes overlap, whether they differ, and what it is a home to.

A mix is a count of articles for each topic.
"""

from typing import TypeVar

import numpy as np
import polars as pl
from scipy.special import chdtrc

from embedflow.finder.candidates import HANDFUL

Number = TypeVar("Number", float, pl.Expr)

FEWEST_IN_A_MIX = 20

_DEVOTED = 1 / 5
_CARRYING = 1 / 8
_FAVOURING, _FAVOURED_SHARE = 2, 1 / 20


def overlaps(mix: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Morisita's index with each row, from 0 to 1. Unlike a cosine, it is fair to small samples.

    It is the chance that an article of each share a topic, over that for two of the same mix.
    """

    def alike(counts: np.ndarray) -> np.ndarray:
        n = counts.sum(axis=-1)
        return (counts * (counts - 1)).sum(axis=-1) / (n * (n - 1))

    across = others @ mix / (others.sum(axis=-1) * mix.sum())
    return np.minimum(2 * across / np.maximum(alike(mix) + alike(others), 1e-12), 1)


def assured(overlap: Number, articles: Number) -> Number:
    """For ranking pairs, given the smaller's articles: less about one standard error."""
    return overlap - articles**-0.5


def difference_p_value(first: np.ndarray, second: np.ndarray) -> float:
    """For Pearson's X², by its exact mean and variance under shuffling (Haldane and Dawson).

    The usual χ² would mislead, since most of a journal's topics have only a few articles.
    """
    table = np.array([first, second], float)[:, first + second > 0]
    rows, columns, n = table.sum(axis=1), table.sum(axis=0), table.sum()
    statistic = n * (np.sum(table**2 / np.outer(rows, columns)) - 1)
    free = [(len(sums) - 1) * (n - len(sums)) / (n - 1) for sums in (rows, columns)]
    uneven = [(n * np.sum(1 / sums) - len(sums) ** 2) / (n - 2) for sums in (rows, columns)]
    mean = (len(columns) - 1) * n / (n - 1)
    variance = 2 * n / (n - 3) * (free[0] - uneven[0]) * (free[1] - uneven[1])
    variance += n**2 / (n - 1) * uneven[0] * uneven[1]
    if variance < 1e-9:
        return 1.0
    return float(chdtrc(2 * mean**2 / variance, max(statistic, 0) * 2 * mean / variance))


def standard_gains(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Each topic's gain in share from the first mix to the second, in standard errors."""
    pooled = (first + second) / (first.sum() + second.sum())
    variance = pooled * (1 - pooled) * (1 / first.sum() + 1 / second.sum())
    return (second / second.sum() - first / first.sum()) / np.sqrt(np.maximum(variance, 1e-12))


def with_homes(cells: pl.DataFrame) -> pl.DataFrame:
    """To each journal and topic's `articles` and true `size`, add the two shares and `home`.

    A home is devoted to the topic, or carries much of it, or clearly favours it and carries some.
    """
    size = pl.col("size")
    of_journal, of_topic = (size / size.sum().over(whole) for whole in ("journal", "topic"))
    favours = of_topic >= _FAVOURING * size.sum().over("journal") / size.sum()
    suits = (of_journal >= _DEVOTED) | (of_topic >= _CARRYING)
    suits |= favours & (of_topic >= _FAVOURED_SHARE)
    return cells.with_columns(
        share_of_journal=of_journal,
        share_of_topic=of_topic,
        home=suits & (pl.col("articles") >= HANDFUL),
    )
