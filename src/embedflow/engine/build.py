"""Building one artifact, here or on a worker."""

import errno
import os
import shutil
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

from filelock import FileLock, Timeout

from embedflow.engine.stage import Job, Stage
from embedflow.engine.workers import InProcess, Workers, use_one_blas_thread
from embedflow.errors import InputError, Unsuitable
from embedflow.files import patiently
from embedflow.fingerprint import LOADED
from embedflow.parallel import Advance
from embedflow.settings.model import Settings
from embedflow.store.artifact import Artifact, Recipe
from embedflow.store.cache import Cache
from embedflow.store.digests import stamp_of

_FULL_DISK_BYTES = 1 << 20


@dataclass(frozen=True)
class KeyedFile:
    """A file as it was when its digest was taken."""

    path: Path
    digest: str
    stamp: str

    def check_unchanged(self) -> None:
        now = stamp_of(self.path) if self.path.exists() else ""
        # The inode is left out: a worker on another machine may see a different one.
        if now.partition(":")[2] != self.stamp.partition(":")[2]:
            raise InputError(f"{self.path} changed while it was being read. Run again.")


@dataclass(frozen=True)
class Target:
    stage: Stage
    label: str
    """Its name in `stages.csv`. It may hold a file name, so it is no part of the recipe."""
    recipe: Recipe
    settings: Settings
    inputs: Mapping[str, Sequence[Artifact]]
    left_out: Mapping[str, str]
    files: Mapping[str, KeyedFile]


@dataclass(frozen=True)
class Built:
    artifact: Artifact
    ran: bool
    """False if another run built it first."""
    seconds: float


def build_target(
    cache: Cache, target: Target, workers: Workers | None = None, advance: Advance | None = None
) -> Built:
    """Build and publish under the key's lock, so that runs which meet share the work."""
    _check_code(target)
    advance = advance or (lambda done, total: None)
    lock = cache.layout.lock(f"key {target.recipe.key}")
    while not _acquired(lock):
        advance(0, 1)  # raises if the run is cancelled while it waits
    try:
        started = time.perf_counter()
        if artifact := cache.find(target.recipe):
            return Built(artifact, ran=False, seconds=0.0)
        artifact = _build(cache, target, workers or InProcess(threads=1), advance)
        return Built(artifact, ran=True, seconds=time.perf_counter() - started)
    finally:
        lock.release()


def _check_code(target: Target) -> None:
    """The key promises the code of the plan, so no other may be stored under it."""
    stage = target.stage
    if edited := LOADED.edited_since(stage.module):
        raise InputError(f"{edited[0]} was edited after this process had started. Run again.")
    if LOADED.digests(stage.module) != target.recipe.code:
        raise InputError(
            f"A worker has other code for the stage {stage.name} than the run was planned "
            "with. Install the same embedflow everywhere, and run again."
        )


def _acquired(lock: FileLock) -> bool:
    try:
        lock.acquire(timeout=0.5)
    except Timeout:
        return False
    return True


def _build(cache: Cache, target: Target, workers: Workers, advance: Advance) -> Artifact:
    site = cache.layout.building / target.recipe.key
    # A killed run's workers may still be writing, so each attempt has a folder of its own.
    for abandoned in site.glob("out-*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    job = Job(
        out=site / f"out-{time.time_ns()}",
        scratch=site / "scratch",
        settings=target.settings.restricted_to(target.stage.settings),
        arguments=target.stage.arguments,
        inputs=target.inputs,
        left_out=target.left_out,
        files={label: file.path for label, file in target.files.items()},
        workers=workers,
        advance=advance,
    )
    job.out.mkdir(parents=True)
    job.scratch.mkdir(exist_ok=True)
    try:
        left_out = _call(target, job)
        if left_out is not None:
            patiently(lambda: shutil.rmtree(job.out))
            job.out.mkdir()
        artifact = cache.publish(
            target.recipe, job.out, facts=job.facts, notes=job.notes, left_out=left_out
        )
    except Exception as error:
        # Each library has its own way to fail on a full disk, and some do not name the cause.
        if shutil.disk_usage(site).free < _FULL_DISK_BYTES:
            raise OSError(
                errno.ENOSPC, os.strerror(errno.ENOSPC), str(cache.layout.root)
            ) from error
        raise
    finally:
        shutil.rmtree(job.out, ignore_errors=True)
    shutil.rmtree(site, ignore_errors=True)
    return artifact


def _call(target: Target, job: Job) -> str | None:
    """Run the build function; give the reason if the corpus does not suit it."""
    try:
        build = resolve_name(target.stage.build)
        use_one_blas_thread()
        build(job)
    except Unsuitable as reason:
        return str(reason)
    finally:
        _check_code(target)
        for file in target.files.values():
            file.check_unchanged()
    return None
