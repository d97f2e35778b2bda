import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from embedflow.report.document import (
    Cell,
    Chart,
    Document,
    Finding,
    Label,
    Section,
    Series,
    Table,
    Text,
)
from embedflow.report.page import write_page


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


def opened(browser, path):
    """The drawn page, with a list of its errors and its requests for anything else."""
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("request", lambda asked: asked.url != path.as_uri() and faults.append(asked.url))
    page.goto(path.as_uri())
    page.wait_for_selector("body[data-drawn]", timeout=120_000)
    return page, faults


@pytest.fixture(scope="module")
def report(browser, mapped_run):
    return opened(browser, mapped_run.out / "report.html")


def test_every_chart_is_drawn_with_nothing_fetched_and_no_upload_button(report):
    page, faults = report
    drawn = page.locator("figure.chart:has(.trace)").count()
    assert drawn == page.locator("figure.chart").count() >= 7
    buttons = page.locator(".modebar-btn").evaluate_all("all => all.map(b => b.dataset.title)")
    assert {title.split()[0] for title in buttons} == {"Zoom", "Reset", "Download"}
    assert faults == []


def test_the_map_has_hover_zoom_search_and_publisher_colours(report):
    page, _ = report
    figure = page.locator("#journal-map")
    dots = figure.locator(".scatterlayer .point")
    colours = set(dots.evaluate_all("all => all.map(dot => dot.style.fill)"))
    assert dots.count() == 9
    assert len(colours) == figure.locator(".legendtext").count() > 1

    figure.locator("input").fill("ONCOLOGY")
    expect(figure.locator("output")).to_have_text("1 found")
    expect(figure.locator(".annotation-text")).to_contain_text("Oncology")
    figure.locator("input").fill("")

    dots.first.scroll_into_view_if_needed()
    dots.first.hover(force=True)
    expect(figure.locator(".hovertext")).to_contain_text(" articles)")

    width = "plot => plot._fullLayout.xaxis.range[1] - plot._fullLayout.xaxis.range[0]"
    before = figure.locator(".plot").evaluate(width)
    figure.locator("[data-title='Zoom in']").click()
    assert figure.locator(".plot").evaluate(width) == pytest.approx(before / 2)


def test_a_long_table_can_be_searched(report):
    table = report[0].locator("#word-pairs")
    rows = [row.split()[:2] for row in table.locator("tbody tr").all_inner_texts()]
    table.scroll_into_view_if_needed()
    word = table.locator("td").first.text_content()
    table.locator("input").fill(word.upper())
    assert 1 <= table.locator("tbody tr:not([hidden])").count() < 5 < len(rows)
    expect(table.locator("tbody tr:not([hidden])").first).to_contain_text(word)


def test_the_page_fits_a_phone(report):
    page, _ = report
    page.set_viewport_size({"width": 380, "height": 800})
    page.wait_for_function("() => document.documentElement.scrollWidth <= 380")
    assert page.locator("#journal-map .main-svg").first.bounding_box()["width"] <= 380


def test_users_text_stays_text(browser, tmp_path, odd_name):
    name = odd_name
    series = [Series(name=name, mark="bars", x=[1], y=[name])] * 2
    blocks = [
        Text(text=name),
        Table(
            name="t", title="", caption="", labels=[""], numeric=[False], rows=[[Cell(text=name)]]
        ),
        Chart(name="c", title="", series=series, labels=[Label(x=0.5, y=0, text=name)]),
    ]
    findings = [Finding(claim=name, evidence="")]
    section = Section(name="s", title="", findings=findings, blocks=blocks)
    write_page(Document(title="", subtitle="", sections=[section]), tmp_path / "page.html")
    page, faults = opened(browser, tmp_path / "page.html")
    for place in (".findings strong", "#s > p", "td", ".ytick", ".legendtext", ".annotation-text"):
        assert page.locator(place).first.text_content() == name
    assert faults == []
