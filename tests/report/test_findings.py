"""The words follow the data, whichever way it points."""

import numpy as np
import polars as pl
import pytest

from embedflow.intervals import mean_interval
from embedflow.journals.metrics import chance, summarise
from embedflow.report.sections import journals, proposals

JOURNALS = 50
RANKS = {
    "good": np.tile([1.0, 1, 2, 3], 100),
    "also good": np.tile([1.0, 2, 1, 3], 100),
    "poor": np.tile([1.0, 9, 5, 30], 100),
    "random": np.tile(np.arange(1.0, JOURNALS + 1), 8),
}


def facts_of(folder, **qualities):
    """Each field names the quality of TF-IDF, then that of the embedding."""
    tables, rows = [], []
    for field, pair in qualities.items():
        for model, quality in zip(("tfidf-5k-5k", "embedding"), pair, strict=True):
            ranks = pl.DataFrame({"model": model, "field": field, "rank": RANKS[quality]})
            tables.append(ranks)
            scores = summarise(ranks.with_columns(best_journal=0))
            rows.append({"model": model, "field": field, "memory_bytes": 1, **scores})
    pl.concat(tables).write_parquet(folder / "ranks.parquet")
    return {
        "metrics": {"rows": rows, "chance": chance(JOURNALS)},
        "split": {"journals": JOURNALS, "min_articles": 5, "train": 1600, "test": 400},
    }


@pytest.mark.parametrize(
    ("title", "abstract", "claim"),
    [
        (
            ("poor", "good"),
            ("good", "poor"),
            "TF-IDF wins on abstracts, and embeddings win on titles, as Meijer et al. found.",
        ),
        (
            ("good", "poor"),
            ("poor", "good"),
            "TF-IDF wins on titles, and embeddings win on abstracts.",
        ),
        (("poor", "good"), ("poor", "good"), "Embeddings win on titles and abstracts."),
        (
            ("good", "also good"),
            ("good", "poor"),
            "TF-IDF wins on abstracts, and neither clearly wins on titles.",
        ),
    ],
)
def test_the_winner_is_the_one_that_won(tmp_path, results_in, title, abstract, claim):
    section = journals.section(results_in(facts_of(tmp_path, title=title, abstract=abstract)))
    assert section.findings[1].claim == claim


def test_chance_is_called_chance(tmp_path, results_in):
    section = journals.section(results_in(facts_of(tmp_path, title=("random", "random"))))
    assert section.findings[0].claim.startswith("No content model is clearly better than chance")


def test_a_cards_claim_and_evidence_give_the_same_measure(tmp_path, results_in):
    card = journals.section(results_in(facts_of(tmp_path, title=("poor", "poor")))).findings[0]
    assert "in the first ten 75% of the time" in card.claim
    assert "in the first ten for 75.0% of 400 titles" in card.evidence
    assert "chance for 20.0%" in card.evidence


def test_the_best_of_equal_models_seldom_seems_better():
    leads = np.random.default_rng(0).normal(size=(400, 10, 50))
    best = [max(map(mean_interval, models), key=lambda lead: lead.mean) for models in leads]
    assert np.mean([lead.sign > 0 for lead in best]) > 0.15
    assert np.mean([lead.best_of(10).sign > 0 for lead in best]) < 0.05


def test_the_cumulative_plot_counts_the_articles_within_each_rank(tmp_path, results_in):
    section = journals.section(results_in(facts_of(tmp_path, abstract=("poor", "good"))))
    tfidf, _, by_chance = section.blocks[-1].series
    shares = dict(zip(tfidf.x, tfidf.y, strict=True))
    assert [shares[rank] for rank in (1, 4, 5, 9, JOURNALS)] == [0.25, 0.25, 0.5, 0.75, 1]
    assert by_chance.y[0] == 1 / JOURNALS


@pytest.mark.parametrize(
    ("lead", "claim"),
    [
        ([-0.1, 0.1], "TF-IDF overtakes embeddings at about 8 tokens."),
        ([-0.1, 0.001], "TF-IDF does not clearly beat embeddings at any text length."),
        ([-0.001, 0.1], "Embeddings do not clearly beat TF-IDF at any text length."),
        ([-0.001, 0.001], "Neither TF-IDF nor embeddings clearly win at any text length."),
    ],
)
def test_a_crossover_within_the_noise_is_not_claimed(tmp_path, results_in, lead, claim):
    pl.DataFrame({"tokens": [4.0, 16.0], "tfidf_lead": lead}).with_columns(
        low=pl.col("tfidf_lead") - 0.01,
        high=pl.col("tfidf_lead") + 0.01,
        tfidf_mrr=0.5 + pl.col("tfidf_lead"),
        embedding_mrr=0.5,
    ).write_parquet(tmp_path / "lengths.parquet")
    facts = {"text lengths": {"crossover": 8.0}}
    results = results_in(facts)
    assert proposals.section(results).findings[0].claim == claim
