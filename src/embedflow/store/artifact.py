"""An artifact: a folder of files with a manifest, named by the digest of its content."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from embedflow.files import read_json, sync, write_json
from embedflow.store.digests import DigestMemo, digest_of_file, digest_of_value
from embedflow.store.recipe import Recipe

FORMAT = 2
"""The version of the workspace's layout and of every record in it. Earlier ones are read too."""

_MANIFEST = "manifest.json"
_MEMO = ".digests.json"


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
