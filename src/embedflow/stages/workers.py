"""The one interface through which sharded work is spread."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_limiting = threading.Lock()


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
