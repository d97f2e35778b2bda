"""Where the rounds of training run: on threads that share memory, or on workers that share files.

Both do the same sums in the same order, so they give the same bytes.
"""

import mmap
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Protocol

import numpy as np

from embedflow.arrays import blocks
from embedflow.files import replaced
from embedflow.parallel import Advance, Map, Threads
from embedflow.wordvectors.skipgram.huffman import Tree
from embedflow.wordvectors.skipgram.replicas import (
    Replica,
    SkipGram,
    blank_weights,
    copy_rows,
    expected_rows,
    first_weights,
    merge,
)
from embedflow.wordvectors.training import Slice

_BYTES_IN_A_PART = 32 << 20
_MOST_LAYERS = 32
_MOST_STORED = 3
"""Rows in a part's layers, for each of its own."""
_MOST_ROWS_MERGED_AT_ONCE = 65_536

SECONDS_BETWEEN_CHECKPOINTS = 60
MOST_BYTES_OF_REPLICAS = 3 << 30
"""Beyond this, a round's replicas wait for the merge on disk."""


class Rounds(Protocol):
    def run(self, slices: list[Slice]) -> None:
        """Train one round's slices, and merge them."""

    def weights(self) -> np.ndarray: ...


class RoundsInMemory:
    def __init__(self, skipgram: SkipGram, weights: np.ndarray, threads: Threads) -> None:
        self._skipgram = skipgram
        self._weights = weights
        self._threads = threads
        self._stop = np.frombuffer(threads.stop, np.bool_)
        self._buffers: dict[int, np.ndarray] = {}

    def run(self, slices: list[Slice]) -> None:
        replicas = list(self._threads.map(self._train, slices))
        n_rows = len(self._weights)
        parts = blocks(n_rows, min(-(-n_rows // self._threads.threads), _MOST_ROWS_MERGED_AT_ONCE))
        list(
            self._threads.map(lambda part: merge(self._weights[part], part.start, replicas), parts)
        )

    def weights(self) -> np.ndarray:
        return self._weights

    def _train(self, piece: Slice) -> Replica:
        return self._skipgram.train(piece, partial(self._copy, piece.partition), self._stop)

    def _copy(self, partition: int, rows: np.ndarray) -> np.ndarray:
        """Into a buffer that is kept, since fresh pages cost more than the copy does."""
        if partition not in self._buffers or len(self._buffers[partition]) < len(rows):
            self._buffers[partition] = blank_weights(2 * len(rows), self._weights.shape[1])
        return self._weights.take(rows, 0, self._buffers[partition][: len(rows)], "clip")


@dataclass(frozen=True)
class _Files:
    """Each is written whole under a name of its own, so a task can be lost or run twice.

    A round adds a layer to each part of the weights, with only the rows that it changed. The
    part's `places` give each row's layer, and its place there.
    """

    folder: Path
    parts: list[slice]
    width: int

    def write(self, number: int, name: str, array: np.ndarray) -> None:
        with replaced(self._path(number, name), durable=False) as path, path.open("wb") as file:
            file.write(array.data)

    def read(self, number: int, name: str, kind: type = np.int32) -> np.ndarray:
        """Bare numbers: there are so many files that parsing NumPy's headers would tell."""
        with self._path(number, name).open("rb") as file:
            if not file.peek(1):
                return np.frombuffer(b"", kind)
            return np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), kind)

    def read_weights(self, number: int, name: str) -> np.ndarray:
        return self.read(number, name, np.float32).reshape(-1, self.width)

    def places(self, number: int, part: slice) -> np.ndarray:
        return self.read(number, f"places-{part.start}").reshape(2, -1)

    def write_part(
        self, number: int, part: slice, rows: np.ndarray, weights: np.ndarray, places: np.ndarray
    ) -> None:
        places[0, rows], places[1, rows] = number, np.arange(len(rows))
        if len(rows):
            self.write(number, f"layer-{part.start}", weights)
        self.write(number, f"places-{part.start}", places)

    def keep_only(self, number: int, layers: list[list[int]]) -> None:
        """What the weights before a round need, given each part's layers."""
        needed = {self._path(number, f"places-{part.start}") for part in self.parts}
        for part, own in zip(self.parts, layers, strict=True):
            needed |= {self._path(layer, f"layer-{part.start}") for layer in own}
        for path in set(self.folder.glob("*.bin")) - needed:
            with suppress(PermissionError):  # Windows keeps what is mapped, until a later round
                path.unlink(missing_ok=True)

    def weights(self, number: int, rows: np.ndarray) -> np.ndarray:
        """Some rows as they are before a round."""
        copy = blank_weights(len(rows), self.width)
        for part in self.parts:
            low, high = np.searchsorted(rows, [part.start, part.stop])
            if low < high:
                places = self.places(number, part)[:, rows[low:high] - part.start]
                for layer in np.unique(places[0]):
                    stored, own = (
                        self.read_weights(layer, f"layer-{part.start}"),
                        np.flatnonzero(places[0] == layer),
                    )
                    copy_rows(stored, places[1, own], copy, low + own)
        return copy

    def train(self, skipgram: SkipGram, stop: np.ndarray, piece: Slice) -> None:
        replica = skipgram.train(piece, partial(self.weights, piece.round), stop)
        self.write(piece.round, f"rows-{piece.partition}", replica.rows.astype(np.int32))
        self.write(piece.round, f"trained-{piece.partition}", replica.weights)

    def merge(self, number: int, partitions: int, part: slice) -> list[int]:
        """Gives the part's layers."""
        places = self.places(number, part).copy()
        changes, is_written = [], np.zeros(places.shape[1], bool)
        for each in range(partitions):
            rows = self.read(number, f"rows-{each}")
            own = slice(*np.searchsorted(rows, [part.start, part.stop]))
            changes.append(
                (rows[own] - part.start, self.read_weights(number, f"trained-{each}")[own])
            )
            is_written[changes[-1][0]] = True
        sizes = [
            len(self.read_weights(layer, f"layer-{part.start}")) for layer in np.unique(places[0])
        ]
        if len(sizes) >= _MOST_LAYERS or sum(sizes) + is_written.sum() > _MOST_STORED * len(
            is_written
        ):
            is_written[:] = True
        written = np.flatnonzero(is_written)
        weights = self.weights(number, part.start + written)
        merge(weights, 0, [Replica(written.searchsorted(rows), new) for rows, new in changes])
        self.write_part(number + 1, part, written, weights, places)
        return np.unique(places[0]).tolist()

    def _path(self, number: int, name: str) -> Path:
        return self.folder / f"{number}-{name}.bin"


class RoundsOnDisk:
    def __init__(
        self,
        skipgram: SkipGram,
        weights: np.ndarray,
        first_round: int,
        folder: Path,
        map_: Map,
        stop: np.ndarray,
    ) -> None:
        parts = blocks(len(weights), _BYTES_IN_A_PART // weights[0].nbytes)
        # A killed run's workers may still be writing, and its layers are not this one's.
        for abandoned in folder.glob("rounds-*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        self._files = _Files(folder / f"rounds-{time.time_ns()}", parts, weights.shape[1])
        self._train = partial(self._files.train, skipgram, stop)
        self._map = map_
        self._round = first_round
        for part in parts:
            rows = np.arange(len(weights[part]))
            places = np.empty((2, len(rows)), np.int32)
            self._files.write_part(first_round, part, rows, weights[part], places)

    def run(self, slices: list[Slice]) -> None:
        files = self._files
        list(self._map(self._train, slices))
        layers = list(self._map(partial(files.merge, self._round, len(slices)), files.parts))
        self._round += 1
        files.keep_only(self._round, layers)

    def weights(self) -> np.ndarray:
        return self._files.weights(self._round, np.arange(self._files.parts[-1].stop))


def train(
    skipgram: SkipGram,
    counts: np.ndarray,
    dimensions: int,
    schedule: list[list[Slice]],
    scratch: Path,
    n_threads: int,
    remote_map: Map | None,
    advance: Advance,
) -> tuple[np.ndarray, int]:
    """The word vectors, and the round from which a checkpoint in `scratch` resumed them."""
    checkpoint = scratch / "checkpoint"
    done, weights = _starting_point(checkpoint, skipgram.tree, dimensions, skipgram.seed)
    resumed_at = done
    with Threads(n_threads, lambda: advance(done, len(schedule))) as threads:
        rounds: Rounds
        if remote_map or not _fits_in_memory(counts, schedule[-1], weights):
            stop = np.frombuffer(threads.stop, np.bool_)
            rounds = RoundsOnDisk(skipgram, weights, done, scratch, remote_map or threads.map, stop)
        else:
            rounds = RoundsInMemory(skipgram, weights, threads)
        del weights
        saved = time.monotonic()
        for slices in schedule[done:]:
            rounds.run(slices)
            done += 1
            if time.monotonic() - saved >= SECONDS_BETWEEN_CHECKPOINTS:
                _save(checkpoint, done, rounds.weights())
                saved = time.monotonic()
            advance(done, len(schedule))
        weights = rounds.weights()
        del rounds
    return np.ascontiguousarray(weights[: len(counts), :dimensions]), resumed_at


def _fits_in_memory(counts: np.ndarray, slices: list[Slice], weights: np.ndarray) -> bool:
    rows = expected_rows(counts, slices[0].stop - slices[0].start)
    return len(slices) * rows * weights[0].nbytes <= MOST_BYTES_OF_REPLICAS


def _starting_point(path: Path, tree: Tree, dimensions: int, seed: int) -> tuple[int, np.ndarray]:
    """The rounds done, and the weights after them."""
    if path.exists():
        weights = blank_weights(len(tree.parents), dimensions)
        with path.open("rb") as file:
            done = int.from_bytes(file.read(8))
            if file.readinto(weights.data) == weights.nbytes:
                return done, weights
    return 0, first_weights(tree, dimensions, seed)


def _save(path: Path, done: int, weights: np.ndarray) -> None:
    with replaced(path) as temporary, temporary.open("wb") as file:
        file.write(done.to_bytes(8))
        file.write(weights.data)
