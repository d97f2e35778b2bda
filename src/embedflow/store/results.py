"""The results folder: copies for the user, which never overwrite a file of the user's."""

import shutil
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from embedflow.errors import InputError
from embedflow.files import read_json, sync, write_json
from embedflow.store.digests import digest_of_file

MANIFEST = ".embedflow-results.json"
_INCOMING = ".embedflow-incoming"


def check_no_collision(folder: Path, names: Iterable[str]) -> None:
    """Refuse if any of these names is taken by a file that is not an untouched earlier result."""
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, so it cannot hold the results. Change --out.")
    listed = _listed(folder)
    taken = [n for n in names if (folder / n).exists() and not _is_ours(folder, n, listed)]
    if taken:
        raise InputError(
            f"{folder} already holds {', '.join(sorted(taken))}, which embedflow did not write or "
            "which was edited since. Move that away, or choose another --out."
        )


def write_results(folder: Path, writers: Mapping[str, Callable[[Path], object]]) -> None:
    """Replace the earlier results. Each writer makes its file at the path that it is given."""
    check_no_collision(folder, writers)
    incoming = folder / _INCOMING
    shutil.rmtree(incoming, ignore_errors=True)
    incoming.mkdir(parents=True)
    try:
        for name, write in writers.items():
            write(incoming / name)
        digests = {name: digest_of_file(incoming / name) for name in writers}
        earlier = _listed(folder)
        # While files are swapped both versions are listed, so a crash leaves none unaccounted for.
        both = {name: [*earlier.get(name, []), digest] for name, digest in digests.items()}
        write_json(folder / MANIFEST, {"files": earlier | both})
        for name, digest in digests.items():
            if digest not in earlier.get(name, []) or not _is_ours(folder, name, {name: [digest]}):
                sync(incoming / name)
                (incoming / name).replace(folder / name)
        for name in earlier.keys() - digests.keys():
            if _is_ours(folder, name, earlier):
                (folder / name).unlink()
        write_json(folder / MANIFEST, {"files": {name: [d] for name, d in digests.items()}})
    finally:
        shutil.rmtree(incoming, ignore_errors=True)


def remove_results(folder: Path) -> None:
    """Remove the untouched result files, and the folder if nothing else is in it."""
    listed = _listed(folder)
    for name in listed:
        if _is_ours(folder, name, listed):
            (folder / name).unlink()
    (folder / MANIFEST).unlink(missing_ok=True)
    with suppress(OSError):
        folder.rmdir()


def _listed(folder: Path) -> dict[str, list[str]]:
    files = read_json(folder / MANIFEST).get("files", {})
    return {name: digests for name, digests in files.items() if Path(name).name == name}


def _is_ours(folder: Path, name: str, listed: Mapping[str, list[str]]) -> bool:
    path = folder / name
    return name in listed and path.is_file() and digest_of_file(path) in listed[name]
