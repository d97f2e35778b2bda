"""Where the rounds of training run: on threads that share memory, or on workers that share files.

Both do the same sums in the same order, so they give the same bytes.
"""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Protocol

import numpy as np

from embedflow.arrays import blocks, mapped
from embedflow.files import replaced
from embedflow.stages.vectors.threads import Threads
from embedflow.stages.workers import Workers
from embedflow.wordvectors.replicas import Lesson, Replica, blank_weights, merge
from embedflow.wordvectors.schedule import Slice

_BYTES_IN_A_PART = 32 << 20
_MOST_ROWS_MERGED_AT_ONCE = 65_536


class Rounds(Protocol):
    def run(self, slices: list[Slice]) -> None:
        """Train one round's slices, and merge them."""

    def weights(self) -> np.ndarray: ...


class RoundsInMemory:
    def __init__(self, lesson: Lesson, weights: np.ndarray, threads: Threads) -> None:
        self._lesson = lesson
        self._weights = weights
        self._threads = threads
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
        return self._lesson.train(piece, partial(self._copy, piece.partition), self._threads.stop)

    def _copy(self, partition: int, rows: np.ndarray) -> np.ndarray:
        """Into a buffer that is kept, since fresh pages cost more than the copy does."""
        if partition not in self._buffers or len(self._buffers[partition]) < len(rows):
            self._buffers[partition] = blank_weights(2 * len(rows), self._weights.shape[1])
        return self._weights.take(rows, 0, self._buffers[partition][: len(rows)], "clip")


@dataclass(frozen=True)
class _Files:
    """Each is written whole under a name of its own, so a task can be lost or run twice."""

    folder: Path
    parts: list[slice]
    width: int

    def write(self, number: int, name: str, array: np.ndarray) -> None:
        with replaced(self._path(number, name), durable=False) as path, path.open("wb") as file:
            np.save(file, array)

    def read(self, number: int, name: str) -> np.ndarray:
        return mapped(self._path(number, name))

    def remove(self, number: int) -> None:
        for path in self.folder.glob(f"{number}-*.npy"):
            path.unlink(missing_ok=True)

    def weights(self, number: int, rows: np.ndarray) -> np.ndarray:
        """Some rows as they are before a round."""
        copy = blank_weights(len(rows), self.width)
        for part in self.parts:
            low, high = np.searchsorted(rows, [part.start, part.stop])
            stored = self.read(number, f"part-{part.start}")
            stored.take(rows[low:high] - part.start, 0, copy[low:high], "clip")
        return copy

    def train(self, lesson: Lesson, stop: np.ndarray, piece: Slice) -> None:
        replica = lesson.train(piece, partial(self.weights, piece.round), stop)
        self.write(piece.round, f"rows-{piece.partition}", replica.rows)
        self.write(piece.round, f"trained-{piece.partition}", replica.weights)

    def merge(self, number: int, partitions: int, part: slice) -> None:
        weights = self.read(number, f"part-{part.start}").copy()
        replicas = [
            Replica(self.read(number, f"rows-{each}"), self.read(number, f"trained-{each}"))
            for each in range(partitions)
        ]
        merge(weights, part.start, replicas)
        self.write(number + 1, f"part-{part.start}", weights)

    def _path(self, number: int, name: str) -> Path:
        return self.folder / f"{number}-{name}.npy"


class RoundsOnDisk:
    def __init__(
        self,
        lesson: Lesson,
        weights: np.ndarray,
        first_round: int,
        folder: Path,
        workers: Workers,
        stop: np.ndarray,
    ) -> None:
        parts = blocks(len(weights), _BYTES_IN_A_PART // weights[0].nbytes)
        self._files = _Files(folder, parts, weights.shape[1])
        self._train = partial(self._files.train, lesson, stop)
        self._map = workers.map
        self._round = first_round
        for part in parts:
            self._files.write(first_round, f"part-{part.start}", weights[part])

    def run(self, slices: list[Slice]) -> None:
        files = self._files
        list(self._map(self._train, slices))
        list(self._map(partial(files.merge, self._round, len(slices)), files.parts))
        files.remove(self._round)
        self._round += 1

    def weights(self) -> np.ndarray:
        return self._files.weights(self._round, np.arange(self._files.parts[-1].stop))
