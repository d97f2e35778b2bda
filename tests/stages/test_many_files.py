import polars as pl
import pytest

from embedflow.api import Run
from embedflow.errors import InputError

UNTIL = {"until": ["vocabulary"]}


@pytest.fixture
def many(project):
    (project.inputs / "b.parquet").unlink()
    typed = project.articles.with_columns(pl.col(pl.List(pl.String)).list.join("; "))
    for number in range(150, 300, 5):
        typed[number : number + 5].write_csv(project.inputs / f"{number}.csv")
    return project


def test_small_files_are_read_together_and_a_new_one_alone(many, tmp_path):
    first = many.run(**UNTIL)
    assert len(first.artifacts["ingest"]) == 1
    assert first.facts["select"]["articles"] == 300
    (many.inputs / "new.csv").write_text("title,journal\nRivers and their banks,Water\n,Water\n")
    assert {s for s in many.ran(**UNTIL) if ".csv" in s} == {
        "ingest new.csv",
        "tokenize new.csv 1/1",
    }
    assert many.ran(**UNTIL) == {}
    (many.inputs / "150.csv").write_text("title,journal\nTides,Water\nSalt,Water\n,Water\n")
    skipped = Run(many.run(**UNTIL)).skipped
    assert sorted(skipped.select("file", "record").rows()) == [("150.csv", "3"), ("new.csv", "2")]


def test_a_damaged_file_among_many_is_named_or_passed_over_whole(many):
    (many.inputs / "cut.csv").write_text('title,journal\nRivers,Water\n"Tides,Wat')
    with pytest.raises(InputError, match=r"cut\.csv: line 3"):
        many.run(**UNTIL)
    run = many.run({"corpus.skip_unreadable": True}, **UNTIL)
    assert run.facts["select"]["records"] == 300
    (passed,) = [file["path"] for file in run.inputs if file["passed_over"]]
    assert passed.endswith("cut.csv")
