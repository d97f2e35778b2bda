import shutil
import threading
from contextlib import contextmanager

import pytest
import uvicorn
from playwright.sync_api import sync_playwright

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


@pytest.fixture(scope="module")
def app_url(demo_run):
    with _served(demo_run.layout.root) as url:
        yield url


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    """Fails the test if the page's script does, or if it asks for anything from outside."""
    page, faults, urls = browser.new_page(), [], []
    page.on("pageerror", faults.append)
    page.on("console", lambda said: "Content Security" in said.text and faults.append(said.text))
    page.on("request", lambda request: urls.append(request.url))
    yield page
    page.close()
    assert not faults
    assert all(url.startswith("http://127.0.0.1:") for url in urls)
