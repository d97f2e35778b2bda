"""What became of a stage, and who is told about it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from embedflow.store.artifact import Artifact


@dataclass(frozen=True)
class Step:
    """A row of `stages.csv`, or of a plan."""

    stage: str
    state: Literal["ran", "cached", "will run", "may run", "left out"]
    reason: str
    seconds: float = 0.0
    peak_memory_mb: int | None = None

    @property
    def is_pending(self) -> bool:
        return self.state in ("will run", "may run")


@dataclass(frozen=True)
class Outcome:
    stage: str
    artifacts: Sequence[Artifact] = ()
    steps: Sequence[Step] = ()
    """One, or one for each file or shard."""
    left_out: str | None = None
    seconds: float = 0.0

    @property
    def ran(self) -> bool:
        return any(step.state == "ran" for step in self.steps)

    @property
    def reason(self) -> str:
        reasons = [step.reason for step in self.steps if step.state == "ran" or not self.ran]
        return "; ".join(dict.fromkeys(reasons)) or self.left_out or "nothing to do"


class Observer:
    """Hears of a run's progress, from any thread. This one ignores it."""

    def started(self, stage: str, reason: str) -> None:
        """The stage is not cached, and work on it begins."""

    def advanced(self, stage: str, done: float, total: float) -> None:
        """Part of the stage's work is done."""

    def finished(self, outcome: Outcome) -> None:
        """The stage ran, was cached or was left out."""
