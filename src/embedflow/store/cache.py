"""Finding an artifact by its recipe, and publishing a new one."""

import secrets
import shutil
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from embedflow.files import patiently, read_json, sync, write_json
from embedflow.store.artifact import Artifact, Recipe, read_artifact, seal
from embedflow.store.digests import digest_of_value
from embedflow.store.layout import WorkspaceLayout
from embedflow.store.leases import Lease


@dataclass(frozen=True)
class Cache:
    layout: WorkspaceLayout
    lease: Lease | None = None
    """Without one the cache can be looked at, but `gc` may remove what was found."""

    def find(self, recipe: Recipe) -> Artifact | None:
        entry = self._entry(recipe)
        if not entry:
            return None
        self.hold(entry["digest"])
        artifact = read_artifact(self.layout.artifacts / entry["digest"])
        return artifact and replace(artifact, notes=entry["notes"])

    def was_built(self, recipe: Recipe) -> bool:
        return bool(self._entry(recipe))

    def hold(self, digest: str) -> None:
        if self.lease:
            self.lease.hold(digest)

    def publish(
        self,
        recipe: Recipe,
        folder: Path,
        *,
        facts: dict[str, Any],
        notes: dict[str, Any],
        left_out: str | None,
    ) -> Artifact:
        """Move a finished folder into the store with one rename. Hold the key's lock for this."""
        digest = seal(folder, recipe, facts, left_out)
        self.hold(digest)
        target = self.layout.artifacts / digest
        self.layout.artifacts.mkdir(exist_ok=True)
        with self.layout.lock(f"artifact {digest}"):
            if not read_artifact(target):
                if target.exists():
                    shutil.rmtree(move_to_trash(self.layout, target), ignore_errors=True)
                patiently(lambda: folder.rename(target))
                sync(self.layout.artifacts)
        entry = {"digest": digest, "notes": notes}
        _write_checked(self.layout.index / f"{recipe.key}.json", entry)
        artifact = self.find(recipe)
        if artifact is None:
            raise OSError(f"The result of {recipe.stage} changed on disk as it was stored.")
        return artifact

    def latest_recipe(self, stage: str) -> Recipe | None:
        stored = _read_checked(self._latest_path(stage))
        return Recipe(**stored) if stored else None

    def note_latest(self, recipe: Recipe) -> None:
        if self.latest_recipe(recipe.stage) != recipe:
            _write_checked(self._latest_path(recipe.stage), asdict(recipe))

    def _latest_path(self, stage: str) -> Path:
        return self.layout.latest / f"{digest_of_value(stage)}.json"

    def _entry(self, recipe: Recipe) -> dict[str, Any]:
        return _read_checked(self.layout.index / f"{recipe.key}.json")


def move_to_trash(layout: WorkspaceLayout, path: Path) -> Path:
    """Take a folder out of sight in one step, so that nobody sees it half deleted."""
    layout.trash.mkdir(exist_ok=True)
    return patiently(lambda: path.rename(layout.trash / secrets.token_hex(8)))


def _write_checked(path: Path, value: dict[str, Any]) -> None:
    write_json(path, value | {"checksum": digest_of_value(value)}, durable=False)


def _read_checked(path: Path) -> dict[str, Any]:
    value = read_json(path)
    return value if value.pop("checksum", None) == digest_of_value(value) else {}
