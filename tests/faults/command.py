"""A running command, and every process that it has started."""

import os
import secrets
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import psutil

EMBEDFLOW = str(Path(sys.executable).with_name("embedflow"))
_MARK = "EMBEDFLOW_COMMAND_MARK"
_ON_ITS_OWN = (
    {"creationflags": subprocess.CREATE_NEW_CONSOLE} if os.name == "nt" else {"process_group": 0}
)
# On Windows only a process that shares the command's console can press Ctrl-C in it.
_PRESS_CTRL_C = """
import ctypes, sys
kernel = ctypes.windll.kernel32
kernel.FreeConsole()
if kernel.AttachConsole(int(sys.argv[1])):
    kernel.SetConsoleCtrlHandler(None, True)
    kernel.GenerateConsoleCtrlEvent(0, 0)
"""

Found = TypeVar("Found")


def eventually(
    condition: Callable[[], Found], what: str, seconds: float = 600, pause: float = 0.05
) -> Found:
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"Waited {seconds} s in vain for {what}.")
        time.sleep(pause)
    return found


class Command:
    def __init__(
        self,
        words: Sequence[str | Path],
        folder: Path,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        # Descendants inherit the mark, so they are found even after their parent has died.
        self._mark = secrets.token_hex(8)
        self.lines: list[str] = []
        self.process = subprocess.Popen(
            words,
            cwd=folder,
            env={**os.environ, **(environment or {}), _MARK: self._mark},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            **_ON_ITS_OWN,
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    @property
    def output(self) -> str:
        return "".join(self.lines)

    @property
    def ended(self) -> bool:
        return self.process.poll() is not None

    def wait_for(self, text: str) -> None:
        eventually(lambda: text in self.output or not self._reader.is_alive(), repr(text))
        assert text in self.output, self.output

    def processes(self, module: str = "") -> list[psutil.Process]:
        """Those that are alive, and have this in their command line."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                is_ours = process.environ().get(_MARK) == self._mark
                if is_ours and module in " ".join(process.cmdline()):
                    found.append(process)
        return found

    def press_ctrl_c(self) -> None:
        """A terminal signals the whole foreground group."""
        if os.name == "nt":
            subprocess.run([sys.executable, "-c", _PRESS_CTRL_C, str(self.process.pid)], check=True)
            return
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGINT)

    def finish(self) -> int:
        """The exit status, once it is certain that no process is left behind."""
        try:
            eventually(lambda: self.ended, "the command to end")
            eventually(lambda: not self.processes(), "the orphans to end", seconds=30)
        finally:
            self.kill_all()
        self._reader.join()
        return self.process.returncode

    def kill_all(self) -> None:
        for process in self.processes():
            with suppress(psutil.Error):
                process.kill()

    def _read(self) -> None:
        with self.process.stdout as output:
            for line in output:
                self.lines.append(line)
