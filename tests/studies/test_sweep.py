from pathlib import Path

import polars as pl
import pytest
from scipy import stats

from embedflow.cli.main import main
from embedflow.engine.execution import run_in_process
from embedflow.engine.outcome import Observer
from embedflow.errors import Cancelled, InputError
from embedflow.optional import is_installed
from embedflow.settings.loading import load_settings
from embedflow.stages.graph import new_request
from embedflow.store.workspace import Workspace
from embedflow.sweep.comparison import compare
from embedflow.sweep.points import plan_sweep

SWEEPS = Path(__file__).parents[2] / "deployments" / "sweeps"
QUICK = {"vectors.dimensions": 24, "vectors.epochs": 2, "tfidf.grid": ["1k/1k"]}


@pytest.fixture
def plan(small_corpus, tmp_path):
    def planned(*vary, only=(), settings=None):
        settings = settings or load_settings(overrides=QUICK)
        request = new_request(
            [small_corpus], settings, only, tmp_path / "workspace", tmp_path / "out"
        )
        return plan_sweep(request, vary)

    return planned


def swept(sweep):
    runs = [run_in_process(point.request) for point in sweep.points]
    return compare(sweep, runs), runs


def ran(run):
    return {step["stage"].split(" art")[0] for step in run.stages if step["state"] == "ran"}


def test_a_grid_has_every_combination_once(plan):
    sweep = plan("split.seed=0, 1", 'TFIDF.grid=1k/1k,1000/1000,["2k/1k","3k/1k"]')
    assert [tuple(point.values.values()) for point in sweep.points] == [
        (0, "1k/1k"),
        (0, "2k/1k 3k/1k"),
        (1, "1k/1k"),
        (1, "2k/1k 3k/1k"),
    ]


def test_the_shipped_files_are_the_papers_tables(plan):
    first = plan(settings=load_settings(SWEEPS / "table-1.toml"))
    grids = [point.request.settings.tfidf.grid for point in first.points]
    assert grids == [["1k/1k"], ["4k/4k"], ["7k/7k"], ["10k/10k"]]
    second = plan(settings=load_settings(SWEEPS / "table-2.toml"))
    assert [tuple(point.values.values()) for point in second.points] == [
        (300, 1, 25),
        *((100, 1, 25), (200, 1, 25)),
        *((300, 3, 25), (300, 6, 25)),
        *((300, 1, 15), (300, 1, 50)),
    ]
    assert "similarity" in second.points[0].request.only


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        ([], "Say what to vary"),
        (["split.seed"], "lacks values"),
        (["split.sead=1,2"], "Did you mean split.seed"),
        (["split.seed=1,2,x"], "Bad setting split.seed"),
        (["split.seed=1,1"], "two different values"),
        ([f"{key}={'1,' * 999}" for key in ("split.seed", "vectors.seed")], "limit is 200"),
        (["vectors.file=none,missing.bin"], "missing.bin"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_work(plan, tmp_path, vary, message):
    with pytest.raises(InputError, match=message):
        plan(*vary)
    assert not list(tmp_path.glob("workspace/artifacts/*"))


def test_tfidf_grids_are_compared_article_by_article(plan):
    comparison, runs = swept(plan("tfidf.grid=20/20,1k/1k"))
    assert ran(runs[1]) == {"rank tfidf-1k-1k", "metrics"}
    small, large = (
        pl.read_parquet(run.artifact("metrics").folder / "ranks.parquet")
        .filter(pl.col("model").str.starts_with("tfidf"), field="title")
        .sort("id")["rank"]
        for run in runs
    )
    expected = stats.ttest_rel(1 / large, 1 / small).confidence_interval()
    differences = pl.read_csv(comparison.out / "differences.csv")
    row = differences.filter(measure="MRR of TF-IDF on titles").row(1, named=True)
    assert (row["low"], row["high"]) == pytest.approx(expected, abs=1e-5)
    claims = [finding.claim for finding in comparison.document.sections[0].findings]
    assert claims == [
        f"MRR of TF-IDF on {f}s rises at tfidf.grid=1k/1k." for f in ("title", "abstract")
    ]
    table = pl.read_csv(comparison.out / "sweep.csv")
    assert table.columns[:11] == ["tfidf.grid", *runs[0].metrics[0]]
    assert table["mrr"].to_list() == [row["mrr"] for run in runs for row in run.metrics]


def test_keyword_settings_are_compared_by_kdr(plan):
    comparison, runs = swept(plan("kdr.cost=euclidean,cosine"))
    first, second = (run.facts["kdr"]["statistics"][0] for run in runs)
    row = pl.read_csv(comparison.out / "differences.csv").row(1, named=True)
    assert (row["measure"], row["n_paired"]) == ("Mean KDR of author keywords", first["scored"])
    assert row["difference"] == pytest.approx(second["mean"] - first["mean"], abs=1e-5)


def test_a_point_that_does_not_suit_the_corpus_is_reported(plan):
    comparison, _ = swept(plan("split.min_articles=9000,auto,20"))
    assert comparison.document.cautions[0].startswith("Left out at split.min_articles=9000: ")
    values = pl.read_csv(comparison.out / "sweep.csv", infer_schema=False)["split.min_articles"]
    assert values.unique(maintain_order=True).to_list() == ["9000", "auto", "20"]


def test_an_interrupted_sweep_resumes_through_prefect(plan, small_corpus, tmp_path, capsys):
    class Interrupter(Observer):
        def started(self, stage, reason):
            if stage == "rank embeddings":
                raise Cancelled

    vary = "vectors.dimensions=16,8,12"
    first, second, _ = plan(vary).points
    run_in_process(first.request)
    with pytest.raises(Cancelled):
        run_in_process(second.request, Interrupter())

    command = ["sweep", str(small_corpus), "--vary", vary, "--out", str(tmp_path / "out")]
    command += ["--set", "vectors.epochs=2", "--set", "tfidf.grid=1k/1k"]
    assert main([*command, "--workspace", str(tmp_path / "workspace")]) == 0
    differences = (tmp_path / "out" / "differences.csv").read_text(encoding="utf-8")
    assert ("Word similarity" in differences) == is_installed("gensim")
    assert "vectors.dimensions=12" in capsys.readouterr().out
    history = Workspace(tmp_path / "workspace").runs
    done, resumed, new = map(ran, history.all()[-3:])
    assert done == set()
    assert "rank embeddings" in resumed
    assert "vectors" not in resumed
    assert new - {"word similarity"} == {"vectors", "rank embeddings", "metrics"}
    assert ("word similarity" in new) == is_installed("gensim")
    assert history.current_id is None
