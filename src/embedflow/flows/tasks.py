"""The graph as Prefect tasks: one for each stage, with its edges, its reason and its progress."""

from concurrent.futures import wait
from contextlib import closing
from graphlib import TopologicalSorter
from queue import Empty, SimpleQueue
from typing import Any

from prefect import get_run_logger, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State
from prefect.futures import PrefectFuture
from prefect.states import Cancelled as CancelledState
from prefect.states import Completed

from embedflow.engine.outcome import Outcome
from embedflow.engine.request import Request
from embedflow.engine.stage import Stage
from embedflow.errors import Cancelled, InputError
from embedflow.flows.artifacts import ProgressBar, publish_report, wait_until_recorded
from embedflow.flows.caller import BackgroundStages, Caller, current_caller
from embedflow.flows.declaration import refused, worded
from embedflow.store.runs import RunRecord

# Stages spread their own work over the cores. A second one fills the gaps where they cannot, and
# more would only add to the peak of memory.
_AT_ONCE = 2
_SECONDS_BETWEEN_LOOKS = 0.1


def run_graph(request: Request) -> RunRecord:
    """Inside a flow: run the stages as tasks, write the results, and publish the report."""
    caller = current_caller()
    background, caller.ahead = caller.ahead or BackgroundStages(request, caller.observer), None
    futures: dict[str, PrefectFuture[Any]] = {}
    try:
        with closing(background):
            _run_tasks(background, futures, caller)
            record = background.execution.finish()
            get_run_logger().info("Run %s wrote its results to %s", record.id, record.out)
            for notice in record.notices:
                get_run_logger().warning("%s", notice)
            publish_report(record)
            return record
    finally:
        wait_until_recorded(list(futures.values()))


def _run_tasks(
    background: BackgroundStages, futures: dict[str, PrefectFuture[Any]], caller: Caller
) -> None:
    edges = _direct_edges(background.execution.stages)
    chain = _chain_lengths(background.execution.stages)
    order = TopologicalSorter(edges)
    order.prepare()
    ready: list[str] = []
    running: set[str] = set()
    ended: SimpleQueue[str] = SimpleQueue()
    while order.is_active():
        caller.check_not_interrupted()
        ready = sorted([*ready, *order.get_ready()], key=lambda name: -chain[name])
        while ready and len(running) < _AT_ONCE:
            name = ready.pop(0)
            running.add(name)
            futures[name] = _submit(background, name, [futures[other] for other in edges[name]])
            futures[name].add_done_callback(lambda _, name=name: ended.put(name))  # type: ignore[misc]
        try:
            name = ended.get(timeout=_SECONDS_BETWEEN_LOOKS)
        except Empty:
            continue
        futures[name].result()
        running.remove(name)
        order.done(name)


def _direct_edges(stages: list[Stage]) -> dict[str, set[str]]:
    """Each stage's inputs, less those that another input implies: all would be a tangle."""
    ancestors: dict[str, set[str]] = {}
    edges = {}
    for stage in stages:
        implied = {earlier for other in stage.upstream for earlier in ancestors[other]}
        ancestors[stage.name] = implied | set(stage.upstream)
        edges[stage.name] = set(stage.upstream) - implied
    return edges


def _chain_lengths(stages: list[Stage]) -> dict[str, int]:
    """The duration of the longest chain that each stage begins. Long chains go first."""
    lengths = {stage.name: 0 for stage in stages}
    for stage in reversed(stages):
        lengths[stage.name] += stage.duration
        for other in stage.upstream:
            lengths[other] = max(lengths[other], lengths[stage.name])
    return lengths


def _submit(
    background: BackgroundStages, name: str, upstream: list[PrefectFuture[Any]]
) -> PrefectFuture[Any]:
    # The store is the only cache: Prefect's own misses changes in helpers and in input files.
    @task(
        name=name,
        task_run_name=name,
        cache_policy=NO_CACHE,
        persist_result=False,
        retries=1,
        retry_condition_fn=_lost_the_cluster,
    )
    def stage() -> State[Any]:
        try:
            with closing(ProgressBar(name)) as bar:
                return _state_of(_follow(background, name, bar))
        except Cancelled as error:
            return CancelledState(message=str(error))
        except InputError as error:
            return refused(error)

    return stage.submit(wait_for=upstream, return_state=False)


def _follow(background: BackgroundStages, name: str, bar: ProgressBar) -> Outcome:
    """Wait for the stage, but no longer than the run lasts."""
    future, told = background.start(name), False
    while True:
        done = wait([future], _SECONDS_BETWEEN_LOOKS).done
        if name in background.reasons and not told:
            get_run_logger().info("Running, because: %s", background.reasons[name])
            told = True
        if done:
            return future.result()
        if background.closed:
            raise Cancelled(f"Stopped during {name}.")
        bar.show(background.progress.get(name, 0))


def _state_of(outcome: Outcome) -> State[Any]:
    """Prefect logs the message as the task ends."""
    built = sum(step.state == "ran" for step in outcome.steps)
    if outcome.left_out:
        name, message = "LeftOut", worded(outcome.left_out)
    elif not built:
        name, message = "Cached", "Its inputs, settings and code are unchanged."
    else:
        parts = f" {built} of {len(outcome.steps)} parts" if len(outcome.steps) > 1 else ""
        name, message = "Completed", f"Built{parts} in {outcome.seconds:.1f} s."
    return Completed(name=name, message=message, data=[a.digest for a in outcome.artifacts])


def _lost_the_cluster(_task: object, _run: object, state: State[Any]) -> bool:
    return isinstance(state.data, ConnectionError)
