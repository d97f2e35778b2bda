"""Where things are in a workspace. No path is ever stored, so a workspace can be moved."""

from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from embedflow.store.digests import digest_of_value

MARKER = "embedflow-workspace.json"


@dataclass(frozen=True)
class WorkspaceLayout:
    root: Path

    @property
    def artifacts(self) -> Path:
        """A folder for each content digest."""
        return self.root / "artifacts"

    @property
    def index(self) -> Path:
        """For each key, the digest that it produced."""
        return self.root / "index"

    @property
    def building(self) -> Path:
        """For each key, the unfinished output and the checkpoints."""
        return self.root / "building"

    @property
    def latest(self) -> Path:
        """For each stage, the recipe used last, from which a rerun's reason is told."""
        return self.root / "latest"

    @property
    def leases(self) -> Path:
        """For each run in progress, the digests that it uses."""
        return self.root / "leases"

    @property
    def runs(self) -> Path:
        return self.root / "runs"

    @property
    def trash(self) -> Path:
        return self.root / "trash"

    def lock(self, name: str) -> FileLock:
        """An operating-system lock, which dies with its process."""
        return FileLock(self.root / "locks" / digest_of_value(name), thread_local=False)
