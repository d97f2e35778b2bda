import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from embedflow import InputError, Run, load_settings
from embedflow.corpus.demo import generate
from embedflow.engine.execution import run_in_process
from embedflow.report.document import Document
from embedflow.stages.graph import new_request


@pytest.fixture(scope="module")
def run_with(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    generate(300, journals=4).write_parquet(folder / "articles.parquet")

    def run(*files, until=("metrics",)):
        given = {"vectors.dimensions": 16, "tfidf.grid": ["1k/1k"], "journals.vectors": files}
        settings, inputs = load_settings(overrides=given), [folder / "articles.parquet"]
        return Run(
            run_in_process(new_request(inputs, settings, ["journals"], folder / "ws", until=until))
        )

    return run


@pytest.fixture(scope="module")
def plain(run_with):
    return run_with()


@pytest.fixture(scope="module")
def vectors(plain):
    """The study's own `embedding` of the abstracts, shuffled."""
    articles = plain.articles
    matrix = plain.content_model("embedding").transform(articles["abstract"])
    return articles.select("id", "doi", vector=matrix).sample(fraction=1, shuffle=True, seed=0)


def ranks(run, model, field="abstract"):
    return run.ranks.filter(model=model, field=field).select("id", "rank", "best_journal")


def test_vectors_in_any_layout_rank_as_the_same_model_does(run_with, plain, vectors, tmp_path):
    as_text = pl.format("[{}]", pl.col("vector").cast(pl.List(pl.String)).list.join(", "))
    vectors.drop("doi").write_parquet(tmp_path / "arrays.parquet")
    vectors.select(pl.col("id").alias("ID"), vector=as_text).write_csv(
        tmp_path / "lists.csv", separator=";"
    )
    wide = vectors.select(id=pl.coalesce("doi", "id"), vector=pl.col("vector").arr.to_struct())
    wide.unnest("vector").with_columns(year=2020).write_csv(tmp_path / "wide.csv")
    run = run_with(*tmp_path.iterdir())
    for name in ("own-arrays", "own-lists", "own-wide"):
        assert ranks(run, name).equals(ranks(plain, "embedding"))
        assert name in run.metrics["model"]


def test_a_missing_vector_is_a_miss_that_the_report_names(run_with, plain, vectors, tmp_path):
    lacking = ranks(plain, "embedding")["id"][0]
    both = pl.concat(vectors.with_columns(field=pl.lit(name)) for name in ("title", "abstract"))
    both.filter(pl.col("id") != lacking).write_parquet(tmp_path / "mine.parquet")
    run = run_with(tmp_path / "mine.parquet", until=["report"])
    assert ranks(run, "own-mine").row(0) == (lacking, 2.5, None)
    assert len(ranks(run, "own-mine", "title")) == len(ranks(run, "embedding", "title"))
    sections = Document.load(run.record.artifact("report").folder).sections
    said = [each for section in sections for each in section.findings if "own-mine" in each.claim]
    assert ["1 test article with no vector" in each.evidence for each in said] == [True, True]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: t.with_columns(id="x" + pl.col("id")), "vectors for only 0 of"),
        (lambda t: pl.concat([t, t.head(1)]), "two vectors for"),
        (lambda t: t.rename({"id": "name"}).drop("doi"), "needs the columns id and vector"),
        (lambda t: t.with_columns(vector=pl.col("vector") * np.nan), "missing or infinite"),
        (lambda t: t.with_columns(vector=pl.lit("one two")), "no Parquet or CSV table"),
        (
            lambda t: t.with_columns(
                pl.col("vector").arr.to_list().list.head(pl.int_range(pl.len()) % 2 + 3)
            ),
            "vectors of 3 and 4 numbers",
        ),
    ],
)
def test_a_faulty_table_is_refused_with_the_cause(run_with, vectors, tmp_path, spoil, message):
    spoil(vectors).write_parquet(tmp_path / "mine.parquet")
    with pytest.raises(InputError, match=message):
        run_with(tmp_path / "mine.parquet")


def test_the_documented_recipe_beats_chance(run_with, plain, tmp_path, monkeypatch):
    for library in ("onnxruntime", "tokenizers", "huggingface_hub"):
        pytest.importorskip(library, minversion="1")
    page = (Path(__file__).parents[2] / "docs" / "articles.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    exec(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[-1], {"run": plain})
    assert (ranks(run_with(tmp_path / "minilm.parquet"), "own-minilm")["rank"] == 1).mean() > 0.5
