"""One run of the graph: each stage found in the store or built, then the results and the record."""

import threading
import time
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Self

from embedflow.engine.build import Built, Target, build_target
from embedflow.engine.outcome import Observer, Outcome, Step
from embedflow.engine.plan import UNCHANGED, outcome_of, planner_for
from embedflow.engine.record import check_destination, record_run
from embedflow.engine.request import EVERY_STUDY, Request
from embedflow.engine.stage import ALWAYS, Stage
from embedflow.engine.workers import InProcess, PeakMemory, Workers
from embedflow.errors import Cancelled, InputError
from embedflow.store.cache import Cache
from embedflow.store.leases import leased
from embedflow.store.runs import RunRecord, new_run_id


class Execution:
    """Making one checks the request and changes nothing. Enter it to run stages."""

    def __init__(
        self, request: Request, workers: Workers | None = None, observer: Observer | None = None
    ) -> None:
        self.request = request
        self.workers = workers or InProcess()
        self.observer = observer or Observer()
        self.id = new_run_id()
        self._started = datetime.now(UTC)
        self._planner = planner_for(request)
        self.stages = self._planner.stages
        self.workspace = self._planner.workspace
        self.input_bytes = sum(file.path.stat().st_size for file in self._planner.files)
        check_destination(self._planner)
        self._outcomes: dict[str, Outcome] = {}
        self._turns = {stage.name: threading.Lock() for stage in self.stages}
        self._cancelled = threading.Event()
        self._resources = ExitStack()
        self._has_unrecorded_work = False

    def __enter__(self) -> Self:
        self.workspace.create()
        self._planner.remember()
        lease = self._resources.enter_context(leased(self.workspace.layout, self.id))
        self._resources.callback(lambda: None if self._has_unrecorded_work else lease.give_up())
        self._cache = Cache(self.workspace.layout, lease)
        for run in self._planner.pinned_runs.values():
            lease.hold(run.id)
        return self

    def __exit__(self, *_: object) -> None:
        self.cancel()
        self._resources.close()

    def plan(self) -> list[Step]:
        return self._planner.plan()

    def has_work(self) -> bool:
        return any(step.is_pending for step in self.plan())

    def cancel(self) -> None:
        """Make every stage stop at its next report of progress."""
        self._cancelled.set()

    def run_stage(self, name: str) -> Outcome:
        """Settle the stage, after any input that is not yet settled.

        Threads that ask for the same stage share one result. A stage that failed is tried again.
        """
        stage = next(stage for stage in self.stages if stage.name == name)
        for other in stage.upstream:
            if other not in self._outcomes:
                self.run_stage(other)
        with self._turns[name]:
            if name not in self._outcomes:
                self._outcomes[name] = self._settle(stage)
                self.observer.finished(self._outcomes[name])
        return self._outcomes[name]

    def finish(self) -> RunRecord:
        """Settle what is left, write the result files, and record the run."""
        outcomes = [self.run_stage(stage.name) for stage in self.stages]
        self._check_suits_a_study()
        record = record_run(self.id, self._started, self._planner, outcomes)
        self._has_unrecorded_work = False
        return record

    def _check_suits_a_study(self) -> None:
        """A run without a finding must not take the place of one that has some."""
        only, gatherers = self.request.only, {s.name for s in self.stages if s.wants}
        studies = [s for s in self.stages if s.study not in (None, ALWAYS) and not s.adds_only]
        asked = [
            s for s in studies if {s.study, EVERY_STUDY} & {*only} and not gatherers & {*s.needs}
        ]
        reasons = [self._outcomes[stage.name].left_out for stage in asked]
        if reasons and all(reasons) and not self.request.until:
            causes = " ".join(dict.fromkeys(filter(None, reasons)))
            raise InputError(
                f"The input suits none of the studies, so nothing is changed. {causes}"
            )

    def _settle(self, stage: Stage) -> Outcome:
        if reason := self._planner.blocker(stage, self._outcomes):
            return Outcome(stage.name, left_out=reason)
        started = time.perf_counter()
        targets = self._planner.targets(stage, self._outcomes)
        done, missing = {}, {}
        for target in targets:
            if artifact := self._cache.find(target.recipe):
                done[target.recipe.key] = Built(artifact, ran=False, seconds=0.0)
            else:
                missing[target.recipe.key] = target
        reasons = {
            key: self._planner.reason(target, self._cache) for key, target in missing.items()
        }
        memory = PeakMemory()
        if missing:
            self._has_unrecorded_work = True
            self.observer.started(stage.name, "; ".join(dict.fromkeys(reasons.values())))
            with memory:
                done |= zip(missing, self._build(stage, list(missing.values())), strict=True)
        if targets and not self.request.is_sweep_point:
            self._cache.note_latest(targets[0].recipe)

        results = [done[target.recipe.key] for target in targets]
        steps = [
            Step(t.label, "ran", reasons[t.recipe.key], round(r.seconds, 3), memory.megabytes)
            if r.ran
            else Step(t.label, "cached", UNCHANGED)
            for t, r in zip(targets, results, strict=True)
        ]
        outcome = outcome_of(stage, [result.artifact for result in results])
        if stage.each == "file":
            self._planner.check_read(outcome)
        return replace(outcome, steps=steps, seconds=time.perf_counter() - started)

    def _build(self, stage: Stage, targets: list[Target]) -> list[Built]:
        advance = partial(self._advance, stage.name)
        advance(0, len(targets))
        if stage.on_worker and self.workers.remote:
            return list(self.workers.map(partial(build_target, self._cache), targets))
        if not stage.each:
            return [build_target(self._cache, targets[0], self.workers, advance)]
        # The largest first, so that no worker is left with a long one at the end.
        order = sorted(targets, key=lambda target: -target.files["input"].path.stat().st_size)
        built = {}
        results = self.workers.map(partial(build_target, self._cache), order)
        for target, result in zip(order, results, strict=True):
            built[target.recipe.key] = result
            advance(len(built), len(targets))
        return [built[target.recipe.key] for target in targets]

    def _advance(self, stage: str, done: float, total: float) -> None:
        if self._cancelled.is_set():
            raise Cancelled(f"Stopped during {stage}.")
        self.observer.advanced(stage, done, total)


def run_in_process(request: Request, observer: Observer | None = None) -> RunRecord:
    """The whole run in the calling process, with neither Prefect nor Dask."""
    with Execution(request, observer=observer) as execution:
        return execution.finish()
