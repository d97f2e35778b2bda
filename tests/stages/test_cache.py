import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path

import polars as pl
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import embedflow
from embedflow.api import Run
from embedflow.engine.execution import Execution
from embedflow.errors import InputError
from embedflow.fingerprint import Code
from embedflow.stages.graph import graph
from embedflow.store.workspace import Workspace, verify


def test_an_unchanged_rerun_builds_nothing_and_gives_the_same_files(project):
    first, second = project.run(), project.run()
    assert {step["state"] for step in first.stages} == {"ran"}
    assert {step["state"] for step in second.stages} == {"cached"}
    for name in ("report.html", "metrics.csv", "ranks.parquet", "vectors.bin", "journal_map.csv"):
        assert (first.out / name).read_bytes() == (second.out / name).read_bytes()


def test_a_change_is_named_and_earlier_versions_stay(project):
    project.run()
    plan = {s.stage: (s.state, s.reason) for s in project.plan({"vectors.dimensions": 8})}
    assert plan["vectors"] == ("will run", "vectors.dimensions 16 → 8")
    assert plan["rank embeddings"][0] == "may run"
    assert plan["rank tfidf-1k-1k"][0] == "cached"
    ran = project.ran({"vectors.dimensions": 8})
    assert ran["vectors"] == "vectors.dimensions 16 → 8"
    assert ran["rank embeddings"] == "vectors changed"
    assert project.ran() == {}


def test_a_plan_writes_nothing(project):
    assert project.plan()[0].state == "will run"
    assert not project.workspace.exists()


def test_an_unchanged_output_stops_a_rerun_from_spreading(project):
    project.run({"split.min_articles": 5})
    assert set(project.ran({"split.min_articles": 5, "split.first_year": 1900})) == {
        "split",
        "report",
    }


def test_a_renamed_or_touched_file_is_a_hit_and_is_reported_by_its_new_name(project):
    twice = pl.concat([project.articles[:150], project.articles[:1]])
    twice.write_parquet(project.inputs / "a.parquet")
    project.run()
    (project.inputs / "a.parquet").rename(project.inputs / "=z.parquet")
    os.utime(project.inputs / "b.parquet")
    record = project.run()
    assert {step["state"] for step in record.stages} == {"cached"}
    assert Run(record).skipped["file"].to_list() == ["=z.parquet"]
    assert pl.read_csv(record.out / "skipped.csv")["file"].to_list() == ["'=z.parquet"]


def test_an_edit_that_keeps_size_and_time_is_no_hit(project, monkeypatch):
    path = project.inputs / "c.csv"
    path.write_text("title,journal\nRivers and their banks,Water\n")
    monkeypatch.setattr("time.time", lambda: path.stat().st_ctime + 60)  # so that it is remembered
    project.run(until=["tokenize"])
    before = path.stat()
    path.write_text("title,journal\nRivers and their tanks,Water\n")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert set(project.ran(until=["tokenize"])) == {"ingest c.csv", "tokenize c.csv 1/1"}


def test_a_new_file_is_the_only_one_read_and_moves_no_article_across_the_split(project):
    before = Run(project.run(until=["tokenize", "split"])).split
    project.articles[300:].write_parquet(project.inputs / "c.parquet")
    ran = project.ran(until=["tokenize"])
    assert ran == {
        "ingest c.parquet": "new or edited file",
        "tokenize c.parquet 1/1": "new or changed records",
    }
    after = Run(project.run(until=["split"])).split
    assert len(before.join(after, on=["id", "side"])) == len(before) < len(after)


def test_a_file_that_changes_after_its_digest_is_never_stored_under_it(project):
    original = (project.inputs / "a.parquet").read_bytes()
    with Execution(project.request()) as execution:
        project.articles[:10].write_parquet(project.inputs / "a.parquet")
        with pytest.raises(InputError, match=r"a\.parquet changed while"):
            execution.run_stage("ingest")
    (project.inputs / "a.parquet").write_bytes(original)
    assert project.run(until=["select"]).facts["select"]["articles"] == 300


def test_a_change_to_code_reruns_the_stages_that_import_it(project, tmp_path):
    project.run()
    copy = tmp_path / "source" / "embedflow"
    shutil.copytree(Path(embedflow.__file__).parent, copy)
    settings = ["vectors.dimensions=16", "vectors.epochs=2", "tfidf.grid=1k/1k"]
    command = [sys.executable, "-m", "embedflow", "plan", project.inputs, "--only=journals"]
    command += [f"--workspace={project.workspace}", *(f"--set={each}" for each in settings)]

    def would_run(edited):
        original = (copy / edited).read_bytes()
        (copy / edited).write_bytes(original + b"\n")
        environment = os.environ | {"PYTHONPATH": str(copy.parent)}
        plan = subprocess.check_output(command, env=environment, text=True).splitlines()
        (copy / edited).write_bytes(original)
        return {line.split("  ")[0]: line for line in plan if "will run" in line}

    assert would_run("cli/summary.py") == {}
    assert set(would_run("journals/models.py")) == {"rank tfidf-1k-1k", "rank embeddings"}
    assert "code changed in embedflow.journals.map" in would_run("journals/map.py")["map"]
    template = next((copy / "report" / "templates").glob("*.css")).relative_to(copy)
    assert set(would_run(template)) == {"report"}


EDITING = """
import sys
from pathlib import Path
import embedflow
from embedflow.engine.execution import Execution
from embedflow.stages.graph import new_request

request = new_request([sys.argv[1]], workspace=Path(sys.argv[2]), until=["select"])
with Execution(request) as execution:
    execution.run_stage("ingest")
    with (Path(embedflow.__file__).parent / "corpus" / "duplicates.py").open("a") as source:
        source.write("# edited")
    try:
        execution.run_stage("select")
    except embedflow.InputError as error:
        print(error)
"""


def test_code_that_is_edited_during_a_run_is_not_stored_under_the_old_key(project, tmp_path):
    shutil.copytree(Path(embedflow.__file__).parent, tmp_path / "source" / "embedflow")
    command = [sys.executable, "-c", EDITING, project.inputs, project.workspace]
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "source")}
    said = subprocess.check_output(command, env=environment, text=True)
    assert "duplicates.py was edited after this process had started" in said
    assert set(project.ran(until=["select"])) == {"select"}


def test_every_stage_with_a_kernel_is_keyed_by_numbas_version(project):
    code = Code()
    for stage in graph(project.request().settings):
        if "embedflow.jit" in code.digests(stage.module):
            assert {"numba", "llvmlite"} <= code.libraries(stage.module).keys()
    ranker = next(s for s in graph(project.request().settings) if s.name == "rank embeddings")
    assert code.libraries(ranker.module)["numba"] == version("numba")


def test_results_do_not_depend_on_the_blas_threads_of_the_caller(project, tmp_path):
    digests = []
    for threads in (1, 2):
        project.workspace = tmp_path / f"on {threads}"
        with threadpool_limits(threads):
            record = project.run({"vectors.dimensions": 300}, until=["map"])
            # Microsoft's OpenMP reports the same number whatever is set.
            libraries = [each for each in threadpool_info() if each["prefix"] != "vcomp"]
            assert {library["num_threads"] for library in libraries} == {1}
        digests.append(record.artifacts["map"])
    assert digests[0] == digests[1]


def test_reasons_compare_with_the_last_run_and_not_with_a_sweep_point(project):
    project.run()
    project.run({"vectors.dimensions": 8}, until=["vectors"], promote=False)
    assert project.ran({"vectors.epochs": 1})["vectors"] == "vectors.epochs 2 → 1"


def test_the_finder_is_not_fitted_again_for_what_does_not_change_it(project):
    project.run(only=["finder"])
    assert not {"finder", "finder trial"} & {
        *project.ran({"finder.size_prior": False}, only=["finder"])
    }
    ran = project.ran({"split.seed": 5}, only=["finder"])
    assert "finder trial" in ran
    assert "finder" not in ran


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize("name", ["vectors.bin", "manifest.json"])
@pytest.mark.parametrize("damage", [Path.unlink, lambda p: os.truncate(p, 9), flip_a_byte])
def test_a_damaged_artifact_is_rebuilt_and_never_served(lasting_project, damage, name):
    project, workspace = lasting_project, Workspace(lasting_project.workspace)
    record = project.run()
    damage(record.artifact("vectors").folder / name)
    with pytest.raises(InputError, match="damaged"):
        record.artifact("vectors")
    assert "vectors of run" in verify(workspace).faults[0]
    assert project.ran() == {"vectors": "the stored result is damaged or missing"}
    assert verify(workspace).faults == []


def test_two_runs_at_once_build_each_stage_once(project):
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: project.ran(), range(2))
    assert not first.keys() & second.keys()
    assert {"vectors", "report"} <= first.keys() | second.keys()


def test_a_moved_workspace_still_works(project, tmp_path):
    ranks = Run(project.run(only=("journals", "keywords", "finder"))).ranks
    project.workspace = shutil.move(project.workspace, tmp_path / "moved [1]")
    opened = embedflow.open_run(workspace=project.workspace)
    assert opened.ranks.equals(ranks)
    assert opened.report.exists()
    title, abstract = project.articles.select("title", "abstract").row(0)
    assert opened.finder().recommend(title, abstract).journals
    assert opened.auditor().audit(abstract).suggestions
    changed = project.ran({"map.perplexity": 1}, only=("journals", "keywords", "finder"))
    assert set(changed) == {"map", "report"}


def test_a_newer_format_is_refused(project):
    project.workspace.mkdir()
    (project.workspace / "embedflow-workspace.json").write_text(json.dumps({"format": 3}))
    with pytest.raises(InputError, match=r"format 3.*Upgrade"):
        project.run()


def test_a_folder_of_the_users_is_not_made_a_workspace(project):
    project.workspace = project.inputs
    with pytest.raises(InputError, match="holds other files"):
        project.run()


def test_a_collision_in_the_results_is_refused_before_any_work(project, tmp_path):
    (tmp_path / "metrics.csv").write_text("mine")
    with pytest.raises(InputError, match=r"metrics\.csv"):
        project.run(out=tmp_path)
    assert not project.workspace.exists()


@pytest.mark.parametrize(
    ("dropped", "absent", "present", "reason"),
    [
        (["journal", "issn"], "metrics.csv", "kdr.parquet", "journal"),
        (["author_keywords", "index_keywords"], "kdr.parquet", "metrics.csv", "keyword"),
    ],
)
def test_a_corpus_that_suits_one_study_runs_that_one(project, dropped, absent, present, reason):
    (project.inputs / "b.parquet").unlink()
    project.articles.drop(dropped).write_parquet(project.inputs / "a.parquet")
    record = project.run(only=["journals", "keywords", "finder"])
    assert (record.out / present).exists()
    assert not (record.out / absent).exists()
    assert all(reason in why for why in record.left_out.values())
    assert not any(
        step.is_pending for step in project.plan(only=["journals", "keywords", "finder"])
    )
