"""Mapping a function over items: the interface, and its form on threads."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import islice
from typing import Protocol, Self, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

Advance = Callable[[float, float], None]
"""Is told what is done, and of how much. It raises to stop the work."""

_SECONDS_BETWEEN_CHECKS = 0.2


class Map(Protocol):
    def __call__(
        self, function: Callable[[Item], Result], items: Sequence[Item], /
    ) -> Iterator[Result]:
        """The results, in the order of the items. Both may travel, so pass paths, not arrays."""


class Threads:
    """For kernels and Polars, which release the GIL and so need no worker processes."""

    def __init__(self, threads: int, check: Callable[[], None] = lambda: None) -> None:
        """`check` is called while waiting, and raises to give up."""
        self.threads = threads
        self.stop = memoryview(bytearray(1))
        """Set on leaving, for running kernels to see."""
        self._check = check
        self._pool = ThreadPoolExecutor(threads)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop[0] = True
        self._pool.shutdown(cancel_futures=True)

    def map(
        self, function: Callable[[Item], Result], items: Iterable[Item], ahead: int | None = None
    ) -> Iterator[Result]:
        """At most `ahead` items are taken before the first of their results is given."""
        submitted = (self._pool.submit(function, item) for item in items)
        running: deque[Future[Result]] = deque(islice(submitted, ahead or 2 * self.threads))
        while running:
            self._check()
            if wait([running[0]], _SECONDS_BETWEEN_CHECKS).done:
                running.extend(islice(submitted, 1))
                yield running.popleft().result()
