"""What an installation does that has neither gensim nor pyemd."""

import polars as pl
import pytest

from embedflow import optional
from embedflow.api import Run
from embedflow.cli.main import main
from embedflow.errors import InputError
from embedflow.studies import similarity
from embedflow.wordvectors.pretrained import convert


@pytest.fixture(autouse=True)
def _without_them(monkeypatch):
    for module in (optional, similarity):
        monkeypatch.setattr(module, "is_installed", lambda library: False)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--set=vectors.engine=gensim", "vectors.engine=gensim needs gensim"),
        ("--set=vectors.engine=fasttext", "vectors.engine=fasttext needs gensim"),
        ("--preset=paper", "vectors.for_keywords=fasttext needs gensim"),
        ("--set=kdr.distance=wmd", "kdr.distance=wmd needs pyemd"),
    ],
)
def test_a_setting_is_refused_in_one_line_before_any_work(project, capsys, option, message):
    assert main(["run", str(project.inputs), f"--workspace={project.workspace}", option]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not project.workspace.exists()


def test_studies_are_left_out_and_the_rest_is_done(project, tmp_path):
    only = ("journals", "paragraphs", "similarity")
    left_out = {s.stage: s.reason for s in project.plan(only=only) if s.state == "left out"}
    assert left_out.keys() == {"rank paragraphs", "word similarity"}
    run = project.run(only=only)
    report = (run.out / "report.html").read_text(encoding="utf-8")
    assert all("needs gensim" in reason and reason in report for reason in left_out.values())
    assert run.metrics
    with pytest.raises(InputError, match=r"Run\.vectors\(\) needs gensim"):
        Run(run).vectors()

    (tmp_path / "pairs.csv").write_text("moss,lichen,7\n")
    run = project.run({"studies.own_pairs": tmp_path / "pairs.csv"}, only=only)
    assert pl.read_csv(run.out / "word_similarity.csv")["set"].to_list() == ["Own pairs"]


def test_a_fasttext_model_is_refused(tmp_path):
    (tmp_path / "model.bin").write_bytes((793712314).to_bytes(4, "little"))
    with pytest.raises(InputError, match=r"model\.bin needs gensim"):
        convert(tmp_path / "model.bin", tmp_path / "matrix", lambda: None)
