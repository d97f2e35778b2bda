"""The Huffman tree of hierarchical softmax."""

from typing import NamedTuple

import numpy as np

from embedflow.jit import kernel


class Tree(NamedTuple):
    """The first rows are the words. The inner nodes follow by rising count, the root last."""

    parents: np.ndarray
    """The root is its own parent."""
    sides: np.ndarray
    """1 for a right child."""
    n_words: int
    depth: int
    """No path has more nodes than this."""


def huffman_tree(counts: np.ndarray) -> Tree:
    """The tree of words given by falling count."""
    parents, sides, depth = _join_rarest(counts.astype(np.int64))
    return Tree(parents, sides, len(counts), depth)


@kernel()
def _join_rarest(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    n_words = len(counts)
    n_rows = 2 * n_words - 1
    totals = np.zeros(n_rows, np.int64)
    parents = np.full(n_rows, n_rows - 1, np.uint32)
    sides = np.zeros(n_rows, np.uint8)
    heights = np.zeros(n_rows, np.int64)
    # Words and finished nodes are both sorted already, so two cursors replace a heap.
    word, node = n_words - 1, n_words
    for parent in range(n_words, n_rows):
        for side in range(2):
            if word >= 0 and (node == parent or counts[word] <= totals[node]):
                child, count = word, counts[word]
                word -= 1
            else:
                child, count = node, totals[node]
                node += 1
            totals[parent] += count
            heights[parent] = max(heights[parent], heights[child] + 1)
            parents[child] = parent
            sides[child] = side
    return parents, sides, heights[-1]


@kernel()
def subtree(tree: Tree, tokens: np.ndarray, n_top: int) -> tuple[np.ndarray, Tree, np.ndarray]:
    """The rows on the tokens' paths and the `n_top` last; their tree; and the tokens in it."""
    used = np.zeros(len(tree.parents), np.bool_)
    for token in tokens:
        used[token] = True
    used[max(len(used) - n_top, tree.n_words) :] = True
    rows = np.empty(len(used), np.uint32)
    numbers = np.empty(len(used), np.uint32)
    count = n_words = 0
    for row in range(len(used)):
        used[tree.parents[row]] |= used[row]
        rows[count], numbers[row] = row, count
        count += used[row]
        n_words += used[row] & (row < tree.n_words)
    parents, sides = np.empty(count, np.uint32), np.empty(count, np.uint8)
    for number in range(count):
        parents[number] = numbers[tree.parents[rows[number]]]
        sides[number] = tree.sides[rows[number]]
    renumbered = np.empty(len(tokens), np.uint32)
    for position in range(len(tokens)):
        renumbered[position] = numbers[tokens[position]]
    return rows[:count], Tree(parents, sides, n_words, tree.depth), renumbered
