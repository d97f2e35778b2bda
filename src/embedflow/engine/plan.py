"""From a request to the artifacts to build, and the reason for each."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from embedflow.corpus.discovery import bundles, check_read, discover
from embedflow.engine.build import KeyedFile, Target
from embedflow.engine.outcome import Outcome, Step
from embedflow.engine.request import EVERY_STUDY, Request, selected_stages
from embedflow.engine.stage import Stage
from embedflow.errors import InputError
from embedflow.files import read_json, write_json
from embedflow.fingerprint import Code
from embedflow.settings.loading import with_overrides
from embedflow.settings.model import Settings, flattened
from embedflow.store.artifact import Artifact, Recipe
from embedflow.store.cache import Cache
from embedflow.store.digests import DigestMemo, digest_of_value, stamp_of
from embedflow.store.runs import RunRecord
from embedflow.store.workspace import Workspace

UNCHANGED = "unchanged"
_NOT_OF_RESULTS = ("cluster.", "service.", "refresh.", "openalex.")
_BUNDLES, _MOST_BUNDLES = "input-bundles.json", 2_000
_NEW_PART = {"file": "new or edited file", "shard": "new or changed records"}


class Planner:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.settings = request.settings
        self.workspace = Workspace(request.workspace)
        self.stages = selected_stages(request)
        for stage in self.stages:
            if stage.unavailable and not stage.study:
                raise InputError(stage.unavailable)
        self.memo = DigestMemo(self.workspace.path / "input-digests.json", settling_seconds=2)
        self.code = Code()
        self._recipes: dict[str, Recipe] = {}
        journals = request.settings.journals
        found = discover(request.inputs, [*journals.facts, *journals.vectors])
        self.passed_over = found.passed_over
        # In the order of their content, so that renaming a file changes nothing.
        files = sorted(map(self._keyed, found.files), key=lambda file: file.digest)
        self._outside = {
            stage.name: {label: self._keyed(path) for label, path in stage.files.items()}
            for stage in self.stages
        }
        for stage in self.stages:
            own = [p for p in found.companions if stage.companions and stage.companions in p.name]
            for number, path in enumerate(own, start=1):
                self._outside[stage.name][f"{path.name} (input {number})"] = self._keyed(path)
        self.bundles = self._bundled(files)
        self.files = [file for bundle in self.bundles for file in bundle]
        self.pinned_runs = {
            run: self.workspace.runs.open(run)
            for stage in self.stages
            for run, *_ in stage.borrows.values()
        }

    def plan(self) -> list[Step]:
        """What would run, and why. It changes nothing."""
        cache = Cache(self.workspace.layout)
        known: dict[str, Outcome] = {}
        steps: list[Step] = []
        for stage in self.stages:
            if reason := self.blocker(stage, known):
                known[stage.name] = Outcome(stage.name, left_out=reason)
                steps.append(Step(stage.name, "left out", reason))
            elif waiting := [name for name in stage.upstream if name not in known]:
                steps.append(self._uncertain_step(stage, waiting, cache))
            else:
                targets = self.targets(stage, known)
                found = [cache.find(target.recipe) for target in targets]
                steps += [self._step(*pair, cache) for pair in zip(targets, found, strict=True)]
                if all(found):
                    known[stage.name] = outcome_of(stage, [each for each in found if each])
        return steps

    def blocker(self, stage: Stage, known: Mapping[str, Outcome]) -> str | None:
        """Why the stage is left out along with what it depends on, if it is."""
        if stage.unavailable:
            return stage.unavailable
        reasons = {name: known[name].left_out for name in stage.upstream if name in known}
        if not stage.needs and stage.wants and all(map(reasons.get, stage.wants)):
            return reasons[stage.wants[0]]
        return next(filter(None, map(reasons.get, stage.needs)), None)

    def targets(self, stage: Stage, known: Mapping[str, Outcome]) -> list[Target]:
        if stage.each:
            parts = self._input_files() if stage.each == "file" else self._shards(stage, known)
            return [
                self._target(stage, f"{stage.name} {name}", _labelled(files))
                for name, files in parts
            ]
        upstream = [known[name] for name in stage.upstream]
        inputs = {each.stage: list(each.artifacts) for each in upstream if not each.left_out}
        for label, (reference, *names) in stage.borrows.items():
            run = self.pinned_runs[reference]
            inputs[label] = run.parts(next(filter(run.has, names), names[-1]))
        left_out = {each.stage: each.left_out for each in upstream if each.left_out}
        return [self._target(stage, stage.name, {}, inputs, left_out)]

    def check_read(self, ingested: Outcome) -> None:
        reasons = dict(zip((file.path for file in self.files), passed_over(ingested), strict=True))
        skip = self.settings.corpus.skip_unreadable
        check_read(reasons, self.request.inputs, skip_unreadable=skip)

    def reason(self, target: Target, cache: Cache) -> str:
        """Why a target that is not in the store has to be built."""
        if cache.was_built(target.recipe):
            return "the stored result is damaged or missing"
        earlier = cache.latest_recipe(target.stage.name)
        if earlier is None:
            return "first run"
        if target.stage.each:
            changes = target.recipe.changes_since(replace(earlier, inputs=target.recipe.inputs))
            return "; ".join(changes) or _NEW_PART[target.stage.each]
        return "; ".join(target.recipe.changes_since(earlier)) or "the stored result was removed"

    def _step(self, target: Target, found: Artifact | None, cache: Cache) -> Step:
        if found is None:
            return Step(target.label, "will run", self.reason(target, cache))
        if found.left_out:
            return Step(target.label, "left out", found.left_out)
        return Step(target.label, "cached", UNCHANGED)

    def _uncertain_step(self, stage: Stage, waiting: list[str], cache: Cache) -> Step:
        earlier = cache.latest_recipe(stage.name)
        if earlier is None:
            return Step(stage.name, "may run", "first run")
        changes = self._recipe(stage, earlier.inputs).changes_since(earlier)
        condition = f"if {waiting[0] if len(waiting) == 1 else 'its inputs'} should change"
        return Step(stage.name, "may run", "; ".join(changes) or condition)

    def remember(self) -> None:
        """The files' digests and bundles, for the next plan."""
        self.memo.save()
        digests = [[file.digest for file in bundle] for bundle in self.bundles if len(bundle) > 1]
        if new := [each for each in digests if each not in self._known_bundles]:
            known = [*new, *self._known_bundles][:_MOST_BUNDLES]
            write_json(self.workspace.path / _BUNDLES, {"bundles": known}, durable=False)

    @cached_property
    def _known_bundles(self) -> list[list[str]]:
        return read_json(self.workspace.path / _BUNDLES).get("bundles", [])

    def _bundled(self, files: list[KeyedFile]) -> list[list[KeyedFile]]:
        """Files stay as they were read before, so that adding one reads only that one."""
        waiting: dict[str, list[KeyedFile]] = defaultdict(list)
        for file in files:
            waiting[file.digest].append(file)
        groups = []
        for digests in self._known_bundles:
            if all(len(waiting[digest]) >= n for digest, n in Counter(digests).items()):
                groups.append([waiting[digest].pop(0) for digest in digests])
        rest = [file for same in waiting.values() for file in same]
        reader = next((stage for stage in self.stages if stage.each == "file"), None)
        if reader and self.workspace.exists:
            cache = Cache(self.workspace.layout)
            read = {
                f for f in rest if cache.was_built(self._target(reader, "", _labelled([f])).recipe)
            }
            groups += [[file] for file in rest if file in read]
            rest = [file for file in rest if file not in read]
        sizes = [file.path.stat().st_size for file in rest]
        groups += [[rest[number] for number in group] for group in bundles(sizes)]
        return sorted(groups, key=lambda group: group[0].digest)

    def _input_files(self) -> Iterator[tuple[str, list[KeyedFile]]]:
        for bundle in self.bundles:
            more = f" and {len(bundle) - 1:,} more" if len(bundle) > 1 else ""
            yield bundle[0].path.name + more, bundle

    def _shards(
        self, stage: Stage, known: Mapping[str, Outcome]
    ) -> Iterator[tuple[str, list[KeyedFile]]]:
        ingested = known[stage.needs[0]].artifacts
        for (label, _), artifact in zip(self._input_files(), ingested, strict=True):
            names = sorted(name for name in artifact.files if name.startswith("part-"))
            for number, name in enumerate(names, start=1):
                path = artifact.folder / name
                shard = KeyedFile(path, artifact.files[name]["digest"], stamp_of(path))
                yield f"{label} {number}/{len(names)}", [shard]

    def _target(
        self,
        stage: Stage,
        label: str,
        part: Mapping[str, KeyedFile],
        inputs: Mapping[str, list[Artifact]] | None = None,
        left_out: Mapping[str, str] | None = None,
    ) -> Target:
        inputs, left_out = inputs or {}, left_out or {}
        files = self._outside[stage.name] | dict(part)
        digests = {name: file.digest for name, file in files.items()}
        for name, file in part.items():
            if stage.telling_names and (told := re.search(stage.telling_names, file.path.name)):
                digests[name] += told[0]
        digests |= {name: digest_of_value(reason) for name, reason in left_out.items()}
        for name, artifacts in inputs.items():
            each = [artifact.digest for artifact in artifacts]
            digests[name] = each[0] if len(each) == 1 else digest_of_value(each)
        recipe = self._recipe(stage, digests)
        return Target(stage, label, recipe, self.settings, inputs, left_out, files)

    def _recipe(self, stage: Stage, inputs: dict[str, str]) -> Recipe:
        if stage.name not in self._recipes:
            settings = self.settings.values_of(stage.settings) | dict(stage.arguments)
            settings["build"] = stage.build
            code, libraries = self.code.digests(stage.module), self.code.libraries(stage.module)
            self._recipes[stage.name] = Recipe(stage.name, settings, {}, code, libraries)
        return replace(self._recipes[stage.name], inputs=inputs)

    def _keyed(self, path: Path) -> KeyedFile:
        path = Path(path).expanduser().absolute()
        try:
            stamp = stamp_of(path)
            return KeyedFile(path, self.memo.digest(path), stamp)
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def _labelled(files: list[KeyedFile]) -> dict[str, KeyedFile]:
    return {f"input {number}" if number else "input": file for number, file in enumerate(files)}


def passed_over(ingested: Outcome) -> list[str | None]:
    """Why each input file was, if it was."""
    return [why for artifact in ingested.artifacts for why in artifact.facts["passed_over"]]


def planner_for(request: Request) -> Planner:
    """With the current run's other studies added, if the request leaves them as they are.

    They cost nothing, and keep the report and the tables that studies share whole.
    """
    asked = Planner(request)
    current = None if request.until else asked.workspace.runs.current()
    if current is None or EVERY_STUDY in request.only or set(current.only) <= set(request.only):
        return asked
    digests = {file.get("digest") for file in current.inputs} - {None}
    if digests != {file.digest for file in asked.files}:
        return asked
    try:
        only = tuple(dict.fromkeys([*current.only, *request.only]))
        whole = Planner(replace(request, only=only, settings=_merged_settings(asked, current)))
    except InputError:  # such as a file that only the other studies read, and that has gone
        return asked
    own = {stage.name for stage in asked.stages}
    gatherers = {stage.name for stage in whole.stages if stage.wants}
    costly = {s.name for s in whole.stages if s.name not in own and not gatherers & {*s.upstream}}
    pending = {step.stage for step in whole.plan() if step.is_pending}
    return asked if pending & (costly - gatherers) else whole


def _merged_settings(asked: Planner, current: RunRecord) -> Settings:
    """The request's, but the current run's for what none of the request's own stages reads."""
    given, stored = flattened(asked.settings.model_dump()), flattened(current.settings)
    defaults = flattened(Settings().model_dump())
    merged = asked.settings
    own = _declarations(asked.stages, merged)
    for key, value in stored.items():
        if key.startswith(_NOT_OF_RESULTS) or given.get(key, ()) != defaults.get(key):
            continue
        if value != asked.settings.values_of([key])[key]:
            trial = with_overrides(merged, {key: value})
            stages = selected_stages(replace(asked.request, settings=trial))
            merged = trial if _declarations(stages, trial) == own else merged
    return merged


def _declarations(stages: list[Stage], settings: Settings) -> list[object]:
    return [(stage, settings.values_of(stage.settings)) for stage in stages if not stage.wants]


def outcome_of(stage: Stage, artifacts: list[Artifact]) -> Outcome:
    return Outcome(stage.name, artifacts, left_out=None if stage.each else artifacts[0].left_out)
