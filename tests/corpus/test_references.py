"""Reference lists as databases export them and as authors paste them."""

import json
import textwrap
import time

import polars as pl
import pytest

from embedflow.corpus.convert import convert
from embedflow.corpus.manuscripts import Manuscripts
from embedflow.corpus.references import MOST_CHARACTERS, MOST_REFERENCES, typed_references
from embedflow.errors import InputError
from embedflow.settings.model import CorpusSettings

STYLES = {
    "APA": [
        "Ashby, K., Bromley, R. T., & van der Carr, L. (2019). Moss on old walls in Kent, England. "
        "Journal of Wall Ecology, 12(3), 45–67. https://doi.org/10.5555/jwe.2019.12",
        "de Eld, P. (2004). Lichens; a field guide (2nd ed.). Quillmere Press.",
        "Wall Survey Trust. (2021). Annual report. https://example.org/report",
    ],
    "Vancouver": [
        "Ashby K, Bromley RT, et al. Moss on old walls. J Wall Ecol. 2019; 12(3):45-67.",
        "de Eld P. Lichens: a field guide. 2. ed. Alderwick: Quillmere; 2004.",
        "Farnby AB, Gill C. Damp. Part 3. Mortar. Build Stone. 2021 Mar;4:e12. PMID: 1234567.",
    ],
    "IEEE": [
        "K. Ashby and R. T. Bromley, “Moss on old walls,” J. Wall Ecol., vol. 2, no. 3, 2019.",
        "P. de Eld, Lichens. Alderwick, U.K.: Quillmere, 2004.",
        "A.-B. Farnby et al., “Damp,” in Proc. Int. Conf. Mortar, 2021, pp. 1–3.",
    ],
    "Chicago": [
        "Ashby, Kim, and Ruth Bromley. 2019. “Moss on Old Walls.” Wall Ecology 12 (3): 45–67.",
        "Eld, Peter. 2004. Lichens: A Field Guide. Alderwick: Quillmere Press.",
        "Farnby, Ann B. 2021. “Damp.” Building Stone 4: 12.",
    ],
    "Nature": [
        "Ashby, K. & Bromley, R. T. Moss on old walls. J. Wall Ecol. 12, 45–67 (2019).",
        "de Eld, P. Lichens (Quillmere, 2004).",
        "Farnby, A. B. et al. Damp in mortar. Build. Stone 4, 12 (2021).",
    ],
}
WOS = [
    "Ashby K, 2019, J WALL ECOL, V12, P45, DOI 10.5555/(SICI)1<45::AID>3.0.CO;2-E",
    "[Anonymous], LICHENS FIELD GUIDE",
    "de Eld P., 2004, Mosses",
]


def wrapped(texts, **options):
    return [textwrap.fill(t, 60, break_on_hyphens=False, **options) for t in texts]


def numbered(form, texts):
    return [form.format(number) + text for number, text in enumerate(texts, 1)]


LAYOUTS = {
    "lines": "\n".join,
    "Windows, with a heading": lambda texts: "\r\n".join(["\ufeffREFERENCES", "", *texts, ""]),
    "blank lines": lambda texts: "\n\n".join(wrapped(texts)),
    "wrapped": lambda texts: "\n".join(wrapped(texts)),
    "hanging": lambda texts: "\n".join(wrapped(texts, subsequent_indent="    ")),
    "bullets": lambda texts: "\n".join(f"• {text}" for text in texts),
    "one line": " ".join,
    "numbered": lambda texts: "\n".join(wrapped(numbered("{}. ", texts))),
    "numbered by Word": lambda texts: "\n".join(numbered("{}.\t", texts)),
    "numbered on one line": lambda texts: "References " + " ".join(numbered("[{}] ", texts)),
    "a list": list,
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("style", STYLES)
def test_a_pasted_list_is_split_into_its_references(style, layout):
    assert typed_references(LAYOUTS[layout](STYLES[style])) == STYLES[style]


def test_a_drafts_line_numbers_and_hyphens_are_no_part_of_its_references():
    lines = "\n".join(wrapped(STYLES["APA"])).replace("Ecology", "Ecol-\nogy").split("\n")
    assert (
        typed_references("\n".join(f"{301 + n} {t}" for n, t in enumerate(lines))) == STYLES["APA"]
    )


@pytest.mark.parametrize("between", ["\n", " ", ", ", "; ", ";", "|"])
def test_bare_identifiers(between):
    ids = ["10.5555/a;2-E", "https://doi.org/10.5555/b", "doi: 10.5555/c", "PMID: 1234567"]
    assert typed_references(between.join(ids)) == ids


def test_bibtex_and_ris_are_written_as_text():
    bibtex = r"""
    @string{jwe = "Journal of Wall Ecology"}
    @article{a, author = {Kim M{\"u}ller and Ruth Bromley}, title = {Moss, {DNA} and walls},
      journal = jwe, year = 2019, volume = "12", pages = {45--67}, doi = {10.5555/a\_1}}
    @book{b, author = {de Eld, P.}, title = {Lichens}, date = {2004-05}}
    """
    ris = (
        "TY  - JOUR\nAU  - Müller, Kim\nAU  - Bromley, R.\nTI  - Moss, DNA and walls\n"
        "T2  - Journal of Wall Ecology\nPY  - 2019\nVL  - 12\nSP  - 45\nDO  - 10.5555/a_1\nER  - \n"
        "TY  - BOOK\nAU  - de Eld, P.\nTI  - Lichens\nPY  - 2004/05//\nER  - \n"
    )
    assert typed_references(bibtex) == typed_references(ris)
    assert typed_references(ris) == [
        "Müller, Kim, et al. (2019). “Moss, DNA and walls.” Journal of Wall Ecology, 12, p. 45. "
        "doi:10.5555/a_1",
        "de Eld, P. (2004). Lichens.",
    ]


def test_a_manuscript_has_its_references_or_none():
    given = Manuscripts.from_text("Moss", None, references="\n".join(WOS)).table
    assert given["references"].to_list() == [WOS]
    for nothing in ((), "", " \n", "References\n", [""]):
        assert (
            Manuscripts.from_text("Moss", None, references=nothing).table["references"][0] is None
        )


def test_too_long_a_list_is_refused():
    with pytest.raises(InputError, match="at most 2,000,000"):
        typed_references("x" * (MOST_CHARACTERS + 1))
    with pytest.raises(InputError, match="5,001 references"):
        typed_references([f"10.5555/{n}" for n in range(MOST_REFERENCES + 1)])


@pytest.mark.parametrize(
    "unit",
    ["A", "Aa ", " ", "\n", "A, B. ", "2001. Aa ", "1. ", "@a{b=", "{", "['", "Aa,\n", "TY  - "],
)
def test_no_text_takes_long(unit):
    started = time.process_time()
    try:
        found = typed_references("Ab 2001. " + unit * (40_000 // len(unit)))
    except InputError:
        found = []
    assert sum(map(len, found)) <= 40_009
    assert time.process_time() - started < 2


SCOPUS = {
    "old": [
        "Ashby, K., Bromley, R.T., Moss; a review (2019) J. Wall Ecol., 12 (3), pp. 45-67",
        "(2004) Lichens, , https://example.org/lichens",
        "Farnby, A., Damp (2021) Build. Stone, 4, p. 12",
    ],
    "new": [
        "Ashby K.; Bromley R.T.; van der Carr L., Moss, J. Wall Ecol., 12, pp. 45-67, (2019)",
        "Lichens of the north, (2004)",
        "Farnby A.; Et al., Damp, Build. Stone, 4, (2021)",
    ],
}


UNDATED = [
    "Wall Trust, DAMP WALL SURV",
    "Wall Trust, LIME GUID",
    "van der Carr Lea, 2014, Info, V1",
]


@pytest.mark.parametrize("cited", [*SCOPUS.values(), WOS, WOS[:1], UNDATED])
def test_a_cell_of_a_table(read, cited):
    rows = read(f'Title,Cited References\nMoss,"{"; ".join(cited)}"\nFerns,\nAlgae,42\n')
    assert [row["references"] for row in rows] == [cited, None, None]


def test_tagged_exports(read):
    lines = "\n   ".join(WOS)
    plain = f"PT J\nTI Moss on\n   walls\nCR {lines}\nNR 3\nER\n"
    assert [(row["title"], row["references"]) for row in read(plain)] == [("Moss on walls", WOS)]
    lines = ";\n".join(SCOPUS["old"])
    ris = f"TY  - JOUR\nTI  - Moss\nN1  - Cited By :2\nN1  - References: {lines}\nER  - \n"
    for saved in (ris, ris.replace("N1  -", "N1  –"), ris.replace(";\n", ";\0\n")):
        assert read(saved)[0]["references"] == SCOPUS["old"]
    lines = ".\n   ".join(WOS).replace("[", "{[}")
    bibtex = f"@article{{a,\nTitle = {{{{Moss}}}},\nCited-References = {{{{{lines}.}}}},\n}}"
    assert read(bibtex)[0]["references"] == WOS


def test_xml(read):
    pubmed = """<PubmedArticleSet><PubmedArticle><MedlineCitation><PMID>1</PMID><Article>
    <ArticleTitle>Moss</ArticleTitle></Article></MedlineCitation><PubmedData><ReferenceList>
    <Reference><Citation>Ashby K. Walls. <i>J Wall Ecol</i>. 2019;12:45.</Citation><ArticleIdList>
    <ArticleId IdType="doi">10.5555/a</ArticleId><ArticleId IdType="pubmed">77</ArticleId>
    </ArticleIdList></Reference></ReferenceList></PubmedData></PubmedArticle></PubmedArticleSet>"""
    assert read(pubmed)[0]["references"] == [
        "Ashby K. Walls. J Wall Ecol. 2019;12:45. PMID: 77 doi:10.5555/a"
    ]
    jats = """<article><front><article-meta><title-group><article-title>Moss</article-title>
    </title-group></article-meta></front><back><ref-list><ref><label>1</label><element-citation>
    <name><surname>Ashby</surname><given-names>K</given-names></name><source>J Wall Ecol</source>
    <article-title>Walls</article-title><year>2019</year><volume>12</volume><fpage>45</fpage>
    </element-citation></ref><ref><mixed-citation>de Eld P. Lichens. 2004.</mixed-citation></ref>
    </ref-list></back></article>"""
    assert read(jats)[0]["references"] == [
        "Ashby, K (2019). “Walls.” J Wall Ecol, 12, p. 45.",
        "de Eld P. Lichens. 2004.",
    ]


def test_json(read):
    cited = [
        {"key": "1", "DOI": "10.5555/a"},
        {"author": "Ashby", "year": "2019", "journal-title": "J Wall Ecol", "volume": "12"},
        {"unstructured": "de Eld P. Lichens. 2004."},
        {"key": "4"},
    ]
    crossref = {"DOI": "10.5555/m", "title": ["Moss"], "container-title": ["W"], "reference": cited}
    assert read(json.dumps(crossref))[0]["references"] == [
        "doi:10.5555/a",
        "Ashby (2019). J Wall Ecol, 12.",
        "de Eld P. Lichens. 2004.",
    ]
    works = ["https://openalex.org/W1001", "https://openalex.org/W1002"]
    openalex = {"display_name": "Moss", "publication_year": 2020, "referenced_works": works}
    assert read(json.dumps(openalex))[0]["references"] == works


@pytest.mark.parametrize("cell", [json.dumps(WOS), repr(WOS), "\n".join(WOS), " | ".join(WOS)])
def test_a_mapped_column(read, cell):
    table = pl.DataFrame({"title": ["Moss"], "Works": [cell]}).write_csv()
    assert read(table, columns={"references": "Works"})[0]["references"] == WOS


@pytest.mark.parametrize("order", [1, -1])
def test_copies_keep_the_longest_list_through_convert(tmp_path, order):
    copy = {"title": "Moss on old walls", "doi": "10.5555/m", "abstract": "It grows."}
    lists = [WOS[:1], WOS[:2], WOS[1:], None][::order]
    files = [tmp_path / f"{number}.jsonl" for number in range(len(lists))]
    for file, cited in zip(files, lists, strict=True):
        file.write_text(json.dumps(copy | {"references": cited}))
    converted = convert(files, tmp_path / "all.parquet", CorpusSettings())
    assert converted.facts["coverage"]["references"] == 1
    assert pl.read_parquet(tmp_path / "all.parquet")["references"].to_list() == [WOS[1:]]


def test_accents_that_were_saved_apart_split_the_same():
    listed = ["Müller, A. (2019). Bees. Insects, 3, 11", "Émond, B. (2020). Wasps. Insects, 4, 12"]
    assert (
        typed_references("; ".join(listed).replace("ü", "u\u0308").replace("É", "E\u0301"))
        == listed
    )
