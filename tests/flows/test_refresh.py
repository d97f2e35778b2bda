"""The life of a refreshed workspace."""

import shutil

import numpy as np
import polars as pl
import pytest

from embedflow.cli.main import main
from embedflow.engine.execution import run_in_process
from embedflow.settings.loading import load_settings
from embedflow.stages.graph import new_request
from embedflow.store.workspace import Workspace
from embedflow.wordvectors.table import WordVectors
from tests.faults.scene import results_in
from tests.openalex_service import Service, serving, source, work

SETTINGS = """
service.inputs = ["exports"]
vectors = {{ dimensions = 16, epochs = 2 }}
refresh = {{ pin_vectors = "baseline", max_mrr_drop = 1, max_coverage_drop = 0.2 }}
openalex = {{ issns = ["0000-0019"], years = "2020", limit = 2, folder = "fetched", url = "{url}" }}
"""


@pytest.fixture(scope="module")
def openalex():
    journal = source(1, "Shores", ["0000-0019"])
    titles = enumerate(["Sleep in bees", "Tides and salt marshes"])
    with serving(Service([journal], [work(n, journal, 2020, t) for n, t in titles])) as service:
        yield service


@pytest.fixture(scope="module")
def folder(tmp_path_factory, articles, openalex):
    folder = tmp_path_factory.mktemp("refresh")
    shutil.copytree(articles, folder / "exports", ignore=shutil.ignore_patterns("2.parquet"))
    (folder / "service.toml").write_text(SETTINGS.format(url=openalex.url))
    settings, workspace = load_settings(folder / "service.toml"), folder / "workspace"
    run_in_process(
        new_request([folder / "exports"], settings, ["journals"], workspace, name="baseline")
    )
    return folder


@pytest.fixture(scope="module")
def refresh(user, folder, first_run):
    def run():
        command = user.embedflow(
            *("refresh", "--config", folder / "service.toml", "--only=journals"),
            *("--workspace", folder / "workspace", "--out", folder / "results"),
        )
        assert command.finish() == 0, command.output
        return command.output

    return run


@pytest.fixture(scope="module")
def grown(refresh, folder, articles):
    shutil.copy(articles / "2.parquet", folder / "exports")
    return refresh()


def test_a_refresh_reads_only_what_is_new_and_keeps_pinned_vectors(grown, folder):
    output = grown
    runs = Workspace(folder / "workspace").runs
    baseline, current = runs.open("baseline"), runs.open()
    assert f"Run {current.id} is now current" in output
    assert ["articles", "320", "482"] in [line.split() for line in output.splitlines()]
    assert (folder / "results" / "metrics.csv").exists()

    steps = pl.DataFrame(current.stages, infer_schema_length=None)
    for stage in ("ingest", "tokenize"):
        mine = steps.filter(pl.col("stage").str.starts_with(stage), state="cached")["stage"]
        assert sorted(name.split()[1] for name in mine) == ["0.parquet", "1.parquet"]
    old, new = (WordVectors.load(run.artifact("vectors").folder) for run in (baseline, current))
    shared = [word for word in old.words if word in new.words]
    assert len(shared) > 100
    rows = [[vectors.words.index_of(word) for word in shared] for vectors in (old, new)]
    assert np.array_equal(old.matrix[rows[0]], new.matrix[rows[1]])


@pytest.fixture(scope="module")
def shrunk(grown, refresh, folder, openalex):
    """The good run's id and results, and the output of a refresh that lost a file."""
    good = Workspace(folder / "workspace").runs.current_id, results_in(folder / "results")
    (folder / "exports" / "0.parquet").unlink()
    # The fetch has reached its limit, and still takes two new works and a retraction.
    openalex.works[0]["is_retracted"] = True
    openalex.works += [work(n, openalex.sources[0], 2020, f"Dunes of isle {n}") for n in (7, 8)]
    return *good, refresh()


def test_a_refresh_that_lost_articles_is_held_back_and_stays_so(shrunk, refresh, folder):
    runs, (good, results, output) = Workspace(folder / "workspace").runs, shrunk
    held = runs.all()[-1]
    assert "The articles fell from 482 to 323" in output
    assert f"embedflow runs promote {held.id}" in output
    assert (runs.current_id, results_in(folder / "results")) == (good, results)

    assert f"Nothing has changed since run {held.id}" in refresh()
    assert (runs.current_id, runs.all()[-1].id) == (good, held.id)


def test_the_results_folder_follows_a_promotion_and_a_rollback(shrunk, folder, capsys):
    def runs(*words):
        assert main(["runs", *words, "--workspace", str(folder / "workspace")]) == 0
        return capsys.readouterr().out

    history, results = Workspace(folder / "workspace").runs, folder / "results"
    good, held = results_in(results), history.all()[-1]
    assert results_in(held.out) != good
    assert f"Its results are in {results}" in runs("promote", held.id)
    assert results_in(results) == results_in(held.out)
    runs("rollback")
    assert results_in(results) == good

    (results / "metrics.csv").write_text("edited\n")
    assert "already holds metrics.csv" in runs("promote", held.id)
    assert (history.current_id, (results / "metrics.csv").read_text()) == (held.id, "edited\n")
