"""What holds for any records: each format gives them back, and copies become one article."""

import csv
import io
import json
from xml.sax.saxutils import escape

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from embedflow.errors import InputError
from tests.corpus.records import read_records

quickly = settings(
    max_examples=12, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
WORDS = ["moss", "Ångström", "rain,", '"wet"', "roofs;", "β-form", "it's", "50%", "a/b", "水", "ER"]
phrases = st.lists(st.sampled_from(WORDS), min_size=3, max_size=9).map(" ".join)
records = st.lists(
    st.fixed_dictionaries(
        {
            "title": phrases.map("On {} here".format),
            "abstract": phrases.map("We weigh {} today.".format),
            "journal": st.sampled_from(["Roofs", "Walls, Barns and Sheds", "Études"]),
            "year": st.integers(1950, 2026),
        }
    ),
    min_size=1,
    max_size=6,
)


def delimited(delimiter):
    def write(rows):
        text = io.StringIO()
        writer = csv.DictWriter(text, list(rows[0]), delimiter=delimiter, lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
        return text.getvalue()

    return write


def each(pattern, before="", after="", escaped=str):
    def write(rows):
        cells = ({name: escaped(str(value)) for name, value in row.items()} for row in rows)
        return before + "".join(pattern.format(**row) for row in cells) + after

    return write


FORMATS = {
    "comma": delimited(","),
    "semicolon": delimited(";"),
    "tab": delimited("\t"),
    "JSON": json.dumps,
    "JSON Lines": lambda rows: "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows),
    "RIS": each(
        "TY  - JOUR\nTI  - {title}\nAB  - {abstract}\nT2  - {journal}\nPY  - {year}\nER  -\n"
    ),
    "Web of Science": each("PT J\nTI {title}\nSO {journal}\nAB {abstract}\nPY {year}\nER\n\n"),
    "MEDLINE": each(
        "PMID- 1\nDP  - {year}\nTI  - {title}\nAB  - {abstract}\nJT  - {journal}\nSO  - x\n\n"
    ),
    "EndNote": each("%0 Journal Article\n%T {title}\n%J {journal}\n%D {year}\n%X {abstract}\n\n"),
    "PubMed XML": each(
        "<PubmedArticle><MedlineCitation><Article><Journal><JournalIssue><PubDate><Year>{year}"
        "</Year></PubDate></JournalIssue><Title>{journal}</Title></Journal><ArticleTitle>{title}"
        "</ArticleTitle><Abstract><AbstractText>{abstract}</AbstractText></Abstract></Article>"
        "</MedlineCitation></PubmedArticle>",
        "<PubmedArticleSet>",
        "</PubmedArticleSet>",
        escape,
    ),
}


@pytest.mark.parametrize("name", FORMATS)
@quickly
@given(records, st.sampled_from(["\n", "\r\n"]), st.sampled_from(["utf-8-sig", "utf-16"]))
def test_every_format_gives_back_what_was_written(read, name, rows, line_end, encoding):
    found = read(FORMATS[name](rows).replace("\n", line_end).encode(encoding))
    assert [{field: article[field] for field in rows[0]} for article in found] == rows


@pytest.mark.parametrize("name", FORMATS)
@quickly
@given(records, st.floats(0.1, 0.99))
def test_a_cut_file_is_refused_or_gives_its_whole_records(write, name, rows, share):
    whole = FORMATS[name](rows)
    try:
        articles, _ = read_records([write(whole[: int(share * len(whole))].encode("utf-8-sig"))])
    except InputError:
        return
    assert articles.select(list(rows[0])).to_dicts()[:-1] == rows[: len(articles)][:-1]


SPELLINGS = [str, str.upper, str.title, "{}.".format, lambda title: title.replace(" ", "  ")]
copies = st.lists(
    st.tuples(st.integers(0, 5), st.sampled_from(SPELLINGS), st.booleans(), st.booleans()),
    min_size=1,
    max_size=14,
)
PLANTS = ["moss", "lichen", "ivy", "fern", "sedum", "grass"]


@quickly
@given(copies, st.integers(0, 14), st.randoms(use_true_random=False))
def test_copies_become_one_article_with_all_their_fields_in_any_order(choose, made, cut, random):
    rows = [
        {
            "title": spell(f"How {PLANTS[number]} holds rain on old roofs"),
            "doi": f"10.1000/{number}" if has_doi else None,
            "abstract": f"{PLANTS[number]} was weighed before and after rain."
            if has_text
            else None,
            "journal": "Roofs",
            "year": 2020,
        }
        for number, spell, has_doi, has_text in made
    ]

    def summary(*files):
        articles = choose(*filter(None, files)).articles.sort("article")
        return articles.select("id", "doi", has_text=pl.col("abstract_row").is_not_null())

    found = summary(rows)
    assert len(found) == len({number for number, *_ in made})
    assert set(found["doi"].drop_nulls()) == {row["doi"] for row in rows} - {None}
    assert found["has_text"].sum() == len({row["abstract"] for row in rows} - {None})
    random.shuffle(rows)
    assert summary(rows[:cut], rows[cut:]).equals(found)
