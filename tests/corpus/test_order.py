"""The same records give the same results in any order, file split or format."""

from random import Random

import numpy as np
import polars as pl
import pytest

from embedflow.api import Run
from embedflow.corpus.articles import ShardTexts
from embedflow.corpus.convert import convert
from embedflow.corpus.demo import generate
from embedflow.engine.execution import run_in_process
from embedflow.optional import is_installed
from embedflow.settings.loading import load_settings
from embedflow.settings.model import CorpusSettings
from embedflow.stages.graph import DEFAULT_STUDIES, new_request

QUICK = {
    "vectors.dimensions": 16,
    "vectors.epochs": 2,
    "tfidf.grid": ["1k/1k"],
    "studies.paragraph_epochs": 1,
}
STUDIES = (*DEFAULT_STUDIES, "cutting", "lengths", "pairs", "landscape")
STUDIES += ("paragraphs",) if is_installed("gensim") else ()
WITH_FILES_OR_TIMES = {"skipped.csv", "stages.csv", "metrics.csv", "report.html"}


def with_ties():
    """Generated articles, and records that only their content can tell apart."""
    records = generate(articles=300, journals=5).to_dicts()
    for number, record in enumerate(records[:300]):
        record["id"] = str(number % 280)
        keywords, abstract = record["author_keywords"], record["abstract"] or ""
        equally_full = [
            {"id": f"copy {number}", "journal": record["journal"].upper()},
            {"author_keywords": [keyword.upper() for keyword in reversed(keywords)]},
            {"abstract": abstract[:150] + abstract[150:].replace("e", "a")},
            {"title": record["title"].upper(), "publisher": "Brill"},
            {"origin": "wos", "index_keywords": ["moss"] * len(record["index_keywords"])},
            {"journal": "Roofs"},
            {},
        ]
        if number < 70:
            records.append(record | equally_full[number % 7])
    # Namesakes, more than are compared at once; and a copy that fits either of two of them.
    namesake = records[100] | {"title": "Moss on roofs in the rain", "abstract": None}
    records += [namesake | {"doi": f"10.1000/{n % 20}", "id": f"n{n}"} for n in range(30)]
    records += [namesake | {"doi": None, "id": None, "author_keywords": ["moss"] * 9}]
    prefaces = records[101] | {"title": "Preface", "doi": None, "id": None}
    records += [prefaces | {"abstract": other["abstract"]} for other in records[110:116]]
    return pl.DataFrame(records, infer_schema_length=None)


def write_mixed(table, folder):
    """Shuffled, in files of several sizes and formats."""
    rows = Random(1).sample(range(len(table)), len(table))
    for number, own in enumerate(np.split(rows, [1, 60, 150, 200, 330])):
        part, path = table[own], folder / str(number)
        if number % 3 == 0:
            part.write_ndjson(path.with_suffix(".jsonl"))
        elif number % 3 == 1:
            cells = pl.col(pl.List(pl.String)).list.join("; ")
            part.with_columns(cells).write_csv(path.with_suffix(".csv"))
        else:
            part.write_parquet(path.with_suffix(".parquet"))


def run_on(folder, **more):
    request = new_request([folder], load_settings(overrides=QUICK), STUDIES, folder / "ws", **more)
    return run_in_process(request)


@pytest.fixture(scope="module")
def table():
    return with_ties()


@pytest.fixture(scope="module")
def plain(table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    table.write_parquet(folder / "all.parquet")
    return run_on(folder)


@pytest.fixture(scope="module", params=["reversed", "mixed"])
def other(request, table, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "reversed":
            table.reverse().write_parquet(folder / "all.parquet")
        else:
            write_mixed(table, folder)
            # As in a large corpus, everything is sorted through the disk.
            patch.setattr("embedflow.corpus.catalog.BATCH_RECORDS", 100)
            patch.setattr("embedflow.corpus.articles._SORTED_AT_ONCE", 64)
            patch.setattr("embedflow.text.shards._BYTES_AT_ONCE", 2000)
        return run_on(folder)


def test_the_result_files_are_the_same(plain, other):
    names = {path.name for path in plain.out.glob("[!.]*")} - WITH_FILES_OR_TIMES - {"run.json"}
    assert {"vectors.bin", "ranks.parquet", "kdr.parquet", "journal_map.csv", "gaps.csv"} <= names
    for name in names:
        assert (other.out / name).read_bytes() == (plain.out / name).read_bytes(), name
    assert plain.facts["select"]["skipped"]["duplicate"] > 70
    assert sorted(Run(other).skipped["reason"]) == sorted(Run(plain).skipped["reason"])


def test_the_models_are_the_same(plain, other):
    assert not plain.left_out
    about_files = {"ingest", "tokenize", "select", "report"}
    for stage in plain.facts.keys() - about_files:
        assert other.artifact(stage).files == plain.artifact(stage).files, stage
        assert other.facts[stage] == plain.facts[stage], stage


def test_the_answers_are_the_same(table, plain, other):
    def answers(record):
        finder, auditor = Run(record).finder(), Run(record).auditor()
        rows = table.head(12).select("author_keywords", "title", "abstract").rows()
        found = [finder.recommend(title, abstract) for _, title, abstract in rows]
        found += auditor.audit_all(table.head(12))
        return repr(found).replace(record.id, "")

    assert answers(other) == answers(plain)


def test_texts_in_blocks_are_those_of_the_articles(other, tmp_path, monkeypatch):
    monkeypatch.setattr("embedflow.corpus.articles.ROW_GROUP", 50)
    texts = ShardTexts.of(other)
    articles = pl.read_parquet(other.artifact("select").folder / "articles.parquet")
    pointers = articles["abstract_shard"], articles["abstract_row"]
    found = list(texts.text_blocks("abstract", *pointers, tmp_path))
    assert {len(block) for block in found[:-1]} == {50}
    assert pl.concat(found).equals(texts.texts("abstract", *pointers))


def test_a_change_to_journals_alone_leaves_the_tokens_as_they_are(table, plain, tmp_path):
    renamed = table.with_columns(pl.col("journal").str.reverse())
    renamed.write_parquet(tmp_path / "all.parquet")
    tokens = run_on(tmp_path, until=["vocabulary"]).artifact("vocabulary")
    assert tokens.digest == plain.artifact("vocabulary").digest


def test_convert_keeps_the_order_of_the_records(table, tmp_path):
    table = table.with_columns(origin=pl.lit("scopus"))
    table.write_parquet(tmp_path / "all.parquet")
    convert([tmp_path / "all.parquet"], tmp_path / "c.parquet", CorpusSettings())
    assert pl.read_parquet(tmp_path / "c.parquet")["title"].equals(table["title"])
