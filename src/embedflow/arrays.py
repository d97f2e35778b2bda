"""NumPy arrays on disk, which may be too large to hold or to work on at once."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from types import NoneType
from typing import Any, TypeVar, get_args, get_type_hints

import numpy as np

BLOCK_ARTICLES = 8192
"""How many articles to work on at once. It is fixed, so that sums keep their order."""

Record = TypeVar("Record")


def blocks(n_rows: int, size: int = BLOCK_ARTICLES) -> list[slice]:
    return [slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]


def mapped(path: Path, *, writable: bool = False) -> np.ndarray:
    """A plain array over the file: the `memmap` subclass slows every operation."""
    return np.asarray(np.load(path, mmap_mode="c" if writable else "r"))


def save_in_parts(
    path: Path, parts: Iterable[np.ndarray], dtype: type, shape: tuple[int, ...]
) -> None:
    """As `np.save`. Writing through a memory map would kill the process on a full disk."""
    header = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": shape}
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        file.writelines(np.ascontiguousarray(part, dtype).data for part in parts)


def save_arrays(record: Any, folder: Path, prefix: str = "", without: Collection[str] = ()) -> None:
    """A file for each array of a record, and a folder for each record within it."""
    folder.mkdir(exist_ok=True)
    for name, hint in get_type_hints(type(record)).items():
        if name in without or (value := getattr(record, name)) is None:
            continue
        if hint is np.ndarray:
            np.save(folder / f"{prefix}{name}.npy", value)
        else:
            save_arrays(value, folder / name)


def load_arrays(
    kind: type[Record],
    folder: Path,
    prefix: str = "",
    given: Mapping[str, Any] = {},
    *,
    writable: bool = False,
) -> Record:
    """The files are mapped, not read. `given` has what is not stored so, nested as the record is.

    `writable` arrays are copied on write. Numba would compile anew for read-only ones.
    """
    values: dict[str, Any] = {}
    for name, hint in get_type_hints(kind).items():
        choices = get_args(hint) or (hint,)
        if name in given and not isinstance(given[name], dict):
            values[name] = np.array(given[name]) if hint is np.ndarray else given[name]
        elif hint is np.ndarray:
            values[name] = mapped(folder / f"{prefix}{name}.npy", writable=writable)
        elif NoneType in choices and not (folder / name).exists():
            values[name] = None
        else:
            within = given.get(name, {})
            values[name] = load_arrays(choices[0], folder / name, "", within, writable=writable)
    return kind(**values)
