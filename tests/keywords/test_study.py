import numpy as np
import polars as pl
import pytest

from benchmarks.keywords_plain import plain_lists
from embedflow.engine.execution import run_in_process
from embedflow.errors import InputError
from embedflow.keywords.auditor import auditor_of
from embedflow.report.document import Document
from embedflow.settings.loading import load_settings
from embedflow.stages.graph import new_request

QUICK = {"vectors.dimensions": 40, "vectors.epochs": 8}
STRAY = ["xqzvwk", "jjqxz"]


def keyword_run(articles, folder, settings=None):
    path = folder / "articles.parquet"
    articles.write_parquet(path)
    chosen = load_settings(overrides=QUICK | (settings or {}))
    return run_in_process(new_request([path], chosen, ["keywords"], folder / "workspace"))


def scores_of(run):
    return pl.read_parquet(run.out / "kdr.parquet")


def blocks_of(run):
    sections = Document.load(run.artifact("report").folder).sections
    return {b.name: b for section in sections for b in section.blocks if hasattr(b, "name")}


def assert_equal_to_plain(run, most):
    sample = plain_lists(run, most)
    plain = sample.plain_scores()
    assert sample.stored["kdr"].count() > len(plain) / 2
    for column in ("numerator", "denominator", "kdr"):
        np.testing.assert_allclose(sample.stored[column], plain[f"plain_{column}"], 0, 1e-4)


@pytest.fixture(scope="module")
def articles(demo_corpus):
    """Two origins. The first lists are: far off, repeating, unknown, and with a rare word."""
    table = pl.read_parquet(demo_corpus).filter(pl.col("author_keywords").list.len() > 3).head(500)
    lists, abstracts = table["author_keywords"].to_list(), table["abstract"].to_list()
    words = set(abstracts[0].lower().split())
    lists[0] = min(
        lists, key=lambda own: len(words & set(" ".join(own).lower().split())) / len(own)
    )
    lists[1] = [*lists[1][:2], *(keyword.upper() for keyword in lists[1][:2])]
    lists[2] = STRAY
    lists[3] = [*lists[3], "zorblax"]
    abstracts[3] = f"Zorblax {abstracts[3]}"
    return table.with_columns(
        author_keywords=pl.Series(lists),
        abstract=pl.Series(abstracts),
        origin=pl.Series(["scopus", "wos"] * 250),
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("keywords")


@pytest.fixture(scope="module")
def run(articles, folder):
    return keyword_run(articles, folder)


def row_of(run, articles, number):
    return (
        scores_of(run).filter(id=articles["id"][number], keyword_source="author").row(0, named=True)
    )


def test_every_list_has_a_row_that_equals_the_plain_form(run, articles):
    n_lists = len(articles) + (articles["index_keywords"].list.len() > 0).sum()
    assert len(scores_of(run)) == n_lists
    assert_equal_to_plain(run, n_lists)


@pytest.mark.shared
def test_real_lists_equal_the_plain_form_and_keep_their_keywords(shared, tmp_path):
    real = pl.read_parquet(shared / "corpus/scopus-chula.parquet").head(2500)
    run = keyword_run(real, tmp_path, {"vectors.dimensions": 300, "vectors.epochs": 1})
    assert_equal_to_plain(run, 1500)
    assert run.facts["rare words"]["composed"] > 500


def test_unknown_keywords_give_a_reason_and_rare_ones_a_vector(run, articles):
    unknown, rare = row_of(run, articles, 2), row_of(run, articles, 3)
    assert (unknown["kdr"], unknown["percentile"], unknown["coverage"]) == (None, None, 0)
    assert unknown["reason"] == "fewer than two keywords have a vector"
    assert (rare["n_lost"], rare["coverage"]) == (0, 1)
    assert rare["composed"] > 0


def test_without_composing_rare_words_are_dropped(run, articles, folder):
    plain = keyword_run(articles, folder, {"kdr.compose_rare_words": False})
    assert row_of(plain, articles, 3)["n_lost"] == 1
    audit = auditor_of(plain).audit(articles["abstract"][3], ["zorblax"])
    assert audit.keywords[0].flags == ["unknown"]


def test_index_terms_of_different_origins_are_never_pooled(run):
    groups = {(row["keyword_source"], row["origin"]) for row in run.facts["kdr"]["statistics"]}
    assert groups == {("author", None), ("index", "scopus"), ("index", "wos")}
    reliable = scores_of(run).filter(pl.col("doubt").is_null())
    authors = reliable.filter(keyword_source="author").select("id", own="kdr")
    both = reliable.filter(keyword_source="index", origin="wos").join(authors, on="id")
    shown = {row[0].text: row for row in blocks_of(run)["kdr-paired"].rows}
    _, n, difference, _ = (cell.text for cell in shown["Web of Science Keywords Plus"])
    assert int(n) == len(both)
    expected = (both["kdr"] - both["own"]).mean()
    assert float(difference.replace("−", "-")) == pytest.approx(expected, abs=6e-4)


def test_the_report_names_the_spoilt_lists(run, articles):
    blocks = blocks_of(run)
    assert {"kdr-statistics", "kdr-author", "kdr-index-wos", "kdr-by-journal"} <= blocks.keys()
    reasons = {row[0].text: row[1].text for row in blocks["keyword-attention"].rows[:4]}
    assert "off-topic" in reasons[articles["title"][0]]
    assert reasons[articles["title"][1]].count("repeats") == 2


def test_the_report_says_which_lists_it_audited(run, articles, folder):
    def audited(run):
        said = Document.load(run.artifact("report").folder).sections
        text = next(section for section in said if section.name == "keyword-audit").blocks[0].text
        return text, [
            [cell.text for cell in row[:3]] for row in blocks_of(run)["keyword-audited"].rows
        ]

    n_indexed = str((articles["index_keywords"].list.len() > 0).sum())
    text, rows = audited(run)
    assert "Every list was audited" in text
    assert rows == [["author keywords", "500", "500"], ["index terms", n_indexed, n_indexed]]
    some = keyword_run(articles, folder, {"kdr.audited_lists": 20})
    text, rows = audited(some)
    assert "40 were audited" in text
    assert [row[2] for row in rows] == ["20", "20"]
    named = {row[0].text for row in blocks_of(some)["keyword-attention"].rows}
    assert set(articles["title"][:2]) <= named


def test_a_changed_cost_reruns_only_what_it_shapes(run, articles, folder):
    changed = keyword_run(articles, folder, {"kdr.cost": "cosine"})
    ran = {step["stage"] for step in changed.stages if step["state"] == "ran"}
    assert {name for name in ran if not name.startswith("kdr")} == {"keyword attention", "report"}
    assert (scores_of(changed)["numerator"] < scores_of(run)["numerator"]).all()


@pytest.mark.needs("pyemd")
def test_exact_distances_bound_the_relaxed_ones(articles, tmp_path):
    few = articles.head(30)
    relaxed = scores_of(keyword_run(few, tmp_path))
    exact = scores_of(keyword_run(few, tmp_path, {"kdr.distance": "wmd"}))
    for column in ("numerator", "denominator"):
        assert (exact[column] - relaxed[column]).min() > -1e-4
        assert (exact[column] - relaxed[column]).max() > 1e-3


def test_against_the_full_text(articles, tmp_path):
    few = articles.head(80).with_columns(body=pl.col("abstract").shift(-1))
    run = keyword_run(
        few, tmp_path, {"kdr.against": "full_text", "corpus.columns": {"full_text": "body"}}
    )
    assert row_of(run, few, 79)["reason"] == "no text to compare with"
    one, auditor = few.row(9, named=True), auditor_of(run)
    audit = auditor.audit(one["abstract"], one["author_keywords"], full_text=one["body"])
    assert audit.kdr == pytest.approx(row_of(run, few, 9)["kdr"], abs=1e-5)
    from_file = list(auditor.audit_files(tmp_path / "articles.parquet", suggestions=0))
    assert from_file[9].kdr == audit.kdr
    on_abstract = auditor.audit(one["abstract"], one["author_keywords"])
    assert on_abstract.kdr != pytest.approx(audit.kdr, abs=1e-3)
    assert on_abstract.meaning == "No verdict: the manuscript has no full text."


@pytest.mark.parametrize(
    "source", [pytest.param("fasttext", marks=pytest.mark.needs("gensim")), "file"]
)
def test_other_vectors_answer_as_the_corpus_was_scored(source, articles, tmp_path):
    few, settings = articles.head(60), {"vectors.for_keywords": "fasttext", "vectors.epochs": 1}
    if source == "file":
        words = few["abstract"].str.to_lowercase().str.extract_all("[a-z]+").explode().unique()
        vectors = np.random.default_rng(0).normal(size=(len(words) + 1, 10))
        lines = (
            " ".join(map(str, [w, *v])) for w, v in zip([*words, "quagga"], vectors, strict=True)
        )
        (tmp_path / "glove.txt").write_text("\n".join(lines))
        settings = {"vectors.file_for_keywords": tmp_path / "glove.txt"}
    run = keyword_run(few, tmp_path, settings)
    one, auditor = few.row(3, named=True), auditor_of(run)
    audit = auditor.audit(one["abstract"], one["author_keywords"])
    assert audit.kdr == pytest.approx(row_of(run, few, 3)["kdr"], abs=1e-5)
    assert auditor.audit(one["abstract"], ["quagga"]).keywords[0].distance > 0


@pytest.mark.parametrize("keywords", [["n/a", "2"], STRAY, ["water"]])
def test_a_corpus_without_usable_keywords_still_runs(keywords, articles, tmp_path):
    few = articles.head(5).drop("index_keywords")
    few = few.with_columns(author_keywords=pl.Series([keywords] * 5, dtype=pl.List(pl.String)))
    run = keyword_run(few, tmp_path)
    assert scores_of(run)["reason"].count() == 5
    assert auditor_of(run).audit(few["abstract"][0], "water; soil").verdict is None


def test_a_corpus_without_keywords_says_why_the_study_is_left_out(articles, tmp_path):
    with pytest.raises(InputError, match="No article has keywords"):
        keyword_run(articles.head(5).drop("author_keywords", "index_keywords"), tmp_path)


def test_typed_keywords_are_placed_among_undivided_ones(articles, tmp_path):
    few = articles.head(90).drop("index_keywords").rename({"author_keywords": "undivided_keywords"})
    audit = auditor_of(keyword_run(few, tmp_path)).audit(
        few["abstract"][9], few["undivided_keywords"][9].to_list()
    )
    assert audit.compared_with.endswith("scopus undivided keywords")


def test_authors_keywords_are_not_silently_judged_by_index_terms(articles, tmp_path):
    few = articles.head(60).drop("index_keywords").rename({"author_keywords": "index_keywords"})
    auditor = auditor_of(keyword_run(few, tmp_path))
    audit = auditor.audit(few["abstract"][9], few["index_keywords"][9].to_list())
    assert (audit.percentile, audit.verdict) == (None, None)
    assert "no authors' keywords" in audit.notices[-1]
    assert next(auditor.audit_all(few[9], source="index")).notices == []
