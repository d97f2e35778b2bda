"""The options that several verbs share."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from embedflow.errors import InputError

if TYPE_CHECKING:
    from embedflow.engine.request import Request
    from embedflow.settings.model import Settings
    from embedflow.store.runs import RunRecord

_READING = ("corpus.columns", "corpus.encoding", "corpus.skip_unreadable")


def add_workspace(parser: ArgumentParser, default: str = ".embedflow") -> None:
    parser.add_argument(
        "--workspace",
        type=Path,
        default=Path(default),
        metavar="DIR",
        help="the folder of the cache and the runs (default: %(default)s)",
    )


def add_chosen_run(parser: ArgumentParser) -> None:
    add_workspace(parser)
    parser.add_argument("--run", default="current", help="a run's name or id (default: current)")


def add_settings(parser: ArgumentParser) -> None:
    parser.add_argument("--config", type=Path, metavar="FILE.toml", help="a file of settings")
    parser.add_argument("--preset", help="`paper` fixes the settings at the papers' values")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="SECTION.KEY=VALUE",
        help="change one setting; may be repeated",
    )


def add_reading(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="corpus.KEY=VALUE",
        help="how to read the files: corpus.columns.FIELD, corpus.encoding or "
        "corpus.skip_unreadable; may be repeated",
    )


def add_request(parser: ArgumentParser, *, inputs: str = "+") -> None:
    """The options of `run`. `inputs` is argparse's count of them."""
    parser.add_argument("inputs", nargs=inputs, metavar="INPUT", help="a file, folder or glob")
    parser.add_argument(
        "--only",
        metavar="STUDY,...",
        help="the studies to run, or `all` (default: journals,keywords,finder)",
    )
    add_settings(parser)
    add_workspace(parser)
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="where the results go (default: a folder for the run in the workspace)",
    )


def settings_from(arguments: Namespace) -> "Settings":
    from embedflow.settings.loading import load_settings, parse_assignments

    return load_settings(arguments.config, arguments.preset, parse_assignments(arguments.set))


def reading_from(arguments: Namespace) -> dict[str, object]:
    from embedflow.settings.loading import parse_assignments

    given = parse_assignments(arguments.set)
    for key in given:
        if not key.startswith(_READING):
            raise InputError(f"Here --set takes only {', '.join(_READING)}, not {key}.")
    return given


def request_from(arguments: Namespace) -> "Request":
    from embedflow.stages.graph import new_request, study_names

    return new_request(
        inputs=arguments.inputs,
        settings=settings_from(arguments),
        only=study_names(arguments.only),
        workspace=arguments.workspace,
        out=arguments.out,
        name=getattr(arguments, "name", None),
    )


def run_from(arguments: Namespace, stage: str | None = None) -> "RunRecord":
    """The chosen run, or the one that answers for this stage of it."""
    from embedflow.store.workspace import Workspace

    run = Workspace(arguments.workspace).runs.open(arguments.run)
    if stage and (caveat := run.caveat(stage)):
        print(caveat, file=sys.stderr)
    return run.source_of(stage) if stage else run
