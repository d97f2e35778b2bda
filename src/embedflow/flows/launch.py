"""How the command line and the Python API start a flow, with no server started by hand.

The flow runs in a child process. So the caller imports no Prefect and keeps its own Prefect
settings, and Ctrl-C stops even compiled code, in a notebook too.
"""

import os
import pickle
import signal
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from embedflow.engine.execution import Execution
from embedflow.engine.outcome import Observer
from embedflow.engine.request import Request
from embedflow.settings.model import Settings
from embedflow.store.runs import RunRecord

_SECONDS_TO_STOP = 3
# The caller shows progress and errors itself; the logs go to Prefect's server.
_QUIET = {
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
    "PREFECT_INTERNAL_LOGGING_LEVEL": "CRITICAL",
}


def launch(request: Request, observer: Observer | None = None) -> RunRecord:
    """Run the pipeline. If every stage is cached, neither Prefect nor Dask is started."""
    with Execution(request, observer=observer) as execution:
        if not execution.has_work():
            return execution.finish()
    flow = "embedflow.flows.pipeline:pipeline"
    parameters = parameters_of(request) | {"only": list(request.only), "name": request.name}
    return launch_flow(flow, parameters, request.settings, observer, ahead=request)


def parameters_of(request: Request) -> dict[str, Any]:
    """The parameters that all flows share. Paths are absolute: a deployment runs anywhere."""
    return {
        "inputs": [_absolute(path) for path in request.inputs],
        "settings": _with_absolute_paths(request.settings.model_dump()),
        "workspace": _absolute(request.workspace),
        "out": request.out and _absolute(request.out),
    }


def launch_flow(
    flow: str,
    parameters: Mapping[str, Any],
    settings: Settings,
    observer: Observer | None = None,
    *,
    ahead: Request | None = None,
) -> Any:
    """Run the flow "module:name", and give its result or raise its error.

    `ahead` is the request that the flow will make. Its first stages start while Prefect does.
    """
    # Not at the top: an unchanged rerun starts no process.
    from embedflow.flows.processes import spawn, stop
    from embedflow.flows.server.connection import any_server

    with any_server(settings) as environment:
        child = spawn(
            "embedflow.flows.flow_process",
            environment=environment | _QUIET,
            interruptible=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        try:
            return _converse(child, (flow, dict(parameters), ahead), observer or Observer())
        except BaseException:
            # On Windows the console has told the child already.
            if os.name == "posix":
                child.send_signal(signal.SIGINT)
            raise
        finally:
            stop(child, _SECONDS_TO_STOP)


def _converse(child: subprocess.Popen[bytes], order: object, observer: Observer) -> Any:
    assert child.stdin
    assert child.stdout
    with suppress(OSError), child.stdin:
        pickle.dump(order, child.stdin)
    while True:
        try:
            kind, *content = pickle.load(child.stdout)
        except (EOFError, pickle.UnpicklingError):
            raise ChildProcessError(
                f"The run's process was killed (status {child.wait()}), perhaps for lack of "
                "memory. Run again to go on from the stored stages."
            ) from None
        if kind == "returned":
            return content[0]
        if kind == "raised":
            raise content[0]
        getattr(observer, kind)(*content)


def _absolute(path: str | Path) -> str:
    return str(Path(path).expanduser().absolute())


def _with_absolute_paths(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_absolute_paths(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_absolute_paths(item) for item in value]
    return _absolute(value) if isinstance(value, Path) else value
