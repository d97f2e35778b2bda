"""How fast each topic's share of its journals' articles changes.

In stratum s, a journal's stretch of years, the topic's x_s articles fall in year t in proportion to
n_st exp(g t), where n_st counts all articles. With m_s(g) the mean year that this gives,

    U(g) = Σ_st x_st (t − m_s(g))

is zero at the estimate. The interval holds each g at which U is within chance of zero. At g = 0
that is Mantel's test for trend, whose variance is the exact one for shuffled years.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr, ndtri
from scipy.stats import false_discovery_control

from embedflow.topics.coverage import Counts, Stretches

_ANY_BY_CHANCE = 0.005
"""How often anything is found where nothing changes."""
_FALSE_DISCOVERIES = 0.05
"""The share of the findings that may be due to chance, once there are any."""
_RATES = np.sinh(np.linspace(-3.7, 3.7, 201)) / 10
"""The g that are tried: from −2 to 2, and densest around 0."""
_FEWEST_ARTICLES = 15
_FEWEST_YEARS = 3
_LEAST_RATE = 0.02
_FEWEST_EXPECTED = 2


@dataclass(frozen=True)
class Growth:
    """A row for each topic, NaN where too few articles can be compared."""

    rate: np.ndarray
    """Topics × 3: the yearly change as a fraction, and the bounds of its 95% interval."""
    p_value: np.ndarray
    like_for_like: np.ndarray
    """Topics × years: the topic's articles, over those that its strata would have with no trend."""
    direction: np.ndarray
    """1 for a growing topic, -1 for a fading one, and else 0."""


def are_discoveries(p_values: np.ndarray) -> np.ndarray:
    """By Benjamini and Hochberg's rule. NaN is no test."""
    found, tested = np.zeros(len(p_values), bool), ~np.isnan(p_values)
    adjusted = false_discovery_control(p_values[tested])
    found[tested] = (adjusted < _FALSE_DISCOVERIES) & (adjusted < _ANY_BY_CHANCE).any()
    return found


def topic_growth(counts: Counts, stretches: Stretches, n_years: int) -> Growth:
    """Over the latest years, where a trend must be clear and must not have clearly turned.

    A slow one counts too if it is clear over twice the years, and goes on in these and their half.
    """
    long, own, late = (_within(counts, stretches, n) for n in (2 * n_years, n_years, n_years // 2))
    sign = np.sign(np.nan_to_num(own.rate[:, 0]))
    has_turned = (sign[:, None] * late.rate[:, 1:] < 0).all(axis=1)
    goes_on = (sign[:, None] * own.rate[:, 1:] > 0).all(axis=1) & (sign * late.rate[:, 0] > 0)
    is_clear = (own.direction != 0) & ~has_turned | (long.direction == sign) & goes_on
    return replace(own, direction=(sign * is_clear).astype(int))


def _within(counts: Counts, stretches: Stretches, n_years: int) -> Growth:
    first_year = max(counts.n_years - n_years, 0)
    rate, p_value = np.full((counts.n_topics, 3), np.nan), np.full(counts.n_topics, np.nan)
    like_for_like = np.full(counts.by_topic.shape, np.nan)
    for topic in range(counts.n_topics):
        own, every = _strata(counts, stretches, topic, first_year)
        if own.sum() < _FEWEST_ARTICLES or np.count_nonzero(every.sum(axis=0)) < _FEWEST_YEARS:
            continue
        rate[topic], p_value[topic] = trend(own, every)
        expected = own.sum(axis=1) / every.sum(axis=1) @ every
        shown = like_for_like[topic, first_year:]
        np.divide(own.sum(axis=0), expected, out=shown, where=expected >= _FEWEST_EXPECTED)
    is_clear = are_discoveries(p_value) & (np.abs(rate[:, 0]) >= _LEAST_RATE)
    return Growth(rate, p_value, like_for_like, np.where(is_clear, np.sign(rate[:, 0]), 0))


def _strata(
    counts: Counts, stretches: Stretches, topic: int, first_year: int
) -> tuple[np.ndarray, np.ndarray]:
    """Strata × years: the topic's articles, and all. Only strata in which its share can vary."""
    rows = np.flatnonzero((counts.topic == topic) & (counts.year >= first_year))
    sources, source = np.unique(counts.source[rows], return_inverse=True)
    stretch = stretches.of_source[sources] + stretches.of_topic[topic]
    strata = np.unique(np.column_stack([source, stretch[source, counts.year[rows]]]), axis=0)
    within = stretch[strata[:, 0]] == strata[:, 1:]
    own, every = (
        (table[strata[:, 0]] * within)[:, first_year:]
        for table in (counts.by_year(source, len(sources), rows), counts.by_source[sources])
    )
    varies = (np.count_nonzero(every, axis=1) > 1) & (own.sum(axis=1) < every.sum(axis=1))
    # Between two close breaks, a step is more likely a third one than a trend.
    is_long = within[:, first_year:].sum(axis=1) >= _FEWEST_YEARS
    return own[varies & is_long], every[varies & is_long]


def trend(own: np.ndarray, every: np.ndarray) -> tuple[np.ndarray, float]:
    """From strata × years: the yearly change and its bounds, and the p-value of no change."""
    years = np.arange(own.shape[1]) - (own.shape[1] - 1) / 2
    tilts = np.exp(np.outer(years, _RATES))
    total, first, second = (every @ (tilts * years[:, None] ** power) for power in range(3))
    mean, x, n = first / total, own.sum(axis=1), every.sum(axis=1)
    score = own.sum(axis=0) @ years - x @ mean
    variance = (x * (n - x) / (n - 1)) @ np.maximum(second / total - mean**2, 1e-12)

    # Articles come in special issues and proceedings, so years vary more than chance would have it.
    best = np.abs(score).argmin()
    residuals = own - (x / total[:, best])[:, None] * every * tilts[:, best]
    observed = np.sum((residuals * (years - mean[:, best, None])) ** 2)
    z = score / np.sqrt(variance * max(observed / variance[best], 1))
    margin = ndtri(0.975)
    rates = np.interp([0, -margin, margin], np.maximum.accumulate(-z), _RATES)
    return np.expm1(rates), float(2 * ndtr(-abs(z[len(z) // 2])))
