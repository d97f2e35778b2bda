"""What a trainer is given: the shuffled text on disk, divided into rounds and partitions."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from embedflow.arrays import blocks
from embedflow.text.corpus import TokenCorpus
from embedflow.text.ragged import Ragged, spans

# From this many tokens on: the minimum count and the epochs. Steps, rather than a curve, keep
# a growing corpus on the same settings.
_STEPS = (
    (10_000_000, 25, 1),
    (3_000_000, 10, 3),
    (1_000_000, 5, 5),
    (300_000, 3, 10),
    (0, 2, 20),
)
_LAST_RATE = 0.0001

# Replicas drift apart within a round, so more partitions need more rounds.
_FEWEST_ROUNDS = 24
_ROUNDS_PER_PARTITION = 10
# Each slice pays for copying and merging its rows: little from this many tokens on, and about as
# much as for training at the shortest. The longest bounds the memory for its text.
_EFFICIENT_SLICE = 150_000
_SHORTEST_SLICE = 2_000
_LONGEST_SLICE = 2_000_000
# Early rounds are shorter, since the weights then move fastest.
_ROUND_GROWTH = 1.3

# A long text is cut up, so that the trainer's buffers stay small and it can stop between pieces.
LONGEST_PIECE = 10_000


def automatic_min_count_and_epochs(tokens: int) -> tuple[int, int]:
    return next((min_count, epochs) for least, min_count, epochs in _STEPS if tokens >= least)


def automatic_partitions(tokens: int) -> int:
    """The highest power of two, from 2 on, that leaves enough rounds of efficient slices."""
    partitions = 2
    while _ROUNDS_PER_PARTITION * (2 * partitions) ** 2 * _EFFICIENT_SLICE <= tokens:
        partitions *= 2
    return partitions


@dataclass(frozen=True)
class Slice:
    """One partition's share of one round."""

    round: int
    partition: int
    start: float
    stop: float
    """In epochs."""
    first_rate: float
    last_rate: float


def rounds_of(tokens: int, epochs: int, partitions: int, learning_rate: float) -> list[list[Slice]]:
    each = tokens * epochs // partitions
    wanted = min(_ROUNDS_PER_PARTITION * partitions, each // _SHORTEST_SLICE)
    n_rounds = max(wanted, _FEWEST_ROUNDS, each // _LONGEST_SLICE)
    done = np.linspace(0, 1, n_rounds + 1) ** _ROUND_GROWTH
    rates = np.interp(done, [0, 1], [learning_rate, min(_LAST_RATE, learning_rate)]).tolist()
    cuts = np.linspace(done[:-1] * epochs, done[1:] * epochs, partitions + 1, axis=1).tolist()
    return [
        [
            Slice(number, partition, start, stop, rates[number], rates[number + 1])
            for partition, (start, stop) in enumerate(pairwise(cut))
        ]
        for number, cut in enumerate(cuts)
    ]


@dataclass(frozen=True)
class ShuffledText:
    """Blocks of articles, each shuffled. A stretch takes the same share of every block.

    So reading needs no more than a few pages of each block, however the corpus was sorted.
    """

    folder: Path
    block_ends: np.ndarray

    @classmethod
    def write(cls, folder: Path, shuffled_blocks: Iterable[Ragged]) -> "ShuffledText":
        sizes, n_tokens = [], 0
        # A stopped run's workers may still map the old files, and would crash if those shrank.
        for name in ("tokens", "offsets"):
            (folder / name).unlink(missing_ok=True)
        with (folder / "tokens").open("wb") as tokens, (folder / "offsets").open("wb") as offsets:
            offsets.write(np.zeros(1, np.int64).data)
            for block in shuffled_blocks:
                tokens.write(block.values.astype(np.uint32).data)
                offsets.write((block.offsets[1:] + n_tokens).data)
                n_tokens += len(block.values)
                sizes.append(len(block))
        return cls(folder, np.cumsum(sizes))

    def stretch(self, start: float, stop: float, random: np.random.Generator) -> Ragged:
        """The articles between two moments, counted in epochs, in random order."""
        sizes = np.diff(self.block_ends, prepend=0)
        epochs = np.arange(math.floor(start), math.floor(stop) + 1)[:, None]
        low, high = (
            (np.clip(moment - epochs, 0, 1) * sizes).astype(np.int64) for moment in (start, stop)
        )
        articles = spans((self.block_ends - sizes + low).ravel(), (high - low).ravel())
        whole = Ragged(self._mapped("tokens", np.uint32), self._mapped("offsets", np.int64))
        return whole.take(random.permutation(articles))

    def _mapped(self, name: str, kind: type) -> np.ndarray:
        return np.asarray(np.memmap(self.folder / name, kind, "r"))


def article_blocks(n_articles: int) -> list[slice]:
    """Few enough blocks that a stretch has several articles of each."""
    return blocks(n_articles, min(max(n_articles // 64, 8192), 65_536))


def shuffled_block(corpus: TokenCorpus, n_stems: int, seed: int, block: slice) -> Ragged:
    """Each article's title and abstract as one row of the `n_stems` most frequent stems."""
    articles = np.arange(block.start, block.stop)
    kept = frequent_stem_of(corpus, n_stems)
    fields = [corpus.words(field, articles).mapped(kept) for field in ("title", "abstract")]
    order = np.random.default_rng([seed, block.start]).permutation(len(articles))
    halves = Ragged.stack(fields).take(np.column_stack([order, order + len(articles)]).ravel())
    starts, lengths = halves.offsets[:-1:2], np.diff(halves.offsets[::2])
    n_pieces = -(-lengths // LONGEST_PIECE)
    pieces = np.repeat(starts, n_pieces) + spans(np.zeros_like(starts), n_pieces) * LONGEST_PIECE
    return Ragged(halves.values, np.append(pieces, len(halves.values)))


def frequent_stem_of(corpus: TokenCorpus, n_stems: int) -> np.ndarray:
    """The stem of each word id, or -1 if it is not among the `n_stems` most frequent."""
    stem_of = corpus.vocabulary.stem_of
    return np.where(stem_of < n_stems, stem_of, -1).astype(np.int32)
