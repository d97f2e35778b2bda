import re

import pytest
from playwright.sync_api import expect

from embedflow.finder.finder import finder_of


def check(page, **fields):
    for name, text in fields.items():
        page.locator(f"form [name={name}]").fill(text)
    page.get_by_role("button", name="Check manuscript").click()


@pytest.fixture(scope="module")
def finder(demo_run):
    return finder_of(demo_run)


@pytest.mark.parametrize("page", ["desktop", "phone"], indirect=True)
def test_a_manuscript_entered_once_gets_every_answer(page, app_url, finder, article, check_layout):
    text = {name: article[name] for name in ("title", "abstract")}
    best = finder.recommend(**text, references=article["references"]).journals[0]
    page.goto(app_url)
    expect(page.locator("#forecast")).to_have_text(finder.forecast.claim)
    keywords, references = "; ".join(article["author_keywords"]), "\n".join(article["references"])
    check(page, **text, keywords=keywords, references=references, journal=article["issn"])
    cards = page.locator("#panel .card")
    expect(cards.first.get_by_role("heading")).to_have_text(f"1. {best.journal}")
    expect(page.get_by_role("tablist")).to_be_in_viewport()
    expect(page.locator("#panel > p").first).to_contain_text(
        f"about {round(100 * best.probability)} would be in {best.journal}. It is not the chance"
    )
    expect(cards.first.locator(".cited")).to_contain_text(f"cites {best.cited} of its articles")
    expect(cards.first.locator(".chips li")).to_have_text(best.terms)
    expect(cards.first.locator(".articles a").first).to_have_attribute(
        "href", best.similar_articles[0].url
    )
    assert "Another journal" not in cards.all_inner_texts()[0]
    expect(page.locator(".map-frame .manuscript")).to_be_visible()
    expect(page.locator(".map-frame text").first).to_contain_text(f"1. {best.journal[:15]}")
    check_layout()

    page.get_by_role("tab", name="Fit").click()
    expect(page.locator("#panel h2")).to_have_text(f"Within the scope of {article['journal']}")
    page.get_by_role("tab", name="Keywords").click()
    expect(page.locator("#given li")).to_have_count(len(article["author_keywords"]))
    page.get_by_role("tab", name="Articles").click()
    itself = page.locator(".similar > li").first
    expect(itself.get_by_role("link").first).to_have_text(article["title"])
    itself.get_by_text("More like this").click()
    expect(itself.locator("li")).to_have_count(5)
    expect(itself.locator("ol")).not_to_contain_text(article["title"])
    check_layout()


@pytest.mark.parametrize(("width", "height"), [(390, 664), (1280, 600)])
def test_the_buttons_cover_no_field(page, app_url, width, height):
    page.set_viewport_size({"width": width, "height": height})
    page.goto(app_url)
    last, buttons = (page.locator(each).bounding_box() for each in ("#filtering", ".actions"))
    assert buttons["y"] >= last["y"] + last["height"] > height


def test_a_dropped_file_shows_what_was_read_and_can_be_corrected(
    page, app_url, article, manuscript_text
):
    def drop(name, content):
        files = page.evaluate_handle(
            "([name, content]) => { const files = new DataTransfer();"
            "files.items.add(new File([content], name)); return files }",
            [name, content],
        )
        page.dispatch_event("body", "drop", {"dataTransfer": files})

    page.goto(app_url)
    drop("draft.txt", manuscript_text)
    expect(page.locator("#read")).to_contain_text(f"{len(article['references'])} references")
    expect(page.locator("[name=abstract]")).to_have_value(article["abstract"])
    expect(page.locator("#panel")).to_contain_text(f"{len(article['references'])} references read")
    page.locator("[name=title]").fill("A better title")
    expect(page.locator("#stale")).to_contain_text("The form has changed")
    drop("damaged.pdf", "%PDF-1.7 cut short")
    expect(page.get_by_role("alert")).to_contain_text("damaged.pdf")
    expect(page.locator("[name=title]")).to_have_value("A better title")


def test_the_tab_alone_keeps_text_filters_and_answers(page, app_url, article):
    def is_as_it_was():
        expect(page.locator("[name=title]")).to_have_value(article["title"])
        expect(page.locator("#active-filters")).to_contain_text(article["publisher"])
        expect(page.locator(".journals h2").first).to_have_text(first)
        expect(page.locator("#stale")).to_be_empty()

    page.goto(app_url)
    page.get_by_text("Filter the journals").click()
    check(page, title=article["title"], publishers=article["publisher"])
    first = page.locator(".journals h2").first.inner_text()
    page.reload()
    is_as_it_was()
    page.locator(".journals h2 a").first.click()
    expect(page.locator("h1")).to_have_text(first.removeprefix("1. "))
    page.go_back()
    is_as_it_was()
    page.get_by_role("link", name="Batch").click()
    page.get_by_role("link", name="Manuscript").click()
    is_as_it_was()

    assert page.context.storage_state() == {"cookies": [], "origins": []}
    page.get_by_role("button", name="Clear", exact=True).click()
    assert article["title"] not in page.evaluate("JSON.stringify(sessionStorage)")


def test_filters_stay_in_sight_and_say_what_they_did(page, app_url, finder, article):
    text = {name: article[name] for name in ("title", "abstract")}
    best, *_, worst = finder.recommend(**text, top=100).journals
    panel, chips = page.get_by_text("Filter the journals"), page.locator("#active-filters button")
    page.goto(app_url)
    panel.click()
    page.get_by_label("Has an article in this corpus since").fill("20x")
    page.get_by_label("Only these journals").fill(f"{worst.journal}\n<blink id=planted>")
    panel.click()
    expect(chips).to_have_count(3)
    check(page, **text)
    expect(page.get_by_role("alert")).to_contain_text("four digits")
    expect(page.locator("[name=since]")).to_be_focused()

    chips.first.click()
    check(page)
    expect(page.locator("#panel .caution")).to_contain_text(
        ["Nothing in this list fits", f"removed the best match: {best.journal}", "<blink id="]
    )
    expect(page.locator("#panel")).not_to_contain_text("among the filtered")
    check(page, publishers="Nobody")
    expect(page.get_by_role("alert")).to_contain_text("Nobody")
    page.get_by_role("button", name="Clear all filters").click()
    expect(page.locator(".journals h2").first).to_have_text(f"1. {best.journal}")
    expect(chips).to_have_count(0)

    check(page, journal=worst.journal)
    expect(page.get_by_role("tab", name="Fit")).to_contain_text("A poor fit")
    page.get_by_role("tab", name="Fit").click()
    expect(page.locator(".journals li").first).to_contain_text(f"ISSN {best.facts.issns[0]}")


def test_a_refusal_gives_its_reason_and_the_nearest_without_chances(page, app_url, article):
    german = "Die Verwaltung der Städte im späten Mittelalter und ihre Folgen für das Umland"
    page.goto(app_url)
    check(page, title=f"{german}: {article['author_keywords'][0]}")
    expect(page.locator("#panel .caution")).to_have_text(re.compile("No good match. .*language"))
    expect(page.locator(".nearest li")).to_have_count(5)
    expect(page.locator("#panel")).not_to_contain_text("%")


def test_the_keyboard_alone_gets_a_fit(page, app_url, finder, article):
    def tab_to(selector):
        for _ in range(40):
            page.keyboard.press("Tab")
            if page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"Tab does not reach {selector}")

    page.goto(app_url)
    tab_to("[type=file]")
    tab_to("[name=title]")
    page.keyboard.insert_text(article["title"])
    tab_to("button.main")
    page.keyboard.press("Enter")
    expect(page.get_by_role("tab", name="Journals")).to_be_focused()
    page.keyboard.press("ArrowRight")
    expect(page.locator("#panel")).to_contain_text("Name a journal")
    page.keyboard.press("ArrowLeft")
    tab_to(".more button")
    page.keyboard.press("Enter")
    expect(page.get_by_role("tab", name="Fit")).to_be_focused()
    best = finder.recommend(article["title"]).journals[0]
    expect(page.locator("#panel h2")).to_contain_text(best.journal)
