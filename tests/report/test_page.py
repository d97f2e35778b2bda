import pypdfium2
import pytest
from playwright.sync_api import expect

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
def report(opened, mapped_run):
    return opened(mapped_run.out / "report.html")


@pytest.fixture(scope="module")
def small_page(tmp_path_factory):
    """A chart of three years, and a long and wide table."""
    labels = ["Article", *(f"Measurement {n}" for n in range(6)), "Verdict"]
    rows = [
        [Cell(text=text) for text in (f"row{n}", *["1,234,567.89"] * 6, f"verdict{n}")]
        for n in range(100)
    ]
    numeric = [False, *[True] * 6, False]
    line = Series(name="n", mark="line", x=[2021, 2022, 2023], y=[0.1, 0.3, 0.2])
    blocks = [
        Chart(name="years", title="Years", series=[line], shape="wide"),
        Table(name="long", title="Long", caption="", labels=labels, numeric=numeric, rows=rows),
    ]
    path = tmp_path_factory.mktemp("page") / "page.html"
    section = Section(name="s", title="S", blocks=blocks)
    write_page(Document(title="T", subtitle="", sections=[section]), path)
    return path


def test_every_chart_is_drawn_with_nothing_fetched_and_no_upload_button(report):
    page, faults = report
    drawn = page.locator("figure.chart:has(.trace)").count()
    assert drawn == page.locator("figure.chart").count() >= 6
    buttons = page.locator(".modebar-btn").evaluate_all("all => all.map(b => b.dataset.title)")
    assert {title.split()[0] for title in buttons} == {"Reset", "Download"}
    assert faults == []


def test_a_long_table_can_be_searched(report):
    table = report[0].locator("#word-pairs")
    rows = [row.split()[:2] for row in table.locator("tbody tr").all_inner_texts()]
    table.scroll_into_view_if_needed()
    word = table.locator("td").first.text_content()
    table.locator("input").fill(word.upper())
    assert 1 <= table.locator("tbody tr:not([hidden])").count() < 5 < len(rows)
    expect(table.locator("tbody tr:not([hidden])").first).to_contain_text(word)


def test_the_page_fits_a_phone_and_no_table_hides_a_column(report):
    page, _ = report
    page.set_viewport_size({"width": 390, "height": 800})
    page.wait_for_function(
        "() => [document.documentElement, ...document.querySelectorAll('.scroll')]"
        ".every(each => each.scrollWidth <= each.clientWidth + 1)"
    )
    assert page.locator(".map-frame").bounding_box()["height"] >= 380
    assert page.locator("#accuracy td").nth(2).get_attribute("data-label") == "Title hit@10"


def test_years_are_whole_and_paper_has_every_row_and_the_whole_chart(opened, small_page):
    page, _ = opened(small_page)
    expect(page.locator(".xtick")).to_have_text(["2021", "2022", "2023"])
    sheets = pypdfium2.PdfDocument(page.pdf(format="A4"))
    words = {word for sheet in sheets for word in sheet.get_textpage().get_text_bounded().split()}
    assert {
        "2021",
        "2023",
        *(f"{cell}{n}" for cell in ("row", "verdict") for n in range(100)),
    } <= words


def test_back_leaves_a_table_filtered_as_its_box_says(opened, small_page):
    page, _ = opened(small_page)
    page.get_by_label("Search Long").press_sequentially("row42")
    page.goto("about:blank")
    page.go_back()
    expect(page.get_by_label("Search Long")).to_have_value("row42")
    expect(page.locator("tbody tr:visible")).to_have_count(1)


def test_a_swipe_over_a_chart_scrolls_the_page(opened, small_page, swipe):
    page, _ = opened(small_page, phone=True)
    swipe(page, page.locator(".plot"))
    page.wait_for_function("() => scrollY > 40")
    expect(page.locator(".xtick")).to_have_text(["2021", "2022", "2023"])


def test_users_text_stays_text(opened, tmp_path, odd_name):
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
    page, faults = opened(tmp_path / "page.html")
    for place in (".findings strong", "#s > p", "td", ".ytick", ".legendtext", ".annotation-text"):
        assert page.locator(place).first.text_content() == name
    assert faults == []
