"""How the local server learns that a run's process was killed, so that none stays "Running"."""

import logging
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from uuid import UUID

import httpx
from filelock import FileLock, Timeout
from prefect.client.orchestration import SyncPrefectClient, get_client
from prefect.client.schemas.filters import FlowFilter, FlowRunFilter, TaskRunFilter
from prefect.client.schemas.objects import FlowRun, State
from prefect.exceptions import PrefectException
from prefect.states import Cancelled, Crashed

from embedflow.flows.server.environment import prefect_home

FLOW_PREFIX = "embedflow-"
SECONDS_BETWEEN_SWEEPS = 5

_UNFINISHED = {"state": {"type": {"any_": ["PENDING", "RUNNING", "CANCELLING"]}}}
_STOPPED = {"state": {"type": {"any_": ["CRASHED", "CANCELLED"]}}}
_OWN_FLOWS = FlowFilter.model_validate({"name": {"like_": FLOW_PREFIX}})
_TIME_TO_BEGIN = timedelta(minutes=2)
_KILLED = "Its process ended without a result. The next run goes on from the stored stages."
_held: list[FileLock] = []


def claim(flow_run_id: UUID) -> None:
    """Hold a lock in the run's name for as long as this process lives."""
    lock = FileLock(_claims() / str(flow_run_id), thread_local=False)
    lock.acquire()
    _held.append(lock)


def close_abandoned_runs() -> None:
    # Locks first: a run that ends after this is not taken for dead.
    released = {path.name for path in _claims().glob("*") if _is_free(path)}
    try:
        with get_client(sync_client=True) as client:
            for run in client.read_flow_runs(
                flow_filter=_OWN_FLOWS,
                flow_run_filter=FlowRunFilter.model_validate(_UNFINISHED),
            ):
                if str(run.id) in released or _never_began(run):
                    _close_tasks(client, run)
                    client.set_flow_run_state(run.id, _ending(run), force=True)
    except (httpx.HTTPError, PrefectException):
        logging.getLogger(__name__).exception("Abandoned runs are left for the next sweep.")
        return
    for name in released:
        (_claims() / name).unlink(missing_ok=True)
    close_abandoned_tasks()


def close_abandoned_tasks() -> None:
    """A runner that sees a run's process die ends the run, but not its tasks."""
    try:
        with get_client(sync_client=True) as client:
            for run in client.read_flow_runs(
                flow_filter=_OWN_FLOWS,
                flow_run_filter=FlowRunFilter.model_validate(_STOPPED),
                task_run_filter=TaskRunFilter.model_validate(_UNFINISHED),
            ):
                _close_tasks(client, run)
    except (httpx.HTTPError, PrefectException) as error:
        logging.getLogger(__name__).warning("Abandoned tasks wait for the next sweep: %s", error)


def _never_began(run: FlowRun) -> bool:
    """Its process died before it could take a lock. A work pool's runs are the pool's concern."""
    assert run.state
    waited = datetime.now(UTC) - run.state.timestamp
    return run.state.is_pending() and not run.work_pool_name and waited > _TIME_TO_BEGIN


def _ending(run: FlowRun) -> State[Any]:
    # A run that was told to stop may be gone before its runner has said so.
    was_told = run.state and (run.state.is_cancelling() or run.state.is_cancelled())
    return Cancelled() if was_told else Crashed(message=_KILLED)


def _close_tasks(client: SyncPrefectClient, run: FlowRun) -> None:
    for task_run in client.read_task_runs(
        flow_run_filter=FlowRunFilter.model_validate({"id": {"any_": [run.id]}}),
        task_run_filter=TaskRunFilter.model_validate(_UNFINISHED),
    ):
        client.set_task_run_state(task_run.id, _ending(run), force=True)


def _is_free(path: Path) -> bool:
    try:
        with FileLock(path).acquire(blocking=False):
            return True
    except Timeout:
        return False


def _claims() -> Path:
    return prefect_home() / "running"
