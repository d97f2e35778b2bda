from types import SimpleNamespace

import polars as pl
import pytest

from embedflow.corpus.catalog import load_catalog
from embedflow.corpus.ingest import ingest
from embedflow.corpus.select import Rules, select
from embedflow.settings.model import CorpusSettings
from tests.corpus.records import read_records


@pytest.fixture
def write(tmp_path):
    def write(content, name="export.txt"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def read(write):
    """The articles of a file with this content, none of which may be skipped."""

    def read(content, name="export.txt", **settings):
        articles, skipped = read_records([write(content, name)], **settings)
        assert skipped.is_empty()
        return articles.drop("file").to_dicts()

    return read


@pytest.fixture
def choose(tmp_path_factory):
    """The selection from files of these records, which must account for every one."""

    def choose(*files, **rules):
        folder = tmp_path_factory.mktemp("ingested")
        ingested = []
        for number, records in enumerate(files):
            path = folder / f"{number}.parquet"
            pl.DataFrame(records, infer_schema_length=None).write_parquet(path)
            ingested.append(
                (folder / str(number), ingest([path], folder / str(number), CorpusSettings()))
            )
        selection = select(load_catalog(ingested, {}), Rules(**rules))
        articles, lists = map(pl.concat, zip(*selection.batches(), strict=True))
        assert articles.height + selection.skipped.height == sum(map(len, files))
        return SimpleNamespace(**vars(selection), articles=articles, lists=lists)

    return choose
