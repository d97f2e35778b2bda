"""The peak memory of a process, by default this one, and its children."""

import threading
from contextlib import suppress
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    import psutil

_SAMPLE_SECONDS = 0.25


class PeakMemory:
    def __init__(self, pid: int | None = None) -> None:
        self._pid = pid
        self.megabytes = 0
        self._done = threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self._watch, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._sample()

    def bytes_of(self, process: "psutil.Process") -> int:
        return process.memory_info().rss

    def _watch(self) -> None:
        while not self._done.wait(_SAMPLE_SECONDS):
            self._sample()

    def _sample(self) -> None:
        import psutil  # not at the top: an unchanged rerun measures nothing

        total = 0
        with suppress(psutil.Error):
            root = psutil.Process(self._pid)
            for process in (root, *root.children(recursive=True)):
                with suppress(psutil.Error):
                    total += self.bytes_of(process)
        self.megabytes = max(self.megabytes, round(total / 1e6))
