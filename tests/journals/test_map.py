import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from sklearn.manifold import TSNE, trustworthiness

from embedflow.journals.map import affinities, gradient, tsne
from embedflow.journals.ranking import unit_rows


def clusters(n):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(8, 20))[np.arange(n) % 8] + rng.normal(size=(n, 20)) * 0.7
    return unit_rows(points.astype(np.float32))


def divergence(p, places):
    q = squareform(1 / (1 + pdist(places.astype(float), "sqeuclidean")))
    return (p[p > 0] * np.log(p[p > 0] / (q / q.sum())[p > 0])).sum()


def test_the_gradient_is_that_of_the_divergence():
    p = affinities(clusters(12), 3)
    places = np.random.default_rng(1).normal(size=(12, 2)).astype(np.float32)
    numeric = np.zeros((12, 2))
    for cell in np.ndindex(12, 2):
        step = np.zeros((12, 2))
        step[cell] = 1e-5
        ends = [divergence(p.toarray().astype(float), places + s) for s in (step, -step)]
        numeric[cell] = (ends[0] - ends[1]) / 2e-5
    np.testing.assert_allclose(gradient(places.T.copy(), p).T, numeric, atol=1e-5)


def test_the_map_is_as_faithful_as_scikit_learns():
    points = clusters(160)
    peer = TSNE(init="pca", perplexity=15, random_state=0).fit(points)
    places, p = tsne(points, 15), affinities(points, 15).toarray()
    assert divergence(p, peer.embedding_) == pytest.approx(peer.kl_divergence_, abs=0.02)
    assert divergence(p, places) < peer.kl_divergence_ + 0.03
    assert trustworthiness(points, places) > trustworthiness(points, peer.embedding_) - 0.01


@pytest.mark.parametrize("n", [2, 3, 5, 11])
def test_a_few_journals_get_distinct_places(n):
    places = tsne(clusters(n))
    assert np.isfinite(places).all()
    assert pdist(places).min() > 0
