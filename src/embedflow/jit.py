"""The decorator for Numba kernels."""

import hashlib
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from embedflow.errors import InputError
from embedflow.fingerprint import LOADED
from embedflow.home import home

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(**options: Any) -> Callable[[Function], Function]:
    """Compile without the GIL, and keep the machine code between runs.

    Numba's cache watches only a kernel's own file, so each import closure gets its own folder.
    """

    def compile_lazily(function: Function) -> Function:
        folder, module = _cache_folder(), function.__module__
        if folder is None or LOADED.edited_since(module):
            return cast(Function, numba.njit(nogil=True, **options)(function))
        closure = repr(LOADED.digests(module)).encode()
        config: Any = numba.config
        previous = config.CACHE_DIR
        config.CACHE_DIR = str(folder / hashlib.sha256(closure).hexdigest()[:16])
        try:
            return cast(Function, numba.njit(cache=True, nogil=True, **options)(function))
        finally:
            config.CACHE_DIR = previous

    return compile_lazily


@cache
def _cache_folder() -> Path | None:
    """None on a read-only home, where a question compiles its kernels anew."""
    try:
        return Path(os.environ.get("NUMBA_CACHE_DIR") or home() / "kernels")
    except InputError:
        return None
