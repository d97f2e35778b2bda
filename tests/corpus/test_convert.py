import json
import subprocess
import sys

import polars as pl
import pytest

from embedflow.cli.main import main
from embedflow.corpus.articles import ShardTexts, shard_files
from embedflow.corpus.convert import convert
from embedflow.corpus.schema import ARTICLE, keyword_lists
from embedflow.engine.execution import run_in_process
from embedflow.errors import InputError
from embedflow.settings.model import CorpusSettings, Settings
from embedflow.stages.graph import new_request

SCOPUS = """Title,Source title,DOI,Index Keywords,EID
Moss on roofs,Roofs,10.1000/moss,Bryophyta; Rain,2-s2.0-1
Erratum: Lichen,Walls,,,2-s2.0-2
,Walls,,,2-s2.0-3
"""
WOS = (
    "FN x\nVR 1.0\nPT J\nTI MOSS ON ROOFS\nAB It grows.\nID WET\nDI 10.1000/moss\nUT WOS:1\nER\nEF"
)
LISTS = [("index", "scopus", ["Bryophyta", "Rain"]), ("index", "wos", ["WET"])]


@pytest.fixture
def exports(write):
    write(WOS, "exports/wos.txt")
    write("About", "exports/README.md")
    return write(SCOPUS, "exports/scopus.csv").parent


def test_convert_merges_databases_and_says_what_it_found(exports, capsys):
    out = exports / "corpus.parquet"
    for _ in range(2):  # the second time, its own outputs lie among the inputs
        assert main(["convert", str(exports), "--out", str(out)]) == 0
        table = pl.read_parquet(out)
        assert table.schema == ARTICLE
        assert table.select("type", "abstract", "journal", "origin").rows() == [
            ("erratum", None, "Walls", "scopus"),
            (None, "It grows.", "Roofs", "scopus"),
        ]
    assert sorted(keyword_lists(table).drop("row").rows()) == LISTS
    assert pl.read_csv(exports / "corpus.skipped.csv")["record"].to_list() == [1, 3]
    printed = capsys.readouterr().out
    for words in ("Scopus CSV (3)", "Passed over README.md", "50.0%", "tick Abstract"):
        assert words in printed


def test_convert_knows_its_own_report_of_a_file_with_an_accent(write, tmp_path):
    export = write(SCOPUS, "Müller.csv")
    for _ in range(2):
        converted = convert([export], tmp_path / "corpus.parquet", CorpusSettings())
    assert pl.read_csv(converted.skipped)["file"].to_list() == [str(export)]


def test_a_converted_table_converts_to_itself(exports, tmp_path):
    first, second = tmp_path / "first.parquet", tmp_path / "second.parquet"
    convert([exports], first, CorpusSettings())
    convert([first], second, CorpusSettings())
    assert pl.read_parquet(first).equals(pl.read_parquet(second))


def test_convert_replaces_no_file_of_the_users(exports, write):
    own = exports / "own.parquet"
    pl.DataFrame({"title": ["Mine"]}).write_parquet(own)
    with pytest.raises(InputError, match="did not write it"):
        convert([exports], own, CorpusSettings())
    assert pl.read_parquet(own).rows() == [("Mine",)]


def test_a_mapped_column_that_no_file_has_is_an_error(exports, tmp_path):
    with pytest.raises(InputError, match="'Jurnal', but no table"):
        convert([exports], tmp_path / "c.parquet", CorpusSettings(columns={"journal": "Jurnal"}))


def test_convert_imports_no_prefect(exports, tmp_path):
    code = (
        "import sys; from embedflow.cli.main import main; main(); print('prefect' in sys.modules)"
    )
    command = [sys.executable, "-c", code, "convert", exports, "--out", tmp_path / "c.parquet"]
    assert subprocess.run(command, capture_output=True, text=True).stdout.endswith("False\n")


def test_the_stages_point_at_the_right_texts(exports, tmp_path):
    request = new_request(
        [exports], Settings(), workspace=tmp_path / "workspace", until=("select",)
    )
    run = run_in_process(request)
    texts = ShardTexts([file for part in run.parts("ingest") for file in shard_files(part.folder)])
    selected = run.artifact("select")
    articles = pl.read_parquet(selected.folder / "articles.parquet")
    lists = pl.read_parquet(selected.folder / "keyword_lists.parquet")
    assert (
        texts.texts("abstract", articles["abstract_shard"], articles["abstract_row"]).item()
        == "It grows."
    )
    assert (
        texts.texts("full_text", articles["full_text_shard"], articles["full_text_row"]).item()
        is None
    )
    keywords = texts.keywords(lists["shard"], lists["list"])
    assert sorted(lists.select("source", "origin", keywords).rows()) == LISTS
    assert selected.facts["skipped"] == {"duplicate": 1, "erratum": 1, "no title or abstract": 1}


@pytest.mark.shared
def test_every_real_export_reads_as_expected(shared, tmp_path):
    for case in json.loads((shared / "exports/expected.json").read_text(encoding="utf-8")):
        convert([shared / "exports" / case["path"]], tmp_path / "c.parquet", CorpusSettings())
        table = pl.read_parquet(tmp_path / "c.parquet")
        first = table.row(0, named=True)
        # The expected values count repositories as journals.
        hosted = (table["source_kind"] == "repository").sum()
        if hosted:
            case["n_without_journal"] += hosted
            case["first_journal"] = (
                None if first["source_kind"] == "repository" else case["first_journal"]
            )
        found = {
            "n_records": table.height,
            "n_with_abstract": table["abstract"].count(),
            "n_without_journal": table["journal"].null_count(),
            "n_with_author_keywords": (table["author_keywords"].list.len() > 0).sum(),
            "n_with_index_keywords": (table["index_keywords"].list.len() > 0).sum(),
            **{key: first[key.removeprefix("first_")] for key in case if key.startswith("first_")},
        }
        assert {k: v or None for k, v in found.items()} == {k: case[k] or None for k in found}
        assert not table["abstract"].str.contains("©").any(), case["path"]
