import shutil
import subprocess
import sys

import polars as pl
import pytest

from embedflow.cli.main import VERBS, main
from embedflow.cli.summary import print_summary
from embedflow.corpus.demo import generate
from embedflow.engine.execution import run_in_process
from embedflow.spreadsheet import as_text, write_csv
from embedflow.stages.graph import new_request

COLUMNS = {
    "metrics.csv": "model field n_test median_rank mean_rank hit_at_1 hit_at_10 mrr memory_bytes "
    "seconds",
    "ranks.parquet": "id model field journal rank score best_journal",
    "split.parquet": "id journal side",
    "kdr.parquet": "id keyword_source origin n_given n_keywords coverage numerator denominator "
    "kdr reason",
    "journals.csv": "journal spellings issns publisher articles",
    "journal_map.csv": "journal publisher articles x y",
    "skipped.csv": "file record reason",
    "stages.csv": "stage state reason seconds peak_memory_mb",
}


@pytest.mark.parametrize(("name", "columns"), COLUMNS.items())
def test_result_files_have_their_columns(demo_run, name, columns):
    read = pl.read_csv if name.endswith(".csv") else pl.read_parquet
    assert set(columns.split()) <= set(read(demo_run.out / name).columns)


def test_metrics_has_the_papers_sixteen_rows_and_the_finder(demo_run):
    fields = pl.read_csv(demo_run.out / "metrics.csv")["field"].value_counts()
    assert dict(fields.iter_rows()) == {"title": 8, "abstract": 8, "both": 2}


@pytest.mark.parametrize("verb", VERBS)
def test_every_verb_has_help(verb, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([verb, "--help"])
    assert f"usage: embedflow {verb}" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--set", "vectors.dimension=5"], "Did you mean vectors.dimensions?"),
        (["--set", "vectors.file=absent.vec"], "absent.vec"),
        (["--only", "journal"], "Did you mean journals?"),
        (["--preset", "fast"], "no preset"),
        (["--name", "2024"], "cannot name a run"),
        (["--config", "absent.toml"], "absent.toml"),
    ],
)
def test_a_mistake_exits_with_2_before_any_work(demo_corpus, tmp_path, capsys, options, message):
    workspace = tmp_path / "workspace"
    assert main(["run", str(demo_corpus), f"--workspace={workspace}", *options]) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert message in err
    assert not workspace.exists()


def test_a_small_corpus_is_told_what_it_can_and_cannot_give(tmp_path, capsys):
    articles = generate(articles=60, journals=3)
    for number, part in enumerate(
        articles.drop("author_keywords", "index_keywords").iter_slices(20)
    ):
        part.write_parquet(tmp_path / f"{number}.parquet")
    inputs, workspace = str(tmp_path / "*.parquet"), tmp_path / "workspace"
    run = run_in_process(new_request([inputs], workspace=workspace))
    print_summary(run)
    assert main(["plan", inputs, f"--workspace={workspace}"]) == 0
    printed = capsys.readouterr().out
    assert "Left out: the keyword study. No article has keywords." in printed
    assert "With so few test articles" in printed
    assert "ingest (3 files)" in printed
    assert "No forecast can rest on" in (run.out / "report.html").read_text("utf-8")


def test_an_unchanged_rerun_loads_no_heavy_library(demo_corpus, demo_run, tmp_path):
    workspace = shutil.copytree(demo_run.layout.root, tmp_path / "copy")
    script = f"""
import sys
from embedflow.cli.main import main
main(["run", {str(demo_corpus)!r}, "--workspace", {str(workspace)!r}])
print(sorted(sys.modules.keys() & {{"numpy", "polars", "prefect", "distributed", "numba"}}))
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert ": 0 steps ran" in output
    assert output.endswith("[]\n")


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    cells = ["=1+1", "+x", "-x", "@x", "\tx", "a=b"]
    write_csv(pl.DataFrame({"t": cells, "l": [[c] for c in cells], "n": -1}), tmp_path / "t.csv")
    written = pl.read_csv(tmp_path / "t.csv")
    expected = ["'=1+1", "'+x", "'-x", "'@x", "'\tx", "a=b"]
    assert written["t"].to_list() == written["l"].to_list() == list(map(as_text, cells)) == expected
    assert written["n"].to_list() == [-1] * 6
