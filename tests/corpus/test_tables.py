import csv
import gzip
import io

import openpyxl
import polars as pl
import pytest

from embedflow.corpus.readers.user_table import read_list_or_table, read_table
from embedflow.errors import InputError
from tests.corpus.records import read_records

ROWS = [
    ["Title", "Abstract", "Journal", "Year", "Author Keywords"],
    ["Moss on café roofs", 'It is "green", and wet.', "Roofs", "2020", "moss; rain"],
    ["Lichen on Müller’s wall", "It is grey.", "Walls", "2021", ""],
]
EXPECTED = [
    ["Moss on café roofs", 'It is "green", and wet.', "Roofs", 2020, ["moss", "rain"]],
    ["Lichen on Müller’s wall", "It is grey.", "Walls", 2021, []],
]


def saved(rows=ROWS, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def values(articles, fields=("title", "abstract", "journal", "year", "author_keywords")):
    return [[article[field] for field in fields] for article in articles]


WAYS = {
    "semicolons": saved(delimiter=";"),
    "tabs": saved(delimiter="\t"),
    "old Mac": saved(lineterminator="\r"),
    "BOM": saved().encode("utf-8-sig"),
    "UTF-16": saved(delimiter="\t").encode("utf-16"),
    "gzip": gzip.compress(saved().encode()),
    "separator line": "sep=;\n" + saved(delimiter=";"),
    "rows above": saved([["Title", 'My "export'], [], *ROWS]),
    "empty rows": saved([*ROWS[:2], [""] * 5, [], ROWS[2], [" "]]),
    "capitals": saved([[f" {name.upper()} " for name in ROWS[0]], *ROWS[1:]]),
    "reversed": saved([row[::-1] for row in ROWS]),
    "pasted together": saved(ROWS[:2]) + "\ufeff" + saved(ROWS[::2]),
    "Excel": workbook([["Notes"]], [[], ["", "Export"], *(["", *row] for row in ROWS)]),
    "two sheets": workbook(ROWS[:2], [ROWS[0], [*ROWS[2][:3], 2021.0]]),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_table_reads_the_same_however_it_is_saved(read, way):
    assert values(read(WAYS[way], "misnamed.ris")) == EXPECTED


def test_an_accent_far_into_a_plain_file_is_utf8(read):
    articles = read("title,notes\n" + f"Moss,{'x' * 100_000}\n" * 45 + "Café,x\n")
    assert articles[-1]["title"] == "Café"


def test_each_row_takes_the_first_filled_of_two_columns_with_one_name(read):
    table = pl.DataFrame({"Title": ["Moss", None], "title": ["Other", "Lichen"]})
    table = table.with_columns(Year=pl.Series([None, 2021]), year=pl.Series(["2020", None]))
    table.write_parquet(parquet := io.BytesIO())
    for content in (table.write_csv(), parquet.getvalue()):
        assert values(read(content), ("title", "year")) == [["Moss", 2020], ["Lichen", 2021]]


def test_a_guessed_code_page_is_named(write):
    articles, notes = read_records([write(saved().encode("cp1252"))])
    assert values(articles.to_dicts()) == EXPECTED
    assert "read as Windows-1252" in notes["reason"].item()


def test_the_encoding_can_be_stated(read):
    content = "title,year\nMech na střeše,2020\n".encode("cp1250")
    assert read(content, encoding="cp1250")[0]["title"] == "Mech na střeše"


def test_a_cell_may_exceed_the_csv_modules_limit(read):
    assert read(f"Title,References,Year\nMoss,{'x' * 200_000},2020\n")[0]["year"] == 2020


@pytest.mark.parametrize(
    ("header", "origin"),
    [
        ("Title,Abstract,Source title,Year,EID", "scopus"),
        ("Article Title,Abstract,Source Title,Publication Year,UT (Unique WOS ID)", "wos"),
        ("TI,AB,SO,PY,UT", "wos"),
        ("Title,Abstract,Source,Year,Work ID", "openalex"),
        ("display_name,abstract,host_venue.display_name,publication_year,id", "openalex"),
        ("title,abstract,primary_location.source.display_name,publication_year,id", "openalex"),
        (
            "About the data: one cell\nTitle,Abstract,Source title,PubYear,Publication ID",
            "dimensions",
        ),
        ("Title,Abstract,Source title/Anthology title,PubYear,Publication ID", "dimensions"),
        ("Title,Abstract,Source Title,Publication Year,Lens ID", "lens"),
        ("Title,Abstract,Source title,Publication Year,PUI", "embase"),
        ("Title,Abstract Note,Publication Title,Publication Year,Key", "other"),
    ],
)
def test_each_databases_column_names_are_known(read, header, origin):
    articles = read(f"{header}\nMoss,It grows.,Roofs,2020,k1\n")
    fields = ("title", "abstract", "journal", "year", "id", "origin")
    assert values(articles, fields) == [["Moss", "It grows.", "Roofs", 2020, "k1", origin]]


def test_scopus_rows_with_more_funding_columns_are_realigned(read):
    header = "Title,Funding Text 1,Publisher,ISSN,EID\n"
    articles = read(header + "Moss,a,b,Roof Press,189219,2-s2.0-1\n")
    fields = ("publisher", "issn", "id")
    assert values(articles, fields) == [["Roof Press", "0018-9219", "2-s2.0-1"]]


def test_a_row_with_shifted_cells_is_reported(write):
    path = write("title,journal,doi\nMoss,Roofs,\nMoss, lichen,Roofs,\n,Roofs,\n")
    articles, skipped = read_records([path])
    assert articles["title"].to_list() == ["Moss"]
    assert skipped.select("record", "reason").rows() == [
        (2, "malformed: 4 cells under 3 column names"),
        (3, "no title or abstract"),
    ]


def test_wos_tabs_have_no_quoting_and_a_tab_to_spare(read):
    rows = 'PT\tTI\tID\tPY\tEA\nJ\t"Moss" wins\tRAIN; ROOFS\t\tFEB 2026\t\nJ\t"Open\t\t2020\t\t\n'
    assert values(read(rows), ("title", "index_keywords", "year")) == [
        ['"Moss" wins', ["RAIN", "ROOFS"], 2026],
        ['"Open', [], 2020],
    ]


@pytest.mark.parametrize("date", ["Summer 1998", "03/04/1998", "1998.0", "19980403", "1,998"])
def test_the_year_is_found_in_any_date(read, date):
    assert read(f'title,date\nMoss,"{date}"\n')[0]["year"] == 1998


def test_mapped_columns_win_and_fill_no_other_field(read):
    columns = {"title": "Headline", "author_keywords": "keywords", "full_text": "Body"}
    (article,) = read("Title,Headline,Keywords,Body\nDr,Moss,rain,All of it\n", columns=columns)
    fields = (*columns, "undivided_keywords")
    assert values([article], fields) == [["Moss", ["rain"], "All of it", []]]


def test_parquet_may_have_other_types_and_nested_works(read):
    def parquet(**columns):
        content = io.BytesIO()
        pl.DataFrame(columns).write_parquet(content)
        return content.getvalue()

    flat = parquet(id=[7.0], title=["Moss"], year=[2020.0], keywords=[["a, b", None, " c"]])
    assert values(read(flat), ("id", "year", "undivided_keywords")) == [["7", 2020, ["a, b", "c"]]]
    nested = parquet(title=["Moss"], primary_location=[{"source": {"display_name": "Roofs"}}])
    assert read(nested)[0]["journal"] == "Roofs"


def test_a_users_table_keeps_all_its_columns(write):
    table = read_table(write("Our titles\n\nJOURNAL;Fee\nRoofs;100\nWalls;\n"))
    assert table.to_dict(as_series=False) == {"journal": ["Roofs", "Walls"], "Fee": ["100", None]}


def test_a_plain_list_keeps_its_commas(write, tmp_path):
    table = read_list_or_table(write("Roofs, Walls\n\nMosses\n"), ["journal"])
    assert table["journal"].to_list() == ["Roofs, Walls", "Mosses"]
    with pytest.raises(InputError, match="cannot be opened"):
        read_list_or_table(tmp_path / "absent.txt", ["journal"])
