"""What all of the product's flows share: their parameters, and how they end."""

import inspect
import logging
import os
import signal
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import wraps
from pathlib import Path
from typing import Any

from prefect import Flow, flow, get_client, get_run_logger
from prefect.client.schemas.objects import State
from prefect.context import FlowRunContext
from prefect.states import Cancelled as CancelledState
from prefect.states import Failed

from embedflow.engine.request import Request
from embedflow.errors import Cancelled, InputError
from embedflow.flows.caller import CALLER, current_caller
from embedflow.flows.form import UNSET, as_meant, in_form_words
from embedflow.flows.processes import exit_in, trim_regularly, when_parent_ends
from embedflow.flows.server.environment import OWN_SERVER, SERVED_FROM
from embedflow.flows.server.liveness import FLOW_PREFIX, claim, close_abandoned_tasks
from embedflow.settings.loading import load_settings, with_overrides
from embedflow.settings.model import Settings, flattened
from embedflow.stages.graph import new_request

_SECONDS_TO_EXIT = 5


def product_flow(name: str) -> Callable[[Callable[..., Any]], Flow[..., Any]]:
    """Declare a flow. Its parameters arrive unchecked: pass them through `request_of`."""

    def declare(body: Callable[..., Any]) -> Flow[..., Any]:
        @wraps(body)
        def guarded(*arguments: Any, **parameters: Any) -> Any:
            sent = inspect.signature(body).bind(*arguments, **parameters).arguments
            return _run(lambda: body(**_over_deployment(sent)))

        # Validated alone, a partial override would take the defaults for all that it omits.
        return flow(name=FLOW_PREFIX + name, validate_parameters=False, persist_result=False)(
            guarded
        )

    return declare


def request_of(
    inputs: Sequence[str],
    settings: Settings | dict[str, Any] | None,
    workspace: str,
    out: str | None,
    **others: Any,
) -> Request:
    """A flow's parameters as a request. No shell has seen them, so `~` is expanded here."""
    if isinstance(settings, Settings):
        settings = settings.model_dump(exclude_unset=True)
    checked = load_settings(overrides=settings)
    values = flattened(checked.model_dump())
    # A row of the form that was left blank would mean the whole working folder.
    paths = filter(None, [inputs] if isinstance(inputs, str) else inputs)
    return new_request(
        [str(_expanded(Path(path))) for path in paths],
        with_overrides(checked, {key: _expanded(value) for key, value in values.items()}),
        workspace=_expanded(Path(workspace)),
        out=_expanded(Path(out)) if out else None,
        **others,
    )


def worded(message: str) -> str:
    """For whoever started the run: a command has options, and a form or a flow has parameters."""
    return message if CALLER.get(None) else in_form_words(message)


def refused(error: InputError) -> State[Any]:
    """The end of a task or a flow that was given bad input."""
    return Failed(message=worded(str(error)), data=error)


def _expanded(value: Any) -> Any:
    if isinstance(value, list):
        return [_expanded(item) for item in value]
    try:
        return value.expanduser() if isinstance(value, Path) else value
    except RuntimeError:
        raise InputError(f"{value} starts with the home of a user who does not exist.") from None


def _over_deployment(sent: dict[str, Any]) -> dict[str, Any]:
    run = _flow_run()
    if run.deployment_id is None:
        return sent
    with get_client(sync_client=True) as client:
        deployed = client.read_deployment(run.deployment_id).parameters
    meant, passed_over = as_meant(sent, deployed, scheduled=run.auto_scheduled)
    if passed_over:
        get_run_logger().info(
            "Left empty, so as in the deployment: %s. The value %r unsets one.",
            ", ".join(passed_over),
            UNSET,
        )
    return {name: meant.get(name) for name in sent}


def _without_traceback(record: logging.LogRecord) -> bool:
    """Prefect logs a traceback for every failure, but bad input is no fault in the code."""
    error = record.exc_info[1] if record.exc_info else None
    if isinstance(error, InputError):
        record.msg, record.args, record.exc_info = worded(str(error)), None, None
    return True


def _run(body: Callable[[], Any]) -> Any:
    run, caller = _flow_run(), current_caller()
    caller.began = True
    served = run.deployment_id and SERVED_FROM in os.environ
    if served:
        os.chdir(os.environ[SERVED_FROM])
        when_parent_ends()
        # Ctrl-C is meant for `serve`, which then cancels its runs in good order.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    if run.deployment_id:
        trim_regularly()
    for logger in ("prefect.flow_runs", "prefect.task_runs", "prefect.engine"):
        logging.getLogger(logger).addFilter(_without_traceback)
    ending: Future[Any] = Future()
    try:
        if OWN_SERVER in os.environ:
            claim(run.id)
        elif not run.parent_task_run_id:
            # A team's server does not sweep up after a killed run.
            close_abandoned_tasks()
        result = body()
    except Exception as error:
        if run.parent_task_run_id and not isinstance(error, InputError):
            raise
        ending.set_exception(error)
        result = _state_of(error)
    except BaseException:
        if served:
            # Cancelled: a stage in compiled code must not keep the process alive.
            exit_in(_SECONDS_TO_EXIT)
        raise
    else:
        ending.set_result(result.data if isinstance(result, State) else result)
    if not run.parent_task_run_id:
        caller.ending = ending
    return result


def _state_of(error: Exception) -> State[Any]:
    """Returned rather than raised, since Prefect pickles a raised error to disk."""
    if isinstance(error, Cancelled):
        return CancelledState(message=str(error))
    get_run_logger().error("%s", error, exc_info=error)
    if isinstance(error, InputError):
        return refused(error)
    return Failed(message=str(error) or repr(error), data=error)


def _flow_run() -> Any:
    context = FlowRunContext.get()
    assert context
    return context.flow_run
