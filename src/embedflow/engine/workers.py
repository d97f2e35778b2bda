"""Where stages' work runs, on how many cores, and in how much memory."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Protocol, Self

from embedflow.parallel import Item, Result

if TYPE_CHECKING:
    import psutil

_limiting = threading.Lock()

_SAMPLE_SECONDS = 0.25


class Workers(Protocol):
    @property
    def remote(self) -> bool:
        """Whether the workers are those of an outside cluster."""

    @property
    def threads(self) -> int:
        """How many threads a stage may use in this process."""

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        """The results, in the order of the items."""


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def use_one_blas_thread() -> None:
    """For the rest of the process, and for every library that is loaded by now.

    A matrix product rounds differently on more threads, and stages use the cores themselves.
    """
    from threadpoolctl import OpenBLASController, threadpool_limits

    with _limiting:
        threadpool_limits(1)
        # Else the next stage's thread could not limit a library that it has just loaded.
        OpenBLASController.clear_controlling_thread()


class InProcess:
    """For inputs too small to repay starting a cluster, and for work already on a worker."""

    remote = False

    def __init__(self, threads: int | None = None) -> None:
        self.threads = threads or usable_cores()

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        return map(function, items)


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
