"""An artifact, a folder named by the digest of its content, and the recipe that decides it."""

import json
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from embedflow.files import read_json, sync, write_json
from embedflow.store.digests import DigestMemo, digest_of_file, digest_of_value

_MOST_NAMED = 3

FORMAT = 2
"""The version of the workspace's layout and of every record in it. Earlier ones are read too."""

_MANIFEST = "manifest.json"
_MEMO = ".digests.json"


@dataclass(frozen=True)
class Recipe:
    stage: str
    settings: dict[str, Any]
    inputs: dict[str, str]
    """The content digest of each upstream artifact and outside file."""
    code: dict[str, str]
    libraries: dict[str, str]

    @cached_property
    def key(self) -> str:
        return digest_of_value([self.stage, self.settings, self.inputs, self.code, self.libraries])

    def changes_since(self, earlier: "Recipe") -> list[str]:
        """The differences in words, such as "vectors.dimensions 300 → 100"."""
        changes = [
            f"{key} {_shown(earlier.settings.get(key))} → {_shown(self.settings.get(key))}"
            for key in _differing(earlier.settings, self.settings)
        ]
        changes += [
            f"{name} {earlier.libraries.get(name)} → {self.libraries.get(name)}"
            for name in _differing(earlier.libraries, self.libraries)
        ]
        if modules := _differing(earlier.code, self.code):
            changes.append(f"code changed in {_listed(modules)}")
        if inputs := _differing(earlier.inputs, self.inputs):
            changes.append(f"{_listed(inputs)} changed")
        return changes


def _differing(before: dict[str, Any], after: dict[str, Any]) -> list[str]:
    return [key for key in before | after if before.get(key) != after.get(key)]


def _shown(value: Any) -> str:
    return "none" if value is None else value if isinstance(value, str) else json.dumps(value)


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more


@dataclass(frozen=True)
class Artifact:
    folder: Path
    files: dict[str, dict[str, Any]]
    """The size and digest of each file."""
    facts: dict[str, Any]
    left_out: str | None = None
    """Why the corpus did not suit the stage; there are no files then."""
    notes: dict[str, Any] = field(default_factory=dict)
    """Timings and the like, which are not part of the content."""

    @property
    def digest(self) -> str:
        return self.folder.name

    @property
    def size(self) -> int:
        return sum(file["size"] for file in self.files.values())


def seal(folder: Path, recipe: Recipe, facts: dict[str, Any], left_out: str | None) -> str:
    """Write the manifest of a finished folder, flush all of it, and give its digest."""
    memo = DigestMemo(folder / _MEMO)
    files = {}
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        sync(path)
        name = path.relative_to(folder).as_posix()
        files[name] = {"size": path.stat().st_size, "digest": memo.digest(path)}
    memo.save()
    manifest = {"format": FORMAT, **asdict(recipe)}
    manifest |= {"files": files, "facts": facts, "left_out": left_out}
    write_json(folder / _MANIFEST, manifest | {"checksum": digest_of_value(manifest)})
    sync(folder)
    return _content_digest(manifest)


def read_artifact(folder: Path, *, rehash: bool = False) -> Artifact | None:
    """The artifact, or None if it is missing or differs in any way from what was sealed."""
    manifest = read_json(folder / _MANIFEST)
    checksum = manifest.pop("checksum", None)
    if checksum != digest_of_value(manifest) or _content_digest(manifest) != folder.name:
        return None
    memo = DigestMemo(folder / _MEMO)
    digest = digest_of_file if rehash else memo.digest
    try:
        if any(digest(folder / name) != f["digest"] for name, f in manifest["files"].items()):
            return None
    except FileNotFoundError:
        return None
    memo.save()
    return Artifact(folder, manifest["files"], manifest["facts"], manifest["left_out"])


def forget_digests(folder: Path) -> None:
    """Make the next reader hash the files again."""
    (folder / _MEMO).unlink(missing_ok=True)


def _content_digest(manifest: dict[str, Any]) -> str:
    return digest_of_value([manifest[part] for part in ("stage", "files", "facts", "left_out")])
