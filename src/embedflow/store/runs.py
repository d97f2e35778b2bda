"""The records of finished runs, their names, and which one is current."""

import re
import secrets
from dataclasses import dataclass, fields, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from embedflow.errors import InputError
from embedflow.files import read_json, sync, write_json
from embedflow.store.artifact import FORMAT, Artifact, read_artifact
from embedflow.store.layout import Layout

CURRENT = "current"
_RECORD = "run.json"
_NAME = re.compile(r"[^\W\d][\w.-]{0,63}")


def new_run_id() -> str:
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"


def check_run_name(name: str) -> None:
    if name == CURRENT or not _NAME.fullmatch(name):
        raise InputError(
            f"{name!r} cannot name a run. Start with a letter, use up to 64 letters, digits, "
            f"dots and dashes, and avoid {CURRENT!r}."
        )


@dataclass(frozen=True)
class RunRecord:
    layout: Layout
    id: str
    started: str
    seconds: float
    only: list[str]
    settings: dict[str, Any]
    """Nested by section, as in a settings file."""
    inputs: list[dict[str, Any]]
    """The path and digest of each file, and `passed_over` with the reason if it was not read."""
    versions: dict[str, str]
    artifacts: dict[str, list[str]]
    """The digests of each stage that gave a result."""
    facts: dict[str, dict[str, Any]]
    """Each stage's facts, kept here so that the history needs no artifact."""
    notes: dict[str, dict[str, Any]]
    left_out: dict[str, str]
    stages: list[dict[str, Any]]
    """The rows of `stages.csv`."""
    results: dict[str, list[str]]
    """For each result file, its stage and its name in that stage's artifact."""
    pinned_runs: list[str]
    """The earlier runs that this one took artifacts from."""
    chosen_out: str | None

    @property
    def folder(self) -> Path:
        return self.layout.runs / self.id

    @property
    def chosen(self) -> dict[str, Any]:
        """The value that each `auto` setting took."""
        return {k: v for facts in self.facts.values() for k, v in facts.get("chosen", {}).items()}

    @property
    def metrics(self) -> list[dict[str, Any]]:
        """The rows of `metrics.csv`."""
        rows = self.facts.get("metrics", {}).get("rows", [])
        seconds = self.notes.get("metrics", {}).get("seconds", [])
        return [row | {"seconds": s} for row, s in zip(rows, seconds, strict=True)]

    @property
    def out(self) -> Path:
        return Path(self.chosen_out) if self.chosen_out else self.folder / "results"

    def has(self, stage: str) -> bool:
        return stage in self.artifacts

    def artifact(self, stage: str) -> Artifact:
        (artifact,) = self.parts(stage)
        return artifact

    def parts(self, stage: str) -> list[Artifact]:
        if stage in self.left_out:
            raise InputError(f"Run {self.id} left out the stage {stage}. {self.left_out[stage]}")
        if not self.has(stage):
            raise InputError(
                f"Run {self.id} has no stage {stage}: it was made with --only "
                f"{','.join(self.only)}. Run `embedflow run` without --only, or name another "
                "run with --run."
            )
        found = [read_artifact(self.layout.artifacts / digest) for digest in self.artifacts[stage]]
        if not all(found):
            raise InputError(
                f"The {stage} result of run {self.id} is damaged or missing. "
                "Repeat its `embedflow run` command to rebuild it."
            )
        return [replace(each, notes=self.notes.get(stage, {})) for each in found if each]


@dataclass(frozen=True)
class Runs:
    layout: Layout

    def all(self) -> list[RunRecord]:
        """Every run that has a readable record, oldest first."""
        records = (self._read(folder.name) for folder in self.layout.runs.glob("*"))
        return sorted((record for record in records if record), key=lambda r: (r.started, r.id))

    def open(self, reference: str = CURRENT) -> RunRecord:
        """The run with this name, this id or a unique end or start of one, or the current run."""
        if reference == CURRENT and self.current_id is None:
            raise InputError(
                f"There is no current run in {self.layout.root}. "
                "Run `embedflow run INPUT` first, or give --workspace."
            )
        wanted = (self.names() | {CURRENT: self.current_id}).get(reference) or reference
        ids = [record.parent.name for record in self.layout.runs.glob(f"*/{_RECORD}")]
        matches = [id_ for id_ in ids if id_.startswith(wanted) or id_.endswith(f"-{wanted}")]
        record = self._read(matches[0]) if len(matches) == 1 else None
        if record is None:
            problem = "Several runs match" if len(matches) > 1 else "No readable run matches"
            raise InputError(f"{problem} {reference!r}. `embedflow runs list` shows them all.")
        return record

    @property
    def current_id(self) -> str | None:
        promoted = self._labels().get("promoted")
        return promoted[-1] if promoted else None

    @property
    def previous_id(self) -> str | None:
        """The run that a rollback would make current."""
        earlier = self._labels().get("promoted", [])[:-1]
        return next((id_ for id_ in reversed(earlier) if self._read(id_)), None)

    def names(self) -> dict[str, str]:
        """The run id of each name."""
        return self._labels().get("names", {})

    def save(self, record: RunRecord) -> None:
        stored = {f.name: getattr(record, f.name) for f in fields(record) if f.name != "layout"}
        write_json(record.folder / _RECORD, {"format": FORMAT, **stored})
        sync(record.folder)

    def forget(self, record: RunRecord) -> None:
        (record.folder / _RECORD).unlink(missing_ok=True)

    def unreadable(self) -> list[Path]:
        """The folders of runs whose record is damaged."""
        folders = (record.parent for record in self.layout.runs.glob(f"*/{_RECORD}"))
        return [folder for folder in folders if self._read(folder.name) is None]

    def promote(self, reference: str) -> RunRecord:
        """Make a run the one that answers questions."""
        with self.layout.lock("labels"):
            record = self.open(reference)
            earlier = [id_ for id_ in self._labels().get("promoted", []) if id_ != record.id]
            self._relabel(promoted=[*earlier[-100:], record.id])
        return record

    def roll_back(self) -> RunRecord:
        """Make the run that was current before this one current again."""
        with self.layout.lock("labels"):
            previous = self.previous_id
            if previous is None:
                raise InputError("No earlier run was current, so there is none to roll back to.")
            promoted = self._labels()["promoted"]
            self._relabel(promoted=promoted[: promoted.index(previous) + 1])
        return self.open(previous)

    def name(self, reference: str, name: str) -> RunRecord:
        self.check_name_is_free(name)
        with self.layout.lock("labels"):
            record = self.open(reference)
            self._relabel(names=self.names() | {name: record.id})
        return record

    def unname(self, name: str) -> None:
        with self.layout.lock("labels"):
            names = self.names()
            if names.pop(name, None) is None:
                raise InputError(f"No run is named {name!r}.")
            self._relabel(names=names)

    def check_name_is_free(self, name: str) -> None:
        check_run_name(name)
        if name in self.names():
            raise InputError(
                f"Run {self.names()[name]} is already named {name!r}. "
                f"Choose another name, or free it with `embedflow runs unname {name}`."
            )

    def _labels(self) -> dict[str, Any]:
        path = self.layout.root / "labels.json"
        if path.exists() and not read_json(path):
            # Going on as if no run were named or current would let `gc` remove them.
            raise InputError(f"{path} is damaged. Remove it, then name and promote runs again.")
        return read_json(path)

    def _relabel(self, **changes: Any) -> None:
        write_json(self.layout.root / "labels.json", self._labels() | changes)

    def _read(self, run_id: str) -> RunRecord | None:
        stored = read_json(self.layout.runs / run_id / _RECORD)
        stored.pop("format", None)
        if stored.keys() != {f.name for f in fields(RunRecord)} - {"layout"}:
            return None
        return RunRecord(self.layout, **stored)
