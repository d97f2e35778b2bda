import gzip
import io
import zipfile

import openpyxl
import pytest

from embedflow.corpus.discovery import discover
from embedflow.corpus.readers.source import RECORD_LIMIT
from embedflow.errors import InputError
from tests.corpus.records import read_records

GOOD = "title,year\nMoss,2020\n"
ARTICLE = "<PubmedArticleSet>\n<PubmedArticle>"

DAMAGED = {
    "quote": (GOOD + '"Lichen on\nwa', "line 3: the file is cut short"),
    "row": (GOOD + "Lich", "line 3: the file is cut short"),
    "RIS": ("TY  - JOUR\nTI  - Moss\nER  - \nTY  - JOUR\nTI  - Lich", "line 4: the file is cut"),
    "WoS": ("FN x\nVR 1.0\nPT J\nTI Mo", "line 3: the file is cut short"),
    "MEDLINE": ("PMID- 1\nTI  - Moss\nSO  - x\n\nPMID- 2\nTI  - Li", "line 5: the file is cut"),
    "BibTeX": ("@article{a,\ntitle={Moss}}\n@article{b,\ntitle={Li", "line 3: the file is cut"),
    "JSON Lines": ('{"title": "Moss"}\n{"title": "Li', "line 2: the file is cut short"),
    "JSON array": ('[{"title": "Moss"},\n', "line 2: the file is cut short"),
    "bad JSON": ('{"title": "Moss"}\n{"title": "Li",}\n', "line 2: invalid JSON"),
    "XML": (ARTICLE, "line 2: the XML is damaged"),
    "gzip": (gzip.compress(GOOD.encode())[:-9], "the gzip stream stops"),
    "Parquet": (b"PAR1" + bytes(50), "Parquet file is damaged"),
    "workbook": (b"PK\x03\x04" + bytes(50), "workbook is damaged"),
    "empty": ("", "an empty file"),
    "login page": ("<!DOCTYPE html><html>Sign in</html>", "a web page"),
    "no text fields": ("Authors,Year,Source title,EID\nA,2020,Roofs,1\n", "tick Abstract"),
    "by row": ("TITLE,Moss\nSOURCE TITLE,Roofs\nABSTRACT,It grows.\n", "by column"),
    "deep JSON": ('{"title": ' + "[" * 200_000, "nested"),
    "deep field": ('{"title": ' + "[" * 200 + "]" * 200 + "}", "nested"),
    "deep XML": (ARTICLE + "<a>" * 5000, "too deep"),
}


@pytest.mark.parametrize("kind", DAMAGED)
def test_a_damaged_file_stops_with_its_name_place_and_cause(write, kind):
    content, message = DAMAGED[kind]
    with pytest.raises(InputError, match=rf"bad\.csv: .*{message}"):
        read_records([write(GOOD, "good.csv"), write(content, "bad.csv")])


def test_a_damaged_file_can_be_skipped_and_is_then_reported(write):
    files = [write(GOOD, "good.csv"), write(GOOD + '"Li', "bad.csv")]
    articles, skipped = read_records(files, skip_unreadable=True)
    assert articles["file"].to_list() == ["good.csv"]
    assert skipped["file"].to_list() == ["bad.csv"]


@pytest.mark.parametrize("start", [GOOD, "TY  - JOUR\nAB  - ", '{"title": "', ARTICLE + "<a>"])
def test_an_endless_record_is_refused(write, start):
    with pytest.raises(InputError, match=r"over the limit|XML is damaged"):
        read_records([write(start + "x" * (RECORD_LIMIT + 1))])


def test_a_sheet_with_a_far_cell_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1000000"] = "title", "x"
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(InputError, match="1,000,000 rows and 16,384 columns"):
        read_records([tmp_path / "far.xlsx"])


def test_bystanders_in_a_folder_are_listed_and_passed_over(write, tmp_path):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as members:
        members.writestr("notes.txt", "Some thoughts")
    bystanders = {
        "README": "Title\nAbout this folder",
        "paper": b"%PDF-1.7\n\xff\xfe",
        "notes.txt": "Abstract\nSome thoughts\n",
        "fees.csv": "journal,fee\nRoofs,100\n",
        "settings.json": '{"colour": "green"}',
        "exports.zip": archive.getvalue(),
        "blob": bytes(range(256)),
    }
    for name, content in {**bystanders, "good.csv": GOOD, ".hidden.csv": GOOD}.items():
        write(content, name)
    articles, skipped = read_records([tmp_path])
    assert articles.height == 1
    assert sorted(skipped["file"]) == sorted(bystanders)


def test_discovery_takes_each_file_once_and_avoids_its_own_folders(write, tmp_path):
    files = [write(GOOD, "a [1].csv"), write(GOOD, "more/b.csv")]
    write('{"files": {"journals.csv": []}}', "results/.embedflow-results.json")
    write(GOOD, "results/journals.csv")
    (tmp_path / "more/loop").symlink_to(tmp_path)
    assert discover([tmp_path, files[0]]).files == files
    assert discover([f"{tmp_path}/*/*.csv"]).files == files[1:]
    with pytest.raises(InputError, match="matches no file"):
        discover([tmp_path / "absent*.csv"])
