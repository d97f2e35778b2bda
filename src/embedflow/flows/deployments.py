"""The deployments that `serve` registers, and the runner that carries out their runs."""

import asyncio
import os
import signal
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from prefect.deployments.runner import RunnerDeployment
from prefect.runner import Runner
from prefect.schedules import Cron
from prefect.types.entrypoint import EntrypointType
from pydantic import TypeAdapter

from embedflow.flows.launch import parameters_of
from embedflow.flows.liveness import FLOW_PREFIX
from embedflow.flows.pipeline import finder, journals, keywords, pipeline
from embedflow.flows.processes import kill_descendants
from embedflow.flows.refresh import refresh
from embedflow.flows.server import LocalServer, no_server
from embedflow.flows.sweep import sweep
from embedflow.stages.request import Request

_SECONDS_BETWEEN_POLLS = 2
# A refresh need not wait for a run from the form, and more at once would fight for the memory.
_RUNS_AT_ONCE = 2


def deployments(request: Request) -> list[RunnerDeployment]:
    shared = TypeAdapter(dict).dump_python(parameters_of(request), mode="json")
    whole = shared | {"only": list(request.only)}
    cron, timezone = request.settings.refresh.cron, request.settings.refresh.timezone
    offered: list[tuple[Any, dict[str, Any]]] = [
        (pipeline, whole),
        (journals, shared),
        (keywords, shared),
        (finder, shared),
        (refresh, whole),
        # A sweep may not replace the results of a run.
        (sweep, shared | {"out": shared["out"] and str(Path(shared["out"], "sweep"))}),
    ]
    return [
        RunnerDeployment.from_flow(
            flow,
            name=flow.name.removeprefix(FLOW_PREFIX),
            parameters=parameters,
            schedules=[Cron(cron, timezone=timezone)] if cron and flow is refresh else [],
            # The docstring's first paragraph: the form shows the rest beside each field.
            description=flow.description.partition("\n\n")[0],
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        for flow, parameters in offered
    ]


async def run_deployments(
    offered: list[RunnerDeployment], ready: Callable[[], None], server: LocalServer | None
) -> None:
    """Register the deployments, and run them until Ctrl-C, SIGTERM or the server's end."""
    runner = Runner("embedflow", query_seconds=_SECONDS_BETWEEN_POLLS, limit=_RUNS_AT_ONCE)
    for deployment in offered:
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
        ready()
    while not running.done():
        if interrupted.is_set() and runner.started:
            await runner.astop()
        if server and server.process.poll() is not None:
            # The runner would wait for the runs, and they for the server.
            kill_descendants(os.getpid())
            raise no_server(ConnectionError("it has stopped"))
        await asyncio.wait([running], timeout=0.2)
    running.result()
