"""The child process in which `launch` runs a flow. Its order and its answers go through pipes."""

import gc
import os
import pickle
import signal
import sys
import threading
import traceback
from contextlib import suppress
from pkgutil import resolve_name
from typing import Any

from embedflow.engine.outcome import Observer, Outcome
from embedflow.errors import Cancelled, InputError
from embedflow.flows.caller import CALLER, BackgroundStages, Caller
from embedflow.flows.processes import IMPORTING, exit_in, exit_now, trim_regularly, when_parent_ends
from embedflow.flows.server.connection import no_server, wait_for_server

_SECONDS_TO_CANCEL = 2


class Relay(Observer):
    def __init__(self) -> None:
        self._pipe = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        self._turn = threading.Lock()

    def send(self, *message: object) -> None:
        with self._turn, suppress(OSError):  # on Windows a broken pipe is EINVAL
            self._pipe.write(pickle.dumps(message))
            self._pipe.flush()

    def started(self, stage: str, reason: str) -> None:
        self.send("started", stage, reason)

    def advanced(self, stage: str, done: float, total: float) -> None:
        self.send("advanced", stage, float(done), float(total))

    def finished(self, outcome: Outcome) -> None:
        self.send("finished", outcome)


def main() -> None:
    when_parent_ends()
    trim_regularly()
    relay = Relay()
    caller = Caller(relay)
    CALLER.set(caller)

    def interrupt(*_: object) -> None:
        if not caller.began:
            exit_now()
        caller.interrupted = True
        exit_in(_SECONDS_TO_CANCEL)

    signal.signal(signal.SIGINT, interrupt)
    flow, parameters, ahead = pickle.load(sys.stdin.buffer)
    try:
        if ahead:
            caller.ahead = BackgroundStages(ahead, relay)
            caller.ahead.head_start()
        relay.send("returned", _run(flow, parameters, caller))
    except Exception as error:
        relay.send("raised", _portable(error))
    exit_now(0)


def _run(name: str, parameters: dict[str, Any], caller: Caller) -> Any:
    with IMPORTING:
        gc.disable()
        from embedflow.flows.artifacts import flush

        flow = resolve_name(name)
        gc.freeze()
        gc.enable()
    wait_for_server()
    if caller.ahead:
        flow = flow.with_options(flow_run_name=caller.ahead.execution.id)
    try:
        flow(**parameters, return_state=True)
        flush()
    except Exception as error:  # Prefect's own: the flow's are in `caller.ending`
        if caller.ending is None:
            raise no_server(error) from error
        print("Prefect's server stopped answering, so its record is incomplete.", file=sys.stderr)
    assert caller.ending
    return caller.ending.result()


def _portable(error: Exception) -> Exception:
    """The error in a form that the caller can read without importing what raised it."""
    if isinstance(error, InputError | Cancelled) or type(error).__module__ == "builtins":
        if not isinstance(error, InputError | Cancelled | OSError):
            error.add_note("".join(traceback.format_exception(error)))
        return error
    return RuntimeError("".join(traceback.format_exception(error)))


if __name__ == "__main__":
    main()
