"""The end of a run: its result files and its record."""

import platform
import shutil
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from embedflow.engine.outcome import Outcome
from embedflow.engine.plan import Planner, passed_over
from embedflow.engine.request import Request
from embedflow.engine.stage import Stage
from embedflow.spreadsheet import write_rows
from embedflow.store.results import EARLIER, Origin, check_no_collision, deliver
from embedflow.store.runs import RunRecord, Runs

_STAGES = "stages.csv"
_MUCH_SMALLER = 0.5


def check_destination(planner: Planner) -> None:
    """Refuse now what would be refused at the end."""
    request = planner.request
    if request.name is not None:
        planner.workspace.runs.check_name_is_free(request.name)
    if request.out:
        check_no_collision(request.out.absolute(), _result_names(planner.stages))


def _result_names(stages: Sequence[Stage]) -> set[str]:
    return {_STAGES, EARLIER}.union(*([*stage.results, *stage.tables] for stage in stages))


def record_run(
    run_id: str, started: datetime, planner: Planner, outcomes: Sequence[Outcome]
) -> RunRecord:
    request, runs = planner.request, planner.workspace.runs
    given = {outcome.stage: outcome.artifacts for outcome in outcomes if not outcome.left_out}
    whole = {s.name: given[s.name][0] for s in planner.stages if s.name in given and not s.each}
    versions = {"embedflow": version("embedflow"), "python": platform.python_version()}
    for stage in planner.stages:
        versions |= planner.code.libraries(stage.module)
    del versions["Python"]
    record = RunRecord(
        layout=planner.workspace.layout,
        id=run_id,
        started=started.isoformat(),
        seconds=round((datetime.now(UTC) - started).total_seconds(), 2),
        only=list(request.only),
        settings=request.settings.model_dump(mode="json"),
        inputs=_inputs(planner, outcomes),
        versions=versions,
        artifacts={name: [each.digest for each in parts] for name, parts in given.items()},
        facts={name: artifact.facts for name, artifact in whole.items()},
        notes={name: artifact.notes for name, artifact in whole.items()},
        left_out={outcome.stage: outcome.left_out for outcome in outcomes if outcome.left_out},
        stages=[asdict(step) for outcome in outcomes for step in outcome.steps],
        results={
            name: [stage.name, name]
            for stage in planner.stages
            for name in stage.results
            if stage.name in whole and name in whole[stage.name].files
        },
        pinned_runs=[run.id for run in planner.pinned_runs.values()],
        chosen_out=str(request.out.absolute()) if request.out else None,
    )
    if not request.until:
        if current := runs.current():
            record = _succeeding(record, current, request.graph(request.settings))
        notices = deliver_run(record, request, record.out)
        record = replace(record, notices=[*record.notices, *notices])
    runs.save(record)
    if request.name is not None:
        runs.name(run_id, request.name)
    if request.promote and not request.until:
        runs.promote(run_id)
    return record


def _succeeding(record: RunRecord, current: RunRecord, stages: list[Stage]) -> RunRecord:
    """The studies that the run did not do keep the answers that they have now."""
    answering = current.inherited | dict.fromkeys(current.artifacts, current.id)
    own = record.artifacts.keys() | record.left_out.keys()
    kept = answering.keys() - own
    inherited = {s.name: answering[s.name] for s in stages if s.answers and s.name in kept}
    before, now = current.figures.articles or 0, record.figures.articles or 0
    notices = []
    if now < _MUCH_SMALLER * before:
        notices.append(
            f"This run has {now:,} articles, and run {current.id} before it had {before:,}. "
            "`embedflow runs rollback` makes that one answer questions again."
        )
    return replace(record, inherited=inherited, notices=notices)


def deliver_run(record: RunRecord, request: Request, folder: Path) -> list[str]:
    """Write the run's result files. Gives a word on any files of other studies that stay."""
    tried = record.artifacts.keys() | record.left_out.keys()
    stages = [stage for stage in request.graph(request.settings) if stage.name in tried]
    writers: dict[str, Callable[[Path], object]] = {
        result: partial(shutil.copyfile, record.artifact(stage).folder / name)
        for result, (stage, name) in record.results.items()
    }
    writers[_STAGES] = partial(
        write_rows, [[*record.stages[0]], *(s.values() for s in record.stages)]
    )
    for stage in filter(lambda stage: record.has(stage.name), stages):
        writers |= {name: partial(write_rows, rows(record)) for name, rows in stage.tables.items()}
    origin = Origin(record.id, record.corpus_digest)
    kept = deliver(
        folder, writers, origin, _result_names(stages), partial(_unnoted_origin, record, folder)
    )
    endings = {True: "on the same articles", False: "on other articles than this one"}
    return [
        f"Kept in {folder} from an earlier run {ending}: {', '.join(names)}."
        for same, ending in endings.items()
        if (names := [name for name, its in kept.items() if (its.corpus == origin.corpus) == same])
    ]


def _unnoted_origin(record: RunRecord, folder: Path) -> Origin:
    """Format 1 did not note it, but always replaced all files."""
    runs = Runs(record.layout).all()
    earlier = [run for run in runs if run.out == folder.absolute() and run.format == 1]
    return Origin(earlier[-1].id, earlier[-1].corpus_digest) if earlier else Origin()


def _inputs(planner: Planner, outcomes: Sequence[Outcome]) -> list[dict[str, Any]]:
    reader = next(stage.name for stage in planner.stages if stage.each == "file")
    ingested = next(outcome for outcome in outcomes if outcome.stage == reader)
    read = [
        {"path": str(file.path), "digest": file.digest, "passed_over": why}
        for file, why in zip(planner.files, passed_over(ingested), strict=True)
    ]
    unread = [
        {"path": str(path), "digest": None, "passed_over": why} for path, why in planner.passed_over
    ]
    return read + unread
