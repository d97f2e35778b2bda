"""The map that the report and the app share, in a browser."""

from itertools import combinations
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect

from embedflow.report.document import Document, Section, Text
from embedflow.report.map import map_chart, map_of
from embedflow.report.page import write_page

NAMED = ["American Antiquity", "Antiquity", "Latin American Antiquity", "Rock Art Research"]
JOURNALS = 1100


@pytest.fixture(scope="module")
def journals(odd_name):
    rng = np.random.default_rng(0)
    names = [*NAMED, odd_name]
    names += [f"Earth Studies {n}" for n in range(JOURNALS - len(names))]
    x, y = rng.normal(size=(2, JOURNALS))
    x[:3], y[:3] = [1.5, 1.501, 1.502], 1.2  # so near that their names would lie on each other
    publishers = ["Wiley", "Tiny Press", None] + [f"House {n % 10}" for n in range(JOURNALS - 3)]
    articles = [500, 40, *rng.integers(30, 900, JOURNALS - 2)]
    return pl.DataFrame(
        {"journal": names, "publisher": publishers, "articles": articles, "x": x, "y": y}
    )


@pytest.fixture(scope="module")
def map_page(journals, tmp_path_factory):
    folder = tmp_path_factory.mktemp("map")
    journals.write_parquet(folder / "journal_map.parquet")
    outputs = SimpleNamespace(
        artifact=lambda _: SimpleNamespace(folder=folder, facts={}), has=lambda _: False
    )
    blocks = [map_chart(map_of(outputs)), Text(text="More. " * 999)]
    section = Section(name="s", title="S", blocks=blocks)
    write_page(Document(title="T", subtitle="", sections=[section]), folder / "page.html")
    return folder / "page.html"


@pytest.fixture(scope="module", params=[False, True], ids=["desktop", "phone"])
def shown(request, opened, map_page):
    return opened(map_page, phone=request.param)


@pytest.fixture
def page(shown):
    page, faults = shown
    page.get_by_role("combobox").fill("")
    page.get_by_label("Show all journals").click()
    yield page
    assert faults == []


def names_on(page):
    """After the next frame. None may cover another."""
    labels = page.evaluate(
        "() => new Promise(requestAnimationFrame).then(() => "
        "[...document.querySelectorAll('.map-frame text')].map(text => {"
        "const {x, y, width, height} = text.getBBox(); "
        "return [text.textContent, x, y, x + width, y + height]}))"
    )
    for (_, *a), (_, *b) in combinations(labels, 2):
        assert a[0] >= b[2] or b[0] >= a[2] or a[1] >= b[3] - 1 or b[1] >= a[3] - 1
    return {label[0] for label in labels}


def search(page, text):
    page.get_by_role("combobox").fill(text)
    return page.locator("[role=option] span")


def test_a_search_lists_the_exact_name_first_and_centres_on_the_chosen_one(page):
    expect(search(page, "antiquity")).to_have_text([NAMED[1], NAMED[0], NAMED[2]])
    page.keyboard.press("Enter")
    details = page.locator(".map-details")
    expect(details).to_contain_text("Antiquity Tiny Press · 40 articles")
    assert {*details.get_by_role("button").all_inner_texts()[:2]} == {NAMED[0], NAMED[2]}
    for _ in range(3):
        assert set(NAMED[:3]) <= names_on(page)
        ring, frame = (page.locator(each).bounding_box() for each in ("path.chosen", ".map-frame"))
        for start, side in (("x", "width"), ("y", "height")):
            assert ring[start] + ring[side] / 2 == pytest.approx(
                frame[start] + frame[side] / 2, abs=2
            )
        page.get_by_label("Zoom in").click()
    details.get_by_role("button", name=NAMED[2]).click()
    expect(details).to_contain_text(f"{NAMED[2]} Publisher unknown")


def test_a_search_goes_by_words_and_knows_publishers(page, odd_name):
    expect(search(page, "Art")).to_have_text(["Rock Art Research"])
    expect(search(page, "etudes")).to_have_text([odd_name])
    expect(search(page, "Wiley")).to_have_text(["Wiley", "American Antiquity"])
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowUp")
    page.keyboard.press("Enter")
    expect(page.locator(".map-details")).to_contain_text("Wiley 1 journal on the map")
    assert names_on(page) == {"American Antiquity"}
    expect(page.locator(".map-legend button").last).to_have_text("Publisher unknown (1)")


def test_zooming_by_keyboard_adds_names(page):
    before = names_on(page)
    for key in "++":
        page.get_by_role("img", name="Map of journals").press(key)
    assert len(before) >= 5
    assert len(names_on(page) - before) >= 5


def test_a_swipe_over_the_map_scrolls_the_page(opened, map_page, swipe):
    page, _ = opened(map_page, phone=True)
    before = names_on(page)
    swipe(page, page.locator(".map-frame"))
    page.wait_for_function("() => scrollY > 40")
    assert names_on(page) == before
