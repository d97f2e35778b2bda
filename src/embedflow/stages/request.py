"""What the user asks to be run."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from embedflow.settings.model import Settings
from embedflow.store.workspace import DEFAULT_WORKSPACE

DEFAULT_STUDIES = ("journals", "keywords", "finder")
EVERY_STUDY = "all"


def study_names(only: str | Sequence[str] | None) -> tuple[str, ...]:
    """The studies of `--only`, given as a list or separated by commas."""
    names = only.replace(",", " ").lower().split() if isinstance(only, str) else only
    return tuple(names or DEFAULT_STUDIES)


@dataclass(frozen=True)
class Request:
    inputs: Sequence[str | Path]
    """Files, folders or globs."""
    settings: Settings = field(default_factory=Settings)
    only: Sequence[str] = DEFAULT_STUDIES
    workspace: Path = DEFAULT_WORKSPACE
    out: Path | None = None
    name: str | None = None
    promote: bool = True
    """Whether the run becomes the workspace's current one."""
    until: Sequence[str] = ()
    """If given, only these stages and what they use are run, and no result file is written."""

    @property
    def is_sweep_point(self) -> bool:
        return bool(self.until) and not self.promote
