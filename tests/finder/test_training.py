import os
import subprocess
import sys
from functools import partial
from hashlib import sha256

import numpy as np
import pytest
from scipy.sparse import random_array
from scipy.special import softmax
from sklearn.preprocessing import normalize

from embedflow.finder import centroids as layout
from embedflow.finder.centroids import fit_centroids
from embedflow.finder.softmax import KEPT_SHARE, descend, multiply, rows_of
from embedflow.finder.terms import Features

ARTICLES, TERMS, JOURNALS = 90, 120, 30


@pytest.fixture
def problem():
    rows = normalize(random_array((ARTICLES, TERMS), density=0.06, dtype="f4", rng=0).tocsr())
    features = Features(rows.indptr.astype(np.int64), rows.indices, rows.data)
    journal = np.arange(ARTICLES, dtype=np.int32) % JOURNALS
    cells, values, _, traits = fit_centroids(
        features, np.arange(ARTICLES), journal, TERMS, JOURNALS
    )
    return rows.toarray(), features, journal, cells, values, traits.values()


def test_centroids_and_traits_are_as_defined(problem):
    rows, features, journal, cells, values, (focus, centrality) = problem
    assert 0 < len(values.whole) < TERMS, "both kinds of row are exercised"
    centroids = normalize(np.array([rows[journal == j].mean(axis=0) for j in range(JOURNALS)]))
    np.testing.assert_allclose(
        multiply(features, cells, values, JOURNALS), rows @ centroids.T, atol=1e-6
    )
    likeness = centroids @ centroids.T
    np.testing.assert_allclose(centrality, likeness.mean(axis=1) / likeness.mean(), atol=1e-5)
    within = (journal[:, None] == journal) & ~np.eye(ARTICLES, dtype=bool)
    cosines = (rows @ rows.T)[within], (rows @ rows.T)[within & (journal == 0)]
    assert focus[0] == pytest.approx(np.mean([*cosines[1], cosines[0].mean()]), abs=1e-5)


def test_descent_is_a_plain_softmax_step_on_the_stored_cells(problem):
    rows, features, journal, cells, weights, _ = problem
    every_term = np.arange(TERMS, dtype=np.int32)
    expected = rows_of(every_term, cells, weights, JOURNALS)
    stored = (expected > 0) | (cells.whole_row >= 0)[:, None]
    articles, rates = np.array([5, 17, 5]), np.array([0.3, 0.2, 0.1], np.float32)
    bias = np.linspace(0, 1, JOURNALS, dtype=np.float32)
    own_share = np.linspace(2, 1, JOURNALS, dtype=np.float32)
    kept = [np.arange(np.count_nonzero(rows[article])) % 3 > 0 for article in articles]
    for article, rate, keep in zip(articles, rates, kept, strict=True):
        x = rows[article] / KEPT_SHARE
        x[np.flatnonzero(x)[~keep]] = 0
        truth = np.eye(JOURNALS)[journal[article]]
        errors = truth - softmax(x @ expected + bias - truth * own_share * (x @ rows[article]))
        expected += rate * np.outer(x, errors) * stored

    kept = np.concatenate(kept)
    descend(features, articles, journal[articles], kept, rates, bias, own_share, cells, weights)
    np.testing.assert_allclose(rows_of(every_term, cells, weights, JOURNALS), expected, atol=1e-5)


def test_the_cells_of_small_journals_are_scattered_and_only_their_weightiest_kept(
    problem, monkeypatch
):
    _, features, journal, cells, values, _ = problem
    every_term = np.arange(TERMS, dtype=np.int32)
    whole = rows_of(every_term, cells, values, JOURNALS)
    monkeypatch.setattr(layout, "_MOST_WHOLE_JOURNALS", 8)
    monkeypatch.setattr(layout, "_MOST_SCATTERED", 2)
    cells, values, *_ = fit_centroids(features, np.arange(ARTICLES), journal, TERMS, JOURNALS)
    for term, (row, expected) in enumerate(
        zip(rows_of(every_term, cells, values, JOURNALS), whole, strict=True)
    ):
        others = np.setdiff1d(
            range(JOURNALS), cells.whole_journals[: 8 * (cells.whole_row[term] >= 0)]
        )
        expected[others[np.argsort(-expected[others])[2:]]] = 0
        np.testing.assert_allclose(row, expected, atol=1e-6)


def test_the_first_use_gives_the_bytes_of_later_ones(tmp_path):
    script = """
import numpy as np
from scipy.sparse import random_array
from embedflow.finder.centroids import fit_centroids
from embedflow.finder.softmax import descend, multiply
from embedflow.finder.terms import Features

rows = random_array((400, 300), density=0.1, dtype="f4", rng=0).tocsr() / 9
features = Features(rows.indptr.astype(np.int64), rows.indices, rows.data)
journal = np.arange(400, dtype=np.int32) % 69
cells, weights, *_ = fit_centroids(features, np.arange(400), journal, 300, 69)
kept, rates, flat = np.arange(rows.nnz) % 2 > 0, np.ones(400, "f4"), np.zeros(69, "f4")
descend(features, np.arange(400), journal, kept, rates, flat, flat, cells, weights)
print(multiply(features, cells, weights, 69).tobytes().hex())
"""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    run = partial(subprocess.check_output, [sys.executable, "-c", script], env=environment)
    compiled, cached = run(), run()
    assert sha256(compiled).digest() == sha256(cached).digest()
