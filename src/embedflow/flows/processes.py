"""The product's own child processes, none of which outlives its parent."""

import ctypes
import os
import platform
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Any

import psutil

IMPORTING = threading.RLock()

PARENT = "EMBEDFLOW_PARENT_PID"

_SECONDS_BETWEEN_TRIMS = 1


def spawn(
    module: str,
    *arguments: str,
    environment: Mapping[str, str],
    interruptible: bool = False,
    **options: Any,
) -> subprocess.Popen[bytes]:
    """Run a module in a new interpreter.

    Unlike `multiprocessing`, this does not import the caller's script again. The child has a
    process group of its own, so Ctrl-C reaches only the parent, which stops things in order.
    On Windows the parent cannot pass Ctrl-C on, so an `interruptible` child hears it itself.
    """
    if sys.platform != "win32":
        options["process_group"] = 0
    elif not interruptible:
        options["creationflags"] = subprocess.CREATE_NEW_PROCESS_GROUP
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        env={**environment, PARENT: str(os.getpid())},
        **options,
    )


def stop(process: subprocess.Popen[bytes], grace: float = 0) -> None:
    """Give the process some seconds to end, then kill it and whatever it started."""
    try:
        with suppress(subprocess.TimeoutExpired):
            process.wait(grace)
    finally:
        if process.poll() is None:
            kill_descendants(process.pid)
            process.kill()
            process.wait()
        for pipe in filter(None, (process.stdin, process.stdout)):
            with suppress(OSError):
                pipe.close()


def kill_descendants(pid: int) -> None:
    with suppress(psutil.Error):
        for child in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                child.kill()


def exit_now(status: int = 1) -> None:
    """End this process, without waiting for threads that are deep in compiled code."""
    kill_descendants(os.getpid())
    os._exit(status)


def exit_in(seconds: float) -> None:
    deadline = threading.Timer(seconds, exit_now)
    deadline.daemon = True
    deadline.start()


def when_parent_ends(action: Callable[[], object] = exit_now) -> None:
    pid = int(os.environ[PARENT])

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(pid)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.25)
        action()

    threading.Thread(target=watch, daemon=True).start()


@cache
def load_allocators() -> None:
    """On Windows, Polars' and Arrow's allocator crashes once the thread that loaded it ends."""
    if sys.platform != "win32":
        return
    loaded = threading.Event()

    def load_and_stay() -> None:
        try:
            import_module("polars")
            import_module("pyarrow")
        finally:
            loaded.set()
        threading.Event().wait()

    threading.Thread(target=load_and_stay, daemon=True).start()
    loaded.wait()


def trim_regularly() -> None:
    if platform.libc_ver()[0] != "glibc":
        return
    malloc_trim = ctypes.CDLL(None).malloc_trim

    def trim() -> None:
        while True:
            time.sleep(_SECONDS_BETWEEN_TRIMS)
            malloc_trim(0)

    threading.Thread(target=trim, daemon=True).start()
