"""A workspace with a good run, a new file waiting, and what an undisturbed run makes of it."""

import csv
import shutil
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from embedflow.corpus.demo import generate
from embedflow.engine.execution import run_in_process
from embedflow.finder.finder import finder_of
from embedflow.flows.server.environment import prefect_home
from embedflow.settings.loading import load_settings
from embedflow.stages.graph import DEFAULT_STUDIES, new_request
from embedflow.store.digests import digest_of_file
from embedflow.store.workspace import Workspace, verify
from tests.faults.command import EMBEDFLOW, Command

SETTINGS = {"vectors.dimensions": 16, "vectors.epochs": 3}
_FILES, _OLD_FILES, _ARTICLES_PER_FILE = 4, 1, 120
_TIMED_FILES = ("stages.csv", "report.html")


def results_in(folder: Path) -> dict[str, object]:
    """What is in each result file, but for timings."""
    results: dict[str, object] = {
        path.name: digest_of_file(path)
        for path in folder.glob("[!.]*")
        if path.name not in _TIMED_FILES
    }
    with (folder / "metrics.csv").open(newline="") as file:
        results["metrics.csv"] = [row | {"seconds": None} for row in csv.DictReader(file)]
    return results


@dataclass(frozen=True)
class Scene:
    """Its folder holds `articles`, `workspace` and `results`."""

    folder: Path

    @property
    def workspace(self) -> Workspace:
        return Workspace(self.folder / "workspace")

    @property
    def results(self) -> dict[str, object]:
        return results_in(self.folder / "results")

    @property
    def advice(self) -> list[object]:
        """What the current run's finder suggests for an article of the newest file."""
        newest = pl.read_parquet(self.folder / "articles" / f"{_FILES - 1}.parquet")
        title, abstract, references = newest.select("title", "abstract", "references").row(0)
        finder = finder_of(self.workspace.runs.open())
        return finder.recommend(title, abstract, references=references).journals

    @property
    def finished_keys(self) -> set[str]:
        return {path.name for path in self.workspace.layout.index.glob("*.json")}

    def copy(self, folder: Path) -> "Scene":
        return Scene(shutil.copytree(self.folder, folder))

    def words(self, *, workers: int = 0, out: str = "results") -> list[str]:
        settings = SETTINGS | {"cluster.workers": workers}
        return [
            *(EMBEDFLOW, "run", "articles", "--workspace", "workspace", "--out", out),
            *(f"--set={key}={value}" for key, value in settings.items()),
        ]

    def start(self, *, workers: int = 0, out: str = "results") -> Command:
        return Command(self.words(workers=workers, out=out), self.folder)

    def run_undisturbed(self) -> None:
        settings = load_settings(overrides=SETTINGS)
        inputs, out = [self.folder / "articles"], self.folder / "results"
        run_in_process(new_request(inputs, settings, DEFAULT_STUDIES, self.workspace.path, out))

    def steps_built(self, run: str = "current") -> int:
        return sum(step["state"] == "ran" for step in self.workspace.runs.open(run).stages)


@dataclass(frozen=True)
class Script:
    """The scene before the run, and after an undisturbed one."""

    before: Scene
    after: Scene

    def check_old_results_stand(self, scene: Scene) -> None:
        """A run that did not finish its stages has replaced nothing. One that was killed as it
        wrote its results has left each file whole."""
        old, new, found = self.before.results, self.after.results, scene.results
        if len(scene.finished_keys) < len(self.after.finished_keys):
            assert found == old, "a failed run replaced results"
            assert scene.workspace.runs.current_id == self.before.workspace.runs.current_id
            assert scene.advice == self.before.advice, "the last good finder answers otherwise"
        assert all(found[name] in (old[name], new[name]) for name in old), "a broken result file"

    def check_recovery(self, scene: Scene, unfinished: int | None = None) -> None:
        """The next plain run does exactly what is left, and ends where an undisturbed one does."""
        if unfinished is None:
            unfinished = len(self.after.finished_keys) - len(scene.finished_keys)
        command = scene.start()
        assert command.finish() == 0, command.output
        built = scene.steps_built()
        assert built == unfinished, f"{built} steps were built, but {unfinished} were unfinished"
        self.check_same_results(scene)
        if built:
            assert not _running_in_prefect(), "Prefect still shows a dead run as running"

    def check_same_results(self, scene: Scene) -> None:
        expected = self.after.results
        differing = [name for name, found in scene.results.items() if found != expected.get(name)]
        assert scene.results == expected, f"other results than undisturbed: {differing}"
        assert scene.advice == self.after.advice, "the finder answers otherwise than undisturbed"
        assert not verify(scene.workspace).faults


def prepare(folder: Path) -> Script:
    before = Scene(folder / "before")
    (before.folder / "articles").mkdir(parents=True)
    articles = generate(articles=_FILES * _ARTICLES_PER_FILE, journals=6)
    for number, part in enumerate(articles.iter_slices(_ARTICLES_PER_FILE)):
        if number == _OLD_FILES:
            before.run_undisturbed()
        part.write_parquet(before.folder / "articles" / f"{number}.parquet")
    after = before.copy(folder / "after")
    after.run_undisturbed()
    assert after.advice not in ([], before.advice), "the checks could not tell the finders apart"
    return Script(before, after)


def _running_in_prefect() -> list[str]:
    """Of the runs that got as far as a task."""
    query = """SELECT name FROM flow_run WHERE state_type = 'RUNNING'
               AND id IN (SELECT flow_run_id FROM task_run)"""
    with closing(sqlite3.connect(prefect_home() / "prefect.db")) as database:
        return [name for (name,) in database.execute(query)]
