import polars as pl
import pytest

from embedflow.corpus.demo import generate
from embedflow.finder.finder import finder_of


@pytest.fixture(scope="session")
def finder(demo_run):
    return finder_of(demo_run)


@pytest.fixture(scope="session")
def unseen(demo_corpus, finder):
    """Further articles of the demo corpus's journals. The few that are refused come last."""
    known = pl.read_parquet(demo_corpus)["title"].to_list()
    new = generate(articles=2000, journals=12).filter(~pl.col("title").is_in(known)).head(300)
    whole, titles = (
        pl.Series([not answer.good_match for answer in finder.recommend_all(some, top=1)])
        for some in (new, new.select("title"))
    )
    return new.drop("references").sort(whole | titles, maintain_order=True)
