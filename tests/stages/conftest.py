import pytest

from embedflow.corpus.demo import generate
from embedflow.engine.execution import Execution, run_in_process
from embedflow.settings.loading import load_settings
from embedflow.stages.graph import new_request

QUICK = {"vectors.dimensions": 16, "vectors.epochs": 2, "tfidf.grid": ["1k/1k"]}


class Project:
    """A folder of two input files, and a workspace."""

    def __init__(self, folder):
        self.inputs, self.workspace = folder / "inputs", folder / "workspace"
        self.articles = generate(articles=330, journals=5)
        self.inputs.mkdir(exist_ok=True)
        self.articles[:150].write_parquet(self.inputs / "a.parquet")
        self.articles[150:300].write_parquet(self.inputs / "b.parquet")

    def request(self, settings=None, only=("journals",), **more):
        chosen = load_settings(overrides=QUICK | (settings or {}))
        return new_request([self.inputs], chosen, only, self.workspace, **more)

    def run(self, settings=None, **more):
        return run_in_process(self.request(settings, **more))

    def plan(self, settings=None, **more):
        return Execution(self.request(settings, **more)).plan()

    def ran(self, settings=None, **more):
        """The reason for each step that a run builds."""
        steps = self.run(settings, **more).stages
        return {step["stage"]: step["reason"] for step in steps if step["state"] == "ran"}


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="module")
def lasting_project(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("project"))
