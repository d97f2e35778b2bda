"""`embedflow gc`."""

from argparse import ArgumentParser, Namespace

from embedflow.cli.options import add_workspace
from embedflow.errors import InputError


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = (
        "Current, named, pinned, running and open runs are always kept, as is fetched data."
    )
    parser.add_argument("--yes", action="store_true", help="delete; without it, only preview")
    parser.add_argument(
        "--keep-last", type=int, default=5, metavar="N", help="keep the last N runs (default: 5)"
    )
    parser.add_argument(
        "--keep-days",
        type=float,
        default=7,
        metavar="D",
        help="keep the runs of the last D days, unfinished ones too (default: 7)",
    )
    add_workspace(parser)


def execute(arguments: Namespace) -> None:
    from embedflow.store.gc import Retention, collect
    from embedflow.store.workspace import Workspace

    if not (arguments.keep_last >= 0 and 0 <= arguments.keep_days <= 36_500):
        raise InputError("--keep-last must be 0 or more, and --keep-days from 0 to 36500.")
    workspace = Workspace(arguments.workspace)
    workspace.require()
    retention = Retention(arguments.keep_last, arguments.keep_days)
    garbage = collect(workspace, retention, delete=arguments.yes)
    if not garbage.runs and not garbage.folders:
        print("Nothing to remove.")
        return
    for run in garbage.runs:
        print(f"run {run.id}")
    what = f"{len(garbage.runs)} runs and {len(garbage.folders)} artifacts"
    what += f" ({garbage.size / 1e6:,.1f} MB)"
    print(f"Removed {what}." if arguments.yes else f"Would remove {what}. Add --yes to do it.")
