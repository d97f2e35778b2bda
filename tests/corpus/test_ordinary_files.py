"""Invented files that stand for what users really bring, and the values that they hold."""

import zipfile
from pathlib import Path

import polars as pl
import pytest

from embedflow.corpus.convert import convert
from embedflow.errors import InputError
from embedflow.settings.model import CorpusSettings
from tests.corpus.records import read_records

FILES = Path(__file__).with_name("misread")
TITLES = ["Moss cover on shaded roof tiles", "Tidal pools as nurseries for shrimp"]
MOSS = "We measured moss on ninety roofs and found more on the north side."
SHRIMP = "Young shrimp gather in warm pools during spring tides and grow faster there."
TWO = {"title": TITLES, "abstract": [MOSS, SHRIMP]}
ONE = {"title": TITLES[:1], "abstract": [MOSS], "journal": ["Roof Ecology"]}
EUROPE_PMC = TWO | {"journal": ["Roof Ecology", "Shore Biology"], "year": [2021, 2021]}

EXPECTED = {
    "ebsco_notice.ris": TWO
    | {"doi": ["10.5555/roof.1", None], "undivided_keywords": [["moss"], ["shrimp"]]},
    "mixed_separators.csv": {
        "undivided_keywords": [
            ["moss", "mosses", "roof tile", "breast cancer"],
            ["shrimp", "tide pool", "growth"],
            ["wind", "terrace", "vine"],
        ]
    },
    "mesh_qualifiers.ris": {
        "undivided_keywords": [["Bryophyta", "Housing"], ["Penaeidae"], ["Vitis", "HIV/AIDS"]]
    },
    "ovid_headings.ris": {
        "abstract": ["To count moss. We climbed ninety roofs. North sides had more. Shade matters."]
    },
    "leftovers.csv": {
        "abstract": [
            "Moss grows on roofs. We climbed ninety roofs. UV light was weaker on north sides.",
            "Moss is common. Shade. Cover in percent. North sides had more.",
            "Moss is common. We searched two lists. Any roof. Two of us counted. Shade helps.",
            *(MOSS, MOSS),
            "Cover fell to <~3 cm at 0·25 degrees, and β-carotene rose.",
            *(MOSS.upper(), MOSS),
            "Medir o musgo em noventa telhados. Há mais no lado sul.",
        ],
        "language": [*["en"] * 8, "pt"],
    },
    "pop_truncated_journals.csv": {"journal": [None, None]},
    "ris_no_ty.ris": TWO,
    "ris_ty_not_first.ris": {"title": [*TITLES, "Wind shear over terraced vineyards"]},
    "europepmc_results.jsonl": EUROPE_PMC,
    "europepmc_page.json": EUROPE_PMC,
    "crossref_subtitle.json": {"title": [f"Field Notes: {title}" for title in TITLES]},
    "crossref_updates.json": {
        "retracted": [False, False, True, True, True, False, False, False],
        "type": [*["article"] * 5, "retraction", "paratext", "article"],
    },
    "openalex_site.csv": {"retracted": [False, False, True]},
    "openalex_sources.jsonl": {
        "journal": [None, None, None, "Nature", "eLife", None],
        "type": ["preprint", "article", "chapter", "paratext", "peer review", "dataset"],
    },
    "pubmed_update": {
        "id": ["1", "5", "3", "4"],
        "author_keywords": [[], *[["a b", "c d"]] * 3],
        "index_keywords": [["SOIL", "BACTERIA"], [], [], []],
    },
    "indexer_keywords.nbib": {
        "abstract": [None],
        "author_keywords": [[]],
        "index_keywords": [["NASA Discipline Cell Biology", "Non-NASA Center"]],
    },
    "zoological_record.txt": {
        "author_keywords": [[]],
        "index_keywords": [["Palaemon", "Habitat", "Rock pool", "Growth", "Ireland", "West coast"]],
    },
    "scielo_english_title.ris": {"title": TITLES[:1]},
    "covidence_year.csv": ONE | {"year": [2024], "id": ["#1"]},
    "refworks.tsv": ONE | {"year": [2021], "type": ["article"]},
    "csl.json": TWO | {"year": [2021, 2019], "source_kind": ["journal", "conference"]},
    "editorial_manager.xlsx": {"id": ["RE-D-25-00011"], "year": [2025], "type": ["article"]},
    "jats.xml": ONE,
    "stray_quote.csv": {"abstract": list("defghi"), "year": [2020] * 6},
    "short_row.csv": {"title": ["A b c", "Q r s"]},
    "cochrane_plain.txt": TWO | {"index_keywords": [["Moss", "Housing"]] * 2},
    "cnki_noteexpress.net": {"undivided_keywords": [["苔藓", "屋顶"]], "language": ["zh"]},
}


@pytest.fixture
def converted(tmp_path):
    def run(*inputs):
        result = convert(inputs, tmp_path / "out" / "x.parquet", CorpusSettings())
        return pl.read_parquet(tmp_path / "out" / "x.parquet"), result

    return run


@pytest.mark.parametrize("name", EXPECTED)
def test_each_file_gives_its_values(converted, name):
    table, _ = converted(FILES / name)
    assert table.select(list(EXPECTED[name])).to_dict(as_series=False) == EXPECTED[name]


def test_later_versions_and_deletions_are_reported(converted):
    table, result = converted(FILES / "pubmed_update")
    assert table["abstract"].to_list()[2:] == ["New abstract", "New corrected abstract"]
    assert sorted(pl.read_csv(result.skipped)["reason"]) == [
        "deleted from PubMed: PMID 2",
        "deletion notice: PMID 2",
        *["replaced by a later version"] * 2,
    ]


def test_a_cut_name_is_explained(converted):
    assert (
        "For 2 the source is a name cut"
        in converted(FILES / "pop_truncated_journals.csv")[1].facts["advice"][0]
    )


@pytest.mark.parametrize(
    ("rows", "titles", "skipped"),
    [
        (["A,d,J,2020", "B,J,2020", "C,d,J,2020"], "AC", [2]),
        (["B,J,2020", "A,d,J,2020"], "A", [1]),
        (["A,d,J,", "B,e,J"], "A", [2]),
        (["A,d,J,2020", "B,e,J", "C,f"], "ABC", []),
        (['A,"d\ne, f, g",J,2020', "B,e,J,2020"], "AB", []),
        (['A,"d,J,2020', "B,e,J,2020", 'C,"f, g",J,2020', "D,h,J,2020"], "ABCD", []),
    ],
)
def test_damage_never_shifts_or_swallows_a_record(write, rows, titles, skipped):
    path = write("\n".join(["title,abstract,journal,year", *rows, ""]), "typed.csv")
    articles, left_out = read_records([path])
    assert "".join(articles["title"]) == titles
    assert left_out["record"].to_list() == skipped
    assert set(articles["journal"]) <= {"J", None}


def test_a_stray_source_column_is_no_journal(read):
    assert read("title,source\nMoss on roofs,hand search\n", "a.csv")[0]["journal"] is None
    assert read("title,source,volume\nMoss on roofs,Roofs,3\n", "a.csv")[0]["journal"] == "Roofs"


def zipped(path, **members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_an_archive_is_read_and_its_strays_are_named(converted, tmp_path):
    members = {"../a/one.xml": (FILES / "jats.xml").read_text(), "README.md": "Hello"}
    members |= {"two.ris": (FILES / "scielo_english_title.ris").read_text(), "__MACOSX/._x": "?"}
    table, result = converted(zipped(tmp_path / "exports.zip", **members))
    assert table["journal"].to_list() == ["Roof Ecology", "Ecologia do Telhado"]
    assert "Passed over README.md in an archive" in result.facts["advice"][-1]


def test_a_cut_or_swelling_archive_is_refused(converted, tmp_path, monkeypatch):
    path = zipped(tmp_path / "a.zip", **{"a.csv": "title\n" + "Moss on roofs\n" * 500})
    with monkeypatch.context() as patch:
        patch.setattr("embedflow.corpus.readers.formats.ARCHIVE_BYTES", 1000)
        with pytest.raises(InputError, match="unpacks to over 1,000 bytes"):
            converted(path)
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match="archive is damaged or cut short"):
        converted(path)


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        ("Scopus\nEXPORT DATE: 2 January 2026\n\nDoe J.\nMoss on roofs\n", "CSV or RIS"),
        ("1: Doe J. Moss on roofs. Roofs. 2020;1:2. PMID: 123.\n", "the format PubMed"),
        ("<1>\nUnique Identifier\n  123\nTitle\n  Moss on roofs\n", "Ovid's text"),
        ('<?xml version="1.0"?>\n<modsCollection><mods/></modsCollection>', "MODS"),
    ],
)
def test_a_known_format_that_is_not_read_names_the_export_to_choose(
    converted, write, content, advice
):
    with pytest.raises(InputError, match=advice):
        converted(write(content))
