"""Freeing the space of old runs. Only the store's own folders are ever touched."""

import re
import shutil
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from filelock import Timeout

from embedflow.errors import InputError
from embedflow.files import read_json
from embedflow.store.cache import move_to_trash
from embedflow.store.leases import COLLECTING, in_use
from embedflow.store.results import remove_results
from embedflow.store.runs import RunRecord
from embedflow.store.workspace import Workspace

_OWN_NAME = re.compile("[0-9a-f]{32}")


@dataclass(frozen=True)
class Retention:
    """A run is recent if it meets either of these."""

    last: int = 5
    days: float = 7


@dataclass(frozen=True)
class Garbage:
    runs: list[RunRecord]
    folders: list[Path]
    """The artifacts that no kept run uses, and the work that dead runs left unfinished."""
    size: int


def collect(workspace: Workspace, retention: Retention, *, delete: bool) -> Garbage:
    """Find what no current, named, pinned, recent or open run needs; remove it if asked."""
    layout = workspace.layout
    with layout.lock("labels"), layout.lock(COLLECTING), ExitStack() as held:
        # Leases first: a run saves its record before it gives up its lease.
        leased, lapsed = in_use(layout, retention.days * 86_400)
        _check_accounted_for(workspace)
        runs = workspace.runs.all()
        kept = _kept(workspace, runs, retention, leased)
        used = leased.union(*(workspace.runs.digests_in(run) for run in runs if run.id in kept))
        folders = [folder for folder in _own_folders(layout.artifacts) if folder.name not in used]
        for site in _own_folders(layout.building):
            if _is_older(site, retention):  # a younger one may hold a checkpoint worth resuming
                with suppress(Timeout):
                    held.enter_context(layout.lock(f"key {site.name}").acquire(blocking=False))
                    folders.append(site)
        old = [run for run in runs if run.id not in kept]
        garbage = Garbage(old, folders, sum(map(_size, [*folders, *(run.folder for run in old)])))
        if delete:
            _remove(workspace, garbage)
            for lease in lapsed:
                lease.unlink(missing_ok=True)
    if delete:
        for folder in layout.trash.glob("*"):
            shutil.rmtree(folder, ignore_errors=True)
    return garbage


def _check_accounted_for(workspace: Workspace) -> None:
    if damaged := workspace.runs.unreadable():
        raise InputError(
            f"The record of run {damaged[0].name} is damaged or missing, so nothing is removed: "
            f"any artifact may be that run's. Restore {damaged[0] / 'run.json'} from a backup. Or "
            "give the run up: delete its folder, free its name, and make another run current."
        )


def _own_folders(parent: Path) -> list[Path]:
    return [path for path in parent.glob("*") if _OWN_NAME.fullmatch(path.name) and path.is_dir()]


def _kept(
    workspace: Workspace, runs: list[RunRecord], retention: Retention, leased: set[str]
) -> set[str]:
    history = workspace.runs
    since = datetime.now(UTC) - timedelta(days=retention.days)
    # A long sweep must not push out the runs that a rollback goes back to.
    kept = {*history.promoted_ids[-max(retention.last, 1) :], *history.names().values(), *leased}
    kept |= {run.id for run in runs[::-1][: retention.last]}
    kept |= {run.id for run in runs if datetime.fromisoformat(run.started) >= since}
    kept |= {id_ for run in runs if run.id in kept for id_ in run.inherited.values()}
    for run in reversed(runs):  # a run can only pin an earlier one
        if run.id in kept:
            kept.update(run.pinned_runs)
    return kept


def _remove(workspace: Workspace, garbage: Garbage) -> None:
    # Records go first, so that a crash leaves no run without its artifacts.
    for run in garbage.runs:
        workspace.runs.forget(run)
        remove_results(run.folder / "results")
        with suppress(OSError):  # the user has put something of their own there
            run.folder.rmdir()
    for folder in garbage.folders:
        with suppress(FileNotFoundError):
            move_to_trash(workspace.layout, folder)
    gone = {folder.name for folder in garbage.folders}
    for entry in workspace.layout.index.glob("*.json"):
        if read_json(entry).get("digest") in gone:
            entry.unlink(missing_ok=True)


def _is_older(path: Path, retention: Retention) -> bool:
    with suppress(FileNotFoundError):
        return datetime.now(UTC).timestamp() - path.stat().st_mtime >= retention.days * 86_400
    return False


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
