"""The results folder: copies for the user, which never overwrite a file of the user's."""

import errno
import shutil
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock

from embedflow.corpus.discovery import RESULTS_LIST, listed_results
from embedflow.errors import InputError
from embedflow.files import patiently, read_json, sync, write_json
from embedflow.spreadsheet import write_rows
from embedflow.store.digests import digest_of_file

EARLIER = "earlier_results.csv"

_INCOMING = ".embedflow-incoming"
_LOCK = ".embedflow-lock"

Writers = Mapping[str, Callable[[Path], object]]
"""Each makes its file at the path that it is given."""

_OWNERS = {"stages.csv": "a run", "sweep.csv": "a sweep"}


@dataclass(frozen=True)
class Origin:
    """Of a result file: its run's id, and the digest of the articles that the run read."""

    run: str | None = None
    corpus: str | None = None


def check_no_collision(folder: Path, names: Iterable[str]) -> None:
    """Refuse if any of these names is taken by a file that is not an untouched earlier result."""
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, so it cannot hold the results. Change --out.")
    listed = listed_results(folder)
    taken = [n for n in names if (folder / n).exists() and not _is_ours(folder, n, listed)]
    if taken:
        raise InputError(
            f"{folder} already holds {', '.join(sorted(taken))}, which embedflow did not write or "
            "which was edited since. Move that away, or choose another --out."
        )


def deliver(
    folder: Path,
    writers: Writers,
    origin: Origin | None = None,
    replaces: Collection[str] | None = None,
    unnoted: Callable[[], Origin] = Origin,
) -> dict[str, Origin]:
    """Replace the earlier results, all or none; if `replaces` is given, only those that it names.

    Gives the others, which stay. `unnoted` tells the origin of those that have none.
    """
    check_no_collision(folder, ())
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / _LOCK):
        noted, kept = _origins(folder), {}
        for name in sorted(listed_results(folder)):
            if replaces is not None and name not in replaces and (folder / name).exists():
                kept[name] = Origin(**noted[name]) if noted.get(name) else unnoted()
        if kept and origin:
            rows = [
                (n, o.run, "yes" if o.corpus == origin.corpus else "no") for n, o in kept.items()
            ]
            header = "file", "run", "same_articles"
            writers = {**writers, EARLIER: partial(write_rows, [header, *rows])}
        _replace(folder, writers, kept, origin and asdict(origin))
    return kept


def _replace(folder: Path, writers: Writers, keep: Collection[str], origin: object) -> None:
    check_no_collision(folder, writers)
    incoming = folder / _INCOMING
    shutil.rmtree(incoming, ignore_errors=True)
    (incoming / _INCOMING).mkdir(parents=True)
    try:
        for name, write in writers.items():
            write(incoming / name)
        digests = {name: [digest_of_file(incoming / name)] for name in writers}
        earlier, origins = listed_results(folder), _origins(folder)
        changed = [name for name in digests if not _is_ours(folder, name, digests)]
        dropped = [
            n for n in earlier if n not in {*digests, *keep} and _is_ours(folder, n, earlier)
        ]
        for name in changed:
            sync(incoming / name)
        # While files are swapped both versions are listed, so a crash leaves none unaccounted for.
        both = {name: [*earlier.get(name, []), *own] for name, own in digests.items()}
        write_json(folder / RESULTS_LIST, {"files": earlier | both, "origins": origins})
        _swap(folder, [*changed, *dropped])
        # An edited result is the user's now, but stays listed so that it is never read as input.
        files = {name: own for name, own in earlier.items() if (folder / name).exists()} | digests
        origins = {name: origins.get(name) for name in files} | dict.fromkeys(digests, origin)
        write_json(folder / RESULTS_LIST, {"files": files, "origins": origins})
    finally:
        shutil.rmtree(incoming, ignore_errors=True)


def _swap(folder: Path, names: list[str]) -> None:
    """Move each old file aside and any new one in. If one fails, all go back."""
    incoming, aside = folder / _INCOMING, folder / _INCOMING / _INCOMING
    moves = [
        (source, target)
        for name in names
        for source, target in ((folder / name, aside / name), (incoming / name, folder / name))
        if source.exists()
    ]
    done = []
    try:
        for source, target in moves:
            patiently(partial(source.replace, target))
            done.append((source, target))
    except BaseException as error:
        for earlier_source, earlier_target in reversed(done):
            patiently(partial(earlier_target.replace, earlier_source))
        if isinstance(error, OSError) and error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise InputError(
                f"{folder / source.name} cannot be replaced ({error.strerror}), so all results "
                "there are left as they were. Close it if it is open, and run again."
            ) from None
        raise


def remove_results(folder: Path) -> None:
    """Remove the untouched result files, and the folder if nothing else is in it."""
    listed = listed_results(folder)
    for name in listed:
        if _is_ours(folder, name, listed):
            (folder / name).unlink()
    for own in (RESULTS_LIST, _LOCK):
        (folder / own).unlink(missing_ok=True)
    with suppress(OSError):
        folder.rmdir()


def _origins(folder: Path) -> dict[str, Any]:
    return read_json(folder / RESULTS_LIST).get("origins", {})


def _is_ours(folder: Path, name: str, listed: Mapping[str, list[str]]) -> bool:
    path = folder / name
    return name in listed and path.is_file() and digest_of_file(path) in listed[name]


def check_free_for(folder: Path, names: Collection[str]) -> None:
    """Writing results removes the earlier ones, which is wanted only of the same command's."""
    for marker, owner in _OWNERS.items():
        if marker not in names and (folder / marker).exists():
            raise InputError(f"{folder} holds the results of {owner}. Choose another --out.")
    check_no_collision(folder.absolute(), names)
