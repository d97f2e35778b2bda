"""The "map over shards" interface on Dask. Nothing starts or connects until a stage needs it."""

import asyncio
import logging
import pickle
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, wait
from itertools import islice
from typing import Any, Protocol
from uuid import uuid4

import psutil

from embedflow.engine.execution import Execution
from embedflow.engine.workers import usable_cores
from embedflow.errors import Cancelled
from embedflow.flows.dask.local import LocalSite
from embedflow.flows.dask.remote import RemoteSite, lacking, pickled_call
from embedflow.flows.processes import IMPORTING
from embedflow.parallel import Item, Result

# A worker takes about two seconds to start, which is the work in a few megabytes of input.
_INPUT_BYTES_PER_WORKER = 4 << 20
_MEMORY_PER_WORKER = 1 << 30
_SECONDS_BETWEEN_LOOKS = 0.5


class Site(Protocol):
    """Where the workers are."""

    def connect(self) -> Any:
        """A `distributed.Client`."""

    def wrap(self, function: Callable[[Item], Result]) -> Callable[[Item], Result]:
        """The function as the workers should run it."""

    def close(self) -> None: ...


class DaskWorkers:
    def __init__(self, site: Site, patience: float, *, fewest_items: int = 1) -> None:
        self.remote = isinstance(site, RemoteSite)
        self.threads = usable_cores()
        self._site = site
        self._patience = patience
        self._fewest_items = fewest_items
        self._client: Any = None
        self._connecting = threading.Lock()
        self._closed = False

    def warm_up(self) -> None:
        """Start local workers ahead of their first task."""
        if not self.remote:
            self._connected()

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        if len(items) < self._fewest_items:
            yield from map(function, items)
            return
        client, call = self._connected(), self._site.wrap(function)
        waiting = iter(items)
        running: deque[Any] = deque()
        # Far enough ahead that one slow item idles no worker, yet few results pile up.
        ahead = max(64, 4 * _worker_count(client))
        while True:
            for item in islice(waiting, ahead - len(running)):
                key = f"embedflow-{uuid4().hex}"
                running.append(client.submit(pickle.loads, pickled_call(call, item), key=key))
            if not running:
                return
            yield self._result(client, running.popleft())

    def close(self) -> None:
        self._closed = True
        self._site.close()

    def _connected(self) -> Any:
        with self._connecting:
            if self._closed:
                raise Cancelled("Stopped before the cluster was needed.")
            if self._client is None or self._client.status != "running":
                with IMPORTING:
                    import distributed  # noqa: F401

                # Errors arrive as exceptions. Dask's own log would bury them in its details.
                logging.getLogger("distributed").setLevel(logging.CRITICAL + 1)
                self._client = self._site.connect()
            return self._client

    def _result(self, client: Any, future: Any) -> Any:
        """Wait for the result, but not for a run that has stopped or a cluster that has gone."""
        from distributed import KilledWorker

        fetching = asyncio.run_coroutine_threadsafe(_fetch(future), client.loop.asyncio_loop)
        last_staffed = time.monotonic()
        while not wait([fetching], _SECONDS_BETWEEN_LOOKS).done:
            if self._closed or client.status != "running":
                break
            if _worker_count(client):
                last_staffed = time.monotonic()
            elif time.monotonic() - last_staffed > self._patience:
                raise TimeoutError(
                    f"The Dask cluster has had no worker for {self._patience:g} s "
                    "(cluster.patience). Start some, and run again."
                )
        if self._closed:
            raise Cancelled("Stopped while waiting for the cluster.")
        fetching.cancel()
        try:
            return fetching.result()
        except CancelledError:
            raise ConnectionError("The connection to the Dask scheduler was lost.") from None
        except ModuleNotFoundError as error:
            if not self.remote:
                raise
            raise lacking("that joined", error) from None
        except KilledWorker:
            raise ChildProcessError(
                "One piece of work killed several Dask workers in turn, perhaps for lack of "
                "memory. Give them more, or set fewer in cluster.workers."
            ) from None


def cluster_for(execution: Execution) -> DaskWorkers | None:
    """None if the work is best done in the calling process."""
    settings = execution.request.settings.cluster
    if settings.address:
        return DaskWorkers(RemoteSite(settings.address, execution), settings.patience)
    if settings.workers != "auto":
        site = LocalSite(settings.workers)
        return DaskWorkers(site, settings.patience) if settings.workers else None
    workers = min(
        usable_cores(),
        execution.input_bytes // _INPUT_BYTES_PER_WORKER,
        psutil.virtual_memory().available // _MEMORY_PER_WORKER,
    )
    if workers < 2:
        return None
    return DaskWorkers(LocalSite(workers), settings.patience, fewest_items=2)


async def _fetch(future: Any) -> Any:
    return await future


def _worker_count(client: Any) -> int:
    return client.scheduler_info(n_workers=0).get("n_workers", 0)
