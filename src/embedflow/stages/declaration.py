"""How a stage is declared. Its task, cache key, plan and rerun reason all follow from this."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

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
    after: tuple[str, ...] = ()
    """The stages that it waits for without reading them, since both take much memory."""
    settings: tuple[str, ...] = ()
    """The keys, or whole sections, that it reads. No others are visible to it."""
    study: str | None = None
    """The name that selects it in `--only`. Without one it runs when another stage needs it."""
    files: Mapping[str, Path] = field(default_factory=dict)
    """Outside files that it reads, which are keyed by content."""
    borrows: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Inputs from earlier runs: for each label, a run and the stages to look for in it."""
    arguments: Mapping[str, Any] = field(default_factory=dict)
    """JSON values that tell apart the stages of one build function."""
    results: Mapping[str, str] = field(default_factory=dict)
    """For each result file, its name in the artifact."""
    on_worker: bool = False
    """It holds tables of the whole corpus and spreads no work, so a cluster's worker builds it."""
    each: Literal["file", "shard"] | None = None
    """Built and cached once for each input file, or for each shard of the stage that it needs."""

    @property
    def module(self) -> str:
        return self.build.partition(":")[0]

    @property
    def upstream(self) -> tuple[str, ...]:
        return self.needs + self.wants

    @property
    def predecessors(self) -> tuple[str, ...]:
        return self.upstream + self.after
