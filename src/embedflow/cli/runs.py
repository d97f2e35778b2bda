"""`embedflow runs`."""

import json
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from datetime import datetime
from inspect import signature
from typing import TYPE_CHECKING, Any

from embedflow.cli.options import add_workspace
from embedflow.cli.tables import print_table
from embedflow.errors import InputError

if TYPE_CHECKING:
    from embedflow.store.runs import RunRecord, Runs

_USAGE = """actions:
  list              every run, oldest first (the default)
  show [RUN]        a run's findings, settings, inputs, versions and artifacts
  diff RUN [RUN]    the settings and metrics of two runs, side by side
  name RUN NAME     name a run, which also keeps it from `gc`
  unname NAME       free a name
  promote RUN       make a run the current one
  rollback          go back to the run that was current before

RUN is a name, an id, the last four characters of an id, or `current` (the default).
"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.formatter_class, parser.epilog = RawDescriptionHelpFormatter, _USAGE
    parser.add_argument("action", nargs="?", default="list", choices=_ACTIONS, metavar="ACTION")
    parser.add_argument("names", nargs="*", metavar="RUN")
    add_workspace(parser)


def execute(arguments: Namespace) -> None:
    from embedflow.store.workspace import Workspace

    workspace, action = Workspace(arguments.workspace), _ACTIONS[arguments.action]
    try:
        signature(action).bind(workspace.runs, *arguments.names)
    except TypeError:
        usage = next(
            line for line in _USAGE.splitlines() if line.startswith(f"  {arguments.action}")
        )
        raise InputError(f"Write it as `embedflow runs {usage[:20].strip()}`.") from None
    workspace.require()
    action(workspace.runs, *arguments.names)


def _list(runs: "Runs") -> None:
    names, current = runs.names(), runs.current_id
    print_table(
        ["", "run", "name", "started", "seconds", "articles", "best MRR", "studies"],
        (
            [
                "*" if run.id == current else "",
                run.id,
                ", ".join(name for name, id_ in names.items() if id_ == run.id),
                f"{datetime.fromisoformat(run.started).astimezone():%Y-%m-%d %H:%M}",
                round(run.seconds),
                run.figures.articles,
                max((row["mrr"] for row in run.figures.best_models.values()), default=None),
                ",".join(run.only),
            ]
            for run in runs.all()
        ),
    )


def _show(runs: "Runs", reference: str = "current") -> None:
    from embedflow.cli.summary import print_summary

    run = runs.open(reference)
    print_summary(run)
    tables = {
        ("setting", "value"): _settings(run).items(),
        ("input", "digest"): [(file["path"], file["digest"]) for file in run.inputs],
        ("software", "version"): run.versions.items(),
        ("stage", "artifact"): [
            (stage, digests[0] if len(digests) == 1 else f"{len(digests)} parts")
            for stage, digests in run.artifacts.items()
        ],
    }
    for header, rows in tables.items():
        print()
        print_table(header, rows)


def _diff(runs: "Runs", first: str, second: str = "current") -> None:
    a, b = runs.open(first), runs.open(second)
    before, after = _described(a), _described(b)
    differing = [key for key in before | after if before.get(key) != after.get(key)]
    if differing:
        print_table(["", a.id, b.id], ([k, before.get(k), after.get(k)] for k in differing))
    else:
        print("The settings, inputs and versions are the same.")
    left, right = _figures(a), _figures(b)
    print()
    print_table(
        ["figure", a.id, b.id, "change"],
        (
            [k, left.get(k), right.get(k), right[k] - left[k] if k in left and k in right else None]
            for k in left | right
        ),
    )


def _settings(run: "RunRecord") -> dict[str, str]:
    values = {
        f"{section}.{key}": value if isinstance(value, str) else json.dumps(value)
        for section, keys in run.settings.items()
        for key, value in keys.items()
    }
    return values | {key: f"auto ({value})" for key, value in run.chosen.items()}


def _described(run: "RunRecord") -> dict[str, str]:
    inputs = {file["path"]: file["digest"][:12] for file in run.inputs if file["digest"]}
    return _settings(run) | {"studies": ",".join(run.only)} | inputs | run.versions


def _figures(run: "RunRecord") -> dict[str, Any]:
    found = run.figures
    counts = {"articles": found.articles, "journals": found.journals}
    figures: dict[str, Any] = {name: count for name, count in counts.items() if count is not None}
    for metric, label in (("mrr", "MRR"), ("hit_at_1", "hit@1"), ("hit_at_10", "hit@10")):
        figures |= {f"{label} {row['model']} {row['field']}": row[metric] for row in run.metrics}
    for (source, origin), mean in found.mean_kdr.items():
        figures[f"mean KDR {source} {origin or ''}".strip()] = mean
    return figures


def _name(runs: "Runs", reference: str, name: str) -> None:
    print(f"Run {runs.name(reference, name).id} is now named {name}.")


def _unname(runs: "Runs", name: str) -> None:
    runs.unname(name)
    print(f"The name {name} is free.")


def _promote(runs: "Runs", reference: str) -> None:
    before, run = runs.current(), runs.promote(reference)
    print(f"Run {run.id} is now current.")
    _show_results_of(run, instead_of=before)


def _rollback(runs: "Runs") -> None:
    before, run = runs.current(), runs.roll_back()
    print(f"Run {run.id} is current again.")
    _show_results_of(run, instead_of=before)


def _show_results_of(run: "RunRecord", instead_of: "RunRecord | None") -> None:
    from embedflow.engine.record import deliver_run
    from embedflow.errors import InputError
    from embedflow.stages.graph import new_request

    folder = instead_of and run.out_shared_with(instead_of)
    # A sweep's point has no results, and a folder that the user removed is not made again.
    if not (folder and folder.is_dir() and run.has("report")):
        return
    try:
        notices = deliver_run(run, new_request([]), folder)
    except InputError as error:
        print(f"The earlier results are still in {folder}. {error}")
    else:
        print(f"Its results are in {folder}.", *notices, sep="\n")


_ACTIONS: dict[str, Any] = {
    "list": _list,
    "show": _show,
    "diff": _diff,
    "name": _name,
    "unname": _unname,
    "promote": _promote,
    "rollback": _rollback,
}
