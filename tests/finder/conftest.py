import polars as pl
import pytest

from embedflow.corpus.demo import generate
from embedflow.finder.finder import finder_of


@pytest.fixture(scope="session")
def finder(demo_run):
    return finder_of(demo_run)


@pytest.fixture(scope="session")
def unseen(demo_corpus):
    """Further articles of the demo corpus's journals."""
    known = pl.read_parquet(demo_corpus)["title"].to_list()
    return generate(articles=2000, journals=12).filter(~pl.col("title").is_in(known)).head(300)
