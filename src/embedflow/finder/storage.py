"""Nested records of arrays as folders of NumPy files, which are mapped and not read."""

from collections.abc import Mapping
from pathlib import Path
from types import NoneType
from typing import Any, TypeVar, get_args, get_type_hints

import numpy as np

Record = TypeVar("Record")


def save_arrays(record: Any, folder: Path) -> None:
    folder.mkdir()
    for name in get_type_hints(type(record)):
        value = getattr(record, name)
        if isinstance(value, np.ndarray):
            np.save(folder / f"{name}.npy", value)
        elif value is not None:
            save_arrays(value, folder / name)


def load_arrays(kind: type[Record], folder: Path, implied: Mapping[str, Any] = {}) -> Record:
    """`implied` has what an earlier format did not store, nested as the record is."""
    values: dict[str, Any] = {}
    for name, hint in get_type_hints(kind).items():
        choices = get_args(hint) or (hint,)
        if hint is np.ndarray and name in implied:
            values[name] = np.array(implied[name])
        elif hint is np.ndarray:
            # Copy-on-write, because Numba would compile anew for read-only arrays.
            values[name] = np.asarray(np.load(folder / f"{name}.npy", mmap_mode="c"))
        elif NoneType in choices and not (folder / name).exists():
            values[name] = None
        else:
            values[name] = load_arrays(choices[0], folder / name, implied.get(name, {}))
    return kind(**values)
