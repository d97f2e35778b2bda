"""How runs, and those who ask them questions, keep `gc` away from what they use."""

import secrets
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from embedflow.outputs import Reader
from embedflow.store.layout import WorkspaceLayout

COLLECTING = "collecting"
"""The lock that `gc` holds between choosing what to remove and moving it away."""

_READER = ".reader"


@dataclass(frozen=True)
class Lease:
    layout: WorkspaceLayout
    run_id: str

    def hold(self, digest: str) -> None:
        """Call this before looking at the artifact. The id of a pinned run is held the same way."""
        with self.layout.lock(COLLECTING), (self.layout.leases / self.run_id).open("a") as file:
            file.write(f"{digest}\n")

    def give_up(self) -> None:
        """Without this the lease outlives its run, so that the next one can go on from there."""
        with self.layout.lock(COLLECTING):
            (self.layout.leases / self.run_id).unlink(missing_ok=True)


@contextmanager
def leased(layout: WorkspaceLayout, run_id: str) -> Iterator[Lease]:
    layout.leases.mkdir(exist_ok=True)
    with layout.lock(f"run {run_id}"):
        yield Lease(layout, run_id)


def reading(layout: WorkspaceLayout, run_id: str, reader: Reader) -> Reader:
    """Keep the run for as long as the reader exists."""
    path = layout.leases / f"{run_id}.{secrets.token_hex(4)}{_READER}"
    lock = FileLock(path, thread_local=False)
    with suppress(OSError), layout.lock(COLLECTING):  # a read-only workspace still answers
        lock.acquire()
        weakref.finalize(reader, _release, lock, path)
    return reader


def in_use(layout: WorkspaceLayout, seconds: float) -> tuple[set[str], list[Path]]:
    """The run ids and digests that are held, and the leases that have lapsed.

    The lease of a run that did not finish lapses so many seconds after its last stage.
    """
    held, lapsed = set[str](), []
    for lease in layout.leases.glob("*"):
        is_reader = lease.suffix == _READER
        lock = FileLock(lease) if is_reader else layout.lock(f"run {lease.name}")
        with suppress(FileNotFoundError):
            if _is_held(lock) or not (is_reader or time.time() - lease.stat().st_mtime >= seconds):
                held |= {lease.name.partition(".")[0], *([] if is_reader else _lines(lease))}
            else:
                lapsed.append(lease)
    return held, lapsed


def _lines(lease: Path) -> list[str]:
    return lease.read_text(errors="replace").split()


def _is_held(lock: FileLock) -> bool:
    try:
        with lock.acquire(blocking=False):
            return False
    except Timeout:
        return True


def _release(lock: FileLock, path: Path) -> None:
    lock.release()
    with suppress(OSError):
        path.unlink()
