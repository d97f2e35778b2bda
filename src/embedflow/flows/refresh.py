"""The flow that takes in new records, and keeps the result only if it is no worse."""

from contextlib import closing
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any, cast

from filelock import Timeout
from prefect import get_run_logger, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State
from prefect.states import Completed

from embedflow.corpus.openalex.fetch import fetch
from embedflow.engine.execution import Execution
from embedflow.engine.record import deliver_run
from embedflow.engine.request import Request
from embedflow.errors import InputError
from embedflow.files import write_json
from embedflow.flows.artifacts import ProgressBar, publish_table
from embedflow.flows.caller import current_caller
from embedflow.flows.changes import Refreshed, changes_between
from embedflow.flows.declaration import product_flow, refused, request_of
from embedflow.flows.form import (
    DEFAULT_SETTINGS,
    FormSettings,
    Inputs,
    OutFolder,
    Studies,
    WorkspaceFolder,
)
from embedflow.flows.tasks import run_graph
from embedflow.settings.loading import with_overrides
from embedflow.settings.model import OpenAlexSettings
from embedflow.stages.graph import DEFAULT_STUDIES, study_names
from embedflow.store.runs import RunRecord
from embedflow.store.workspace import DEFAULT_WORKSPACE, Workspace

_DECISION = "refresh.json"
_STATE_NAMES = {"promoted": "Completed", "held back": "HeldBack", "unchanged": "Unchanged"}


@product_flow("refresh")
def refresh(
    inputs: Inputs,
    only: Studies = list(DEFAULT_STUDIES),  # noqa: B006
    settings: FormSettings = DEFAULT_SETTINGS,
    workspace: WorkspaceFolder = str(DEFAULT_WORKSPACE),
    out: OutFolder = None,
) -> State[Any]:
    """Take in new records. The run becomes current unless articles, coverage or accuracy fell."""
    request = _pinned(request_of(inputs, settings, workspace, out, only=study_names(only)))
    store = Workspace(request.workspace)
    store.create()
    try:
        # A lock that dies with its process: unlike a concurrency slot, a crash cannot leak it.
        turn = store.layout.lock("refresh").acquire(blocking=False)
    except Timeout:
        return Completed(name="Skipped", message="Another refresh of this workspace is running.")
    with turn:
        if request.settings.openalex.is_set:
            folder = cast(Path, _fetch(request.settings.openalex, return_state=True).result())
            request = replace(request, inputs=[*request.inputs, folder])
        result = _refreshed(request, store)
    get_run_logger().info("%s", result.message)
    if result.changes:
        rows = [asdict(change) for change in result.changes]
        publish_table("refresh", rows, f"What changed in run {result.run.id}: {result.verdict}")
    return Completed(name=_STATE_NAMES[result.verdict], message=result.message, data=result)


@task(name="fetch", task_run_name="fetch", cache_policy=NO_CACHE, persist_result=False)
def _fetch(settings: OpenAlexSettings) -> Path | State[Any]:
    caller, bar = current_caller(), ProgressBar("fetch")

    def advance(done: int, total: int) -> None:
        caller.check_not_interrupted()
        bar.show(done / max(total, 1))

    try:
        with closing(bar):
            fetched = fetch(settings, advance, partial(get_run_logger().info, "%s"))
    except InputError as error:
        return refused(error)
    get_run_logger().info("%s", fetched)
    if fetched.stopped:
        get_run_logger().warning("The fetch is not complete: %s", fetched.stopped)
    return fetched.folder


def _pinned(request: Request) -> Request:
    run = request.settings.refresh.pin_vectors
    if run is None:
        return request
    pins = {"vectors.run": run, "vectors.file": None}
    if Workspace(request.workspace).runs.open(run).has("keyword vectors"):
        pins |= {"vectors.run_for_keywords": run, "vectors.file_for_keywords": None}
    return replace(request, settings=with_overrides(request.settings, pins))


def _refreshed(request: Request, store: Workspace) -> Refreshed:
    if same := _same_run(request, store):
        if same.id == store.runs.current_id:
            _deliver(same, request)
        return Refreshed("unchanged", same)
    # A run that is held back must leave the last good results where they are.
    new = run_graph(replace(request, out=None, promote=False))
    if request.out:
        new = replace(new, refresh_out=str(request.out.absolute()))
        store.runs.save(new)
    current = store.runs.current()
    changes = changes_between(current, new, request.settings.refresh)
    passed = not any(change.objection for change in changes)
    if passed:
        _deliver(new, request)
        store.runs.promote(new.id)
    result = Refreshed("promoted" if passed else "held back", new, changes)
    decision = {"verdict": result.verdict, "changes": [asdict(change) for change in changes]}
    write_json(new.folder / _DECISION, decision)
    return result


def _same_run(request: Request, store: Workspace) -> RunRecord | None:
    """The current run or the last refresh, if this one would repeat it.

    So a refresh that was held back or rolled back stays so until something changes.
    """
    with Execution(request) as execution:
        if execution.has_work():
            return None
        outcomes = [execution.run_stage(stage.name) for stage in execution.stages]
    artifacts = {o.stage: [a.digest for a in o.artifacts] for o in outcomes if not o.left_out}
    runs, limits = store.runs.all(), request.settings.refresh.model_dump(mode="json")
    decided = [run for run in runs if (run.folder / _DECISION).exists()]
    candidates = [run for run in runs if run.id == store.runs.current_id]
    candidates += [run for run in decided[-1:] if run.settings.get("refresh") == limits]
    return next((run for run in candidates if run.artifacts == artifacts), None)


def _deliver(run: RunRecord, request: Request) -> None:
    if request.out:
        for notice in deliver_run(run, request, request.out):
            get_run_logger().warning("%s", notice)
