"""A run's articles, models and answers, as a notebook uses them."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer

import embedflow
from embedflow import ContentModel, InputError, Run, api
from embedflow.engine.execution import run_in_process


@pytest.fixture(scope="module")
def run(demo_run):
    return Run(demo_run)


@pytest.fixture(scope="module")
def articles(run):
    return run.articles


@pytest.fixture
def in_process(monkeypatch):
    monkeypatch.setattr(api, "launch", run_in_process)


def test_the_table_has_each_articles_own_fields(run, articles, demo_corpus):
    assert len(articles) == run.record.figures.articles
    given = pl.read_parquet(demo_corpus).filter(pl.col("id").is_in(articles["id"].implode()))
    columns = ["id", "title", "year", pl.col("author_keywords").fill_null([])]
    assert articles.select(columns).sort("id").rows() == given.select(columns).sort("id").rows()
    assert (
        articles.join(run.split, on="id")
        .select(pl.col("journal") == pl.col("journal_right"))
        .to_series()
        .all()
    )


@pytest.mark.parametrize("name", ["tfidf-5k-5k", "embedding", "embedding-tfidf"])
def test_a_transformer_gives_the_features_of_the_journal_study(run, articles, name):
    sides = run.split.join(articles.drop_nulls("abstract").select("id", "abstract"), on="id")
    train, test = (sides.filter(side=side) for side in ("train", "test"))
    model = clone(run.content_model(name)).fit(train["abstract"])
    features, journals = model.transform(train["abstract"]), train["journal"].unique().sort()
    centroids = [
        features[(train["journal"] == j).arg_true().to_numpy()].sum(axis=0) for j in journals
    ]
    best = cosine_similarity(model.transform(test["abstract"]), np.array(centroids)).max(axis=1)
    firsts = run.ranks.filter(model=name, field="abstract", rank=1)
    both = test.with_columns(best=best).join(firsts, on="id")
    assert len(both) > 100
    # The study's TF-IDF also counts stems that only test articles have.
    assert ((both["best"] - both["score"]).abs() < 1e-4).mean() >= (0.9 if "5k" in name else 1)


def test_transformers_work_in_a_pipeline(run, articles):
    table = pd.DataFrame(
        articles.drop_nulls("journal")
        .select("abstract", "journal")
        .head(400)
        .to_dict(as_series=False)
    )
    table = table.groupby("journal").filter(lambda rows: len(rows) > 5)
    for model in (ContentModel("tfidf-1k-1k"), run.content_model()):
        pipeline = make_pipeline(model, Normalizer(), RidgeClassifier())
        assert cross_val_score(pipeline, table["abstract"], table["journal"], cv=2).mean() > 0.4
        again = pickle.loads(pickle.dumps(pipeline.fit(table["abstract"], table["journal"])))
        assert (again.predict(table["abstract"]) == pipeline.predict(table["abstract"])).all()
    assert not run.content_model().transform([None, "xqzvwk"]).any()
    with pytest.raises(InputError, match="needs word vectors"):
        ContentModel("embedding").fit(["soil"])
    with pytest.raises(InputError, match="list of texts"):
        ContentModel().fit("soil")


def test_an_articles_vector_is_that_of_its_text(run, articles):
    vectors = run.article_vectors()
    assert vectors["id"].equals(articles["id"])
    texts = articles.select(pl.concat_str("title", "abstract", separator=". ", ignore_nulls=True))
    expected = run.content_model().transform(texts.to_series()[:200])
    np.testing.assert_allclose(vectors["vector"][:200].to_list(), expected, atol=1e-5)


@pytest.mark.needs("gensim")
def test_nearest_words_take_and_give_words(run, articles):
    vectors, stems = run.vectors(), run.vectors(stems=True)
    written = " ".join(articles["abstract"].drop_nulls()).lower()
    nearest = vectors.most_similar("Mortality")
    assert all(word.lower() in written for word, _ in nearest)
    assert [round(c, 5) for _, c in nearest] == [
        round(c, 5) for _, c in stems.most_similar("mortal")
    ]
    for form in ("turtle", "turtles", "Turtles", "turtl"):
        np.testing.assert_array_equal(vectors[form], stems["turtl"])
    assert "xqzvwk" not in vectors


def test_a_run_takes_frames(in_process, articles, tmp_path):
    few = articles.head(40).select("id", "title", "abstract", "journal", "year", "author_keywords")
    few = few.with_columns(year=pl.when(pl.int_range(pl.len()) > 0).then("year"))
    options = {"only": "frequencies", "workspace": tmp_path, "progress": False}
    first = embedflow.run(few, **options).articles
    assert first.select(few.columns).sort("id").rows() == few.sort("id").rows()
    assert set(embedflow.plan(few.lazy(), only="frequencies", workspace=tmp_path)["state"]) == {
        "cached"
    }
    in_pandas = pd.DataFrame(few.to_dict(as_series=False))
    assert embedflow.run([in_pandas[:20], in_pandas[20:]], **options).articles.equals(first)


def test_answers_show_as_tables_and_none_is_used_up(run, articles):
    rows = articles.drop_nulls("abstract").head(3).with_columns(title=pl.lit("A <script & soil"))
    finder = run.finder()
    for answers in (
        finder.recommend_all(rows),
        finder.scope(finder.journals["journal"][0], rows),
        run.auditor().audit_all(rows),
        run.search().similar_all(rows),
    ):
        page = answers._repr_html_()
        assert (page.count("<tr>"), "<script" in page) == (4, False)
        assert answers.to_frame()["id"].equals(rows["id"])
    answer = finder.recommend(abstract=rows["abstract"][0], top=2)
    assert f"<td>2</td><td>{answer.journals[1].journal}</td>" in answer._repr_html_()
