"""The journal study's stages, against a plain reading of the method."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.stats import rankdata
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.utils import murmurhash3_32

from embedflow.api import Run
from embedflow.corpus.demo import generate
from embedflow.engine.execution import run_in_process
from embedflow.journals.models import POOLED_MODELS
from embedflow.journals.places import least_size_on_map
from embedflow.settings.loading import load_settings
from embedflow.stages.graph import new_request
from embedflow.text.corpus import TokenCorpus

QUICK = {"vectors.dimensions": 32, "vectors.epochs": 3}


def study(articles, folder, until="metrics", **settings):
    folder.mkdir(exist_ok=True)
    articles.write_parquet(folder / "articles.parquet")
    chosen = load_settings(overrides=QUICK | settings)
    request = new_request([folder / "articles.parquet"], chosen, ["journals"], folder.parent / "ws")
    return Run(run_in_process(replace(request, until=[until])))


@pytest.mark.parametrize("field", ["title", "abstract"])
@pytest.mark.parametrize("model", ["tfidf-5k-5k", "embedding", "embedding-tfidf"])
@pytest.mark.needs("gensim")
def test_ranks_equal_a_plain_implementation(demo_run, model, field):
    corpus = TokenCorpus(demo_run.artifact("vocabulary").folder)
    sides = pl.read_parquet(demo_run.artifact("split").folder / "sides.parquet")
    articles, journal, test = (sides[name].to_numpy() for name in ("article", "journal", "test"))
    stems, vectors = corpus.vocabulary.stems.to_list(), Run(demo_run).vectors(stems=True)
    counts = corpus.stems(field, articles).counts(len(stems)).toarray().astype(float)
    if model.startswith("tfidf"):
        buckets = np.array([murmurhash3_32(stem, 42) % 5000 for stem in stems[:5000]])
        counts = counts[:, :5000] @ (buckets[:, None] == np.unique(buckets))
    else:
        counts = counts[:, [stems.index(stem) for stem in vectors.index_to_key]]
    features = counts
    if model != "embedding":
        features = counts * np.log(((~test).sum() + 1) / ((counts[~test] > 0).sum(axis=0) + 1))
    if model.startswith("embedding"):
        features = features / features.sum(axis=1, keepdims=True) @ vectors.vectors
    centroids = [features[~test & (journal == j)].mean(axis=0) for j in np.unique(journal)]
    scores = cosine_similarity(features[test], centroids)
    own = np.arange(test.sum()), journal[test]

    found = Run(demo_run).ranks.filter(model=model, field=field)
    np.testing.assert_allclose(found["score"], scores[own], atol=1e-5)
    assert found["rank"].to_list() == rankdata(-scores, axis=1)[own].tolist()
    held_out = Run(demo_run).split.filter(side="test")
    assert found.select("id", "journal").equals(held_out.select("id", "journal"))


def test_the_test_articles_journals_reach_no_centroid(demo_corpus, tmp_path):
    articles = pl.read_parquet(demo_corpus).drop("issn", "publisher")
    first = study(articles, tmp_path / "a")
    is_test = pl.col("id").is_in(first.split.filter(side="test")["id"].implode())
    mixed = articles.with_columns(pl.col("journal").shuffle(seed=0).over(is_test).alias("other"))
    mixed = mixed.with_columns(journal=pl.when(is_test).then("other").otherwise("journal"))
    second = study(mixed.drop("other"), tmp_path / "b")

    def centroids(run):
        return np.load(run.record.artifact("rank embeddings").folder / "centroids.npy")

    np.testing.assert_array_equal(centroids(first), centroids(second))
    assert second.ranks["best_journal"].equals(first.ranks["best_journal"])
    assert second.metrics["mrr"].max() < 0.35 < first.metrics["mrr"].max()


def test_shuffled_labels_fall_to_chance(demo_corpus, tmp_path):
    articles = pl.read_parquet(demo_corpus).drop("issn", "publisher")
    run = study(articles.with_columns(pl.col("journal").shuffle(seed=1)), tmp_path / "a")
    ranked = run.metrics.filter(pl.col("model").is_in(["embedding", "tfidf-10k-10k"]))
    assert ranked["mean_rank"].to_list() == pytest.approx([6.5] * 4, abs=1)


def test_an_article_without_the_field_is_left_out_of_its_row(demo_corpus, tmp_path):
    keep = pl.int_range(pl.len()) % 2 == 0
    articles = pl.read_parquet(demo_corpus).with_columns(pl.when(keep).then("abstract"))
    run = study(articles, tmp_path / "a", **{"split.test_from_year": articles["year"].max()})
    tested = articles.filter(pl.col("year") == pl.col("year").max())
    tested = tested.filter(pl.col("journal").is_in(run.split["journal"].implode()))
    sizes = dict(run.metrics.filter(model="embedding").select("field", "n_test").iter_rows())
    assert sizes == {"title": len(tested), "abstract": tested["abstract"].count()}


def test_models_whose_names_differ_after_a_dot_have_their_own_centroids(
    demo_corpus, tmp_path, monkeypatch
):
    twins = {"pooled-0.1": "embedding", "pooled-0.2": "embedding-tfidf"}
    for name, original in twins.items():
        monkeypatch.setitem(POOLED_MODELS, name, POOLED_MODELS[original])
    ranks = study(pl.read_parquet(demo_corpus).head(500), tmp_path / "twins").ranks
    for name, original in twins.items():
        scores = ranks.filter(model=name)["score"]
        assert len(scores)
        assert scores.equals(ranks.filter(model=original)["score"])


def test_chinese_journals_are_told_apart(tmp_path):
    articles = pl.read_csv(Path(__file__).parents[1] / "corpus/misread/chinese_corpus.csv")
    assert study(articles, tmp_path / "a").metrics.filter(field="abstract")["mrr"].max() > 0.95


def test_the_map_has_the_journals_that_are_too_small_for_the_study(tmp_path):
    articles = generate(articles=900, journals=4).drop("issn", "publisher", "references")
    field, row = articles["journal"].mode().min(), pl.int_range(pl.len()).over("journal")
    name = (
        pl.when((pl.col("journal") == field) & (row < 13))
        .then(pl.when(row < 9).then(pl.lit("Nine Letters")).otherwise(pl.lit("Four Letters")))
        .otherwise(pl.format("{} {}", "journal", (row % 6).replace_strict(range(6), [*"ABCDEF"])))
    )
    articles = articles.with_columns(journal=name)
    run = study(articles, tmp_path / "a", until="map")
    minimum = run.record.facts["split"]["min_articles"]
    assert minimum > 9
    places = run.journal_map
    assert {*places["journal"]} == {*run.journals["journal"]} - {"Four Letters"}
    x, y = places.filter(journal="Nine Letters").select("x", "y").row(0)
    by_distance = places.sort((pl.col("x") - x) ** 2 + (pl.col("y") - y) ** 2)["journal"]
    assert by_distance[1].startswith(field)
    asked = study(articles, tmp_path / "a", until="map", **{"split.min_articles": minimum})
    assert {*asked.journal_map["journal"]} == {*run.split["journal"]}


@pytest.mark.parametrize(("n_placed", "least"), [(20, 5), (997, 21), (998, 21), (1200, 91)])
def test_small_journals_join_the_map_until_it_has_a_thousand(n_placed, least):
    assert least_size_on_map(np.array([20, 90, 0, 3, 40, 20]), n_placed) == least
