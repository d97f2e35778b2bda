"""Writing files so that a crash leaves either the old content or the new."""

import gc
import json
import os
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

Result = TypeVar("Result")

_PAUSES = (0.01, 0.03, 0.1, 0.3, 1, 2) if os.name == "nt" else ()


def patiently(action: Callable[[], Result]) -> Result:
    """Windows will not move or delete what is open or mapped, nor open what is being replaced.

    A reader or a virus scanner soon lets go, and so does an array that is garbage.
    """
    for seconds in _PAUSES:
        with suppress(PermissionError):
            return action()
        gc.collect()
        time.sleep(seconds)
    return action()


def sync(path: Path) -> None:
    """Flush a file, or a folder's list of files, to the disk."""
    if os.name == "nt" and path.is_dir():
        return
    descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def replaced(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """Give a temporary path to write to, which then replaces `path` in one step.

    What can be worked out again need not be `durable`.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{secrets.token_hex(6)}.tmp")
    try:
        yield temporary
        if durable:
            sync(temporary)
        patiently(lambda: temporary.replace(path))
    finally:
        temporary.unlink(missing_ok=True)


def write_json(path: Path, value: Any, *, durable: bool = True) -> None:
    with replaced(path, durable=durable) as temporary:
        temporary.write_text(json.dumps(value, indent=1), encoding="utf-8")


def read_json(path: Path) -> dict[str, Any]:
    """The file's object; empty if the file is missing or damaged."""
    try:
        value = json.loads(patiently(path.read_bytes))
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return {}
    return value if isinstance(value, dict) else {}
