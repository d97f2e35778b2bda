"""What runs beside Prefect: the command that launched a flow, and the stages in their threads."""

import sys
import threading
from concurrent.futures import Future
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from typing import Any

from embedflow.engine.execution import Execution
from embedflow.engine.outcome import Observer, Outcome
from embedflow.engine.request import Request
from embedflow.errors import Cancelled
from embedflow.flows.dask.cluster import cluster_for
from embedflow.flows.processes import IMPORTING, load_allocators


class BackgroundStages(Observer):
    def __init__(self, request: Request, observer: Observer) -> None:
        load_allocators()
        self.execution = Execution(request, observer=self)
        self.reasons: dict[str, str] = {}
        """Why each stage that has begun is not cached."""
        self.progress: dict[str, float] = {}
        self.closed = False
        self._observer = observer
        self._modules = {stage.name: stage.module for stage in self.execution.stages}
        self._imported: set[str] = set()
        self._ahead: dict[str, Future[Outcome]] = {}
        self.execution.__enter__()
        self._cluster = cluster_for(self.execution)
        if self._cluster:
            self.execution.workers = self._cluster

    def close(self) -> None:
        self.closed = True
        self.execution.cancel()
        if self._cluster:
            self._cluster.close()
        self.execution.__exit__()

    def head_start(self) -> None:
        """Begin to read and tokenize. Their tasks, once Prefect is up, join this work."""
        first = [stage for stage in self.execution.stages if stage.each]
        if self._cluster:
            due = [step.stage for step in self.execution.plan() if step.state == "will run"]
            if sum(label.startswith(tuple(stage.name for stage in first)) for label in due) > 1:
                self._cluster.warm_up()
        for stage in first:
            _import_whole(stage.module)
            self._imported.add(stage.module)
        self._ahead = {stage.name: Future() for stage in first}
        self._in_background(dict(self._ahead))

    def start(self, stage: str) -> Future[Outcome]:
        if stage in self._ahead:
            return self._ahead.pop(stage)
        future: Future[Outcome] = Future()
        self._in_background({stage: future})
        return future

    def started(self, stage: str, reason: str) -> None:
        self.reasons[stage] = reason
        self._observer.started(stage, reason)
        if self._modules[stage] not in self._imported:
            with IMPORTING:
                _import_whole(self._modules[stage])
            self._imported.add(self._modules[stage])

    def advanced(self, stage: str, done: float, total: float) -> None:
        self.progress[stage] = done / total if total else 0
        self._observer.advanced(stage, done, total)

    def finished(self, outcome: Outcome) -> None:
        self._observer.finished(outcome)

    def _in_background(self, futures: dict[str, Future[Outcome]]) -> None:
        def settle() -> None:
            for stage, future in futures.items():
                try:
                    future.set_result(self.execution.run_stage(stage))
                except BaseException as error:
                    # A panic in a compiled library is no `Exception`, yet must fail the task.
                    plain = error if isinstance(error, Exception) else RuntimeError(repr(error))
                    future.set_exception(plain)
                    return

        threading.Thread(target=settle, daemon=True).start()


def _import_whole(module: str) -> None:
    import_module(module)
    if "numba" in sys.modules:
        _prepare_numba()


@cache
def _prepare_numba() -> None:
    """Else a kernel's first call imports SciPy, and can deadlock with a stage that does so too."""
    import_module("numba.core.registry").cpu_target.target_context.refresh()


@dataclass
class Caller:
    observer: Observer = field(default_factory=Observer)
    ahead: BackgroundStages | None = None
    """The work that began while Prefect started, for the flow to take over."""
    began: bool = False
    interrupted: bool = False
    ending: Future[Any] | None = None
    """The flow's result or error. It is kept here because the server may die before it hears."""

    def check_not_interrupted(self) -> None:
        if self.interrupted:
            raise Cancelled("Stopped with Ctrl-C.")


CALLER: ContextVar[Caller] = ContextVar("caller")


def current_caller() -> Caller:
    """A deployment's run has a caller that hears nothing."""
    return CALLER.get(Caller())
