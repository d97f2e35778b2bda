from math import log

import numpy as np
import pytest
from scipy.sparse import random_array
from sklearn.utils import murmurhash3_32

from embedflow.journals.models import (
    Basis,
    Mean,
    Tfidf,
    TfidfMean,
    count,
    document_frequencies,
    hashed_basis,
    inverse_document_frequencies,
    product,
)
from embedflow.text.ragged import Ragged

# Three texts over words 0 to 3, of which word 3 is a stop word: "0 0 1 3", "0 2" and "0".
TEXTS = Ragged.from_lengths(np.array([0, 0, 1, 3, 0, 2, 0], np.int32), np.array([4, 2, 1]))
COLUMNS = np.array([0, 1, 2, -1])
VECTORS = np.array([[1, 0], [0, 3], [2, 2]], np.float32)


def features(encoder, basis):
    counts = count(TEXTS, basis.column_of_word, basis.n_columns)
    idf = inverse_document_frequencies(document_frequencies(counts), len(TEXTS))
    return basis.features(encoder.weights(counts, idf))


def test_tfidf_is_raw_counts_times_smoothed_idf():
    expected = [[0, log(4 / 2), 0], [0, 0, log(4 / 2)], [0, 0, 0]]
    np.testing.assert_allclose(features(Tfidf(), Basis(COLUMNS, 3)).toarray(), expected, 1e-6)


def test_tokens_that_share_a_bucket_share_its_document_frequency():
    shared = Basis(np.array([-1, 0, 0, -1]), 1)
    expected = [[log(4 / 3)], [log(4 / 3)], [0]]
    np.testing.assert_allclose(features(Tfidf(), shared).toarray(), expected, 1e-6)


def test_buckets_are_those_of_scikit_learns_murmurhash():
    stems = [f"stém{i}" for i in range(50)]
    basis = hashed_basis(stems[:40], np.arange(-1, 50), buckets=17)
    buckets = [murmurhash3_32(stem, 42) % 17 for stem in stems[:40]]
    expected = [-1, *np.unique(buckets, return_inverse=True)[1], *[-1] * 10]
    assert basis.column_of_word.tolist() == expected


@pytest.mark.parametrize(
    ("encoder", "expected"),
    [
        (Mean(), [[2 / 3, 1], [1.5, 1], [1, 0]]),
        (TfidfMean(), [[0, 3], [2, 2], [0, 0]]),  # word 0 is in every text, so it weighs nothing
        (TfidfMean(up_to=2), [[0, 3], [0, 0], [0, 0]]),
        (TfidfMean(after=2), [[0, 0], [2, 2], [0, 0]]),
    ],
)
def test_pooling(encoder, expected):
    np.testing.assert_allclose(features(encoder, Basis(COLUMNS, 3, VECTORS)), expected, 1e-6)


def test_weighted_pooling_uses_count_times_idf():
    weights = TfidfMean().weights(count(TEXTS, COLUMNS, 3), np.array([1, 6, 3], np.float32))
    np.testing.assert_allclose(weights.toarray()[:2], [[2 / 8, 6 / 8, 0], [1 / 4, 0, 3 / 4]])


def test_the_product_kernel_matches_scipy():
    rng = np.random.default_rng(0)
    rows = random_array((40, 60), density=0.1, format="csr", dtype=np.float32, rng=rng)
    matrix = rng.normal(size=(60, 37)).astype(np.float32)
    np.testing.assert_allclose(product(rows, matrix), rows @ matrix, atol=1e-5)
