import numpy as np
import polars as pl
import pytest

from embedflow.engine.execution import Execution
from embedflow.settings.model import Settings
from embedflow.stages.graph import new_request


@pytest.fixture(scope="session")
def topics():
    """Four groups of words, which never meet in one article."""
    return [[f"{topic}{number}x" for number in range(25)] for topic in ("k", "m", "p", "z")]


@pytest.fixture(scope="session")
def topical_corpus(topics, tmp_path_factory):
    """Sorted by topic, as exports are."""
    random = np.random.default_rng(0)
    shares = 1 / np.arange(2, 27)
    records = [
        {
            "title": " ".join(random.choice(words, 6)),
            "abstract": " ".join(random.choice(words, 30, p=shares / shares.sum()))
            + " in the cities and a city",
        }
        for words in topics
        for _ in range(60)
    ]
    path = tmp_path_factory.mktemp("topics") / "corpus.parquet"
    pl.DataFrame(records).write_parquet(path)
    return path


@pytest.fixture
def run_vectors(topical_corpus, tmp_path):
    """Runs up to a stage of vectors, and gives its artifact."""

    def run(*, corpus=topical_corpus, workspace="ws", workers=None, stage="vectors", **vectors):
        name = vectors.pop("name", None)
        settings = Settings(vectors={"dimensions": 20, "epochs": 3} | vectors)
        request = new_request(
            [corpus], settings, workspace=tmp_path / workspace, until=[stage], name=name
        )
        with Execution(request, workers) as execution:
            for each in execution.stages:
                execution.run_stage(each.name)
            return execution.finish().artifact(stage)

    return run
