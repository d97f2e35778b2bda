"""Growth and drift, on articles whose topics are given."""

import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn.linear_model import PoissonRegressor

from embedflow.topics.coverage import Counts, find_stretches
from embedflow.topics.drift import journal_drift
from embedflow.topics.growth import topic_growth, trend

TOPICS = 20
NAMES = [f"topic {number}" for number in range(TOPICS)]
YEAR, TOPIC, JOURNAL = pl.col("year"), pl.col("topic"), pl.col("journal")


def export(n=6000, journals=range(12), topics=range(TOPICS), years=(2011, 2020), seed=0):
    """Journals with tastes of their own, and nothing that changes."""
    rng = np.random.default_rng(seed)
    tastes = rng.dirichlet(np.full(len(topics), 2), len(journals))
    journal = rng.integers(len(journals), size=n)
    topic = (rng.random((n, 1)) > tastes.cumsum(axis=1)[journal]).sum(axis=1)
    return pl.DataFrame(
        {
            "journal": np.array(journals)[journal],
            "topic": np.array(topics)[topic],
            "year": rng.integers(years[0], years[1] + 1, n),
            "origin": "wos",
        }
    )


def thinned(articles, rate, which):
    """Those that `which` marks change by this rate a year."""
    chance = (1 + rate) ** (articles["year"].to_numpy() - (2020 if rate > 0 else 2011))
    return articles.filter(
        ~which | pl.Series(np.random.default_rng(9).random(len(chance)) < chance)
    )


def analysed(articles):
    counts = Counts.of(articles, TOPICS)
    stretches = find_stretches(counts)
    breaks = [counts.first_year + year for year in stretches.breaks]
    return topic_growth(counts, stretches, 10), journal_drift(counts, stretches, NAMES, 10), breaks


def called(growth):
    return {topic: int(sign) for topic, sign in enumerate(growth.direction) if sign}


def test_the_rate_is_that_of_a_poisson_regression_with_a_level_for_each_journal():
    every = np.array([[40, 55, 60, 90], [200, 180, 0, 150]], float)
    own = np.array([[2, 4, 5, 12], [30, 33, 0, 41]], float)
    stratum, year = np.nonzero(every)
    peer = PoissonRegressor(alpha=0, tol=1e-9).fit(
        np.column_stack([year, stratum]), own[every > 0] / every[every > 0], every[every > 0]
    )
    (rate, low, high), _ = trend(own, every)
    assert rate == pytest.approx(np.expm1(peer.coef_[0]), abs=1e-3)
    assert 0 < low < rate < high


def test_two_years_give_the_p_value_of_the_hypergeometric_variance():
    # 12 of the topic's 20 are in the later year. 10 are due, with a variance of 20 · 180 / 199 / 4.
    _, p_value = trend(np.array([[8.0, 12.0]]), np.array([[100.0, 100.0]]))
    assert p_value == pytest.approx(2 * stats.norm.sf(2 / np.sqrt(900 / 199)))


@pytest.mark.parametrize("rate", [0.2, -0.2])
def test_a_planted_trend_is_found_and_shuffling_the_years_undoes_it(rate):
    articles = thinned(export(), rate, TOPIC == 3)
    growth, _, breaks = analysed(articles)
    assert (called(growth), breaks) == ({3: np.sign(rate)}, [])
    assert growth.rate[3, 1] < rate < growth.rate[3, 2]
    assert np.sign(growth.like_for_like[3, -1] - growth.like_for_like[3, 0]) == np.sign(rate)
    for seed in range(10):
        growth, drift, _ = analysed(articles.with_columns(YEAR.shuffle(seed)))
        assert not called(growth)
        assert not drift["drifted"].any()


def test_the_intervals_hold_a_rate_of_zero_as_often_as_they_should():
    rates = np.vstack([analysed(export(1500, seed=seed))[0].rate for seed in range(20)])
    assert 0.92 < np.mean((rates[:, 1] < 0) & (rates[:, 2] > 0)) < 0.99


def test_a_topic_that_arrives_at_once_in_the_same_journals_is_growing():
    growth, _, breaks = analysed(export().filter((TOPIC != 3) | (YEAR >= 2018)))
    assert (called(growth), breaks) == ({3: 1}, [])


def test_a_boom_that_has_clearly_turned_is_not_growing():
    boom = thinned(export(1500, topics=[19], years=(2016, 2020)), -0.2, TOPIC == 19)
    growth, _, _ = analysed(pl.concat([export(topics=range(19)), boom]))
    assert growth.rate[19, 1] > 0
    assert 19 not in called(growth)


def test_a_slow_trend_is_found_with_the_help_of_earlier_years():
    articles = thinned(export(12_000, years=(2001, 2020)), 0.1, TOPIC == 3)
    assert called(analysed(articles)[0]) == {3: 1}
    assert not called(analysed(articles.filter(YEAR > 2010))[0])


def test_a_special_issue_is_neither_a_trend_nor_a_drift():
    issue = export(80, journals=[2], topics=[3], years=(2020, 2020))
    growth, drift, _ = analysed(pl.concat([export(), issue]))
    assert not called(growth)
    assert not drift["drifted"].any()
    assert "rests on 2020 alone" in drift.filter(journal=2)["summary"].item()


JOINS = {
    "other journals": ({}, {"journals": range(12, 20), "years": (2016, 2020)}, [2016]),
    "the same journals": ({"years": (2011, 2015)}, {"years": (2016, 2020)}, [2016]),
    "overlapping years": ({"years": (2011, 2017)}, {"years": (2014, 2020)}, [2014, 2018]),
    "a small search": (
        {},
        {"n": 200, "journals": range(9, 30), "topics": [19], "years": (2011, 2013)},
        [2014],
    ),
}


@pytest.mark.parametrize(("first", "second", "expected"), JOINS.values(), ids=JOINS)
def test_joining_exports_of_different_periods_makes_no_trend(first, second, expected):
    later = export(**{"n": 3000, "topics": range(12, 20), "seed": 1} | second)
    growth, drift, breaks = analysed(pl.concat([export(topics=range(12), **first), later]))
    assert (called(growth), breaks) == ({}, expected)
    assert not drift["drifted"].any()


def test_a_search_that_ends_with_another_export_did_not_grow_before():
    search = export(150, topics=[19], years=(2015, 2015), seed=1)
    ending = export(3000, topics=range(12, 19), years=(2011, 2015), seed=2)
    growth, _, breaks = analysed(pl.concat([export(topics=range(12)), search, ending]))
    assert (called(growth), breaks) == ({}, [2015, 2016])


def test_a_trend_is_still_found_beside_a_later_export():
    later = export(3000, range(12, 20), range(12, 20), (2017, 2020), seed=1)
    articles = pl.concat([thinned(export(topics=range(12)), 0.2, TOPIC == 3), later])
    assert called(analysed(articles)[0]) == {3: 1}


def test_a_journal_that_grows_or_a_partial_last_year_makes_no_trend():
    articles = thinned(export(), 0.4, JOURNAL < 3).filter((YEAR < 2020) | (pl.row_index() % 8 == 0))
    growth, _, breaks = analysed(articles)
    assert (called(growth), breaks) == ({}, [])


def test_a_stray_year_does_not_move_the_window():
    strays = export(2, years=(2090, 2090)), export(1, years=(1066, 1066))
    counts = Counts.of(pl.concat([export(), *strays]), TOPICS)
    assert (counts.first_year, counts.n_years) == (2011, 10)


def test_a_journals_drift_is_told_in_words():
    def half(years, mix):
        topics = np.repeat([0, 1, 2], mix)
        return pl.DataFrame({"journal": 12, "topic": topics, "year": np.resize(years, 100)})

    own = pl.concat([half([2017, 2018], [50, 40, 10]), half([2019, 2020], [10, 40, 50])])
    _, drift, _ = analysed(pl.concat([export(), own], how="diagonal_relaxed"))
    row = drift.filter("drifted").row(named=True)
    # Two of one half share a topic in 4,100 of 9,900 draws, and one of each in 2,600 of 10,000.
    assert row["drift"] == pytest.approx(1 - 0.26 / (4100 / 9900))
    assert row["summary"] == (
        "Its topics shifted strongly from 2017–2018 to 2019–2020. It publishes more on “topic 2” "
        "(10% → 50%). It publishes less on “topic 0” (50% → 10%)."
    )
