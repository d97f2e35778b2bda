import numpy as np
import polars as pl
import pytest

from embedflow.corpus.demo import generate
from embedflow.engine.execution import Execution
from embedflow.engine.workers import InProcess
from embedflow.errors import InputError
from embedflow.finder.finder import finder_of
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
    citing = rows.pop(("finder-references", "both"))
    assert citing["mrr"] > finder["mrr"] > np.median([row["mrr"] for row in rows.values()])


def test_the_forecast_is_of_the_latest_articles_and_holds_for_unseen_ones(
    demo_run, demo_corpus, finder, unseen
):
    table = pl.read_csv(demo_run.out / "forecast.csv")
    assert table.columns == ["input", "n_test", "hit_at_1", "hit_at_10", "mrr", "calibration_error"]
    assert table["input"].to_list() == ["title", "text", "references"]
    assert finder.forecast.years == [2024, 2024]
    assert table["n_test"][1] == len(pl.read_parquet(demo_corpus).filter(year=2024))
    answers = finder.recommend_all(unseen.select("title", "abstract"), top=1)
    best = pl.Series([answer.journals[0].journal if answer.journals else "" for answer in answers])
    assert table["hit_at_1"][1] == pytest.approx((best == unseen["journal"]).mean(), abs=0.1)


def test_the_forecast_knows_nothing_of_the_articles_that_it_tests(tmp_path):
    articles = generate(articles=400, journals=4).drop("issn", "references")
    new = pl.when(year=2024).then(pl.lit("New Letters")).otherwise("journal")
    run = run_on(articles.with_columns(journal=new), tmp_path)
    assert pl.read_csv(run.out / "forecast.csv")["hit_at_10"].to_list() == [0, 0]
    assert "New Letters" in finder_of(run).journals["journal"]


def test_without_years_the_forecast_says_that_it_is_at_random(tmp_path):
    forecast = finder_of(run_on(generate(articles=200, journals=4).drop("year"), tmp_path)).forecast
    assert forecast.years == []
    assert "at random" in forecast.basis


def test_every_journal_with_a_handful_is_a_candidate_and_the_others_say_why_not(tmp_path):
    articles = generate(articles=400, journals=4).drop("issn")
    names = ["Five Letters"] * 5 + ["Four Letters"] * 4 + ["3rd Workshop on Moss 2020"] * 6
    few = articles.head(15).with_columns(journal=pl.Series(names), year=pl.lit(2020, pl.Int32))
    finder = finder_of(run_on(pl.concat([few, articles[15:]]), tmp_path))
    assert len(finder.journals) == 5
    assert finder.competitors("five letters")
    with pytest.raises(InputError, match=r"4 articles.*needs 5 \(split.min_articles\)"):
        finder.competitors("Four Letters")
    with pytest.raises(InputError, match="proceedings of one meeting"):
        finder.competitors("3rd Workshop on Moss 2020")


@pytest.mark.parametrize("kind", ["none", "bare ids"])
def test_a_corpus_that_names_no_cited_journal_gains_from_a_manuscript_that_does(kind, tmp_path):
    ids = [[f"https://openalex.org/W{1000 + (n + k) % 40}" for k in range(5)] for n in range(300)]
    articles = generate(articles=300, journals=6).with_columns(references=pl.Series(ids))
    articles = articles.drop("references") if kind == "none" else articles
    finder, title = finder_of(run_on(articles, tmp_path)), articles["title"][0]
    second = finder.recommend(title).journals[1]
    cited = [
        f"Author, A. ({2010 + n}). On moss {n}. {second.journal}, {n + 1}, 1-9." for n in range(7)
    ]
    answer = finder.recommend(title, references="\n".join(cited))
    (again,) = (each for each in answer.journals if each.journal == second.journal)
    assert (again.cited, answer.manuscript.matched_references) == (7, 7)
    assert again.probability > 1.5 * second.probability


def test_an_abstract_does_not_turn_a_paper_from_a_journal_whose_records_lack_them(tmp_path):
    articles = generate(articles=700, journals=6).drop("references")
    journal = articles["journal"].mode().min()
    known = articles.head(500).with_columns(pl.when(pl.col("journal") != journal).then("abstract"))
    run, new = run_on(known, tmp_path), articles.tail(200).filter(journal=journal)

    def found(*columns):
        answers = finder_of(run).recommend_all(new.select(columns), top=2)
        return np.mean([journal in [each.journal for each in a.journals] for a in answers])

    assert found("title", "abstract") >= found("title") - 0.05 > 0.6
    assert f"lack an abstract: {journal}." in run.facts["finder"]["notes"][-1]


def test_small_journals_teach_the_chance_of_another_journal(with_small_journals, tmp_path):
    known, new = with_small_journals.head(600), with_small_journals.tail(200)
    answers = list(finder_of(run_on(known, tmp_path)).recommend_all(new))
    another = np.array([answer.another_journal for answer in answers], float)
    is_small = new["issn"].is_null().to_numpy()
    assert np.nanmean(another) == pytest.approx(is_small.mean(), abs=0.12)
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
    answer = finder_of(run).recommend("moss")
    assert bool(answer.journals or answer.nearest) == ("moss" in words)


@pytest.mark.shared
def test_on_real_exports_it_beats_journal_size_and_knows_its_chances(shared, tmp_path):
    run = run_on(pl.read_parquet(shared / "corpus" / "wos-citespace-hw.parquet"), tmp_path)
    models = pl.read_parquet(run.artifact("finder comparison").folder / "comparison.parquet")
    size, finder = models.to_dicts()
    assert finder["mrr_low"] > size["mrr_high"]
    bins = pl.read_parquet(run.artifact("finder").folder / "calibration.parquet")
    another = bins.filter("size_prior", claim="another_journal", input="text").mean()
    assert another["stated"].item() == pytest.approx(another["observed"].item(), abs=0.08)


@pytest.mark.shared
def test_a_finder_of_one_field_refuses_another_and_not_its_own(shared, tmp_path):
    own, other = (
        pl.read_parquet(shared / "corpus" / f"wos-{name}.parquet").select(
            "title", "abstract", "journal", "year"
        )
        for name in ("capture-recapture", "polisci")
    )
    finder = finder_of(run_on(own.filter(pl.col("year") < 2018), tmp_path))

    def refused(articles):
        return np.mean([not answer.good_match for answer in finder.recommend_all(articles)])

    assert refused(own.filter(pl.col("year") >= 2018)) <= 0.03
    assert refused(other.sample(300, seed=0)) >= 0.8
    assert finder.recommend("El Niño effects on seabird survival").good_match


def test_a_title_that_seems_to_have_ended_is_named_and_can_be_suggested_again(tmp_path):
    # Without titles the corpus seems to go on covering every subject.
    articles = generate(articles=600, journals=6).drop("references", "title")
    journal = articles["journal"].mode().min()
    is_own, row = pl.col("journal") == journal, pl.int_range(pl.len())
    articles = articles.with_columns(year=2000 + pl.when(is_own).then(row % 8).otherwise(row % 25))
    known, new = articles.head(500), articles.tail(100).filter(is_own).select("abstract")
    notes = run_on(known, tmp_path).facts["finder"]["notes"]
    assert f"seem to have ended: {journal} (last in 2007)." in notes[1]
    finder = finder_of(run_on(known, tmp_path, {"finder.suggest_ended": True}))
    first = [each.journal for a in finder.recommend_all(new, top=1) for each in a.journals]
    assert first.count(journal) > len(new) / 2


@pytest.mark.shared
@pytest.mark.parametrize("withholding", ["nobody", "elsevier|springer"])
def test_references_that_tell_little_do_a_small_finder_no_harm(shared, tmp_path, withholding):
    """Bare ids, and no abstracts of some publishers, as in a small fetch from OpenAlex."""
    articles = pl.read_parquet(shared / "cited" / "wos-archaeology.parquet")
    earlier = articles.filter(pl.col("year").is_between(2017, 2021)).sample(600, seed=600)
    is_withheld = pl.col("publisher").str.contains(f"(?i){withholding}").fill_null(False)
    earlier = earlier.with_columns(pl.when(~is_withheld).then("abstract"))
    some = pl.concat([earlier, articles.filter(year=2022)])
    numbers = {text: n for n, text in enumerate(some["references"].explode().unique().sort())}
    ids = pl.format("https://openalex.org/W{}", pl.element().replace_strict(numbers))
    some = some.with_columns(pl.col("references").list.eval(ids))
    run = run_on(some, tmp_path, {"split.test_from_year": 2022, "split.min_articles": 8})
    mrr = {row["model"]: row["mrr"] for row in run.metrics}
    assert mrr["finder-references"] >= mrr["finder"]
