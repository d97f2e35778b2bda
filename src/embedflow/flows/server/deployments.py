"""The deployments that `serve` registers, and the runner that carries out their runs."""

import asyncio
import os
import signal
import threading
import time
from collections.abc import Callable
from pathlib import Path

from prefect.runner import Runner
from pydantic import TypeAdapter

from embedflow.engine.request import Request
from embedflow.flows.launch import parameters_of
from embedflow.flows.pipeline import finder, journals, keywords, pipeline
from embedflow.flows.processes import kill_descendants
from embedflow.flows.refresh import refresh
from embedflow.flows.server.connection import LocalServer, no_server
from embedflow.flows.server.liveness import SECONDS_BETWEEN_SWEEPS, close_abandoned_tasks
from embedflow.flows.server.registration import Offer, reconcile
from embedflow.flows.sweep import sweep

_SECONDS_BETWEEN_POLLS = 2
# A refresh need not wait for a run from the form, and more at once would fight for the memory.
_RUNS_AT_ONCE = 2


def deployments(request: Request) -> list[Offer]:
    shared = TypeAdapter(dict).dump_python(parameters_of(request), mode="json")
    whole = shared | {"only": list(request.only)}
    return [
        Offer(pipeline, whole),
        Offer(journals, shared),
        Offer(keywords, shared),
        Offer(finder, shared),
        Offer(refresh, whole, scheduled=True),
        # A sweep may not replace the results of a run.
        Offer(sweep, shared | {"out": shared["out"] and str(Path(shared["out"], "sweep"))}),
    ]


async def run_deployments(
    offered: list[Offer], ready: Callable[[list[str]], None], server: LocalServer | None
) -> None:
    """Register the deployments, and run them until Ctrl-C, SIGTERM or the server's end."""
    registration = await asyncio.to_thread(reconcile, offered)
    runner = Runner(
        "embedflow",
        query_seconds=_SECONDS_BETWEEN_POLLS,
        limit=_RUNS_AT_ONCE,
        # The next start could not tell that pause from the user's.
        pause_on_shutdown=False,
    )
    for deployment in registration.deployments:
        await runner.aadd_deployment(deployment)
    running = asyncio.create_task(runner.start())
    while not runner.started and not running.done():
        await asyncio.sleep(0.05)
    interrupted = threading.Event()

    def interrupt(*_: object) -> None:
        interrupted.set()
        # A second Ctrl-C does not wait for the runs to be cancelled.
        signal.signal(signal.SIGINT, signal.default_int_handler)

    signal.signal(signal.SIGINT, interrupt)
    if runner.started:
        ready(registration.notes)
    swept = 0.0
    while not running.done():
        if interrupted.is_set() and runner.started:
            await runner.astop()
        if server and server.process.poll() is not None:
            # The runner would wait for the runs, and they for the server.
            kill_descendants(os.getpid())
            raise no_server(ConnectionError("it has stopped"))
        # The product's own server does this itself.
        if not server and time.monotonic() > swept + SECONDS_BETWEEN_SWEEPS:
            await asyncio.to_thread(close_abandoned_tasks)
            swept = time.monotonic()
        await asyncio.wait([running], timeout=0.2)
    running.result()
