"""The records of finished runs, their names, and which one is current."""

import re
import secrets
from dataclasses import dataclass, field, fields, replace
from datetime import UTC, datetime
from itertools import zip_longest
from pathlib import Path
from typing import Any, get_origin

from embedflow.errors import InputError
from embedflow.files import read_json, sync, write_json
from embedflow.outputs import Reader
from embedflow.store.artifact import FORMAT, Artifact, read_artifact
from embedflow.store.digests import digest_of_value
from embedflow.store.layout import WorkspaceLayout
from embedflow.store.leases import reading

CURRENT = "current"
_RECORD = "run.json"
_ID_TIME = "%Y%m%d-%H%M%S"
_DIGEST = re.compile(r"\b[0-9a-f]{32}\b")
_NAME = re.compile(r"[^\W\d][\w.-]{0,63}")


def new_run_id() -> str:
    return f"{datetime.now(UTC):{_ID_TIME}}-{secrets.token_hex(2)}"


def check_run_name(name: str) -> None:
    if name == CURRENT or not _NAME.fullmatch(name):
        raise InputError(
            f"{name!r} cannot name a run. Start with a letter, use up to 64 letters, digits, "
            f"dots and dashes, and avoid {CURRENT!r}."
        )


@dataclass(frozen=True)
class Figures:
    """What a run found. None, or empty, where it lacks the stage."""

    articles: int | None
    journals: int | None
    candidates: int | None
    coverage: dict[str, float]
    """The share of the articles with each field."""
    best_models: dict[str, dict[str, Any]]
    """For each field that was ranked, the row of the metrics with the highest MRR."""
    mean_kdr: dict[tuple[str, str | None], float]
    """By the keywords' source and origin."""


@dataclass(frozen=True)
class RunRecord:
    """Every field after `artifacts` has a default, which stands in where a record lacks it."""

    layout: WorkspaceLayout
    id: str
    started: str
    artifacts: dict[str, list[str]]
    """The digests of each stage that gave a result."""
    format: int = FORMAT
    seconds: float = 0.0
    only: list[str] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    """Nested by section, under the names of the version that made the run."""
    inputs: list[dict[str, Any]] = field(default_factory=list)
    """The path and digest of each file, and `passed_over` with the reason if it was not read."""
    versions: dict[str, str] = field(default_factory=dict)
    facts: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Each stage's facts, kept here so that the history needs no artifact."""
    notes: dict[str, dict[str, Any]] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    stages: list[dict[str, Any]] = field(default_factory=list)
    """The rows of `stages.csv`."""
    results: dict[str, list[str]] = field(default_factory=dict)
    """For each result file, its stage and its name in that stage's artifact."""
    pinned_runs: list[str] = field(default_factory=list)
    """The earlier runs that this one took artifacts from."""
    chosen_out: str | None = None
    refresh_out: str | None = None
    """The `--out` of the refresh that made it, which has its results while it is current."""
    inherited: dict[str, str] = field(default_factory=dict)
    """For each stage of a study that this run did not do, the run that still answers for it."""
    notices: list[str] = field(default_factory=list)
    """What the run displaced, and what of earlier runs stands beside it."""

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
        return [row | {"seconds": s} for row, s in zip_longest(rows, seconds[: len(rows)])]

    @property
    def figures(self) -> Figures:
        corpus, lists = (
            self.facts.get("select", {}),
            self.facts.get("kdr", {}).get("statistics", []),
        )
        ranked = sorted((r for r in self.metrics if r["mrr"] is not None), key=lambda r: r["mrr"])
        return Figures(
            corpus.get("articles"),
            corpus.get("journals"),
            self.facts.get("split", {}).get("journals"),
            corpus.get("coverage", {}),
            {row["field"]: row for row in ranked},
            {(r["keyword_source"], r["origin"]): r["mean"] for r in lists if r["mean"] is not None},
        )

    @property
    def file_names(self) -> list[str]:
        """The store knows files by their place in the input; the user knows them by name."""
        paths = [file["path"] for file in self.inputs if file["digest"]]
        names = [Path(path).name for path in paths]
        return names if len(set(names)) == len(names) else paths

    @property
    def corpus_digest(self) -> str:
        """The same for runs that read the same files in the same way."""
        files = sorted(filter(None, (file.get("digest") for file in self.inputs)))
        return digest_of_value([files, self.settings.get("corpus")])

    @property
    def reading(self) -> dict[str, Any]:
        """The settings with which files of manuscripts are read, by key."""
        return {"corpus.columns": self.settings.get("corpus", {}).get("columns", {})}

    @property
    def out(self) -> Path:
        return Path(self.chosen_out) if self.chosen_out else self.folder / "results"

    def out_shared_with(self, other: "RunRecord") -> Path | None:
        """The folder that shows whichever of the two runs is current, if there is one."""
        both = self.chosen_out if self.chosen_out == other.chosen_out else None
        folder = self.refresh_out or other.refresh_out or both
        return Path(folder) if folder else None

    def has(self, stage: str) -> bool:
        return stage in self.artifacts

    def kept_for(self, reader: Reader) -> Reader:
        """Keep `gc` away from the run for as long as the reader exists."""
        return reading(self.layout, self.id, reader)

    def source_of(self, stage: str) -> "RunRecord":
        """The run that answers for the stage: this one, unless it did other studies alone."""
        return Runs(self.layout).open(self.inherited[stage]) if stage in self.inherited else self

    def caveat(self, stage: str) -> str | None:
        """What must be said of an answer from `source_of(stage)`."""
        source = self.source_of(stage)
        if source is self or source.corpus_digest == self.corpus_digest:
            return None
        return (
            f"This comes from run {source.id}, which read other articles than run {self.id}. "
            "That run left this study as it was."
        )

    def artifact(self, stage: str) -> Artifact:
        (artifact,) = self.parts(stage)
        return artifact

    def parts(self, stage: str) -> list[Artifact]:
        if stage in self.left_out:
            raise InputError(
                f"Run {self.id} left out the stage {stage}. {self.left_out[stage]} An earlier run "
                "may have it: see `embedflow runs`, and `embedflow runs rollback`."
            )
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
    layout: WorkspaceLayout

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
        return next(reversed(self.promoted_ids), None)

    @property
    def promoted_ids(self) -> list[str]:
        """The runs that have been current, the present one last."""
        return self._labels().get("promoted", [])

    def current(self) -> RunRecord | None:
        """None also if its record is damaged, which must not keep a new run from replacing it."""
        return self._read(self.current_id) if self.current_id else None

    @property
    def previous_id(self) -> str | None:
        """The run that a rollback would make current."""
        return next((id_ for id_ in reversed(self.promoted_ids[:-1]) if self._read(id_)), None)

    def names(self) -> dict[str, str]:
        """The run id of each name."""
        return self._labels().get("names", {})

    def save(self, record: RunRecord) -> None:
        stored = {f.name: getattr(record, f.name) for f in fields(record) if f.name != "layout"}
        write_json(record.folder / _RECORD, stored)
        sync(record.folder)

    def forget(self, record: RunRecord) -> None:
        (record.folder / _RECORD).unlink(missing_ok=True)

    def unreadable(self) -> list[Path]:
        """The folders of runs whose record is damaged, or gone though the run is in use."""
        ids = {record.parent.name for record in self.layout.runs.glob(f"*/{_RECORD}")}
        ids |= {*self.promoted_ids[-1:], *self.names().values()}
        return [self.layout.runs / id_ for id_ in sorted(ids) if self._read(id_) is None]

    def digests_in(self, record: RunRecord) -> set[str]:
        """All that the record mentions, also under keys that this version does not know."""
        return set(_DIGEST.findall((record.folder / _RECORD).read_text(errors="replace")))

    def promote(self, reference: str) -> RunRecord:
        """Make a run the one that answers questions."""
        with self.layout.lock("labels"):
            record = self.open(reference)
            earlier = [id_ for id_ in self.promoted_ids if id_ != record.id]
            self._relabel(promoted=[*earlier[-100:], record.id])
        return record

    def roll_back(self) -> RunRecord:
        """Make the run that was current before this one current again."""
        with self.layout.lock("labels"):
            previous = self.previous_id
            if previous is None:
                raise InputError("No earlier run was current, so there is none to roll back to.")
            promoted = self.promoted_ids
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
        known: dict[str, Any] = {
            f.name: stored[f.name]
            for f in fields(RunRecord)
            if f.name != "layout" and _is_a(stored.get(f.name), f.type)
        }
        if "artifacts" not in known:
            return None
        known = {"started": _time_in(run_id)} | known | {"id": run_id}
        record = RunRecord(self.layout, **known)
        return record if "facts" in known else replace(record, facts=_stored_facts(record))


def _is_a(value: Any, kind: Any) -> bool:
    container = get_origin(kind)
    plain = container if container in (dict, list) else (int | float if kind is float else kind)
    return value is not None and isinstance(value, plain)


def _time_in(run_id: str) -> str:
    try:
        return datetime.strptime(run_id[:15], _ID_TIME).replace(tzinfo=UTC).isoformat()
    except ValueError:
        return datetime.now(UTC).isoformat()


def _stored_facts(record: RunRecord) -> dict[str, dict[str, Any]]:
    whole = {stage: digests[0] for stage, digests in record.artifacts.items() if len(digests) == 1}
    found = {stage: read_artifact(record.layout.artifacts / d) for stage, d in whole.items()}
    return {stage: artifact.facts for stage, artifact in found.items() if artifact}
