"""The Dask cluster on this machine: a scheduler in this process, and a process for each worker."""

import os
import pickle
import subprocess
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from typing import Any

from embedflow.flows.processes import spawn
from embedflow.flows.server.environment import LOOPBACK
from embedflow.home import home
from embedflow.parallel import Item, Result

_CONFIG = {
    # No pages: one of them is a proxy, and none asks for the certificate.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.scheduler.work-stealing-interval": "200ms",
    # The rest is monitoring that nobody reads here, and that would take the GIL from the work.
    "distributed.scheduler.active-memory-manager.start": False,
    "distributed.worker.profile.enabled": False,
    "distributed.worker.memory.monitor-interval": "1h",
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "1h",
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.diagnostics.nvml": False,
}
_THREAD_COUNTS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "POLARS_MAX_THREADS",
)
_MOST_LIVES = 8


def dask_config() -> dict[str, Any]:
    # Dask imports from this folder, so it must not be one that other users can write to.
    return _CONFIG | {"temporary-directory": str(home())}


class LocalSite:
    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._processes: list[subprocess.Popen[bytes]] = []
        self._resources = ExitStack()
        self._changing = threading.Lock()
        self._closed = False

    def connect(self) -> Any:
        # Workers first: they import while the scheduler starts.
        invitation: Future[bytes] = Future()
        for _ in range(self._workers):
            threading.Thread(target=self._keep_worker, args=(invitation,), daemon=True).start()
        import dask
        from distributed import Client, LocalCluster, Security

        with self._changing:
            self._resources.enter_context(dask.config.set(dask_config()))
            # A scheduler runs code for whoever connects, and every user of a machine can reach
            # its loopback. So each side must show a certificate that only this run holds.
            security = Security.temporary()
            cluster = LocalCluster(
                n_workers=0,
                host=LOOPBACK,
                security=security,
                dashboard_address=f"{LOOPBACK}:0",
                silence_logs=False,
                scheduler_kwargs={"dashboard": False},
            )
            self._resources.callback(cluster.close)
            invitation.set_result(pickle.dumps((cluster.scheduler_address, security)))
            return self._resources.enter_context(Client(cluster, set_as_default=False))

    def wrap(self, function: Callable[[Item], Result]) -> Callable[[Item], Result]:
        return function

    def close(self) -> None:
        with self._changing:
            self._closed = True
            # Workers hold nothing that needs saving.
            for process in self._processes:
                process.kill()
            self._resources.close()
            for process in self._processes:
                process.wait()

    def _keep_worker(self, invitation: Future[bytes]) -> None:
        environment = os.environ | dict.fromkeys(_THREAD_COUNTS, "1")
        # Arrow's own allocator would keep what reading a file took for the rest of the run.
        environment["ARROW_DEFAULT_MEMORY_POOL"] = "system"
        for _ in range(_MOST_LIVES):
            if self._closed:
                return
            process = spawn(
                "embedflow.flows.dask.worker_process",
                environment=environment,
                stdin=subprocess.PIPE,
            )
            self._processes.append(process)
            if self._closed:
                process.kill()
            assert process.stdin
            with suppress(OSError), process.stdin:
                process.stdin.write(invitation.result())
            process.wait()
