import json
import os

import polars as pl
import pytest

import embedflow
from embedflow.cli.main import main
from embedflow.engine.execution import Execution
from embedflow.store.workspace import Workspace
from embedflow.wordvectors.table import WordVectors

ALL = ["journals", "keywords", "finder"]
EVERYTHING = ["gc", "--keep-last=0", "--keep-days=0"]


@pytest.fixture
def command(project, capsys):
    def run(*words, status=0):
        assert main([*words, f"--workspace={project.workspace}"]) == status
        out, err = capsys.readouterr()
        return err if status else out

    return run


def run_ids(project):
    return [run.id for run in embedflow.list_runs(workspace=project.workspace)]


def test_list_show_diff_name_promote_and_roll_back(project, command):
    first, second = project.run(name="base"), project.run({"vectors.dimensions": 8})
    lines = command("runs").splitlines()
    assert lines[1].split()[:2] == [first.id, "base"]
    assert lines[2].split()[:2] == ["*", second.id]
    shown = command("runs", "show", "base")
    assert first.inputs[0]["digest"] in shown
    assert first.artifacts["vectors"][0] in shown

    diff = [line.split() for line in command("runs", "diff", "base").splitlines()]
    assert ["vectors.dimensions", "16", "8"] in diff
    assert not any("split.seed" in line for line in diff)
    mrr = [
        embedflow.Run(r).metrics.filter(model="embedding", field="title") for r in (first, second)
    ]
    assert ["MRR", "embedding", "title", *(f"{m['mrr'].item():.3f}" for m in mrr)] in [
        line[:5] for line in diff
    ]

    def current_dimensions():
        run = embedflow.open_run(workspace=project.workspace)
        return WordVectors.load(run.record.artifact("vectors").folder).matrix.shape[1]

    assert first.id in command("runs", "rollback")
    assert current_dimensions() == 16
    assert "none to roll back" in command("runs", "rollback", status=2)
    command("runs", "promote", second.id[-4:])
    assert current_dimensions() == 8
    assert "already named" in command("runs", "name", second.id, "base", status=2)
    assert "runs name RUN NAME" in command("runs", "name", "x", status=2)
    assert "No readable run" in command("runs", "show", "../x", status=2)


def test_gc_previews_and_keeps_what_is_needed(project, command):
    old = project.run({"vectors.seed": 1})
    pinned = project.run({"vectors.seed": 2})
    named = project.run({"vectors.seed": 3}, name="keep")
    current = project.run({"vectors.run": pinned.id})
    old_vectors = old.artifact("vectors").folder
    (old.out / "notes.txt").write_text("mine")
    (project.workspace / "openalex").mkdir()
    (project.workspace / "openalex" / "works.jsonl").write_text("{}")

    assert "Nothing to remove" in command("gc", "--keep-last=0")
    assert "Nothing to remove" in command("gc", "--keep-days=0")
    assert "Would remove 1 runs" in command(*EVERYTHING)
    assert old_vectors.exists()
    command(*EVERYTHING, "--yes")
    assert run_ids(project) == [pinned.id, named.id, current.id]
    assert not old_vectors.exists()
    assert [path.name for path in old.out.iterdir()] == ["notes.txt"]
    assert (project.workspace / "openalex" / "works.jsonl").exists()
    assert "match their digests" in command("verify")
    assert project.ran({"vectors.seed": 3}) == {}


def test_gc_during_a_run_spares_what_the_run_has_used(project, command):
    with Execution(project.request()) as execution:
        execution.run_stage("vectors")
        command(*EVERYTHING, "--yes")
        record = execution.finish()
    assert record.artifact("vectors").files
    assert project.ran() == {}


def test_verify_fails_on_damage(project, command):
    record = project.run(until=["select"])
    (record.artifact("select").folder / "journals.csv").write_text("other")
    with pytest.raises(SystemExit, match="rebuild"):
        command("verify")


def test_a_failed_run_leaves_the_current_one_and_its_results(project, tmp_path):
    good = project.run(out=tmp_path / "out")
    before = (tmp_path / "out" / "metrics.csv").read_bytes()
    (project.inputs / "a.parquet").write_bytes((project.inputs / "a.parquet").read_bytes()[:999])
    with pytest.raises(embedflow.InputError, match=r"a\.parquet"):
        project.run(out=tmp_path / "out")
    assert Workspace(project.workspace).runs.open().id == good.id
    assert (tmp_path / "out" / "metrics.csv").read_bytes() == before


def edit_record(run, change):
    path = run.folder / "run.json"
    path.write_text(json.dumps(change(json.loads(path.read_text()))))


def test_a_record_with_a_key_more_or_less_is_read_and_kept(project, command):
    run = project.run(name="kept")
    stored = json.loads((run.folder / "run.json").read_text())
    changes = [lambda _: stored | {"added later": [1]}]
    changes += [
        lambda _, key=key: {k: v for k, v in stored.items() if k != key}
        for key in stored.keys() - {"artifacts"}
    ]
    for change in changes:
        edit_record(run, change)
        assert "Nothing to remove" in command(*EVERYTHING, "--yes")
        assert run.id in command("runs")
        assert run.artifacts["vectors"][0] in command("runs", "show", "kept")
        assert len(embedflow.open_run(workspace=project.workspace).metrics) == len(run.metrics)


@pytest.mark.parametrize("damage", [lambda path: os.truncate(path, 500), os.unlink])
def test_gc_removes_nothing_while_a_record_is_damaged(project, command, damage):
    run = project.run(name="kept")
    damage(run.folder / "run.json")
    assert run.id in command(*EVERYTHING, "--yes", status=2)
    assert run.artifact("vectors").files
    assert project.ran() == {}


def test_gc_keeps_the_stages_of_an_interrupted_run_for_the_next(project, command):
    with Execution(project.request()) as execution:
        execution.run_stage("vectors")
    assert "Nothing to remove" in command("gc", "--yes")
    assert "Would remove 0 runs" in command(*EVERYTHING)
    assert "vectors" not in project.ran()


def test_gc_keeps_a_run_while_its_finder_or_auditor_is_open(project, command):
    first = embedflow.Run(project.run(only=ALL))
    finder, auditor = first.finder(), first.auditor()
    project.articles[300:].write_parquet(project.inputs / "c.parquet")
    project.run(only=ALL)
    title, abstract = project.articles.select("title", "abstract").row(0)
    command(*EVERYTHING, "--yes")
    assert finder.recommend(title, abstract).journals[0].similar_articles
    del finder
    command(*EVERYTHING, "--yes")
    assert auditor.audit(abstract).suggestions
    del auditor
    assert first.id in command(*EVERYTHING, "--yes")


def results(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


def test_one_study_leaves_the_answers_and_files_of_the_others(project, command, tmp_path):
    out = tmp_path / "out"
    project.run({"split.seed": 3}, only=ALL, out=out)
    before, answer = results(out), command("recommend", "--title", project.articles["title"][0])
    ran = project.ran({"kdr.cost": "cosine"}, only=["keywords"], out=out)
    assert not {"split", "finder", "metrics"} & ran.keys()
    after = results(out)
    assert after.keys() == before.keys()
    changed = {name for name in before if before[name] != after[name]}
    assert changed == {"kdr.parquet", "report.html", "stages.csv"}
    command(*EVERYTHING, "--yes")
    again = command("recommend", "--title", project.articles["title"][0])
    assert again.splitlines()[1:-1] == answer.splitlines()[1:-1]


def test_results_of_other_articles_stay_and_are_named_as_such(project, command, capsys, tmp_path):
    out = tmp_path / "out"
    first = project.run(only=ALL, out=out)
    before = results(out)
    project.articles[300:].write_parquet(project.inputs / "c.parquet")
    second = project.run(only=["keywords"], out=out)
    assert results(out)["metrics.csv"] == before["metrics.csv"]
    assert (
        "on other articles than this one: forecast.csv, journal_facts.csv, journal_map"
        in second.notices[0]
    )
    earlier = pl.read_csv(out / "earlier_results.csv")
    assert earlier.filter(file="metrics.csv").row(0) == ("metrics.csv", first.id, "no")

    command(*EVERYTHING, "--yes")
    assert main(["recommend", "--title=Rivers", f"--workspace={project.workspace}"]) == 0
    assert f"run {first.id}, which read other articles" in capsys.readouterr().err
    with pytest.warns(UserWarning, match="read other articles"):
        assert embedflow.open_finder(workspace=project.workspace).run == first.id
    project.run(only=ALL, out=out)
    assert "earlier_results.csv" not in results(out)


def test_an_input_that_suits_no_study_changes_nothing(project, tmp_path):
    good = project.run(out=tmp_path / "out")
    before = results(tmp_path / "out")
    project.inputs = tmp_path / "one.csv"
    project.inputs.write_text("title,journal\nRivers and their banks,Water\n")
    with pytest.raises(embedflow.InputError, match="suits none of the studies"):
        project.run(only=ALL, out=tmp_path / "out")
    assert Workspace(project.workspace).runs.open().id == good.id
    assert results(tmp_path / "out") == before


def test_a_run_that_displaces_a_much_larger_one_names_rollback(project):
    first = project.run()
    assert not first.notices
    (project.inputs / "b.parquet").unlink()
    project.articles[:120].write_parquet(project.inputs / "a.parquet")
    (notice,) = project.run().notices
    assert f"120 articles, and run {first.id} before it had 300" in notice
    assert "embedflow runs rollback" in notice


def test_results_inside_the_input_folder_hide_no_input(project):
    out = project.inputs / "2024"
    out.mkdir()
    (project.inputs / "b.parquet").rename(out / "b.parquet")
    for _ in range(2):
        assert project.run(out=out).facts["select"]["records"] == 300


def test_an_audit_scores_as_its_run_did_whatever_the_settings_are_called(project):
    run = project.run({"kdr.cost": "cosine"}, only=["keywords"])
    edit_record(run, lambda stored: stored | {"settings": {"kdr": {"renamed": "cosine"}}})
    opened, article = embedflow.open_run(workspace=project.workspace), project.articles[0]
    audit = opened.auditor().audit(article["abstract"][0], article["author_keywords"][0].to_list())
    stored = opened.kdr.filter(id=article["id"][0], keyword_source="author")
    assert audit.kdr == pytest.approx(stored["kdr"].item(), abs=1e-4)
