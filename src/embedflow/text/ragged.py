"""Rows of unequal length, held in two flat arrays."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import numpy as np

from embedflow.arrays import mapped, save_in_parts

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_WORTH_SLICING = 64
"""The mean row length from which a slice for each row beats an index for each value."""


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def spans(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The ranges `starts[i] : starts[i] + lengths[i]`, end to end."""
    offsets = offsets_of(lengths)
    positions = np.repeat(starts - offsets[:-1], lengths)
    positions += np.arange(len(positions))
    return positions


@dataclass(frozen=True)
class Ragged:
    """Row i is `values[offsets[i] : offsets[i + 1]]`."""

    values: np.ndarray
    offsets: np.ndarray

    @classmethod
    def from_lengths(cls, values: np.ndarray, lengths: np.ndarray) -> "Ragged":
        return cls(values, offsets_of(lengths))

    @classmethod
    def load(cls, folder: Path, name: str) -> "Ragged":
        return cls(mapped(folder / f"{name}.npy"), mapped(folder / f"{name}.offsets.npy"))

    @classmethod
    def stack(cls, parts: Sequence["Ragged"]) -> "Ragged":
        values = np.concatenate([np.empty(0, np.int32), *(part.values for part in parts)])
        lengths = np.concatenate([np.empty(0, np.int64), *(part.lengths for part in parts)])
        return cls.from_lengths(values, lengths)

    @classmethod
    def side_by_side(cls, parts: Sequence["Ragged"]) -> "Ragged":
        """Row i is row i of each part, end to end."""
        stacked = cls.stack(parts)
        rows = stacked.take(np.arange(len(stacked)).reshape(len(parts), -1).T.ravel())
        return cls(rows.values, rows.offsets[:: len(parts)].copy())

    def save(self, folder: Path, name: str) -> None:
        np.save(folder / f"{name}.npy", self.values)
        np.save(folder / f"{name}.offsets.npy", self.offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> np.ndarray:
        return self.values[self.offsets[row] : self.offsets[row + 1]]

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    def take(self, rows: np.ndarray) -> "Ragged":
        starts = self.offsets[rows]
        stops = self.offsets[rows + 1]
        lengths = stops - starts
        if len(rows) and np.array_equal(starts[1:], stops[:-1]):
            return Ragged.from_lengths(self.values[starts[0] : stops[-1]].copy(), lengths)
        if lengths.sum() <= _WORTH_SLICING * len(lengths):
            return Ragged.from_lengths(self.values.take(spans(starts, lengths)), lengths)
        bounds = zip(starts.tolist(), stops.tolist(), strict=True)
        return Ragged.from_lengths(np.concatenate([self.values[a:b] for a, b in bounds]), lengths)

    def where(self, keep: np.ndarray) -> "Ragged":
        """The same rows, with only the values that `keep` marks."""
        kept = np.flatnonzero(keep)
        return Ragged(self.values.take(kept), np.searchsorted(kept, self.offsets))

    def mapped(self, table: np.ndarray) -> "Ragged":
        """Each value looked up in `table`; those that it sends below zero are dropped."""
        values = table.take(self.values)
        return Ragged(values, self.offsets).where(values >= 0)

    def counts(self, n_columns: int) -> "csr_array":
        """How often each value occurs in each row."""
        from scipy.sparse import csr_array  # slow to import, and most users of rows never count

        ones = np.ones(len(self.values), np.float32)
        columns, offsets = self.values.astype(np.int32), self.offsets.astype(np.int32)
        # Transposing is a counting sort, which beats sorting each row.
        by_column = csr_array((ones, columns, offsets), shape=(len(self), n_columns)).tocsc()
        by_column.sum_duplicates()
        return by_column.tocsr()


def save_in_order(
    path: Path, parts: Iterable[tuple[np.ndarray, Ragged]], n_rows: int, size: int, scratch: Path
) -> None:
    """Save rows that come in any order, each part with its rows' numbers. Other rows are empty.

    Each part is dealt out to a file for every `size` numbers, and each file is then sorted alone.
    So the disk is read and written in long stretches, and one part or file is in memory at a time.
    """
    lengths = np.zeros(n_rows, np.int32)
    with TemporaryDirectory(dir=scratch) as folder:
        for numbers, rows in parts:
            lengths[numbers] = rows.lengths
            _deal(Path(folder), numbers, rows, size)
        offsets = offsets_of(lengths)
        values = _collected(Path(folder), lengths, size)
        save_in_parts(path.with_suffix(".npy"), values, np.int32, (int(offsets[-1]),))
    np.save(path.with_suffix(".offsets.npy"), offsets)


def _deal(folder: Path, numbers: np.ndarray, rows: Ragged, size: int) -> None:
    order = np.argsort(numbers)
    numbers, rows = numbers[order], rows.take(order)
    piles, starts = np.unique(numbers // size, return_index=True)
    for pile, start, stop in zip(piles, starts, [*starts[1:], len(numbers)], strict=False):
        values = rows.values[rows.offsets[start] : rows.offsets[stop]]
        for kind, array in (("numbers", numbers[start:stop]), ("values", values)):
            with (folder / f"{pile}.{kind}").open("ab") as file:
                file.write(array.astype(np.int32, copy=False).data)


def _collected(folder: Path, lengths: np.ndarray, size: int) -> Iterator[np.ndarray]:
    for pile in range(-(-len(lengths) // size)):
        files = [folder / f"{pile}.{kind}" for kind in ("numbers", "values")]
        if files[0].exists():
            numbers, values = (np.fromfile(file, np.int32) for file in files)
            files[1].unlink()  # so that the disk never holds all the values twice
            yield Ragged.from_lengths(values, lengths[numbers]).take(np.argsort(numbers)).values
