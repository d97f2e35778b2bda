import numpy as np
import polars as pl
import pytest

from embedflow.corpus.demo import generate
from embedflow.engine.execution import Execution
from embedflow.engine.workers import InProcess
from embedflow.finder.finder import finder_of
from embedflow.report.document import Document
from embedflow.settings.loading import load_settings
from embedflow.stages.graph import new_request


def run_on(articles, folder, overrides=None, threads=2):
    folder.mkdir(exist_ok=True)
    articles.write_parquet(folder / "articles.parquet")
    settings = load_settings(overrides=overrides)
    request = new_request([folder / "articles.parquet"], settings, ["finder"], folder / "workspace")
    with Execution(request, InProcess(threads)) as execution:
        return execution.finish()


def ranks_of(run):
    return pl.read_parquet(run.artifact("rank finder").folder / "ranks.parquet")


@pytest.fixture(scope="module")
def with_small_journals():
    """The articles of four of twelve journals are each given a journal of their own."""
    articles = generate(articles=800, journals=12)
    is_small = pl.col("journal").rank("dense") <= 4
    return articles.with_columns(
        journal=pl.when(is_small).then("Letters " + pl.col("id")).otherwise("journal"),
        issn=pl.when(~is_small).then("issn"),
    )


def test_the_finder_is_measured_and_reported_beside_the_papers_models(demo_run):
    rows = {(row["model"], row["field"]): row for row in demo_run.metrics}
    finder = rows.pop(("finder", "both"))
    assert finder["n_test"] == demo_run.facts["split"]["test"]
    assert finder["seconds"] > 0
    assert finder["mrr"] > np.median([row["mrr"] for row in rows.values()])
    sections = Document.load(demo_run.artifact("report").folder).sections
    (section,) = (section for section in sections if section.name == "finder")
    assert f"{finder['hit_at_1']:.0%}" in section.findings[0].claim
    models = [row[0].text for row in section.blocks[-1].rows]
    assert sorted(models) == sorted([*(model for model, _ in rows), "finder", "size alone"])


def test_small_journals_teach_the_chance_of_another_journal(with_small_journals, tmp_path):
    known, new = with_small_journals.head(600), with_small_journals.tail(200)
    answers = list(finder_of(run_on(known, tmp_path)).recommend_all(new))
    another = np.array([answer.another_journal for answer in answers], float)
    is_small = new["issn"].is_null().to_numpy()
    assert np.nanmean(another) == pytest.approx(is_small.mean(), abs=0.08)
    assert np.nanmean(another[is_small]) > np.nanmean(another[~is_small]) + 0.05
    answer = next(answer for answer in answers if answer.good_match)
    total = answer.another_journal + sum(each.probability for each in answer.journals)
    assert total == pytest.approx(1, abs=1e-4)
    assert answer.place is None


def test_the_bytes_do_not_depend_on_the_threads(with_small_journals, tmp_path):
    one, three = (
        run_on(with_small_journals.head(300), tmp_path / str(n), threads=n) for n in (1, 3)
    )
    for stage in ("rank finder", "finder", "finder comparison"):
        assert one.artifacts[stage] == three.artifacts[stage]


def test_nothing_of_the_test_side_or_the_metadata_reaches_the_model(tmp_path):
    articles = generate(articles=300, journals=6)
    first = run_on(articles, tmp_path / "first")
    split = pl.read_parquet(first.artifact("split").folder / "split.parquet")
    changed = pl.col("id").is_in(split.filter(side="test")["id"][::2].to_list())
    articles = articles.with_columns(
        pl.when(changed).then(pl.col("abstract").reverse() + " Quokka.").otherwise("abstract"),
        year=1999,
        publisher=pl.lit("Anonymous"),
    )
    before, after = ranks_of(first)[1::2], ranks_of(run_on(articles, tmp_path / "second"))[1::2]
    assert before["rank"].equals(after["rank"])
    np.testing.assert_allclose(before["score"], after["score"], atol=1e-4)


def test_the_setting_switches_the_prior_off_in_answers(tmp_path):
    articles = generate(articles=200, journals=4)
    finder = finder_of(run_on(articles, tmp_path, {"finder.size_prior": False}))
    title = articles["title"][0]
    assert finder.recommend(title) == finder.recommend(title, size_prior=False)
    assert finder.recommend(title) != finder.recommend(title, size_prior=True)


@pytest.mark.parametrize("field", ["title", "abstract"])
@pytest.mark.parametrize("words", ["w{}", "moss w{}"])
def test_a_tiny_corpus_with_one_field_still_runs(field, words, tmp_path):
    texts = [words.format(number) for number in range(8)]
    articles = pl.DataFrame({field: texts, "journal": ["A", "B"] * 4, "year": range(2000, 2008)})
    run = run_on(articles, tmp_path, {"split.min_articles": 2, "split.test_from_year": 2002})
    assert ranks_of(run)["rank"].is_between(1, 2).to_list() == [True] * 6
    assert finder_of(run).recommend("moss").good_match == ("moss" in words)


@pytest.mark.shared
def test_on_real_exports_it_beats_journal_size_and_knows_its_chances(shared, tmp_path):
    files = ("wos-archaeology.parquet", "scopus-local-sustainability.parquet")
    parts = (pl.read_parquet(shared / "corpus" / name).sample(2000, seed=0) for name in files)
    run = run_on(pl.concat(parts), tmp_path)
    models = pl.read_parquet(run.artifact("finder comparison").folder / "comparison.parquet")
    size, finder = models.to_dicts()
    assert finder["mrr_low"] > size["mrr_high"]
    assert run.facts["rank finder"]["both"]["no_match"] <= 0.02
    bins = pl.read_parquet(run.artifact("rank finder").folder / "calibration.parquet")
    another = bins.filter(claim="another_journal").select("stated", "observed").mean()
    assert another["stated"].item() == pytest.approx(another["observed"].item(), abs=0.04)
