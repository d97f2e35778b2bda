"""A run's progress on stderr: bars in a terminal, and plain lines anywhere else."""

import sys
import threading
from typing import TYPE_CHECKING, Self

from embedflow.characters import printable
from embedflow.engine.outcome import Observer, Outcome

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID


class ProgressDisplay(Observer):
    def __init__(self) -> None:
        self._bars: Progress | None = None
        self._tasks: dict[str, TaskID] = {}
        self._turn = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bars:
            self._bars.stop()

    def started(self, stage: str, reason: str) -> None:
        with self._turn:
            if not sys.stderr.isatty():
                self._say(f"{stage}: started ({reason})")
            elif stage not in self._tasks:
                self._bars = self._bars or _started_bars()
                self._tasks[stage] = self._bars.add_task(stage, total=None)

    def advanced(self, stage: str, done: float, total: float) -> None:
        with self._turn:
            if self._bars and stage in self._tasks and done:
                self._bars.update(self._tasks[stage], completed=done, total=total)

    def finished(self, outcome: Outcome) -> None:
        with self._turn:
            if self._bars and outcome.stage in self._tasks:
                self._bars.remove_task(self._tasks.pop(outcome.stage))
            if outcome.ran:
                done = f"done in {outcome.seconds:.1f} s ({outcome.reason})"
                self._say(f"{outcome.stage}: {'left out' if outcome.left_out else done}")

    def _say(self, line: str) -> None:
        line = printable(line)
        if self._bars:
            self._bars.console.print(line, markup=False, highlight=False)
        else:
            print(line, file=sys.stderr, flush=True)


def _started_bars() -> "Progress":
    # Imported late: an unchanged rerun draws no bar.
    from rich.console import Console
    from rich.progress import Progress, TimeElapsedColumn

    columns = *Progress.get_default_columns()[:-1], TimeElapsedColumn()
    bars = Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4)
    bars.start()
    return bars
