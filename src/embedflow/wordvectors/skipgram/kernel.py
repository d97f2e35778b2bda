"""Skip-gram with hierarchical softmax, as a kernel over the rows of one weight matrix.

Every word in a window predicts the turns on the centre word's Huffman path. The pairs and their
gradients are those of word2vec, taken in an order that shares the work:

- A window's words share one path, so they meet it together, two words and a few nodes to a tile.
- Every path ends among the TOP most frequent nodes. Each word of an article meets those once,
  with the turns of all the centres that it predicts added up.
"""

from typing import NamedTuple

import numpy as np

from embedflow.jit import kernel
from embedflow.wordvectors.skipgram.huffman import Tree
from embedflow.wordvectors.skipgram.tiles import (
    FIELDS,
    FIRST,
    FIRST_TURNS,
    N_NODES,
    NEXT,
    NEXT_TOO,
    NODES,
    SECOND,
    SECOND_TURNS,
    SPAN,
    tile_products,
    tile_update,
    to_gradients,
)

TOP = SPAN
# A step that adds up many more pairs than this can overshoot.
_MOST_PAIRS = 18
_RECENT = 512

# Without Numba's runtime, arrays are passed on with no atomic reference counts. Indices are made
# unsigned in the hot loops, since Numba tests signed ones for wrapping around.
_inner = kernel(error_model="numpy", _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)


class _Work(NamedTuple):
    """An article's nodes and turns lie in numbered slots.

    First come the top nodes, beside blank turns; then TOP slots for each word's turns at the top;
    then each centre's path below the top.
    """

    nodes: np.ndarray
    turns: np.ndarray
    """The learning rate times the number of left turns, and of right turns."""
    paths: np.ndarray
    """The slot at which each centre's path starts."""
    words: np.ndarray
    """The words that are to meet the top."""
    repeats: np.ndarray
    """How many tokens each of those stands for."""
    recent: np.ndarray
    """A hash table from a word to its latest entry among them."""
    tiles: np.ndarray
    floats: np.ndarray
    """Each tile's products, and then its gradients."""


def train_articles(
    weights: np.ndarray,
    tree: Tree,
    tokens: np.ndarray,
    offsets: np.ndarray,
    reaches: np.ndarray,
    rates: np.ndarray,
    stop: np.ndarray,
) -> None:
    """Train `weights` in place, until the articles end or another thread sets `stop[0]`.

    A token's window takes `reaches` words on each side. Each article has its own rate.
    """
    longest, window = int(np.diff(offsets).max(initial=0)), int(reaches.max(initial=1))
    n_slots = (longest + 3) * (TOP + tree.depth + 1)
    n_tiles = _MOST_PAIRS // 2 * (tree.depth // SPAN + 1)
    work = _Work(
        np.zeros(n_slots, np.uint32),
        np.zeros((2, n_slots), np.float32),
        np.zeros(longest + 2, np.int64),
        np.zeros(longest, np.uint32),
        np.zeros(longest, np.int64),
        np.zeros(_RECENT, np.int64),
        np.zeros((n_tiles, FIELDS), np.uint32),
        np.zeros(n_tiles * 2 * SPAN, np.float32),
    )
    top = np.arange(tree.n_words, len(weights))[-TOP:]
    work.nodes[: len(top)] = top
    _train(weights, tree, tokens, offsets, reaches, rates, stop, window, work)


@kernel(error_model="numpy", _nrt=False)
def _train(
    weights: np.ndarray,
    tree: Tree,
    tokens: np.ndarray,
    offsets: np.ndarray,
    reaches: np.ndarray,
    rates: np.ndarray,
    stop: np.ndarray,
    window: int,
    work: _Work,
) -> None:
    # A word predicts window + 1 centres on average.
    most_repeats, passes = _MOST_PAIRS // (window + 1), window // _MOST_PAIRS + 1
    for article in range(len(rates)):
        if stop[0]:
            return
        text = tokens[offsets[article] : offsets[article + 1]]
        reach = reaches[offsets[article] : offsets[article + 1]]
        _trace_paths(text, reach, window, tree, rates[article], work)
        _train_below_top(weights, text, reach, work)
        n_words = _add_up_top_turns(text, most_repeats, rates[article] / np.float32(passes), work)
        for _ in range(passes):
            _train_top(weights, n_words, work)


@_inner
def _trace_paths(
    text: np.ndarray, reach: np.ndarray, window: int, tree: Tree, rate: float, work: _Work
) -> None:
    """Fill the slots of each centre's path, and mark its turns at the top for its window."""
    parents, sides, nodes, turns = tree.parents, tree.sides, work.nodes, work.turns
    first_top, slot = nodes[0], (len(text) + 2) * TOP
    for side in range(2):
        for at in range(slot):
            turns[side, at] = 0
    for centre in range(len(text)):
        # Before each path stands the word that then enters the window, to be fetched with it.
        work.paths[centre] = slot
        nodes[slot] = text[min(centre + window, len(text) - 1)]
        slot += 1
        row = text[centre]
        while parents[row] < first_top:
            right = rate * np.float32(sides[row])
            row = parents[row]
            nodes[slot], turns[0, slot], turns[1, slot] = row, rate - right, right
            slot += 1
        low, high = max(centre - reach[centre], 0), min(centre + reach[centre] + 1, len(text))
        while parents[row] != row:
            # Only where the window's halves begin and end: a running sum will fill them in.
            side, at = sides[row], TOP + parents[row] - first_top
            for edge, change in ((low, 1), (centre, -1), (centre + 1, 1), (high, -1)):
                turns[side, np.uint64(at + edge * TOP)] += np.float32(change)
            row = parents[row]
    work.paths[len(text)] = work.paths[len(text) + 1] = slot


@_inner
def _add_up_top_turns(text: np.ndarray, most_repeats: int, rate: float, work: _Work) -> int:
    """List the article's words, with the turns of a word's repeats in one place. Give the count."""
    turns, words, repeats, recent = work.turns, work.words, work.repeats, work.recent
    for side in range(2):
        for at in range(len(text) * TOP):
            turns[side, np.uint64(at + TOP)] += turns[side, at]
    count = 0
    for position in range(len(text)):
        word = text[position]
        entry = recent[word % _RECENT]
        repeated = (entry < count) & (words[entry] == word) & (repeats[entry] < most_repeats)
        entry = entry if repeated else count
        words[entry], repeats[entry] = word, repeats[entry] * repeated + 1
        recent[word % _RECENT] = entry
        count += not repeated
        for side in range(2):
            for node in range(TOP):
                source = np.uint64((position + 1) * TOP + node)
                target = np.uint64((entry + 1) * TOP + node)
                earlier = np.float32(repeated) * turns[side, target]
                turns[side, target] = earlier + rate * turns[side, source]
    return count


@_inner
def _train_below_top(weights: np.ndarray, text: np.ndarray, reach: np.ndarray, work: _Work) -> None:
    tiles, nodes = work.tiles, work.nodes
    for centre in range(len(text)):
        end, last = work.paths[centre + 1], work.paths[centre + 2] - 1
        # Positions from the centre on stand for the next word: a centre is not its own context.
        low, high = max(centre - reach[centre], 0), min(centre + reach[centre], len(text) - 1)
        while low < high:
            start, stop, count = work.paths[centre] + 1, min(low + _MOST_PAIRS, high), 0
            for groups in range((end - start + SPAN - 1) // SPAN, 0, -1):
                height = np.uint32(end - start) // np.uint32(groups)
                for first in range(low, stop, 2):
                    # A word left over is paired with itself, and with the blank turns.
                    paired = first + 1 < stop
                    second, tile = first + paired, tiles[np.uint64(count)]
                    tile[FIRST] = text[np.uint64(first + (first >= centre))]
                    tile[SECOND] = text[np.uint64(second + (second >= centre))]
                    tile[NODES], tile[N_NODES] = start, height
                    tile[FIRST_TURNS], tile[SECOND_TURNS] = start, start * paired
                    tile[NEXT] = nodes[np.uint64(min(end + 2 * count, last))]
                    tile[NEXT_TOO] = nodes[np.uint64(min(end + 2 * count + 1, last))]
                    count += 1
                start += height
            _step(weights, nodes, work.turns, tiles, work.floats, count)
            low = stop


@_inner
def _train_top(weights: np.ndarray, n_words: int, work: _Work) -> None:
    words, last, tile = work.words, n_words - 1, work.tiles[0]
    tile[NODES], tile[N_NODES] = 0, len(weights) - work.nodes[0]
    for first in range(0, n_words, 2):
        tile[FIRST], tile[SECOND] = words[first], words[min(first + 1, last)]
        tile[FIRST_TURNS] = (first + 1) * TOP
        tile[SECOND_TURNS] = (first + 2) * TOP * (first < last)
        tile[NEXT], tile[NEXT_TOO] = words[min(first + 2, last)], words[min(first + 3, last)]
        _step(weights, work.nodes, work.turns, work.tiles, work.floats, 1)


@_inner
def _step(
    weights: np.ndarray,
    nodes: np.ndarray,
    turns: np.ndarray,
    tiles: np.ndarray,
    floats: np.ndarray,
    count: int,
) -> None:
    """One step of gradient ascent: all the tiles' products, their gradients, their updates."""
    for tile in range(count):
        tile_products(weights, nodes, tiles, floats, tile)
    for tile in range(count):
        place = tile * 2 * SPAN
        to_gradients(floats, place, turns, tiles[tile, FIRST_TURNS])
        to_gradients(floats, place + SPAN, turns, tiles[tile, SECOND_TURNS])
        if tiles[tile, FIRST] == tiles[tile, SECOND]:  # only the first one's update is kept
            for node in range(place, place + SPAN):
                floats[node] += floats[node + SPAN]
                floats[node + SPAN] = 0
    for tile in range(count):
        tile_update(weights, nodes, tiles, floats, tile)
