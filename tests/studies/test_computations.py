import math

import numpy as np
import polars as pl
import pytest
from scipy import stats
from scipy.sparse import csr_array, random_array
from sklearn.metrics.pairwise import cosine_similarity

from embedflow.intervals import mean_interval
from embedflow.journals import vosviewer
from embedflow.studies.costs import all_pairs
from embedflow.studies.cutting import centre_of, shares_within
from embedflow.studies.frequencies import fit_power_law
from embedflow.studies.landscape import find_regions
from embedflow.studies.lengths import crossover, truncated
from embedflow.studies.pairs import related_pairs
from embedflow.studies.words import commonest_words
from embedflow.sweep.comparison import correlation_gain
from embedflow.text.ragged import Ragged


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("n", [5, 12, 400])
def test_intervals_are_students(rng, n):
    values = rng.normal(size=n)
    interval, expected = mean_interval(values), stats.ttest_1samp(values, 0).confidence_interval()
    assert interval.high - interval.low == pytest.approx(expected.high - expected.low, rel=0.003)
    assert interval.mean == pytest.approx(values.mean())


def test_an_interval_takes_a_side_only_on_evidence():
    assert mean_interval(np.array([1, 2, 1, 2, 1.0])).sign == 1
    assert mean_interval(-np.array([1, 2, 1, 2, 1.0])).sign == -1
    assert mean_interval(np.zeros(50)).sign == 0
    assert mean_interval(np.ones(2)).sign == 0
    assert math.isnan(mean_interval(np.empty(0)).mean)


def test_correlation_gain_is_the_mean_over_sets_and_its_interval_holds_it(rng):
    rating = rng.normal(size=300)
    good, poor = rating + rng.normal(size=300), rating + 4 * rng.normal(size=300)
    sets = ["a"] * 100 + ["b"] * 200
    pairs = pl.DataFrame({"set": sets, "rating": rating, "value": good, "baseline": poor})
    each = [
        stats.spearmanr(rating[rows], good[rows])[0] - stats.spearmanr(rating[rows], poor[rows])[0]
        for rows in (slice(100), slice(100, 300))
    ]
    gain = correlation_gain(pairs)
    assert gain.mean == pytest.approx(np.mean(each))
    assert 0 < gain.low < gain.mean < gain.high
    assert correlation_gain(pairs.with_columns(baseline="value"))[:3] == (0, 0, 0)


def test_zipfs_law_is_recovered():
    law = fit_power_law(1e7 / np.arange(1, 5001) ** 1.2)
    assert (law.exponent, law.r_squared, law.scale) == pytest.approx((1.2, 1, 1e7))
    assert fit_power_law(np.array([80, 5, 5, 5, 5])).top_fifth_share == 0.8


def test_every_representation_fills_the_same_table(rng):
    sparse = csr_array(random_array((40, 90), density=0.1, rng=rng, dtype=np.float32))
    expected = np.einsum("ik,jk->ij", sparse.toarray(), sparse.toarray())
    for features in (sparse, sparse.toarray()):
        products = all_pairs(features)()
        assert (type(products), products.dtype) == (np.ndarray, np.float32)
        np.testing.assert_allclose(products, expected, atol=1e-6)


def test_words_are_cut_outwards_from_the_mean_token():
    vectors = np.array([[10, 0], [3, 0], [0, 0], [4, 3]], np.float32)
    counts = np.array([1, 6, 2, 1])
    np.testing.assert_allclose(centre_of(vectors, counts), [3.2, 0.3], rtol=1e-6)
    # Distances from there: 6.8, 0.36, 3.2 and 2.8.
    np.testing.assert_allclose(shares_within(vectors, counts), [1.0, 0.6, 0.9, 0.7])


def test_texts_are_cut_to_their_first_tokens():
    texts = truncated(Ragged.from_lengths(np.arange(7), np.array([4, 0, 1, 2])), 2)
    assert [texts[row].tolist() for row in range(4)] == [[0, 1], [], [4], [5, 6]]


@pytest.mark.parametrize(
    ("lead", "expected"),
    [([-3, -1, 1], 8), ([1, -1, 1], 8), ([1, 2, 3], None), ([-1, 1, -1], None)],
)
def test_crossover_is_where_the_lead_turns_for_good(lead, expected):
    assert crossover(np.array([1, 4, 16]), np.array(lead, float)) == pytest.approx(expected)


def test_related_pairs_are_nearest_by_cosine(rng):
    vectors = rng.normal(size=(60, 8)) * rng.uniform(0.1, 9, (60, 1))
    cosines = cosine_similarity(vectors) - 3 * np.eye(60)
    pairs = related_pairs(pl.Series(map(str, range(10, 70))), vectors)
    first, second = (pairs[side].cast(int).to_numpy() - 10 for side in ("first", "second"))
    assert len(pairs) > 5
    np.testing.assert_array_equal(cosines[first].argmax(axis=1), second)
    np.testing.assert_allclose(pairs["cosine"], cosines[first, second])


def test_related_pairs_are_mutual_and_not_spellings():
    angles = {"cat": 0, "dog": 0.1, "pet": 0.3, "tumor": 2, "tumour": 2.01, "sun": 4, "moon": 4.05}
    vectors = np.array([[np.cos(angle), np.sin(angle)] for angle in angles.values()])
    pairs = related_pairs(pl.Series(list(angles)), vectors)
    assert pairs.select("first", "second").rows() == [("sun", "moon"), ("cat", "dog")]


def test_a_stem_is_shown_as_its_commonest_word():
    words = pl.Series(["studied", "studies", "study", "the"])
    shown = commonest_words(words, np.array([1, 9, 3, 99]), np.array([1, 1, 1, -1]), 2)
    assert shown.to_list() == [None, "studies"]


def test_regions_follow_the_map(rng):
    positions = np.repeat([[0, 0], [9, 9]], [3, 5], axis=0) + rng.normal(0, 0.1, (8, 2))
    assert find_regions(positions, 2, seed=0).tolist() == [1] * 3 + [0] * 5


@pytest.mark.needs("gensim")
def test_inference_finds_a_texts_topic_and_leaves_the_model_alone(rng):
    from embedflow.studies.paragraphs import ParagraphModel

    def texts(n):
        stems = rng.integers(30, size=(n, 20)) + 30 * (np.arange(n) % 2)[:, None]
        return Ragged.from_lengths(stems.ravel(), np.full(n, 20))

    model = ParagraphModel(np.full(60, 100), dimensions=16, epochs=30, seed=0)
    trained, train = model.first_vectors(200, rng), texts(200)
    for epoch in range(30):
        model.train(train, trained, np.arange(200), epoch / 30)
    weights = model._model.syn1neg.copy()
    centroids = [trained[topic::2].mean(axis=0) for topic in (0, 1)]
    nearest = cosine_similarity(model.infer(texts(20)), centroids).argmax(axis=1)
    assert nearest.tolist() == [0, 1] * 10
    np.testing.assert_array_equal(model._model.syn1neg, weights)


def test_vosviewer_files_follow_its_format(tmp_path):
    journals = pl.DataFrame(
        {"journal": ['Soil, "Air"\tand Water', "=1+1"], "x": [0.5, 1.0], "y": [2.0, -1.0]}
    ).with_columns(articles=7, region=1)
    vosviewer.write_map(journals, tmp_path / "map")
    assert (tmp_path / "map").read_text().splitlines() == [
        "id\tlabel\tx\ty\tcluster\tweight<Articles>",
        "1\t\"Soil, 'Air' and Water\"\t0.5\t2.0\t1\t7",
        '2\t"\'=1+1"\t1.0\t-1.0\t1\t7',
    ]
    links = pl.DataFrame({"first": [1, 0, 2], "second": [0, 1, 0], "strength": [0.25, 0.5, 0.0]})
    vosviewer.write_network(links, tmp_path / "network")
    assert (tmp_path / "network").read_text() == "1\t2\t0.5000\n"
