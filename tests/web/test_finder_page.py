import polars as pl
import pytest
from playwright.sync_api import expect

from embedflow.corpus.demo import generate
from embedflow.engine.execution import run_in_process
from embedflow.finder.finder import finder_of
from embedflow.stages.graph import new_request

expect.set_options(timeout=30_000)


def ask(page, title, abstract=""):
    page.get_by_label("Title").fill(title)
    page.get_by_label("Abstract").fill(abstract)
    page.get_by_role("button", name="Find journals").click()


@pytest.mark.parametrize("width", [1280, 360])
def test_a_manuscript_gets_journals_evidence_and_a_place(
    page, app_url, demo_run, demo_corpus, width
):
    title, abstract = pl.read_parquet(demo_corpus).select("title", "abstract").row(0)
    best = finder_of(demo_run).recommend(title, abstract).journals[0]
    page.set_viewport_size({"width": width, "height": 740})
    page.goto(app_url)
    ask(page, title, abstract)
    cards = page.locator(".journals > li")
    expect(cards).to_have_count(10)
    expect(cards.first.get_by_role("heading")).to_have_text(f"1. {best.journal}")
    expect(cards.first.locator(".chips li")).to_have_text(best.terms)
    expect(cards.first.get_by_role("link").first).to_have_attribute(
        "href", best.similar_articles[0].url
    )
    expect(page.locator(".map .manuscript").first).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_filters_refusals_and_mistakes_show(page, app_url, demo_corpus):
    article = pl.read_parquet(demo_corpus).row(0, named=True)
    page.goto(app_url)
    ask(page, "Die Verwaltung der Städte im späten Mittelalter")
    expect(page.locator("#results")).to_contain_text("No good match")
    page.get_by_text("Filters").click()
    page.get_by_label("Only these journals").fill(article["issn"])
    ask(page, article["title"])
    expect(page.locator(".journals h2")).to_have_text([f"1. {article['journal']}"])
    page.get_by_label("Publisher").fill("Nobody")
    ask(page, article["title"])
    expect(page.get_by_role("alert")).to_contain_text("Nobody")


def test_markup_in_names_stays_text(page, served, tmp_path):
    markup = "<blink id=planted>"
    articles = generate(articles=150, journals=3)
    articles.write_parquet(tmp_path / "a.parquet")
    run_in_process(new_request([tmp_path / "a.parquet"], only=["finder"], workspace=tmp_path / "w"))
    with served(tmp_path / "w") as url:
        page.goto(url)
        page.get_by_text("Filters").click()
        page.get_by_label("Only these journals").fill(f"{articles['journal'][0]}\n{markup}")
        ask(page, articles["title"][0])
        expect(page.locator(".caution")).to_contain_text(markup)
    expect(page.locator("#planted")).to_have_count(0)
    expect(page.locator(".map")).to_have_count(0)
