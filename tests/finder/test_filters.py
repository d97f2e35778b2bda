import openpyxl
import polars as pl
import pytest

from embedflow.errors import InputError
from embedflow.finder.filters import JournalFilter

JOURNALS = pl.DataFrame(
    {
        "journal": ["Soil & Water", "Energy, Land and Law", "The Bone Review", "Moss"],
        "spellings": [["SOIL AND WATER", "Soil Water J"], [], [], []],
        "issns": [["0000-0019"], [], ["0000-006X", "0000-0027"], []],
        "publisher": ["Elsevier", "Springer Nature", "Moss Society Ltd", None],
        "last_year": [2024, 2010, 2020, None],
    }
)
ROWS = [("Soil and Water", 2500, "Yes"), ("ENERGY, LAND AND LAW", 900.5, "yes"), ("Moss", 0, "no")]
TABLES = {
    "plain": "journal,apc,oa\nSoil and Water,2500,Yes\n"
    '"Energy, Land and Law",900.5,yes\nMoss,0,no\n',
    "european": "Our list\n\nJournal;APC;OA\nSoil and Water;2.500,00 €;Yes\n;;\n"
    "Energy, Land and Law;900,50 €;YES\nMoss;0;no\n",
    "by issn": "ISSN\tTitle\tApc\tOA\n00000019\tRenamed\t$2,500\tyes\n"
    "\tEnergy, Land and Law\t$900.50\tyes\n\tMoss\t$0\tno\n",
}


def passing(**parts):
    return JournalFilter(**parts).select(JOURNALS).journals.tolist()


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ({}, [0, 1, 2, 3]),
        ({"publishers": ["PERGAMON-ELSEVIER SCIENCE LTD", "Palgrave"]}, [0, 1]),
        ({"publishers": "moss soc"}, [2]),
        ({"publishers": ["Elsevier, Springer"]}, [0, 1]),
        ({"publishers": ["elsevier and Moss Society, Ltd"]}, [0, 2]),
        ({"journals": ["soil water j.", "0000006x", " moss "]}, [0, 2, 3]),
        ({"journals": ["Bone Review"]}, [2]),
        ({"active_since": 2020}, [0, 2]),
        ({"active_since": 2020, "publishers": ["elsevier"]}, [0]),
    ],
)
def test_filters(parts, expected):
    assert passing(**parts) == expected


@pytest.mark.parametrize("kind", [*TABLES, "excel"])
def test_a_table_means_the_same_however_it_is_saved(kind, tmp_path):
    path = tmp_path / "table"
    if kind == "excel":
        book = openpyxl.Workbook()
        for row in [("Source title", "APC", "OA"), *ROWS]:
            book.active.append(row)
        book.save(path)
    else:
        path.write_text(TABLES[kind], encoding="utf-8-sig")
    assert passing(table=path) == [0, 1, 3]
    assert passing(table=path, where=["apc <= 2,000"]) == [1, 3]
    assert passing(table=path, where=["oa=yes", "APC>1000"]) == [0]
    assert passing(table=path, where=["apc=900.5"]) == [1]
    assert passing(table=path, where=["oa != YES"]) == [3]


def test_a_plain_list_reports_what_it_cannot_place(tmp_path):
    path = tmp_path / "desk.txt"
    path.write_text("Energy, Land and Law\r\n\r\n0000-0027\r\nMoos\r\n")
    selection = JournalFilter(table=path).select(JOURNALS)
    assert selection.journals.tolist() == [1, 2]
    assert selection.notes == ("Not among the candidates: Moos. Did you mean Moss?",)


def test_doubtful_numbers_are_reported():
    table = pl.DataFrame({"journal": ["Moss", "Bone Review"], "words": ["2,345", "ask"]})
    selection = JournalFilter(table=table, where=["words>100"]).select(JOURNALS)
    assert selection.journals.tolist() == [3]
    assert "comma of 2,345" in selection.notes[0]
    assert "not known are left out: 1" in selection.notes[1]


FACTS = JOURNALS.with_columns(
    oa=pl.Series([True, False, None, True]),
    fee=pl.Series(["2190 EUR; 2590 USD", "4000 PLN", None, "0"]),
    weeks=pl.Series([12.0, 30.0, None, 20.0]),
    quartile=pl.Series([1, 2, 3, None]),
    index=pl.Series([["Scopus", "SSCI"], ["Scopus"], None, ["DOAJ"]]),
)
AS_TYPED = JOURNALS.select(
    "journal",
    "publisher",
    pl.Series("Open Access", ["Y", "hybrid", "n/a", "TRUE"]),
    pl.Series("APC", ["€2.190 / $2,590", "4 000 zł", None, "none"]),
    pl.Series("Weeks", ["12", "30 weeks", "?", "20"]),
    pl.Series("Quartile", ["Q1", "q2", "3", "-"]),
    pl.Series("Indexed in", ["scopus, ssci", "SCOPUS", None, "DOAJ"]),
)


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("oa=yes", [0, 3]),
        ("Open Access = TRUE", [0, 3]),
        ("oa=N", [1]),
        ("oa!=y", [1]),
        ("fee<=2000", [1, 3]),
        ("fee<=2200", [1, 3]),
        ("apc<=2.200 EUR", [0, 1, 3]),
        ("fee<£500", [3]),
        ("fee=0", [3]),
        ("apc=no", [3]),
        ("apc=yes", [0, 1]),
        ("weeks<=20", [0, 3]),
        ("quartile<=2", [0, 1]),
        ("quartile<=Q2", [0, 1]),
        ("quartile=Q1,Q3", [0, 2]),
        ("quartile!=Q1", [1, 2]),
        ("Q1", [0]),
        ("index=ssci", [0]),
        ("index=WoS,DOAJ", [0, 3]),
        ("index!=SSCI", [1, 3]),
        ("publisher=Elsevier;Springer", [0, 1]),
        ("publisher!=Elsevier", [1, 2]),
    ],
)
def test_a_condition_means_the_same_on_the_facts_and_on_a_table(condition, expected):
    assert JournalFilter(where=[condition]).select(FACTS).journals.tolist() == expected
    assert passing(table=AS_TYPED, where=[condition]) == expected


def test_a_fee_limit_says_its_currency_and_what_it_left_out():
    assert JournalFilter(where=["fee<=2000"]).select(FACTS).notes == (
        "fee<=2000 is taken to be in USD.",
        "Fees converted to USD at rough rates of 2024: 1.",
        "Journals whose fee is not known are left out: 1.",
    )


def test_a_table_and_the_facts_are_asked_together():
    desk = pl.DataFrame({"journal": ["Moss", "Soil & Water", "Bone Review"], "desk": list("YYN")})
    chosen = JournalFilter(table=desk, where=["desk=yes", "weeks<15"]).select(FACTS)
    assert chosen.journals.tolist() == [0]


def test_the_facts_speak_where_the_table_does_not(tmp_path):
    path = tmp_path / "wos-ssci.csv"
    path.write_text("Title,Web of Science Categories,Fee\nMoss,x,\nSoil & Water,x,5\n")
    where = ["index=SSCI", "fee<=100", "weeks<=20"]
    assert JournalFilter(table=path, where=where).select(FACTS).journals.tolist() == [0, 3]


def test_a_fee_may_be_in_another_column_than_the_one_that_says_there_is_one():
    table = JOURNALS.select("journal").with_columns(
        pl.Series("APC", ["Yes", "Yes", "Yes", "No"]),
        pl.Series("APC amount", ["1.800", "2.400", None, None]),
    )
    assert passing(table=table, where=["apc<=2000"]) == [0, 3]


def test_other_columns_are_read_by_their_own_marks():
    table = JOURNALS.select("journal", sjr=pl.Series(["4,584", "0,25", "1,200", "-"]))
    assert passing(table=table, where=["sjr>1.5"]) == passing(table=table, where=["sjr>1,5"]) == [0]
    table = JOURNALS.select("journal", impact=pl.Series([1.812, 0.5, 12.0, None]))
    assert passing(table=table, where=["impact<2"]) == [0, 1]


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"publishers": ["Springr"]}, "Did you mean Springer Nature"),
        ({"journals": ["Nowhere"]}, "No candidate journal passes.*Nowhere"),
        ({"active_since": 2030}, "ends in 2024"),
        ({"publishers": ["Elsevier, Springr"]}, "publisher 'Springr'"),
        ({"where": ["desk=1"]}, "needs your table"),
        ({"where": ["apc<1"]}, "No candidate journal's apc is known.*journals.facts"),
        ({"table": AS_TYPED, "where": ["oa=perhaps"]}, "needs yes or no"),
        ({"table": pl.DataFrame({"price": [1]})}, "column named journal or issn"),
        ({"table": JOURNALS.select("journal"), "where": ["desk<1"]}, "no column 'desk'"),
        ({"table": JOURNALS.select("journal"), "where": ["journal<many"]}, "needs a number"),
        ({"table": JOURNALS.select("journal"), "where": ["cheap"]}, "is no condition"),
        ({"table": "no such file.csv"}, "no such file.csv"),
    ],
)
def test_mistakes_name_their_cause(parts, message):
    with pytest.raises(InputError, match=message):
        passing(**parts)
