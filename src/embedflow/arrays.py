"""NumPy arrays that may be too large to hold or to work on at once."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

BLOCK_ARTICLES = 8192
"""How many articles to work on at once. It is fixed, so that sums keep their order."""


def blocks(n_rows: int, size: int = BLOCK_ARTICLES) -> list[slice]:
    return [slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]


def mapped(path: Path) -> np.ndarray:
    """A plain array over the file: the `memmap` subclass slows every operation."""
    return np.asarray(np.load(path, mmap_mode="r"))


def save_in_parts(
    path: Path, parts: Iterable[np.ndarray], dtype: type, shape: tuple[int, ...]
) -> None:
    """As `np.save`. Writing through a memory map would kill the process on a full disk."""
    header = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": shape}
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        file.writelines(np.ascontiguousarray(part, dtype).data for part in parts)
