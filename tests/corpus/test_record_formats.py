import gzip
import json

import pytest

from tests.corpus.records import read_records

RIS = """TY  - JOUR
TI  - Moss on roofs
T2  - Roofs
AB  - It grows
on tiles.
KW  - moss
green roofs
N1  - A note
that goes on
SN  - 00189219 (ISSN); 978-1-4503-1234-5 (ISBN)
DO  - https://doi.org/10.1000/MOSS
DB  - Scopus
ER  -

2.
Link to the library: TI  - not a record
TY  - JOUR
T1  - Lichen on walls
JO  - Walls
N2  - It is grey.
Y1  - 1999//
ER  -
"""
WOS = """FN Clarivate Analytics Web of Science
VR 1.0
PT J
TI Moss on
   roofs
SO ROOFS
ZZ A tag of the future
DT Article; Retracted Publication
DE green
   roofs; moss
ID RAIN
EA FEB 2026
UT WOS:1
ER

EF
"""
MEDLINE = """PMID- 1
DP  - Summer 1998
TI  - [Not Available].
TT  - Moos auf Dächern
LID - S1 [pii]
LID - 10.1000/moss [doi]
AB  - BACKGROUND: Moss grows. RESULTS: It is
      green.
JT  - Roofs
PT  - Journal Article
PT  - Review
MH  - *Conservation of Natural
      Resources/methods/*trends
MH  - Moss, Peat
OT  - rain
SO  - Roofs. 1998.
"""
PUBMED_XML = """<?xml version="1.0"?>
<PubmedArticleSet><PubmedArticle><MedlineCitation><PMID>1</PMID><Article>
<Journal><JournalIssue><PubDate><MedlineDate>Summer 1998</MedlineDate></PubDate></JournalIssue>
<Title>Roofs</Title></Journal><ArticleTitle>CO<sub>2</sub> in <i>Bryum</i> mats</ArticleTitle>
<Abstract><AbstractText Label="AIM">One <b>bold</b> aim.</AbstractText>
<AbstractText Label="RESULTS">p &lt; 0.05.</AbstractText></Abstract></Article>
<MeshHeadingList><MeshHeading><DescriptorName>Moss, Peat</DescriptorName>
<QualifierName>growth</QualifierName></MeshHeading></MeshHeadingList></MedlineCitation>
</PubmedArticle><PubmedBookArticle><BookDocument><PMID>2</PMID><Book><BookTitle>Mosses</BookTitle>
<PubDate><Year>1993</Year></PubDate></Book></BookDocument></PubmedBookArticle></PubmedArticleSet>"""
WORK = {
    "id": "W1",
    "title": "Moss",
    "abstract_inverted_index": {"moss": [0, 2], "&amp;": [1], "again": [3]},
    "primary_location": {"source": {"display_name": "Roofs", "issn": ["0018-9219"]}},
    "keywords": [{"display_name": "Rain, acid"}],
    "is_retracted": True,
}


def has(article, **expected):
    assert {field: article[field] for field in expected} == expected


@pytest.mark.parametrize(
    "content",
    [
        RIS,
        "\ufeff" + RIS,
        RIS.replace("\n", "\r\n"),
        RIS.encode("utf-16"),
        RIS.replace("  -", " -"),
    ],
)
def test_ris(read, content):
    first, second = read(content)
    has(first, abstract="It grows on tiles.", undivided_keywords=["moss", "green roofs"])
    has(first, issn="0018-9219", doi="10.1000/moss", origin="scopus", author_keywords=[])
    has(second, title="Lichen on walls", journal="Walls", abstract="It is grey.", year=1999)


def test_a_missing_end_line_inside_a_file_loses_nothing(read):
    assert len(read(RIS.replace("ER  -\n", "", 1))) == 2


def test_a_record_without_its_first_line_is_reported(write):
    articles, skipped = read_records([write(WOS.replace("\nEF", "TI Lichen\nER\nEF"))])
    assert articles.height == 1
    assert skipped["reason"].to_list() == ["malformed: no PT line, after line 3"]


def test_wos_text_also_when_files_are_joined(read):
    first, second = read(WOS.rstrip() + "\ufeff" + WOS)
    has(first, title="Moss on roofs", year=2026, type="article", retracted=True, origin="wos")
    has(second, author_keywords=["green roofs", "moss"], index_keywords=["RAIN"], id="WOS:1")


def test_records_survive_the_edges_of_chunks_and_shards(read):
    record = "TY  - JOUR\nTI  - Moss {}\nN1  - " + "x" * 150 + "\nER  - \n"
    articles = read("".join(map(record.format, range(9000))))
    assert [(a["record"], a["title"]) for a in articles] == [
        (n + 1, f"Moss {n}") for n in range(9000)
    ]


def test_medline(read):
    (article,) = read(MEDLINE, "named.ris")
    has(article, title="Moos auf Dächern", year=1998, doi="10.1000/moss", type="review")
    has(article, abstract="Moss grows. It is green.", author_keywords=["rain"])
    has(article, index_keywords=["Conservation of Natural Resources", "Moss, Peat"])


def test_pubmed_xml(read):
    article, book = read(gzip.compress(PUBMED_XML.encode()), "baseline.xml.gz")
    has(article, title="CO2 in Bryum mats", abstract="One bold aim. p < 0.05.", year=1998)
    has(article, journal="Roofs", index_keywords=["Moss, Peat"], id="1")
    has(book, title="Mosses", year=1993, journal=None)


def test_xml_never_loads_an_outside_entity(read, write):
    secret = write("classified", "secret.txt")
    doctype = (
        f'<!DOCTYPE PubmedArticleSet [<!ENTITY x SYSTEM "{secret.as_uri()}">]>\n<PubmedArticleSet>'
    )
    content = PUBMED_XML.replace("<PubmedArticleSet>", doctype).replace("mats", "&x;")
    assert read(content)[0]["title"] == "CO2 in Bryum &x;"


@pytest.mark.parametrize(
    "content",
    [
        "%0 Journal Article\n%T Moss\n%J Roofs\n%D 2020\n%K rain\nwet tiles\n%X It grows.\n",
        """<?xml version="1.0"?><xml><records><record><ref-type name="Journal Article">17</ref-type>
        <titles><title><style>Moss</style></title><secondary-title>Roofs</secondary-title></titles>
        <keywords><keyword>rain</keyword><keyword>wet tiles</keyword></keywords>
        <dates><year>2020</year></dates><abstract>It grows.</abstract></record></records></xml>""",
    ],
)
def test_endnote(read, content):
    (article,) = read(content)
    has(article, title="Moss", journal="Roofs", year=2020, abstract="It grows.", type="article")
    has(article, undivided_keywords=["rain", "wet tiles"])


def test_bibtex_keys_are_no_identity(read):
    entry = (
        "@ARTICLE{%s,\ntitle={Moss %d},\njournal={Roofs},\nkeywords={rain},\nsource={Scopus},\n}\n"
    )
    keys = ["Moss2020", "Moss2020", "De Moss, Jr.2020", ""]
    content = "Scopus\nEXPORT DATE: 1 May 2024\n\n" + "".join(
        entry % (k, n) for n, k in enumerate(keys)
    )
    articles = read(content.replace("journal={Roofs},", "journal={Roofs},journal={Again},", 1))
    assert [article["title"] for article in articles] == [f"Moss {n}" for n in range(4)]
    has(articles[0], journal="Roofs", index_keywords=["rain"], origin="scopus")


def test_bibtex_of_wos_and_of_a_persons_library(read):
    wos, own = read(
        "@string{rf = {Roofs}}\n"
        "@article{ WOS:1,\nTitle = {{Salt \\& {[}moss]}},\nKeywords = {{wet\n   tiles; moss}},\n"
        "Keywords-Plus = {{RAIN}},\nUnique-ID = {{WOS:1}},\n}\n"
        '@article{b, title = "{DNA} of 5% of caf{\\\'e}s", journal = rf, year = 2020,\n'
        "keywords = {moss, rain}}\n"
    )
    has(wos, title="Salt & [moss]", author_keywords=["wet tiles", "moss"], index_keywords=["RAIN"])
    has(own, title="DNA of 5% of cafés", journal="Roofs", year=2020)
    has(own, undivided_keywords=["moss", "rain"])


def test_a_broken_bibtex_entry_is_reported(write):
    content = "@article{a,\ntitle={Moss {on},\n}\n@article{b,\ntitle={Lichen},\n}\n"
    articles, skipped = read_records([write(content)])
    assert articles["title"].to_list() == ["Lichen"]
    assert "line 1" in skipped["reason"].item()


@pytest.mark.parametrize(
    "content",
    [
        json.dumps([WORK, WORK], indent=1),
        json.dumps({"meta": {"count": 9}, "results": [WORK, WORK]}),
        f"\ufeff{json.dumps(WORK)}\r\n\r\n{json.dumps(WORK)}",
    ],
)
def test_openalex(read, content):
    _, article = read(content)
    has(article, abstract="moss & moss again", journal="Roofs", issn="0018-9219", retracted=True)
    has(article, index_keywords=["Rain, acid"], origin="openalex")


def test_openalex_before_2023(read):
    work = {"display_name": "Moss", "host_venue": {"display_name": "Roofs"}}
    has(read(json.dumps(work))[0], title="Moss", journal="Roofs")


def test_crossref(read):
    work = {
        "DOI": "10.1000/Moss",
        "title": ["Moss", "Moos"],
        "container-title": ["Roofs"],
        "abstract": "<jats:title>Abstract</jats:title><jats:p>One.</jats:p><jats:p>Two.</jats:p>",
        "issued": {"date-parts": [[2020, 3]]},
        "type": "journal-article",
        "updated-by": [{"type": "retraction"}],
    }
    (article,) = read(json.dumps({"status": "ok", "message": {"items": [work]}}))
    has(article, title="Moss", abstract="One. Two.", year=2020, type="article", retracted=True)


def test_json_lines_account_for_every_value(write):
    lines = ['{"note": 1}', '{"Title": "Moss \\ud83d", "Keywords": "a; b"}', "null"]
    articles, skipped = read_records([write("\n".join(lines))])
    assert articles.select("record", "title", "undivided_keywords").rows() == [
        (2, "Moss ?", ["a", "b"])
    ]
    assert skipped["record"].to_list() == [1, 3]


def test_json_values_may_span_chunks(read):
    works = [{"title": f"Moss {n}", "notes": [True, 1.5, "é"] * 40_000 * n} for n in range(4)]
    assert [article["title"] for article in read(json.dumps(works))] == [w["title"] for w in works]
