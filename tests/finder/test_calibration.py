import numpy as np
import polars as pl
import pytest
from scipy.stats import bootstrap

from embedflow.finder.outcomes import calibration_error, forecast_of, reliability
from embedflow.finder.refusal import LANGUAGE, SUBJECT, fit_floors
from embedflow.finder.reranker import (
    Shortlist,
    best_of,
    chance_of_another,
    fit_correction,
    fit_outsiders,
    log_softmax,
)
from embedflow.finder.slices import OUTSIDE
from embedflow.journals.metrics import journal_hit_at_10, ranks_by_size, with_intervals


def test_the_network_recovers_a_chance_that_is_not_linear():
    random = np.random.default_rng(0)
    signals = {name: random.normal(size=(4000, 1)) for name in ("telling", "idle")}
    chance = 1 / (1 + np.exp(2 - 2.5 * np.abs(signals["telling"][:, 0])))
    network = fit_outsiders(signals, random.random(4000) < chance, np.ones(4000, bool))
    assert np.abs(chance_of_another(network, signals) - chance).mean() < 0.04


def test_the_latest_cases_set_the_level_of_another_journal():
    is_latest, signals = np.arange(4000) >= 3000, {"idle": np.zeros((4000, 1))}
    is_outsider = np.arange(4000) % 10 < np.where(is_latest, 2, 5)
    network = fit_outsiders(signals, is_outsider, is_latest)
    assert chance_of_another(network, signals)[0] == pytest.approx(0.2, abs=0.015)


def test_a_shortlist_calibrates_the_softmax_over_all_journals():
    random, n, n_journals = np.random.default_rng(0), 1500, 200
    logits = random.normal(size=(n, n_journals)).astype(np.float32)
    truth = log_softmax(2 * logits)  # the scorer is too unsure by half
    journal = (truth + random.gumbel(size=truth.shape)).argmax(axis=1)
    journals, guess = best_of(logits, 40)
    shortlist = Shortlist(journals, guess, {"logit": guess[:, :-1]}, {})
    right = np.column_stack([journals == journal[:, None], np.ones(n)]).argmax(axis=1)
    options = shortlist.corrected(fit_correction(shortlist, right)(shortlist.signals))
    chances = np.exp(shortlist.spread(options, logits))
    np.testing.assert_allclose(chances.sum(axis=1), 1, atol=1e-4)
    stated = chances.max(axis=1)
    assert np.exp(log_softmax(logits).max(axis=1)).mean() < 0.07
    assert stated.mean() == pytest.approx(np.exp(truth.max(axis=1)).mean(), abs=0.025)


@pytest.mark.parametrize("n", [300, 30_000])
def test_floors_refuse_few_real_texts_of_any_length(n):
    random = np.random.default_rng(0)

    def sample(size):
        lengths = random.choice([10, 40, 200], size)
        signs = random.normal(1, 0.1, (2, size)) * np.log(lengths)
        return dict(zip((SUBJECT, LANGUAGE), signs, strict=True)), lengths

    floors, (signs, lengths) = fit_floors(*sample(n)), sample(20_000)
    assert floors.passed(signs, lengths).all(axis=1).mean() > 0.96
    unfamiliar = signs | {SUBJECT: 0.4 * signs[SUBJECT]}
    assert floors.passed(unfamiliar, lengths).all(axis=1).mean() < 0.02


def test_the_forecast_counts_refusals_and_other_journals_as_misses():
    found = pl.DataFrame(
        {
            "journal": [0, 1, 0, OUTSIDE],
            "rank": [1.0, 4.0, 1.0, 1.0],
            "best_journal": 0,
            "matches": [True, True, False, True],
            "confidence": 0.5,
            "another": 0.2,
        }
    )
    # Three are answered, each with a chance of 0.4, and one of them rightly.
    expected = {
        "hit_at_1": 1 / 4,
        "hit_at_10": 2 / 4,
        "mrr": 1.25 / 4,
        "calibration_error": 1.4 / 3,
    }
    assert forecast_of(found) == pytest.approx({"n_test": 4, **expected}, abs=1e-6)


def test_calibration_error_by_hand():
    # Fifteen bins of two: each states 0.8 and observes 0.5.
    bins = reliability(np.full(30, 0.8), np.tile([True, False], 15))
    assert bins["articles"].to_list() == [2] * 15
    assert calibration_error(bins) == pytest.approx(0.3)


def test_intervals_agree_with_scipy():
    ranks = np.random.default_rng(0).geometric(0.2, 800).astype(float)
    ours = with_intervals(pl.DataFrame({"journal": 0, "rank": ranks, "best_journal": 0}))
    low, high = bootstrap((1 / ranks,), np.mean, method="percentile", rng=0).confidence_interval
    assert ours["mrr"] == pytest.approx((1 / ranks).mean(), abs=1e-6)
    assert (ours["mrr_low"], ours["mrr_high"]) == pytest.approx((low, high), abs=0.003)


def test_journals_count_equally_and_equal_sizes_tie():
    ranks = pl.DataFrame({"journal": [0, 0, 0, 1], "rank": [1, 2, 3, 11], "best_journal": 0})
    assert journal_hit_at_10(ranks) == 0.5
    by_size = ranks_by_size(np.array([0, 1, 1, 1, 2]), np.array([1, 0, 2]))
    assert by_size["rank"].to_list() == [1, 2.5, 2.5]
