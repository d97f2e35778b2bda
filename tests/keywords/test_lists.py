import numpy as np
import polars as pl
import pytest

from embedflow.keywords.kdr import MAX_LIST_WORDS, Measure, score_lists
from embedflow.keywords.lexicon import Lexicon
from embedflow.keywords.lists import KeywordLists, KeywordStatus, keyword_statuses
from embedflow.keywords.peers import Peers, doubt
from embedflow.keywords.redundancy import earlier_twins
from embedflow.numerics import unit_rows
from embedflow.text.stems import stems_of
from embedflow.text.tokenizer import tokenize

UNKNOWN = {"anion", "cation", "xqz", "zzk"}
IN_RUNNING_TEXT = {"p53", "p21", "h1"}


def encoded(keywords, text=""):
    """With a random vector for each stem that is not `UNKNOWN`."""
    tokens = tokenize([text, *keywords], keywords=True)
    stems = stems_of(tokens.words)
    stem_of = stems.rank("dense").fill_null(0).to_numpy().astype(int) - 1
    row_of = np.where([stem in UNKNOWN for stem in stems], -1, stem_of)
    frequency = np.array([1e-4 * (stem in IN_RUNNING_TEXT) for stem in stems])
    unit = unit_rows(np.random.default_rng(0).normal(size=(len(stems), 8)))
    lexicon = Lexicon(tokens.words, stem_of, frequency, row_of, unit, len(unit), np.zeros(8))
    lists = KeywordLists.single(tokens.ids.take(np.arange(len(keywords)) + 1))
    return lists, tokens.ids.take(np.array([0])), lexicon


def scored(keywords, text="Soap lowers the tension of water"):
    lists, texts, lexicon = encoded(keywords, text)
    return score_lists(lists, texts, lexicon, Measure()).row(0, named=True)


def set_aside(keywords):
    lists, _, lexicon = encoded(keywords)
    found = keyword_statuses(lists, lexicon)
    return [
        k
        for k, standing in zip(keywords, found, strict=True)
        if standing == KeywordStatus.SET_ASIDE
    ]


@pytest.mark.parametrize(
    "codes",
    [
        ["D72", "H41", "H1"],
        ["(L26)", "(M13)"],
        ["C15,C32", "G1"],
        ["JEL classification L13"],
        ["35K57"],
        ["35Q35", "37K55"],
        ["04.50.Gh"],
        ["2020 Mathematics Subject Classification"],
        ["N/A", "none", "Not available", "Keywords", "Key words:", "???", "2", "Other"],
    ],
)
def test_codes_and_placeholders_are_set_aside(codes):
    assert set_aside(["voting", *codes, "taxes"]) == codes


def test_names_that_resemble_codes_survive():
    names = ["p53", "p21", "C60", "vitamin A", "well-being", "R&D", "1968", "9/11", "COVID-19"]
    assert set_aside([*names, "keyword extraction", "AMS dating", "Na", "802.11n"]) == []


def test_keywords_with_the_same_stems_count_once():
    row = scored(["smart city", "Smart Cities", "city smart", "hepatitis A", "hepatitis E"])
    assert (row["n_given"], row["n_keywords"], row["n_repeated"]) == (5, 4, 1)


def test_keywords_are_told_apart_before_unknown_words_are_dropped():
    row = scored(["anionic surfactants", "cationic surfactant"])
    assert (row["n_keywords"], row["numerator"], row["coverage"]) == (2, 0, 0.5)


def test_a_lost_keyword_lowers_coverage_and_leaves_the_ratio_alone():
    whole, lossy = scored(["soap", "foam", "oil"]), scored(["soap", "xqz", "foam", "oil"])
    assert (lossy["n_lost"], lossy["coverage"], lossy["kdr"]) == (1, 0.75, whole["kdr"])
    assert whole["kdr"] == pytest.approx(whole["numerator"] / whole["denominator"] * 2 / (3 - 1))


@pytest.mark.parametrize(
    ("keywords", "text", "reason"),
    [
        ([], "water", "fewer than two distinct keywords"),
        (["soap", "soaps", "n/a"], "water", "fewer than two distinct keywords"),
        (["soap", "xqz"], "water", "fewer than two keywords have a vector"),
        (["soap", "foam"], "", "no text to compare with"),
        (["soap", "foam"], "xqz and zzk", "no word of the text has a vector"),
        (["soap foam", "foam soap"], "soap foam", "distance zero"),
        (["soap foam", "foam soap"], "water", "the same known words"),
        (["soap " * MAX_LIST_WORDS, "foam"], "water", "more than 5,000 words"),
    ],
)
def test_a_list_without_a_ratio_has_a_reason(keywords, text, reason):
    row = scored(keywords, text)
    assert row["kdr"] is None
    assert reason in row["reason"]


def twin_of(first, second):
    lists, _, lexicon = encoded([first, second])
    return earlier_twins(lexicon.spelled(lists.keywords))[1]


@pytest.mark.parametrize(
    "pair",
    [
        "smart city; Smart Cities",
        "health care; healthcare",
        "e-mail; email",
        "COVID-19; covid19",
        "behaviour; behaviors",
        "optimisation; optimization",
        "modelling; modeling",
        "paediatric centres; pediatric center",
        "network analysis; network analyses",
        "virus; viruses",
        "gas; gases",
        "case; cases",
        "process; processes",
        "niche; niches",
        "child; children",
        "breast cancer; cancer of the breast",
        "Models, Animal; animal model",
        "GIS; geographic information systems",
        "SMEs; small and medium enterprises",
        "Internet of Things; IoT",
        "IT; information technology",
        "EVs; electric vehicles",
        "Bleached corals; coral bleaching",
        "contaminated soils; contamination of soil",
        "life cycle assessment (LCA); LCA",
        "life cycle assessment (LCA); life-cycle assessment",
    ],
)
def test_redundant(pair):
    first, second = pair.split("; ")
    assert twin_of(first, second) == twin_of(second, first) == 0


@pytest.mark.parametrize(
    "pair",
    [
        "T cell; B cell",
        "pyrolysis; co-pyrolysis",
        "hepatitis A; hepatitis E",
        "hepatitis A; hepatitis",
        "cyclooxygenase-1; cyclooxygenase-2",
        "up-regulation; down-regulation",
        "on-line; off-line",
        "populism; population",
        "market; marketing",
        "science policy; policy science",
        "AIDS; aid",
        "dose; DOS",
        "IT; internet of things",
        "GIS; green infrastructure",
        "causes of effects; effects of causes",
        "machine learning; learning machine",
        "Germany; Germans",
        "Web 2.0; Web 3.0",
        "IL-1; IL-10",
    ],
)
def test_not_redundant(pair):
    assert twin_of(*pair.split("; ")) is None


def rows(kdr, **columns):
    usual = {"keyword_source": "author", "origin": "wos", "journal": 0, "n_keywords": 5}
    usual |= {"text_words": 100, "coverage": 1.0, "text_coverage": 1.0, "reason": "none"}
    literals = {name: pl.lit(value) for name, value in (usual | columns).items()}
    table = pl.DataFrame({"kdr": kdr}).with_columns(**literals)
    return table.with_columns(doubt(0.8), pl.col("journal").cast(pl.Int32))


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({}, (21.25, 40, 0)),  # 8 below and 1 equal, of 40
        ({"journal": 1}, (17.0, 50, 1)),
        ({"journal": None, "origin": "scopus"}, (17.0, 50, 1)),
        ({"text_words": 900}, (17.0, 50, 2)),
        ({"n_keywords": 12}, (47.5 / 0.89, 89, 3)),
        ({"n_keywords": 2}, (100.0, 39, 0)),
        ({"keyword_source": "index"}, (0.0, 30, 0)),
        ({"keyword_source": "index", "origin": "scopus"}, (None, None, None)),
        ({"keyword_source": "undivided"}, (21.25, 40, 0)),
        ({"coverage": 0.7}, (None, None, None)),
        ({"text_coverage": 0.5}, (None, None, None)),
        ({"text_words": 12}, (None, None, None)),
    ],
)
def test_a_list_is_placed_among_its_like(columns, expected, tmp_path):
    peers = Peers.write(
        [
            rows(np.arange(80, 120) / 100),
            rows([1.3] * 10, journal=1),
            rows([0.5] * 39, n_keywords=2),
            rows([2.0] * 30, keyword_source="index"),
        ],
        tmp_path,
    )
    assert peers.place(rows([0.88], **columns)).row(0)[:3] == pytest.approx(expected)
