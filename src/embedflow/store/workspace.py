"""A workspace: the folder that holds the cache and the history of runs."""

from dataclasses import dataclass
from pathlib import Path

from embedflow.errors import InputError
from embedflow.files import read_json, write_json
from embedflow.store.artifact import FORMAT, forget_digests, read_artifact
from embedflow.store.layout import MARKER, WorkspaceLayout
from embedflow.store.runs import Runs

DEFAULT_WORKSPACE = Path(".embedflow")


class Workspace:
    """Opening one writes nothing; `create` makes it."""

    def __init__(self, path: str | Path = DEFAULT_WORKSPACE) -> None:
        self.path = Path(path).expanduser().absolute()
        self.layout = WorkspaceLayout(self.path)
        self.runs = Runs(self.layout)
        found = read_json(self.path / MARKER).get("format", FORMAT)
        if found not in range(1, FORMAT + 1):
            raise InputError(
                f"The workspace {self.path} has format {found}, and this version of embedflow "
                f"reads formats up to {FORMAT}. Upgrade embedflow, or choose another --workspace."
            )

    @property
    def exists(self) -> bool:
        return (self.path / MARKER).exists()

    def create(self) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"The workspace {self.path} is a file. Choose another --workspace.")
        # Listed before the marker is looked for: another run may be creating the same workspace.
        has_content = any(self.path.glob("[!.]*"))
        if has_content and not self.exists:
            # `gc` deletes here and git ignores it, so it must hold nothing of the user's.
            raise InputError(
                f"{self.path} holds other files and is not an embedflow workspace. "
                "Choose a new or empty folder as --workspace."
            )
        # An older version must refuse it from now on: its `gc` would not know the new records.
        if read_json(self.path / MARKER).get("format") != FORMAT:
            write_json(self.path / MARKER, {"format": FORMAT})
        if not (self.path / ".gitignore").exists():
            (self.path / ".gitignore").write_text("*\n")

    def require(self) -> None:
        if not self.exists:
            raise InputError(
                f"There is no workspace at {self.path}. "
                "Run `embedflow run INPUT` first, or give --workspace."
            )


@dataclass(frozen=True)
class Verification:
    artifacts: int
    size: int
    faults: list[str]


def verify(workspace: Workspace) -> Verification:
    """Hash every file again, trusting no remembered digest."""
    sound, faults = {}, {}
    runs = workspace.runs.all()
    for folder in sorted(workspace.layout.artifacts.glob("*")):
        if artifact := read_artifact(folder, rehash=True):
            sound[folder.name] = artifact.size
        elif folder.exists():
            forget_digests(folder)  # so that the next run sees the damage too, and rebuilds
            faults[folder.name] = f"artifact {folder.name} is damaged"
    for run in runs:
        for stage, digests in run.artifacts.items():
            for digest in set(digests) - sound.keys():
                faults[digest] = f"{stage} of run {run.id} is damaged or missing ({digest})"
    for folder in workspace.runs.unreadable():
        faults[folder.name] = f"the record of run {folder.name} is damaged"
    return Verification(len(sound), sum(sound.values()), list(faults.values()))
