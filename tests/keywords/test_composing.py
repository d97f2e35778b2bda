import numpy as np
import polars as pl
import pytest

from embedflow.keywords.composing import ContextMap, contexts, from_spelling
from embedflow.keywords.off_topic import Affinity
from embedflow.numerics import fit_logistic, unit_rows
from embedflow.text.ragged import Ragged
from embedflow.wordvectors.table import Subwords, WordVectors

PARTS = pl.Series(["neuro", "ethic", "conserv", "serv", "thic"])
AXES = np.eye(300, dtype=np.float32)[: len(PARTS)]


def test_contexts_stay_within_their_text_and_window():
    texts = Ragged.from_lengths(np.array([1, 0, 2, 3, 4, *[3] * 8, 0, 1]), np.array([4, 11]))
    targets, rows = contexts(texts, np.array([7, -1, -1, -1, -1]), np.array([-1, 10, 20, -1, 40]))
    assert (targets.tolist(), rows.tolist()) == ([7, 7, 7], [10, 20, 10])


def test_the_map_recovers_words_from_their_contexts():
    random = np.random.default_rng(0)
    unit = unit_rows(random.normal(size=(3000, 40)))
    mean_contexts = unit @ np.linalg.qr(random.normal(size=(40, 40)))[0] + 0.3
    context_map = ContextMap.fit(mean_contexts[50:], unit[50:])
    composed = context_map(pl.Series([f"w{n}" for n in range(50)]), mean_contexts[:50])
    assert ((composed @ unit.T).argmax(axis=1) == np.arange(50)).mean() > 0.9


def test_a_word_is_spelled_from_its_longest_known_parts():
    keys = pl.Series(["neuroethic", "geoconserv", "bioconserv", "xqzvwk", "xqzvwkqserv", "serv1"])
    composed = from_spelling(keys, WordVectors(PARTS, AXES, stemmed=True))
    assert (composed[:2, : len(PARTS)] > 0.3).tolist() == [[1, 1, 0, 0, 0], [0, 0, 1, 0, 0]]
    assert not composed[3:].any()
    # Two words with the same part are related, not the same.
    assert 0.4 < composed[1] @ composed[2] < 0.85
    alone = from_spelling(keys[1:2], WordVectors(PARTS, AXES, stemmed=True))
    assert (alone == composed[1]).all()


def test_fasttext_spells_with_its_own_subwords():
    subwords = Subwords(np.random.default_rng(0).normal(size=(50, 300)).astype(np.float32), 3, 5)
    composed = from_spelling(pl.Series(["xqz"]), WordVectors(PARTS, AXES, True, subwords=subwords))
    assert composed[0] == pytest.approx(unit_rows(subwords.vector("xqz")[None])[0])


def test_logistic_regression_agrees_with_scikit_learn():
    from sklearn.linear_model import LogisticRegression

    random = np.random.default_rng(0)
    features = random.normal(size=(2000, 3)) * [1, 10, 0.1] + 2
    labels = features @ [1, -0.1, 5] + random.logistic(size=2000) > 12
    theirs = LogisticRegression(C=1e9, solver="newton-cholesky").fit(features, labels)
    expected = [*theirs.intercept_, *theirs.coef_[0]]
    assert fit_logistic(features, labels, penalty=1e-9) == pytest.approx(expected, rel=1e-2)


def test_affinity_finds_a_pairing_that_cosine_cannot_see():
    random = np.random.default_rng(0)
    texts = random.normal(size=(600, 20))
    keywords = np.roll(texts, 1, axis=1) + 0.3 * random.normal(size=texts.shape)
    affinity = Affinity.fit(keywords[20:], texts[20:])
    for row in range(20):
        signals = affinity.features(keywords[:20], texts, np.full(20, row))
        assert [values.argmax() for values in signals.values()] == [row, row]
