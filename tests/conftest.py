import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent

# Tests never touch the user's own home. Compiled kernels are kept, since they take a while.
os.environ.setdefault("NUMBA_CACHE_DIR", str(ROOT / ".kernel_cache"))
os.environ.setdefault("EMBEDFLOW_HOME", str(ROOT / ".home_cache"))
os.environ.pop("PREFECT_API_URL", None)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a server or a run go to one process, so that it is made once."""

    def group(item):
        return max({"user", "demo_run"} & {*item.fixturenames}, default=item.path.parent.name)

    # The longest groups start first.
    items.sort(key=lambda item: group(item) not in ("user", "faults"))
    for item in items:
        item.add_marker(pytest.mark.xdist_group(group(item)))


def pytest_runtest_setup(item):
    if os.name == "nt" and item.get_closest_marker("unix"):
        pytest.skip("needs Unix")
    for mark in item.iter_markers("needs"):
        pytest.importorskip(*mark.args)


@pytest.fixture(scope="session")
def shared():
    folder = Path(os.environ.get("EMBEDFLOW_SHARED", ROOT.parent / "shared"))
    if not folder.is_dir():
        pytest.skip("the shared folder is absent")
    return folder


@pytest.fixture(scope="session")
def demo_corpus(tmp_path_factory):
    """A Parquet file of generated articles. Read it only."""
    from embedflow.corpus.demo import generate

    path = tmp_path_factory.mktemp("demo") / "demo.parquet"
    generate(articles=1500, journals=12).write_parquet(path)
    return path


@pytest.fixture(scope="session")
def demo_run(demo_corpus, tmp_path_factory):
    """The record of a default run on `demo_corpus`, made without Prefect. Read it only."""
    from embedflow.engine.execution import run_in_process
    from embedflow.stages.graph import new_request

    return run_in_process(
        new_request([demo_corpus], workspace=tmp_path_factory.mktemp("workspace"))
    )


@pytest.fixture(scope="module")
def new_page():
    """Opens a tab of Chromium, on a desktop or on a phone."""
    from playwright.sync_api import expect, sync_playwright

    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))

        def opened(*, phone=False):
            size = {"width": 390, "height": 844} if phone else {"width": 1280, "height": 900}
            return browser.new_context(viewport=size, is_mobile=phone, has_touch=phone).new_page()

        yield opened
        browser.close()
