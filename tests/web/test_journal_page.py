"""A small workspace, whose runs have or lack the finder, facts and trends."""

from types import SimpleNamespace

import polars as pl
import pytest
from playwright.sync_api import expect

from embedflow.corpus.demo import generate
from embedflow.engine.execution import run_in_process
from embedflow.finder.finder import finder_of
from embedflow.settings.loading import load_settings
from embedflow.stages.graph import new_request
from embedflow.store.workspace import Workspace
from embedflow.topics.tables import Trends

ODD = "Études & Travaux / #1? x<y"


@pytest.fixture(scope="module")
def small(served, tmp_path_factory):
    folder, articles = tmp_path_factory.mktemp("small"), generate(articles=240, journals=3)
    articles = articles.with_columns(pl.col("journal").replace(articles["journal"][0], ODD))
    articles.write_parquet(folder / "a.parquet")
    pl.DataFrame({"journal": [ODD], "fee": ["1.800 USD"]}).write_csv(folder / "fees.csv")
    quick = {"vectors.dimensions": 16, "vectors.epochs": 1}
    settings = load_settings(overrides=quick | {"journals.facts": [folder / "fees.csv"]})
    without, whole = (
        run_in_process(new_request([folder / "a.parquet"], settings, only, folder / "w"))
        for only in (["keywords"], ["finder", "trends"])
    )
    with served(folder / "w") as url:
        runs, article = Workspace(folder / "w").runs, articles.row(0, named=True)
        yield SimpleNamespace(url=url, runs=runs, without=without, whole=whole, article=article)


def test_without_the_finder_keywords_are_checked_until_a_run_with_it_arrives(page, small):
    small.runs.promote(small.without.id)
    page.goto(small.url)
    expect(page.locator("#basis")).to_contain_text("No journals can be suggested")
    page.locator("[name=abstract]").fill(small.article["abstract"])
    page.get_by_role("button", name="Check manuscript").click()
    expect(page.locator("#headline")).to_be_visible()
    page.get_by_role("tab", name="Journals").click()
    expect(page.get_by_role("alert")).to_contain_text("--only keywords")

    small.runs.promote(small.whole.id)
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.locator("#stale")).to_contain_text("Another run has arrived")
    page.get_by_text("Filter the journals").click()
    expect(page.get_by_label("Fully open access")).to_be_hidden()  # no journal's is known
    page.get_by_label("Highest fee").fill("2,000")
    page.get_by_role("button", name="Check manuscript").click()
    expect(page.locator(".journals h2")).to_have_text([f"1. {ODD}"])
    expect(page.locator(".journals")).to_contain_text("fee 1,800 USD (fees.csv)")
    expect(page.locator("#panel")).to_contain_text("whose fee is not known are left out: 2")
    expect(page.locator("#stale")).to_be_empty()
    expect(page.locator(".journal-map")).to_have_count(0)


@pytest.mark.parametrize("page", ["desktop", "phone"], indirect=True)
def test_a_journals_page_has_its_facts_terms_competitors_and_trends(page, small, check_layout):
    small.runs.promote(small.whole.id)
    finder, trends = finder_of(small.whole), Trends.of(small.whole).journal(ODD)
    page.goto(f"{small.url}/journal")
    page.get_by_role("combobox").fill("etudes")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(ODD)
    expect(page.locator("dt:text-is('Fee') + dd")).to_have_text("fee 1,800 USD (fees.csv)")
    expect(page.locator("dt:text-is('Open access') + dd")).to_have_text("unknown")
    expect(page.locator(".chips li")).to_have_text(finder.typical_terms(ODD))
    rivals = [each.journal for each in finder.competitors(ODD)]
    expect(page.get_by_role("table", name="Competitors").locator("a")).to_have_text(rivals)
    expect(page.locator("#drift")).to_have_text(trends.drift)
    expect(page.locator("#trends td").first).to_have_text(trends.topics[0].topic)
    check_layout()


def test_an_unknown_journals_page_says_so(page, app_url):
    page.goto(f"{app_url}/journal?name=<blink id=planted>")
    expect(page.get_by_role("alert")).to_contain_text("'<blink id=planted>' is not among")
    expect(page.locator("#planted")).to_have_count(0)


def test_typical_terms_are_more_frequent_in_their_journal(demo_run, demo_corpus, article):
    articles = pl.read_parquet(demo_corpus).drop_nulls("abstract")
    text = (articles["title"] + " " + articles["abstract"]).str.to_lowercase()
    is_own = articles["journal"] == article["journal"]
    terms = finder_of(demo_run).typical_terms(article["journal"], top=8)
    assert len(set(terms)) == 8
    for has_it in (text.str.contains(term.replace(" ", ".")) for term in terms):
        assert has_it.filter(is_own).mean() > 1.5 * has_it.filter(~is_own).mean()
