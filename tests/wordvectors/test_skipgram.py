import heapq
import os
import platform
import subprocess
import sys

import numpy as np
import pytest
from scipy.special import expit

from embedflow.text.ragged import Ragged
from embedflow.wordvectors.skipgram.huffman import huffman_tree, subtree
from embedflow.wordvectors.skipgram.kernel import TOP, train_articles
from embedflow.wordvectors.skipgram.replicas import Replica, blank_weights, merge

ZIPF = 100_000 // np.arange(1, 301)


def path_of(tree, row):
    while tree.parents[row] != row:
        yield int(tree.parents[row]), int(tree.sides[row])
        row = tree.parents[row]


def plain_change(weights, tree, texts, reaches, rates):
    """word2vec's update for every pair and node, all taken at the same weights."""
    weights = weights.astype(np.float64)
    change = np.zeros_like(weights)
    for article, rate in enumerate(rates):
        text, reach = texts[article], Ragged(reaches, texts.offsets)[article]
        for centre, position in np.ndindex(len(text), len(text)):
            if 0 < abs(centre - position) <= reach[centre]:
                word = text[position]
                for node, side in path_of(tree, text[centre]):
                    step = rate * (side - expit(weights[word] @ weights[node]))
                    change[word] += step * weights[node]
                    change[node] += step * weights[word]
    return change


def changes(counts, texts, *, dimensions, window, rate, size=1.0, stopped=False):
    random = np.random.default_rng(0)
    tree = huffman_tree(counts)
    weights = blank_weights(len(tree.parents), dimensions)
    weights[:, :dimensions] = random.normal(0, size / dimensions**0.25, (len(weights), dimensions))
    texts = Ragged.from_lengths(np.concatenate(texts).astype(np.uint32), list(map(len, texts)))
    reaches = random.integers(1, window + 1, len(texts.values), np.int32)
    rates = np.linspace(rate, rate / 2, len(texts), dtype=np.float32)
    expected, before = plain_change(weights, tree, texts, reaches, rates), weights.copy()
    train_articles(weights, tree, texts.values, texts.offsets, reaches, rates, np.array([stopped]))
    return weights - before, expected


@pytest.mark.parametrize("size", [0.1, 1, 5])
@pytest.mark.parametrize("text", [[0, 3], [2, 2]])
def test_one_step_equals_plain_numpy(text, size):
    actual, expected = changes(ZIPF[:5], [text], dimensions=20, window=1, rate=0.5, size=size)
    np.testing.assert_allclose(actual, expected, atol=2e-4 * size)


@pytest.mark.parametrize(
    ("n_words", "dimensions", "window"),
    [(300, 300, 5), (300, 1, 1), (300, 17, 2), (300, 48, 40), (2, 16, 3), (7, 33, 5)],
)
def test_small_steps_add_up_to_the_gradient_of_every_pair(n_words, dimensions, window):
    counts, random = ZIPF[:n_words], np.random.default_rng(1)
    texts = [random.choice(n_words, n, p=counts / counts.sum()) for n in (31, 0, 1, 2, 3, 20)]
    actual, expected = changes(counts, texts, dimensions=dimensions, window=window, rate=1e-4)
    errors = np.linalg.norm(actual - expected, axis=1)
    assert (errors <= 0.02 * np.linalg.norm(expected, axis=1) + 1e-5).all()
    assert not actual[~expected.any(axis=1)].any()
    assert not actual[:, dimensions:].any()


def test_a_path_of_many_tiles():
    counts = 2 ** np.arange(40)[::-1]
    actual, expected = changes(counts, [[39, 0, 38, 20, 39]], dimensions=8, window=4, rate=1e-4)
    assert np.linalg.norm(actual - expected) < 0.005 * np.linalg.norm(expected)


def test_a_stopped_kernel_trains_nothing():
    actual, expected = changes(ZIPF, [[1, 2, 3]], dimensions=8, window=2, rate=0.1, stopped=True)
    assert expected.any()
    assert not actual.any()


@pytest.mark.skipif(platform.machine() != "x86_64", reason="other CPUs have one vector width")
def test_the_kernel_on_a_generic_cpu():
    command = [sys.executable, "-m", "pytest", "-q", "-pno:cacheprovider", __file__]
    environment = os.environ | {"NUMBA_CPU_NAME": "generic"}
    done = subprocess.run([*command, "-k", "step or tiles"], env=environment, capture_output=True)
    assert done.returncode == 0, done.stdout.decode()


@pytest.mark.parametrize("counts", [ZIPF, np.ones(37, int), np.array([9, 1])])
def test_the_tree_is_an_optimal_prefix_code(counts):
    tree = huffman_tree(counts)
    codes = [tuple(side for _, side in path_of(tree, word)) for word in range(len(counts))]
    heap, least_cost = sorted(counts), 0
    while len(heap) > 1:
        least_cost += (joined := heapq.heappop(heap) + heapq.heappop(heap))
        heapq.heappush(heap, joined)
    assert counts @ [len(code) for code in codes] == least_cost
    assert len(set(codes)) == len(counts)
    assert max(map(len, codes)) == tree.depth


def test_a_subtree_holds_the_same_paths_and_little_else():
    tree, tokens = huffman_tree(ZIPF), np.array([299, 4, 17, 4], np.uint32)
    rows, part, renumbered = subtree(tree, tokens, TOP)
    needed = set(tokens) | set(range(len(tree.parents) - TOP, len(tree.parents)))
    for token, number in zip(tokens, renumbered, strict=True):
        path = list(path_of(tree, token))
        assert [(rows[node], side) for node, side in path_of(part, number)] == path
        needed |= {node for node, _ in path}
    assert rows.tolist() == sorted(needed)
    assert part.n_words == 3


def test_merging_averages_parallel_changes_and_adds_independent_ones():
    def replica(changes):
        return Replica(np.array(list(changes), np.uint32), 1 + np.float32(list(changes.values())))

    weights = np.ones((5, 2), np.float32)
    first = replica({9: [7, 7], 10: [2, 0], 11: [2, 0], 12: [2, 0], 13: [1, 3]})
    second = replica({10: [2, 0], 11: [0, 4], 12: [-2, 0], 15: [7, 7]})
    merge(weights, 10, [first, second])
    assert (weights - 1).tolist() == [[2, 0], [2, 4], [0, 0], [1, 3], [0, 0]]
