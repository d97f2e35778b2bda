"""What every ranker must do. One that is added to the graph is tested here with no change."""

from dataclasses import replace

import polars as pl
import pytest

from embedflow.corpus.demo import generate
from embedflow.engine.execution import run_in_process
from embedflow.journals.metrics import chance, summarise
from embedflow.journals.ranks import RANKER_PREFIX, Ranks, read_rankings
from embedflow.journals.split import Split
from embedflow.settings.loading import load_settings
from embedflow.stages.graph import graph, new_request

SETTINGS = load_settings(
    overrides={
        "vectors.dimensions": 24,
        "tfidf.grid": ["1k/1k"],
        "studies.cuts": [10],
        "split.min_articles": 5,
    }
)
RANKERS = [
    stage.name
    for stage in graph(SETTINGS)
    if stage.name.startswith(RANKER_PREFIX) and not stage.unavailable
]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """A run, and one in which the test articles have swapped their journals."""
    folder = tmp_path_factory.mktemp("rankers")
    articles = generate(500, journals=6).drop("issn", "publisher")
    # A citation of a test article would rightly follow it to its swapped journal.
    cited = [
        [f"Author {n % 9}, 2010, {articles['journal'][k]}, V1, P{n % 9}" for k in (n, n // 2)]
        for n in range(len(articles))
    ]
    articles = articles.with_columns(references=pl.Series(cited))
    request = new_request(
        [folder / "a.parquet"], SETTINGS, ["all"], folder / "ws", until=["metrics"]
    )
    articles.write_parquet(folder / "a.parquet")
    honest = run_in_process(request)
    tested = pl.col("id").is_in(Split.of(honest).test_ids()["id"].implode())
    swapped = pl.when(tested).then(pl.col("journal").shuffle(seed=0).over(tested))
    articles.with_columns(swapped.otherwise("journal")).write_parquet(folder / "b.parquet")
    return honest, run_in_process(replace(request, inputs=[folder / "b.parquet"]))


@pytest.fixture(params=RANKERS)
def ranker(request):
    return request.param


def rankings(run, ranker):
    found = list(read_rankings(run.artifact(ranker)))
    assert found
    return found


def test_it_ranks_each_test_article_once_and_in_order(runs, ranker):
    tested = Split.of(runs[0]).sides().filter("test")
    for ranking in rankings(runs[0], ranker):
        assert ranking.articles.tolist() == tested["article"].to_list()
        assert ranking.ranks["journal"].equals(tested["journal"])
        assert ranking.memory_bytes > 0
        assert ranking.seconds >= 0


def test_its_ranks_agree_with_its_best_journals(runs, ranker):
    n_journals = Split.of(runs[0]).n_journals
    for ranking in rankings(runs[0], ranker):
        answered = ranking.ranks.drop_nulls("best_journal")
        assert ranking.ranks["rank"].is_between(1, n_journals).all()
        assert answered["score"].is_finite().all()
        first = answered.filter(rank=1)
        assert first["best_journal"].equals(first["journal"])
        assert (ranking.ranks.filter(best_journal=pl.col("journal"))["rank"] < n_journals).all()
        unanswered = ranking.ranks.filter(pl.col("best_journal").is_null())
        assert (unanswered["rank"] == (n_journals + 1) / 2).all()


def test_it_beats_chance_and_reaches_the_metrics(runs, ranker):
    rows = {(row["model"], row["field"]): row for row in Ranks.of(runs[0]).metrics}
    scores = {(each.model, each.field): summarise(each.ranks) for each in rankings(runs[0], ranker)}
    assert all(own.items() <= rows[name].items() for name, own in scores.items())
    assert max(own["mrr"] for own in scores.values()) > chance(6)["mrr"] + 0.15


def test_it_learns_nothing_from_the_test_articles_journals(runs, ranker):
    for honest, swapped in zip(*(rankings(run, ranker) for run in runs), strict=True):
        assert honest.ranks["best_journal"].equals(swapped.ranks["best_journal"])
        assert not honest.ranks["journal"].equals(swapped.ranks["journal"])
