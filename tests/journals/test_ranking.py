import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.stats import rankdata
from sklearn.metrics.pairwise import cosine_similarity

from embedflow.journals.metrics import chance, summarise
from embedflow.journals.ranking import Centroids, cosines, journal_sums, rank_journals, unit_rows
from embedflow.journals.split import auto_min_articles, candidates, held_out


def test_ties_take_the_mid_rank_and_unknown_text_is_never_a_hit():
    scores = np.array([[0.9, 0.1, 0.5], [0.7, 0.7, 0.1], [0.2, 0.9, 0.2], [0, 0, 0]], np.float32)
    ranks = rank_journals(scores, np.array([0, 1, 2, 0]), np.array([True, True, True, False]))
    assert ranks["rank"].to_list() == [1, 1.5, 2.5, 2]
    assert ranks["best_journal"].to_list() == [0, 0, 1, None]
    assert ranks["score"].to_list() == pytest.approx([0.9, 0.7, 0.2, None])
    assert summarise(ranks) == pytest.approx(
        {
            "n_test": 4,
            "median_rank": 1.75,
            "mean_rank": 1.75,
            "hit_at_1": 1 / 4,
            "hit_at_10": 3 / 4,
            "mrr": (1 + 1 / 1.5 + 1 / 2.5 + 1 / 2) / 4,
        },
        abs=1e-6,
    )


def test_ranks_match_scipy():
    rng = np.random.default_rng(0)
    scores, journal = rng.integers(0, 9, (200, 31)).astype(np.float32), rng.integers(0, 31, 200)
    expected = rankdata(-scores, axis=1)[np.arange(200), journal]
    assert rank_journals(scores, journal, np.ones(200, bool))["rank"].to_list() == list(expected)


def test_chance():
    assert chance(4) == pytest.approx(
        {"median_rank": 2.5, "mean_rank": 2.5, "hit_at_1": 0.25, "hit_at_10": 1, "mrr": 25 / 48},
        abs=1e-6,
    )


@pytest.mark.parametrize(
    ("rows", "columns"), [(np.array, np.array), (csr_array, np.array), (csr_array, csr_array)]
)
def test_cosines_to_centroids_match_scikit_learn(rows, columns):
    rng = np.random.default_rng(1)
    features = rng.poisson(0.7, (30, 8)).astype(np.float32)
    journal = np.arange(30) % 4
    means = np.array([features[journal == j].mean(axis=0) for j in range(4)])
    centroids = csr_array(unit_rows(journal_sums(rows(features), journal, 4))).toarray()
    scores = cosines(rows(features), columns(centroids.T))
    np.testing.assert_allclose(scores, cosine_similarity(features, means), atol=1e-6)


def test_the_split_depends_on_the_text_and_seed_alone():
    hashes = np.arange(20_000, dtype=np.uint64)
    test = held_out(hashes, seed=0, share=0.2)
    assert test.mean() == pytest.approx(0.2, abs=0.01)
    assert (held_out(hashes[::-3], 0, 0.2) == test[::-3]).all()
    assert (held_out(hashes, 1, 0.2) & test).mean() == pytest.approx(0.04, abs=0.01)


def test_a_candidate_is_large_enough_and_on_both_sides():
    journal = np.repeat([0, 1, 2, 3], [3, 3, 3, 2])
    test = np.array([0, 0, 1, 0, 0, 0, 1, 1, 1, 0, 1], bool)
    assert candidates(journal, test, 3).tolist() == [0]


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [
        ([150] * 20, 150),
        ([150] * 19 + [30], 30),
        ([150] * 20 + [10] * 400, 10),
        ([200] * 3, 5),
    ],
)
def test_auto_min_articles(sizes, expected):
    journal = np.repeat(np.arange(len(sizes)), sizes)
    assert auto_min_articles(journal, np.arange(len(journal)) % 5 == 0) == expected


@pytest.mark.parametrize("most_dense", [0, 1000])
@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_blocks_add_up_to_unit_centroids(form, most_dense, monkeypatch):
    monkeypatch.setattr("embedflow.journals.ranking.MOST_DENSE_CELLS", most_dense)
    centroids = Centroids()
    for block in ([[3, 0], [0, 0], [0, 1]], [[0, 4], [0, 0], [0, 1]]):
        centroids.add(form(np.array(block, np.float32)))
    columns = csr_array(centroids.unit_columns()).toarray()
    np.testing.assert_allclose(columns, [[0.6, 0, 0], [0.8, 0, 1]], rtol=1e-6)
