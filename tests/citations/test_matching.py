"""References of any style against a small corpus, through the stages."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from benchmarks.reference_styles import Known, agreement, matcher_of
from embedflow.citations.cited import UNMATCHED
from embedflow.citations.matching import COLUMNS, ReferenceMatcher
from embedflow.citations.references import References
from embedflow.corpus.articles import Selected
from embedflow.corpus.demo import generate
from embedflow.engine.execution import run_in_process
from embedflow.errors import InputError
from embedflow.stages.graph import new_request
from embedflow.studies.citations import links

WALLS, REPORTS = "Journal of Wall Science", "Journal of Wall Science: Reports"
LONG = "Technological Weathering and Social Change"
ARTICLES = [
    (WALLS, "10.5555/j.jws.2015.01", "Moss on the old walls of northern towns"),
    (WALLS, "10.5555/j.jws.2015.02", "Ferns in mortar"),
    (REPORTS, "10.5555/j.jwsrep.2015.01", "A damp cellar"),
    ("Masonry", None, "Lime and its uses"),
    (LONG, None, "Frost"),
    ("Stone Economics", None, "Prices"),
    ("Stone Economy", None, "Trade"),
]
CITED = [
    "Ashby K, 2015, J WALL SCI, V12, P45, DOI 10.5555/j.jws.2015.01",
    "van der Carr L, 2001, AM J PHYS LICHENOL, V3, P7, DOI 10.5555/ajpl.77",
    "Eld Peter., 2004, HDB BRITISH LICHENS",
]


def table(*, cited=True):
    rows = [
        {"id": f"https://openalex.org/W100{n}", "journal": journal, "doi": doi, "title": title}
        | {"year": 2015, "issn": "9900-0008" if journal == "Masonry" else None}
        | {"references": CITED if cited else None}
        for n, (journal, doi, title) in enumerate(ARTICLES)
    ]
    return pl.DataFrame(rows)


def run_on(folder, *tables):
    files = [folder / f"{number}.parquet" for number in range(len(tables))]
    for file, articles in zip(files, tables, strict=True):
        articles.write_parquet(file)
    request = new_request(files, only=["citations"], workspace=folder / "workspace")
    return run_in_process(replace(request, until=["references"]))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return run_on(tmp_path_factory.mktemp("cited"), table())


@pytest.fixture(scope="module")
def uncited(tmp_path_factory):
    return run_on(tmp_path_factory.mktemp("uncited"), table(cited=False))


def matched(run, *texts):
    return References.of(run).matcher().match(pl.Series([list(texts)]))


def journal_of(run, text):
    (row,) = matched(run, text).journal.tolist()
    return None if row == UNMATCHED else Selected.of(run).journals()["journal"][row]


def rows(cited):
    return list(zip(*(getattr(cited, name).tolist() for name in COLUMNS), strict=True))


def test_an_article_of_the_corpus_is_the_same_in_every_style(run):
    found = matched(
        run,
        CITED[0],
        "Ashby, K., & Gill, R. (2015). Moss in Kent, UK. Journal of Wall Science, 12(3), 45–67.",
        "Ashby KL, Gill RT, Eld P, et al. Moss. J Wall Sci. 2015 Sep;12(3):45-67.",
        "K. Ashby and R. Gill, “Moss,” J. Wall Sci., vol. 12, no. 3, pp. 45–67, Sep. 2015.",
        "Ashby, Kim. “Moss.” The Journal of Wall Science 12, no. 3 (2015): 45–67.",
        "Ashby, K. & Gill, R. Moss on walls. J. Wall Sci. 12, 45–67 (2015).",
        "Ashby, K., Moss on walls (2015) J. Wall Sci., 12 (3), pp. 45-67. , Dec",
        "Ashby K.; Gill R., Moss, on walls, J. Wall Sci., 12, pp. 45-67, (2015)",
        "Ashby, K. (2016). Moss on the Old Walls of Northern Towns. Preprint.",
        "https://doi.org/10.5555/J.JWS.2015.01.",
        "W1000",
    )
    assert len(set(rows(found))) == 1
    assert Selected.of(run).columns("doi")["doi"][int(found.article[0])] == ARTICLES[0][1]
    assert found.year[0] == 2015


@pytest.mark.parametrize(
    "texts",
    [
        [
            CITED[1],
            "van der Carr, L. (2001). Crusts. American Journal of Physical Lichenology, 3, 7–9.",
            "L. Van Der Cárr, “Crusts,” Am. J. Phys. Lichenol., vol. 3, 2001.",
            "VANDERCARR L, 2001, AM J PHYS LICHENOL, V3, P7",
            "doi:10.5555/ajpl.77",
        ],
        [
            CITED[2],
            "Eld, P. (2004). The handbook of British lichens: A guide. Quillmere Press.",
            "P. Eld, Handbook of British Lichens. Alderwick: Quillmere, 2004.",
            "Eld P. Crusts. In: Gill R, editor. Handbook of British lichens. Alderwick: Q; 2004.",
        ],
    ],
)
def test_so_is_a_work_outside_it(run, texts):
    (row,) = set(rows(matched(run, *texts)))
    assert row[:2] == (UNMATCHED, UNMATCHED)
    assert all(row[2:])


def test_stored_models_can_rely_on_the_hashes(run):
    found = matched(run, CITED[2])
    assert (found.source[0], found.author[0], found.work[0]) == (
        9122710082755153432,
        6779618414548208020,
        14240879646326341673,
    )


@pytest.mark.parametrize(
    ("text", "journal"),
    [
        ("Gill R, 2020, J WALL SCI, V1, P2", WALLS),
        ("Gill R, 2020, J WALL SCI-REP, V1, P2", REPORTS),
        ("Gill R, 2020, J WALL SCI-LETT, V1, P2", None),
        ("Gill R. Damp. J Wall Sci Rep. 2020;1:2.", REPORTS),
        ("Gill R, 2020, TECHNOL WEATHERI SOC, V1, P2", LONG),
        ("Gill R, 2020, STONE ECON, V1, P2", None),
        ("Gill, R. (2020). Damp. Masonry, 1, 2.", "Masonry"),
        ("Gill, R. (in press). Damp in walls. Masonry.", "Masonry"),
        ("Gill R., 2020, Masonry", None),
        ("Gill, R. (2020). Masonry. Quillmere Press.", None),
        ("Gill, R. (2020). Masonry. Building Stone, 1, 2.", None),
        ("Gill, R. Damp in walls. Am. Masonry 1, 2 (2020).", None),
        ("Gill R (2020). Mauerwerk. ISSN 9900-0008", "Masonry"),
        ("10.5555/j.jws.2021.09", WALLS),
        ("10.5555/j.jwsrep.2021.09", REPORTS),
        ("10.5555/9900-0008(99)1", "Masonry"),
        ("10.5555/123456", None),
        ("https://openalex.org/W1003", "Masonry"),
    ],
)
def test_the_journal_is_found_and_none_is_guessed(run, uncited, text, journal):
    assert journal_of(run, text) == journal
    assert journal_of(uncited, text) == journal


def test_a_doi_that_contradicts_the_year_names_no_article(run):
    found = matched(run, "Gill R, 1960, OLD BOOK, DOI 10.5555/j.jws.2015.01")
    assert (found.article[0], found.year[0]) == (UNMATCHED, 1960)


def test_texts_without_references_keep_their_place(run):
    matcher = References.of(run).matcher()
    assert matcher.match(pl.Series([None, CITED, [], ["?"]])).lengths.tolist() == [0, 3, 0, 1]
    assert matcher.match(pl.Series([None])).lengths.tolist() == [0]


def test_the_stage_drops_an_articles_reference_to_itself(run, uncited):
    references, dois = References.of(run), Selected.of(run).columns("doi")["doi"]
    lengths = references.cited(np.arange(len(ARTICLES))).lengths
    assert lengths.tolist() == [2 if doi == ARTICLES[0][1] else 3 for doi in dois]
    assert references.facts == {"articles": 7, "references": 20, "matched": 6}
    assert References.of(uncited).facts == {"articles": 0, "references": 0, "matched": 0}
    assert References.of(uncited).cited(np.array([3, 1])).lengths.tolist() == [0, 0]


def test_order_and_files_change_nothing_and_a_new_file_is_parsed_alone(run, tmp_path):
    first, second = table().reverse()[:3], table().reverse()[3:]
    run_on(tmp_path, first)
    again = run_on(tmp_path, first, second)
    assert again.artifacts["references"] == run.artifacts["references"]
    steps = [step["state"] for step in again.stages if step["stage"].startswith("parse ref")]
    assert sorted(steps) == ["cached", "ran"]


def test_a_matcher_of_another_parser_is_refused(run, tmp_path):
    References.of(run).matcher().save(tmp_path)
    assert rows(ReferenceMatcher.load(tmp_path).match(pl.Series([CITED]))) == rows(
        matched(run, *CITED)
    )
    (tmp_path / "matcher.json").write_text(json.dumps({"parser": "references-99"}))
    with pytest.raises(InputError, match="references-99"):
        ReferenceMatcher.load(tmp_path)


def test_matching_imports_nothing_slow():
    code = "import sys, embedflow.citations.matching; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "scipy", "prefect"} & set(loaded)


def test_links_are_to_works_that_two_training_articles_cite(run):
    lists = pl.Series([CITED[::-1], CITED[2:], CITED[:2], CITED[1:]])
    works, counts = links(References.of(run).matcher().match(lists), np.array([1, 1, 0, 0], bool))
    assert [works[text].tolist() for text in range(4)] == [[0], [0], [], [0]]
    assert counts.tolist() == [2]


def test_the_study_is_left_out_without_references(tmp_path):
    generate(120, journals=3).drop("references").write_parquet(tmp_path / "a.parquet")
    request = new_request([tmp_path / "a.parquet"], only=["citations"], workspace=tmp_path / "w")
    run = run_in_process(replace(request, until=["rank citations"]))
    assert run.left_out["rank citations"].startswith("No article has references")


@pytest.mark.shared
def test_real_lists_are_read_alike_in_any_style(shared, tmp_path):
    articles = pl.read_parquet(shared / "cited" / "wos-smart-city.parquet").head(1500)
    matcher, known = matcher_of(articles[100:], tmp_path), Known.of(articles)
    for style in ("APA", "Vancouver", "Nature"):
        shares = agreement(matcher, articles["references"][:20].to_list(), known, style, False)
        assert min(shares["journal"], shares["year"], shares["author"]) > 0.95
        assert shares["other journal"] < 0.01
