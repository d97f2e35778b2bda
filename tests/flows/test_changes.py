from dataclasses import replace
from itertools import combinations, count

import numpy as np
import polars as pl
import pytest

from embedflow.corpus.demo import generate
from embedflow.engine.execution import run_in_process
from embedflow.errors import InputError
from embedflow.flows.changes import changes_between, reciprocal_ranks
from embedflow.settings.loading import load_settings
from embedflow.settings.model import RefreshSettings
from embedflow.stages.graph import new_request

KEPT = 700
JOURNAL = pl.col("journal", "issn", "publisher")
DAMAGE = {
    "journals in other rows": (JOURNAL.shuffle(0), "stay with their journal", "MRR"),
    "abstracts in other rows": (pl.col("abstract").shuffle(0), "fit their title", "fit their"),
    "abstracts cut": (pl.col("abstract").str.head(200), "full length", "full length"),
    "abstracts lost": (pl.lit(None, pl.String).alias("abstract"), "with abstract", "with abstract"),
}


@pytest.fixture(scope="module")
def articles():
    return generate(articles=1200, journals=16).sample(fraction=1, shuffle=True, seed=0)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder, numbers = tmp_path_factory.mktemp("changes"), count()
    settings = load_settings(overrides={"vectors.dimensions": 16, "vectors.epochs": 2})

    def run(table, only=("journals",), until=("metrics",)):
        table.write_parquet(path := folder / f"{next(numbers)}.parquet")
        return run_in_process(new_request([path], settings, only, folder / "ws", until=until))

    return run


@pytest.fixture(scope="module")
def current(run, articles):
    return run(articles.head(KEPT))


def objections(current, new, **limits):
    changes = changes_between(current, new, RefreshSettings(**limits))
    return [change.figure for change in changes if change.objection]


def test_a_corpus_that_gains_journals_passes_though_its_mrr_falls(run, articles):
    few = articles.filter(pl.col("journal").rank("dense") % 4 == 0)
    changes = changes_between(run(few), run(articles), RefreshSettings())
    (raw,) = [change for change in changes if change.figure == "MRR on titles"]
    assert raw.before - raw.after > RefreshSettings().max_mrr_drop
    assert "MRR on titles, like for like" in [change.figure for change in changes]
    assert not any(change.objection for change in changes)


def test_growth_passes_in_another_order_and_under_other_ids(run, articles):
    numbered = pl.int_range(pl.len()).cast(pl.String)
    before, after = (t.with_columns(id=numbered) for t in (articles.head(KEPT), articles.reverse()))
    assert objections(run(before), run(after)) == []


def test_added_records_need_no_keywords_if_their_database_has_none(run, articles, current):
    bare = articles[KEPT:].with_columns(pl.col("^.*_keywords$").list.head(0), origin=pl.lit("PMC"))
    assert objections(current, run(pl.concat([articles.head(KEPT), bare]))) == []


@pytest.mark.parametrize("kind", DAMAGE)
def test_damage_is_held_back_in_kept_and_in_added_records(run, articles, current, kind):
    damage, of_kept, of_added = DAMAGE[kind]
    found = objections(current, run(articles.with_columns(damage)))
    assert any(of_kept in figure and "kept" in figure for figure in found)
    new = run(pl.concat([articles.head(KEPT), articles[KEPT:].with_columns(damage)]))
    assert any(of_added in figure and "added" in figure for figure in objections(current, new))


def test_a_damaged_month_is_held_back_though_it_is_a_small_part_of_the_corpus(run, articles):
    before, month = articles.head(1145), articles.tail(55)
    current, bare = run(before), month.with_columns(DAMAGE["abstracts lost"][0])
    assert objections(current, run(pl.concat([before, month]))) == []
    found = objections(current, run(pl.concat([before, bare])))
    assert found == ["share with abstract among the added articles"]


def test_articles_whose_titles_changed_are_paired_by_id(run, articles, current):
    new = run(articles.head(KEPT).with_columns(title=pl.format("Paper {}", "id")))
    assert "MRR on titles, like for like" in objections(current, new)
    assert objections(current, new, max_mrr_drop=1, max_coverage_drop=1) == []


def test_only_a_loss_of_articles_past_its_limit_is_held_back(run, articles, current):
    new = run(articles.head(KEPT - 35))
    lost = 1 - new.facts["select"]["articles"] / current.facts["select"]["articles"]
    assert objections(current, new) == ["articles"]
    assert objections(current, new, max_article_drop=round(lost, 9)) == []


def test_a_study_that_no_longer_suits_is_held_back(run, articles, current):
    one_journal = articles.head(KEPT).with_columns(JOURNAL.first())
    assert "split" in objections(current, run(one_journal, ("journals", "keywords"), ()))


@pytest.mark.parametrize("study", ["keywords", "finder"])
def test_a_run_of_another_study_can_be_compared(run, articles, current, study):
    other = run(articles.head(KEPT), [study], ())
    assert objections(current, other) == objections(other, other) == []


def test_a_changed_auto_setting_is_reported_but_allowed(current):
    split = current.facts["split"] | {"chosen": {"split.min_articles": 99}}
    new = replace(current, facts=current.facts | {"split": split})
    changes = changes_between(current, new, RefreshSettings())
    (change,) = [change for change in changes if change.before != change.after]
    assert (change.figure, change.after, change.objection) == ("auto split.min_articles", 99, None)


def test_the_first_refresh_meets_no_objection(current):
    assert objections(None, current) == []


@pytest.mark.parametrize("n_kept", [2, 4, 7])
def test_reciprocal_ranks_are_the_mean_over_every_shorter_list(n_kept):
    ranks = np.arange(1, 8)
    expected = [
        np.mean(
            [
                1 / (1 + sum(rival < rank for rival in rivals))
                for rivals in combinations(ranks[ranks != rank], n_kept - 1)
            ]
        )
        for rank in ranks
    ]
    np.testing.assert_allclose(reciprocal_ranks(ranks, 7, n_kept), expected)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("refresh.cron", "every day"),
        ("refresh.cron", "0 0 3 * * *"),
        ("refresh.cron", "0 25 * * *"),
        ("refresh.timezone", "Amsterdam"),
        ("cluster.address", "scheduler"),
        ("cluster.workers", -1),
    ],
)
def test_a_bad_service_setting_is_refused_by_name(key, value):
    with pytest.raises(InputError, match=key):
        load_settings(overrides={key: value})
