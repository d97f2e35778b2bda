"""The end of a run: its result files and its record."""

import csv
import platform
import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from embedflow.settings.model import Settings
from embedflow.spreadsheet import as_text
from embedflow.stages.declaration import Stage
from embedflow.stages.graph import graph
from embedflow.stages.outcome import Outcome
from embedflow.stages.planner import Planner
from embedflow.store.results import check_no_collision, earlier_results, write_results
from embedflow.store.runs import RunRecord, Runs

# These hold timings or file names, which stay out of the store.
_METRICS = "metrics.csv"
_SKIPPED = "skipped.csv"
_STAGES = "stages.csv"
_EARLIER = "earlier_results.csv"

_ANSWERING = ("finder", "kdr", "metrics", "split", "map", "vectors")
_SAME_ARTICLES = {True: "yes", False: "no"}
_MUCH_SMALLER = 0.5


def check_destination(planner: Planner) -> None:
    """Refuse now what would be refused at the end."""
    request = planner.request
    if request.name is not None:
        planner.workspace.runs.check_name_is_free(request.name)
    if request.out:
        check_no_collision(request.out.absolute(), _result_names(planner.stages))


def _result_names(stages: Sequence[Stage]) -> set[str]:
    names = {name for stage in stages for name in stage.results} | {_SKIPPED, _STAGES, _EARLIER}
    return names | {_METRICS for stage in stages if stage.name == "metrics"}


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
            result: [stage.name, name]
            for stage in planner.stages
            for result, name in stage.results.items()
            if stage.name in whole and name in whole[stage.name].files
        },
        pinned_runs=[run.id for run in planner.pinned_runs.values()],
        chosen_out=str(request.out.absolute()) if request.out else None,
    )
    if not request.until:
        if current := runs.current():
            record = _succeeding(record, current)
        notices = deliver(record, record.out)
        record = replace(record, notices=[*record.notices, *notices])
    runs.save(record)
    if request.name is not None:
        runs.name(run_id, request.name)
    if request.promote and not request.until:
        runs.promote(run_id)
    return record


def _succeeding(record: RunRecord, current: RunRecord) -> RunRecord:
    """The studies that the run did not do keep the answers that they have now."""
    answering = current.inherited | dict.fromkeys(current.artifacts, current.id)
    own = record.artifacts.keys() | record.left_out.keys()
    inherited = {stage: answering[stage] for stage in _ANSWERING if stage in answering.keys() - own}
    before, now = (run.facts.get("select", {}).get("articles", 0) for run in (current, record))
    notices = []
    if now < _MUCH_SMALLER * before:
        notices.append(
            f"This run has {now:,} articles, and run {current.id} before it had {before:,}. "
            "`embedflow runs rollback` makes that one answer questions again."
        )
    return replace(record, inherited=inherited, notices=notices)


def deliver(record: RunRecord, folder: Path) -> list[str]:
    """Write the run's result files. Gives a word on any files of other studies that stay."""
    writers = result_writers(record)
    tried = record.artifacts.keys() | record.left_out.keys()
    replaced = _result_names([stage for stage in graph(Settings()) if stage.name in tried])
    with record.layout.lock(f"results {folder.resolve()}"):
        earlier = earlier_results(folder)
        rows = [
            (name, origin.get("run"), _SAME_ARTICLES[origin.get("corpus") == record.corpus_digest])
            for name in sorted(earlier.keys() - replaced)
            for origin in [earlier[name] or _unnoted_origin(record, folder)]
        ]
        if rows:
            writers[_EARLIER] = partial(_write_rows, [["file", "run", "same_articles"], *rows])
        origin = {"run": record.id, "corpus": record.corpus_digest}
        write_results(folder, writers, keep=[row[0] for row in rows], origin=origin)
    groups = {same: [name for name, _, own in rows if own == same] for same in ("yes", "no")}
    endings = {"yes": "on the same articles", "no": "on other articles than this one"}
    return [
        f"Kept in {folder} from an earlier run {endings[same]}: {', '.join(names)}."
        for same, names in groups.items()
        if names
    ]


def _unnoted_origin(record: RunRecord, folder: Path) -> dict[str, str]:
    """Format 1 did not note it, but always replaced all files."""
    runs = Runs(record.layout).all()
    earlier = [run for run in runs if run.out == folder.absolute() and run.format == 1]
    return {"run": earlier[-1].id, "corpus": earlier[-1].corpus_digest} if earlier else {}


def result_writers(record: RunRecord) -> dict[str, Callable[[Path], object]]:
    """How to write each of a run's result files from the store."""
    writers: dict[str, Callable[[Path], object]] = {
        result: partial(shutil.copyfile, record.artifact(stage).folder / name)
        for result, (stage, name) in record.results.items()
    }
    for name, rows in ((_STAGES, record.stages), (_METRICS, record.metrics)):
        if rows:
            writers[name] = partial(_write_rows, [list(rows[0]), *(row.values() for row in rows)])
    writers[_SKIPPED] = partial(_write_skipped, record)
    return writers


def _inputs(planner: Planner, outcomes: Sequence[Outcome]) -> list[dict[str, Any]]:
    ingested = next(outcome.artifacts for outcome in outcomes if outcome.stage == "ingest")
    read = [
        {"path": str(file.path), "digest": file.digest, "passed_over": a.facts.get("passed_over")}
        for file, a in zip(planner.files, ingested, strict=True)
    ]
    unread = [
        {"path": str(path), "digest": None, "passed_over": why} for path, why in planner.passed_over
    ]
    return read + unread


def file_names(record: RunRecord) -> list[str]:
    """The store knows files by their place in the input; the user knows them by name."""
    paths = [file["path"] for file in record.inputs if file["digest"]]
    names = [Path(path).name for path in paths]
    return names if len(set(names)) == len(names) else paths


def _write_skipped(record: RunRecord, path: Path) -> None:
    names = file_names(record)
    with (record.artifact("select").folder / _SKIPPED).open(encoding="utf-8", newline="") as file:
        rows = csv.reader(file)
        _write_rows([next(rows), *([names[int(row[0])], *row[1:]] for row in rows)], path)


def _write_rows(rows: Iterable[Iterable[object]], path: Path) -> None:
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerows([as_text(c) if isinstance(c, str) else c for c in row] for row in rows)
