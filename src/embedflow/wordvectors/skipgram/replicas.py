"""One round of training: each partition trains a copy of the rows it needs, then all are merged."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from embedflow.jit import kernel
from embedflow.wordvectors.skipgram.huffman import Tree, subtree
from embedflow.wordvectors.skipgram.kernel import TOP, train_articles
from embedflow.wordvectors.skipgram.tiles import LINE, floats_at
from embedflow.wordvectors.training import ShuffledText, Slice


class Replica(NamedTuple):
    rows: np.ndarray
    """Sorted."""
    weights: np.ndarray


@dataclass(frozen=True)
class SkipGram:
    """What all slices of a training share."""

    text: ShuffledText
    tree: Tree
    window: int
    seed: int

    def train(
        self, piece: Slice, copy_of: Callable[[np.ndarray], np.ndarray], stop: np.ndarray
    ) -> Replica:
        """Train on one slice. `copy_of` gives the round's starting weights for some rows."""
        random = np.random.default_rng([self.seed, piece.round, piece.partition, 1])
        articles = self.text.stretch(piece.start, piece.stop, random)
        reaches = random.integers(1, self.window, len(articles.values), np.int32, endpoint=True)
        rates = np.linspace(piece.first_rate, piece.last_rate, len(articles), dtype=np.float32)
        rows, tree, tokens = subtree(self.tree, articles.values, TOP)
        weights = copy_of(rows)
        train_articles(weights, tree, tokens, articles.offsets, reaches, rates, stop)
        return Replica(rows, weights)


def expected_rows(counts: np.ndarray, epochs: float) -> int:
    """About how many rows a slice of that length needs: its words, and a node or so for each."""
    return int(2.3 * -np.expm1(-counts * epochs).sum())


def blank_weights(n_rows: int, dimensions: int) -> np.ndarray:
    """Zeros, with each row on whole cache lines. Training leaves the padding at zero."""
    width = -(-dimensions // LINE) * LINE
    floats = np.zeros(n_rows * width + LINE, np.float32)
    start = -floats.ctypes.data // floats.itemsize % LINE
    return floats[start : start + n_rows * width].reshape(n_rows, width)


def first_weights(tree: Tree, dimensions: int, seed: int) -> np.ndarray:
    """As in gensim: small random words, and nodes at zero."""
    weights = blank_weights(len(tree.parents), dimensions)
    words = weights[: tree.n_words]
    np.random.default_rng(seed).random(dtype=np.float32, out=words)
    words -= 0.5
    words *= 2 / dimensions
    words[:, dimensions:] = 0
    return weights


@kernel()
def copy_rows(source: np.ndarray, rows: np.ndarray, target: np.ndarray, places: np.ndarray) -> None:
    """target[places] = source[rows], without a copy in between."""
    for k in range(len(rows)):
        old, new = source[rows[k]], target[places[k]]
        for i in range(len(old)):
            new[i] = old[i]


def merge(weights: np.ndarray, first_row: int, replicas: Sequence[Replica]) -> None:
    """Move the rows from `first_row` on by the sum of their changes d, times min(1, Σ|d|² / |Σd|²).

    That averages changes which point the same way, and adds those that are independent.
    """
    n_rows, width = weights.shape
    # For each row, where each replica holds it; 0 if that replica did not train it.
    addresses = np.zeros((n_rows, len(replicas)), np.int64)
    for number, (rows, trained) in enumerate(replicas):
        low, high = rows.searchsorted(np.array([first_row, first_row + n_rows], rows.dtype))
        places = trained.ctypes.data + np.arange(low, high) * trained.strides[0]
        addresses[rows[low:high] - first_row, number] = places
    _merge(weights, addresses, np.empty(width, np.float32))


@kernel(fastmath={"reassoc", "contract"}, error_model="numpy")
def _merge(weights: np.ndarray, addresses: np.ndarray, total: np.ndarray) -> None:
    width = len(total)
    for row in range(len(weights)):
        old, separate = weights[row], np.float32(0)
        for i in range(width):
            total[i] = 0
        for address in addresses[row]:
            if address:
                new = floats_at(address)
                for i in range(width):
                    change = new[i] - old[i]
                    total[i] += change
                    separate += change * change
        if separate == 0:
            continue
        together = np.float32(0)
        for i in range(width):
            together += total[i] * total[i]
        scale = min(np.float32(1), separate / together)
        for i in range(width):
            old[i] += scale * total[i]
