"""Lists with the databases' own headers, and invented journals."""

import json

import openpyxl
import polars as pl
import pytest

from embedflow.corpus.articles import Selected
from embedflow.corpus.demo import generate
from embedflow.engine.execution import run_in_process
from embedflow.errors import InputError
from embedflow.journals.facts import values
from embedflow.journals.facts.lists import read_list
from embedflow.journals.facts.matching import facts_table
from embedflow.journals.facts.profile import in_words, profile_of
from embedflow.journals.facts.table import JournalFacts, with_facts
from embedflow.journals.sizes import JournalSizes
from embedflow.settings.loading import load_settings, parse_assignments
from embedflow.stages.graph import new_request

JOURNALS = pl.DataFrame(
    {
        "journal": ["Soil & Water", "Bone Review", "Moss", "Tides"],
        "spellings": [["SOIL AND WATER"], [], [], []],
        "issns": [["0000-0019"], ["0000-006X"], [], ["0000-0035"]],
        "publisher": ["Elsevier", "Bone Society", None, "Wiley"],
        "articles": [1200, 30, 1, 40],
        "first_year": [2015, 2020, None, 2019],
        "last_year": [2024, 2020, None, 2021],
    }
)
LISTS = {
    "doaj.csv": "Journal title,URL in DOAJ,Journal ISSN (print version),"
    "Journal EISSN (online version),Publisher,"
    "Average number of weeks between article submission and publication,APC,APC amount,"
    "Has other fees\n"
    "Soil and Water Letters,u,,0000-0019,Pergamon,14,Yes,2190 EUR; 2590 USD,No\n"
    "Bone Review,u,,0000-0027,Bone Soc.,30,No,,Yes\n"
    "Tides,u,,0000-0043,Another Press,9,No,,No\n",
    "scimagojr 2024.csv": "Rank;Sourceid;Title;Type;Issn;Publisher;Open Access;"
    "Open Access Diamond;SJR;SJR Quartile;Total Docs. (2024);Publisher;Coverage;Categories\n"
    '1;1;"Soil &amp; Water";journal;"00000019";"E";No;No;1,5;Q2;9;"E";"1990-2025";'
    '"Soil (Q2); Water (Q1)"\n'
    '2;2;"Moss (Basel)";journal;"00000051, 00000078";"Fern &amp; Co";Yes;Yes;0,1;-;0;'
    '"Fern &amp; Co";"2001-2021";"Botany"\n',
    "Social Sciences Citation Index (SSCI).csv": '"Journal title","ISSN","eISSN","Publisher name",'
    '"Web of Science Categories"\n"SOIL AND WATER","0000-0019","","PERGAMON","Soil"\n',
    "sources.json": json.dumps(
        {
            "meta": {"count": 1},
            "results": [
                {
                    "display_name": "Tides",
                    "issn": ["0000-0035"],
                    "is_oa": False,
                    "is_in_doaj": False,
                    "apc_prices": [{"price": 3000, "currency": "GBP"}],
                    "apc_usd": 3800,
                    "host_organization_name": "Wiley",
                }
            ],
        }
    ),
}


def facts_from(folder, lists):
    for name, text in lists.items():
        if text is not None:
            (folder / name).write_text(text, encoding="utf-8")
    return facts_table(JOURNALS, {name: read_list(folder / name, name) for name in lists})


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("2190 EUR; 2590 USD", {"EUR": 2190, "USD": 2590}),
        ("EUR 2190, USD 2,590", {"EUR": 2190, "USD": 2590}),
        ("1.800", {"": 1800}),
        ("1,800", {"": 1800}),
        ("€ 1.800,-", {"EUR": 1800}),
        ("1.800,50 €", {"EUR": 1800.5}),
        ("US$1,800.50 + VAT", {"USD": 1800.5}),
        ("CHF 2'600", {"CHF": 2600}),
        ("Rp 1.500.000", {"IDR": 1_500_000}),
        ("$500–$900", {"USD": 900}),
        ("5000000 IRR", {"IRR": 5_000_000}),
        *((free, {"": 0}) for free in ("0", "0 USD", "No", "free", "No APC")),
        *((unknown, None) for unknown in ("", "-", "n/a", "Yes", "ask", "50 USD per page")),
    ],
)
def test_prices(cell, expected):
    assert values.prices(cell) == expected
    assert expected is None or values.prices(values.written(expected)) == expected


@pytest.mark.parametrize("order", [1, -1])
def test_each_fact_comes_from_the_best_source_whatever_the_order(tmp_path, order):
    table, summary = facts_from(tmp_path, dict(list(LISTS.items())[::order]))
    rows = with_facts(JOURNALS, table).iter_rows(named=True)
    assert [in_words(profile_of(row)).split(" · ") for row in rows] == [
        [
            "ISSN 0000-0019",
            "Elsevier",
            "1,200 articles of 2015–2024 in the corpus",
            "open access (DOAJ)",
            "fee 2,190 EUR or 2,590 USD (DOAJ)",
            "14 weeks to publication (DOAJ)",
            "Q1 (Scimago 2024)",
            "in DOAJ, Scopus, SSCI (DOAJ, Scimago 2024, Web of Science)",
        ],
        [
            "ISSN 0000-006X",
            "Bone Soc.",
            "30 articles of 2020 in the corpus",
            "open access (DOAJ)",
            "no publication fee (DOAJ, which lists other fees)",
            "30 weeks to publication (DOAJ)",
            "in DOAJ (DOAJ)",
        ],
        [
            "ISSN 0000-0051, 0000-0078",
            "Fern & Co",
            "1 article in the corpus",
            "open access (Scimago 2024)",
            "no publication fee (Scimago 2024)",
        ],
        [
            "ISSN 0000-0035",
            "Wiley",
            "40 articles of 2019–2021 in the corpus",
            "not fully open access (OpenAlex)",
            "fee 3,000 GBP or 3,800 USD for open access (OpenAlex)",
        ],
    ]
    assert summary["notes"][:3] == [
        "Journal facts: 4 of 4 journals matched.",
        "doaj.csv (DOAJ): 1 by ISSN and 1 by name; 1 of its 3 rows are not used.",
        "doaj.csv: not matched, since the name may be another journal's: Tides.",
    ]


@pytest.mark.parametrize("name", ["own.csv", "own.xlsx"])
def test_the_users_table_wins_where_it_says_something(tmp_path, name):
    rows = [
        ["Our journals", None, None, None],
        ["JOURNAL NAME", "Open access", "APC (€)", "Scopus"],
        ["soil and water", "N", "1.800", None],
        ["Bone Review", None, "ask", "x"],
    ]
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "own.xlsx")
    (tmp_path / "own.csv").write_text(
        "\n".join(";".join(cell or "" for cell in row) for row in rows), encoding="utf-8-sig"
    )
    table, summary = facts_from(tmp_path, {"doaj.csv": LISTS["doaj.csv"], name: None})
    assert table.select("oa", "oa_source", "fee", "index").rows() == [
        (False, name, "1800 EUR", ["DOAJ"]),
        (True, "DOAJ", "0", ["Scopus", "DOAJ"]),
        (None, None, None, None),
        (None, None, None, None),
    ]
    assert f"{name}: not understood in APC (€), and so unknown: ask." in summary["notes"]


def test_unknown_facts_are_not_worded():
    assert in_words(profile_of(JOURNALS.row(2, named=True))) == "1 article in the corpus"


@pytest.mark.parametrize(
    ("text", "message"),
    [("journal,colour\nMoss,green\n", "no column of journal facts"), ("a,fee\n1,2\n", "or issn")],
)
def test_a_table_that_cannot_serve_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=f"own.csv .*{message}"):
        facts_from(tmp_path, {"own.csv": text})


def test_a_comma_in_a_files_name_does_not_split_it():
    given = parse_assignments(["journals.facts=doaj.csv,sjr Geography, Planning.csv"])
    names = [path.name for path in load_settings(overrides=given).journals.facts]
    assert names == ["doaj.csv", "sjr Geography, Planning.csv"]


def test_changing_the_facts_reruns_them_alone(tmp_path):
    articles, inputs = generate(articles=60, journals=3), tmp_path / "inputs"
    inputs.mkdir()
    articles.write_parquet(inputs / "articles.parquet")
    name = articles["journal"][0]
    sizes = f'journal,year,articles\n"{name}",2020,"1,200"\n"{name}",2021,7\nOther,2020,9\n'
    (inputs / "own.journal-sizes.csv").write_text(sizes)

    def run(fee):
        (inputs / "fees.csv").write_text(f'Title,Fee\n"{name}",{fee}\n')
        settings = load_settings(overrides={"journals.facts": [inputs / "fees.csv"]})
        until = ["journal facts", "journal sizes"]
        return run_in_process(
            new_request([inputs], settings, ["finder"], tmp_path / "w", until=until)
        )

    run("10 USD")
    second = run("2000 USD")
    assert [s["stage"] for s in second.stages if s["state"] == "ran"] == ["journal facts"]
    assert [file["path"] for file in second.inputs] == [str(inputs / "articles.parquet")]
    row = Selected.of(second).journals()["journal"].index_of(name)
    assert JournalFacts.of(second).table()["fee"][row] == "2000 USD"
    assert JournalSizes.of(second).table().rows() == [(row, 2020, 1200), (row, 2021, 7)]


@pytest.mark.shared
def test_real_lists_are_understood_whole(shared):
    paths = [p for p in (shared / "journal-tables").iterdir() if p.name != "sources.json"]
    lists = {path.name: read_list(path, path.name) for path in paths}
    assert not any(each.unread for each in lists.values())
    assert all(each.source != name for name, each in lists.items())
    assert "8000 PLN; 2400 EUR" in lists["doaj-9-rows.csv"].rows["fee"]
    assert lists["wos-ssci.csv"].rows["index"].to_list() == [["SSCI"]] * 300
    assert lists["openalex-source-nature.json"].rows["fee"][0].startswith("9750 EUR; 11690 USD")
