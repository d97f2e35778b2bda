"""Content digests, and remembering them while a file is untouched."""

import hashlib
import json
import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from embedflow.files import read_json, write_json

_LENGTH = 32
_MOST_REMEMBERED = 20_000


def digest_of_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:_LENGTH]


def digest_of_value(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:_LENGTH]


def _changed_ns(path: Path, status: os.stat_result) -> int:
    """When the file last changed. Unlike the mtime, copying tools do not set this back."""
    if sys.platform == "win32":  # where the ctime is the time of creation
        from embedflow.store.ntfs import change_time_ns

        return change_time_ns(path) or status.st_mtime_ns
    return status.st_ctime_ns


def stamp_of(path: Path) -> str:
    """Changes whenever the file does."""
    status = path.stat()
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{_changed_ns(path, status)}"


class DigestMemo:
    """Digests by file stamp.

    A file changed less than `settling_seconds` ago could change again within one tick of a
    coarse file-system clock, so it is not remembered.
    """

    def __init__(self, path: Path, *, settling_seconds: float = 0) -> None:
        self._path = path
        self._settling_seconds = settling_seconds
        self._known: dict[str, str] = read_json(path)
        self._has_news = False

    def digest(self, file: Path) -> str:
        stamp = stamp_of(file)
        if stamp in self._known:
            return self._known[stamp]
        settled = time.time() - _changed_ns(file, file.stat()) / 1e9 >= self._settling_seconds
        digest = digest_of_file(file)
        if settled and stamp_of(file) == stamp:
            self._known[stamp] = digest
            self._has_news = True
        return digest

    def save(self) -> None:
        if self._has_news and self._path.parent.exists():
            with suppress(OSError):  # a read-only workspace can still answer questions
                newest = dict(list(self._known.items())[-_MOST_REMEMBERED:])
                write_json(self._path, newest, durable=False)
