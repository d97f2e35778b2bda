"""How a stage is declared, and what its build function is given.

Its task, cache key, plan and reason to rerun all follow from the declaration.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from embedflow.engine.workers import Workers
from embedflow.parallel import Advance, Item, Result
from embedflow.settings.model import Settings
from embedflow.store.artifact import Artifact
from embedflow.store.runs import RunRecord

Rows = Iterable[Iterable[object]]

ALWAYS = "always"
"""The `study` of a stage that belongs to every run."""


@dataclass(frozen=True)
class Stage:
    name: str
    build: str
    """As module:function. It is imported only to build, so planning stays quick."""
    needs: tuple[str, ...] = ()
    """The stages that it cannot do without."""
    wants: tuple[str, ...] = ()
    """The stages that it uses if the run has them."""
    settings: tuple[str, ...] = ()
    """The keys, or whole sections, that it reads. No others are visible to it."""
    study: str | None = None
    """The name that selects it in `--only`. Without one it runs when another stage needs it."""
    files: Mapping[str, Path] = field(default_factory=dict)
    """Outside files that it reads, which are keyed by content."""
    companions: str | None = None
    """It also reads the inputs that have this in their name."""
    adds_only: bool = False
    """It only adds to its study, so a run with nothing else to show has no finding."""
    borrows: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Inputs from earlier runs: for each label, a run and the stages to look for in it."""
    arguments: Mapping[str, Any] = field(default_factory=dict)
    """JSON values that tell apart the stages of one build function."""
    results: tuple[str, ...] = ()
    """The files of its artifact that users are given."""
    on_worker: bool = False
    """It holds tables of the whole corpus and spreads no work, so a cluster's worker builds it."""
    duration: int = 1
    """Roughly, in the times of a quick stage. The longest chains of stages start first."""
    each: Literal["file", "shard"] | None = None
    """Built and cached once for each input file or bundle of small ones, or for each shard of the
    stage that it needs."""
    telling_names: str | None = None
    """The pattern of the part of a file's name that it reads. No other part is in its key."""
    tables: Mapping[str, Callable[[RunRecord], Rows]] = field(default_factory=dict)
    """Result files that hold timings or file names, and so are made from the run's record."""
    unavailable: str | None = None
    """Why this installation cannot build it. A study's own stage is then left out; any other is
    there by a setting, which is refused."""
    reported: bool = False
    """The report reads it, as it does every stage with a title."""
    title: str | None = None
    """What users are told is left out, when it is."""
    answers: bool = False
    """Questions read it, so it keeps answering after a run that does only other studies."""
    scored: bool = False
    """A sweep compares its points by it."""
    swept_by: tuple[str, ...] = ()
    """A sweep without `--only` runs its study for these keys or sections, unless another stage
    names the varied key more closely."""

    @property
    def module(self) -> str:
        return self.build.partition(":")[0]

    @property
    def upstream(self) -> tuple[str, ...]:
        return self.needs + self.wants


@dataclass(frozen=True)
class Job:
    out: Path
    """The folder that becomes the artifact."""
    scratch: Path
    """A folder that workers can see. It outlives a crash, and is removed on success."""
    settings: Settings
    """Only the keys that the stage declares; reading another is an error."""
    arguments: Mapping[str, Any]
    inputs: Mapping[str, Sequence[Artifact]]
    left_out: Mapping[str, str]
    """Why each wanted stage that is in the run has no result."""
    files: Mapping[str, Path]
    workers: Workers
    advance: Advance
    """Report (done, total). Raises `Cancelled` once the run is told to stop."""
    facts: dict[str, Any] = field(default_factory=dict)
    """Small JSON values that are part of the output."""
    notes: dict[str, Any] = field(default_factory=dict)
    """Timings, which are not."""

    @property
    def remote(self) -> bool:
        return self.workers.remote

    @property
    def threads(self) -> int:
        return self.workers.threads

    def has(self, stage: str) -> bool:
        return stage in self.inputs

    def artifact(self, stage: str) -> Artifact:
        (artifact,) = self.inputs[stage]
        return artifact

    def parts(self, stage: str) -> Sequence[Artifact]:
        return self.inputs[stage]

    def file(self, label: str) -> Path:
        return self.files[label]

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        """As the workers' own, and reports the progress."""
        for done, result in enumerate(self.workers.map(function, items), start=1):
            self.advance(done, len(items))
            yield result

    def stoppable(self, items: Iterable[Item]) -> Iterator[Item]:
        """For a stream of unknown length, in which the run may be cancelled."""
        for item in items:
            self.advance(0, 1)
            yield item
