"""The process of one local Dask worker. The scheduler's address and certificate come on stdin."""

import asyncio
import gc
import logging
import pickle
import sys

from embedflow.flows.dask.local import dask_config
from embedflow.flows.processes import exit_now, trim_regularly, when_parent_ends
from embedflow.flows.server.environment import LOOPBACK


async def _work() -> None:
    gc.disable()
    import dask
    from distributed import Worker

    gc.freeze()
    gc.enable()
    dask.config.set(dask_config())
    logging.getLogger("distributed").setLevel(logging.CRITICAL + 1)
    try:
        address, security = pickle.load(sys.stdin.buffer)
    except EOFError:
        return
    worker = await Worker(
        address,
        security=security,
        host=LOOPBACK,
        dashboard_address=f"{LOOPBACK}:0",
        nthreads=1,
        memory_limit=0,
    )
    await worker.finished()


if __name__ == "__main__":
    when_parent_ends()
    trim_regularly()
    asyncio.run(_work())
    exit_now(0)
