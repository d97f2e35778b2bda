from types import SimpleNamespace

import polars as pl
import pytest

from embedflow.corpus.demo import generate
from embedflow.engine.execution import run_in_process
from embedflow.report.results import Results
from embedflow.settings.loading import load_settings
from embedflow.stages.graph import new_request

QUICK = {"vectors.dimensions": 24, "vectors.epochs": 3, "studies.cost_articles": 10}


@pytest.fixture(scope="session")
def odd_name():
    """A journal's name that is markup in HTML, plotly, markdown, matplotlib and a spreadsheet."""
    return "=Études $x^$ | [a](b) & <a href='x'>Co</script>"


@pytest.fixture(scope="session")
def report_run(tmp_path_factory):
    """Run some studies on these articles, with small vectors."""

    def run(articles, only=("journals", "keywords")):
        folder = tmp_path_factory.mktemp("report")
        articles.write_parquet(folder / "private-name.parquet")
        settings = load_settings(overrides=QUICK)
        request = new_request(
            [folder / "private-name.parquet"], settings, only, folder / "workspace"
        )
        return run_in_process(request)

    return run


@pytest.fixture(scope="session")
def mapped_run(report_run):
    articles = generate(600, journals=9)
    keywords = pl.col("author_keywords")
    repeating = articles.tail(5).with_columns(keywords.list.concat(keywords))
    articles = pl.concat([articles.head(-5), repeating, articles.head(3)])
    return report_run(articles, ("journals", "keywords", "landscape", "pairs"))


@pytest.fixture
def results_in(tmp_path):
    """The results of stages with these facts, whose files are all in `tmp_path`."""

    def results(facts):
        stored = {
            stage: SimpleNamespace(folder=tmp_path, facts=own) for stage, own in facts.items()
        }
        outputs = SimpleNamespace(artifact=stored.get, has=stored.__contains__)
        return Results(outputs, facts, load_settings())

    return results


@pytest.fixture(scope="module")
def opened(new_page):
    """Gives the drawn page, with a list of its errors and its requests for anything else."""

    def open_page(path, **device):
        page, faults = new_page(**device), []
        page.on("pageerror", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda asked: asked.url != path.as_uri() and faults.append(asked.url))
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-drawn]", timeout=120_000)
        return page, faults

    return open_page


@pytest.fixture
def swipe():
    """Draws a finger upwards over the middle of an element."""

    def over(page, element):
        box, session = element.bounding_box(), page.context.new_cdp_session(page)
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        for step, kind in enumerate(["touchStart", *["touchMove"] * 8, "touchEnd"]):
            points = [] if kind == "touchEnd" else [{"x": x, "y": y - 14 * step}]
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    return over
