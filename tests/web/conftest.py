import threading
from contextlib import contextmanager

import httpx
import polars as pl
import pytest
import uvicorn

from embedflow.store.workspace import Workspace
from embedflow.web.app import create_app, listen


@contextmanager
def _served(workspace):
    server = uvicorn.Server(uvicorn.Config(create_app(Workspace(workspace)), log_level="warning"))
    with listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(scope="session")
def served():
    """A context manager that serves a workspace, and gives the URL."""
    return _served


@pytest.fixture(scope="session")
def app_url(demo_run):
    with _served(demo_run.layout.root) as url:
        yield url


@pytest.fixture(scope="session")
def client(app_url):
    with httpx.Client(base_url=app_url, trust_env=False, timeout=60) as client:
        yield client


@pytest.fixture(scope="session")
def article(demo_corpus):
    lengths = pl.col("author_keywords", "references").list.len()
    return pl.read_parquet(demo_corpus).filter(pl.all_horizontal(lengths > 4)).row(0, named=True)


@pytest.fixture(scope="session")
def manuscript_text(article):
    """As a file has it."""
    keywords, references = "; ".join(article["author_keywords"]), "\n".join(article["references"])
    parts = article["title"], "Abstract", article["abstract"], f"Keywords: {keywords}"
    return "\n\n".join([*parts, "References", references])


@pytest.fixture
def page(request, new_page):
    """Fails the test if the page's script does, or if it asks for anything from outside."""
    page, faults, urls = new_page(phone=getattr(request, "param", "") == "phone"), [], []
    page.on("pageerror", faults.append)
    page.on("console", lambda said: "Content Security" in said.text and faults.append(said.text))
    page.on("request", lambda request: urls.append(request.url))
    yield page
    page.context.close()
    assert not faults
    assert all(url.startswith("http://127.0.0.1:") for url in urls)


@pytest.fixture
def check_layout(page):
    """Nothing widens the page, and on a phone a finger can press every control."""

    def check():
        width = page.viewport_size["width"]
        page.wait_for_function(f"() => document.documentElement.scrollWidth <= {width}")
        controls = page.locator("button, summary, nav a").filter(visible=True)
        small = controls.evaluate_all(
            "all => all.filter(each => Math.min(each.offsetWidth, each.offsetHeight) < 44)"
            ".map(each => each.textContent)"
        )
        assert width > 390 or small == []

    return check
