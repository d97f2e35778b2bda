"""Linear algebra on one thread, for results that must be the same wherever they are computed.

A matrix product rounds differently on more threads, and many small ones get far slower.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from threadpoolctl import threadpool_limits

_changing = threading.Lock()
_limit = ExitStack()
_holders = 0


@contextmanager
def one_thread() -> Iterator[None]:
    """The limit is the whole process's, so it lasts until the last thread that needs it is done."""
    global _holders
    with _changing:
        if not _holders:
            _limit.enter_context(threadpool_limits(1, "blas"))
        _holders += 1
    try:
        yield
    finally:
        with _changing:
            _holders -= 1
            if not _holders:
                _limit.close()
