import json
import subprocess
import sys
from dataclasses import asdict, dataclass, field

import pandas as pd
import polars as pl
import pytest

from embedflow.cli.main import main
from embedflow.errors import InputError
from embedflow.keywords.auditor import MOST_KEYWORDS, auditor_of


@dataclass
class Manuscript:
    keywords: list[str] = field(default_factory=list)
    title: str | None = None
    abstract: str | None = None
    journal: str | None = None
    id: str | None = None


def frame(manuscripts):
    return pl.DataFrame(map(vars, manuscripts)).rename({"keywords": "author_keywords"})


@pytest.fixture(scope="module")
def auditor(demo_run):
    return auditor_of(demo_run)


@pytest.fixture(scope="module")
def articles(demo_corpus):
    return pl.read_parquet(demo_corpus).filter(pl.col("author_keywords").list.len() > 3)


@pytest.fixture(scope="module")
def manuscripts(articles):
    fields = ("id", "title", "abstract", "journal")
    rows = articles.gather_every(len(articles) // 30).iter_rows(named=True)
    return [Manuscript(row["author_keywords"], **{key: row[key] for key in fields}) for row in rows]


def test_an_article_of_the_corpus_gets_the_corpus_scores(auditor, manuscripts, demo_run):
    stored = pl.read_parquet(demo_run.out / "kdr.parquet").filter(keyword_source="author")
    for audit in auditor.audit_all(frame(manuscripts), suggestions=0):
        row = stored.filter(id=audit.id).row(0, named=True)
        assert audit.kdr == pytest.approx(row["kdr"], abs=1e-5)
        assert audit.percentile == pytest.approx(row["percentile"], abs=2)
        assert audit.compared_with.startswith(f"{row['n_peers']:,} articles")


def test_an_answer_does_not_depend_on_the_batch(auditor, manuscripts):
    first = manuscripts[0]
    novel = Manuscript([*first.keywords, "zorblax"], abstract=f"Zorblax {first.abstract}")
    other = Manuscript(["zorblax"], abstract=f"Quuxify zorblax {manuscripts[9].abstract}")
    batch = [other, novel, Manuscript(), first]
    alone = [next(auditor.audit_all(frame([one]))) for one in batch]
    assert list(auditor.audit_all(frame(batch))) == alone


def test_flags(auditor, manuscripts):
    one = manuscripts[0]
    given = [*one.keywords, one.keywords[0].upper(), "xqzvwk", "D72", "H41"]
    audit = auditor.audit(one.abstract, "; ".join(given))
    *_, repeat, unknown, code, _ = audit.keywords
    assert [advice.keyword for advice in audit.keywords] == given
    assert (repeat.flags, repeat.redundant_with) == (["redundant"], one.keywords[0])
    assert (unknown.flags, unknown.distance, unknown.unknown_words) == (
        ["unknown"],
        None,
        ["xqzvwk"],
    )
    assert (code.flags, code.not_counted) == ([], "a classification code or a placeholder")


def test_planted_keywords_are_flagged_far_more_often_than_real_ones(auditor, manuscripts):
    donors = manuscripts[7:] + manuscripts[:7]
    spoilt = [
        Manuscript([*one.keywords, donor.keywords[0]], one.title, one.abstract)
        for one, donor in zip(manuscripts, donors, strict=True)
    ]
    audits = auditor.audit_all(frame(spoilt), suggestions=0)
    flags = [["off_topic" in advice.flags for advice in audit.keywords] for audit in audits]
    real = [flag for own in flags for flag in own[:-1]]
    assert sum(own[-1] for own in flags) > 0.6 * len(flags)
    assert sum(real) < 0.08 * len(real)


def test_words_land_on_the_abstract(auditor, manuscripts):
    one = manuscripts[0]
    word = max(filter(str.isalpha, one.abstract.lower().split()), key=len)
    inside, outside = auditor.audit(one.abstract, [word, manuscripts[15].keywords[0]]).keywords
    assert (inside.distance, [landing.on for landing in inside.lands_on]) == (0, [word])
    assert outside.distance > 0
    assert all(landing.on in one.abstract.lower() for landing in outside.lands_on)


def test_suggestions_are_new_and_give_the_stated_ratio(auditor, manuscripts):
    one = manuscripts[1]
    abstract, given = f"Zorblax, zorblax: {one.abstract} Zorblax.", one.keywords[:2]
    audit = auditor.audit(abstract, given, suggestions=8)
    suggested = [suggestion.keyword for suggestion in audit.suggestions]
    assert "zorblax" in suggested
    for suggestion in audit.suggestions:
        added = auditor.audit(abstract, [*given, suggestion.keyword], suggestions=0)
        assert added.kdr == pytest.approx(suggestion.kdr)
    together = auditor.audit(abstract, [*given, *suggested], suggestions=0)
    assert together.kdr == pytest.approx(audit.kdr_with_suggestions)
    assert not any("redundant" in advice.flags for advice in together.keywords)


def test_suggestions_find_the_authors_keywords(auditor, manuscripts):
    audits = auditor.audit_all(
        frame(Manuscript([], one.title, one.abstract) for one in manuscripts)
    )
    hits = [
        {s.keyword.lower() for s in audit.suggestions} & set(map(str.lower, one.keywords))
        for audit, one in zip(audits, manuscripts, strict=True)
    ]
    assert sum(map(len, hits)) > 1.5 * len(hits)


@pytest.mark.parametrize(
    "abstract",
    [
        "Wir untersuchen Städte und ihre Bürger mit Sensoren. " * 9,
        "都市の研究",
        "the of and",
        "\ud83d x",
    ],
)
def test_an_illegible_text_gets_no_verdict_flag_or_suggestion(auditor, manuscripts, abstract):
    audit = auditor.audit(abstract, manuscripts[0].keywords)
    assert (audit.verdict, audit.percentile, audit.suggestions) == (None, None, [])
    assert not any(advice.flags for advice in audit.keywords)


def test_no_verdict_where_coverage_is_poor(auditor, manuscripts):
    audit = auditor.audit(manuscripts[0].abstract, [*manuscripts[0].keywords[:2], "xqzv", "jjqx"])
    assert (audit.coverage, audit.verdict, audit.percentile) == (0.5, None, None)
    assert "too many of the keywords' words have no vector" in audit.meaning


def test_limits(auditor, manuscripts):
    many = [f"k{number}" for number in range(MOST_KEYWORDS + 1)]
    with pytest.raises(InputError, match="more than 300 keywords"):
        auditor.audit(manuscripts[0].abstract, many)
    with pytest.raises(InputError, match="abstract is empty"):
        auditor.audit(" ", "a; b")
    large, usual = auditor.audit_all(frame([Manuscript(many, abstract="Water"), manuscripts[0]]))
    assert "more than 300 keywords" in large.meaning
    assert usual.verdict


def test_the_command_starts_without_the_heavy_libraries(auditor, manuscripts, demo_run):
    one = manuscripts[0]
    question = ["--abstract", one.abstract, "--keywords", "; ".join(one.keywords), "--json"]
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-c",
        "from embedflow.cli.main import main; main()",
    ]
    arguments = ["keywords", *question, "--workspace", demo_run.layout.root]
    done = subprocess.run([*command, *arguments], capture_output=True, text=True, check=True)
    (printed,) = json.loads(done.stdout)
    assert printed["manuscript"]["abstract"] == one.abstract
    assert printed.items() >= asdict(auditor.audit(one.abstract, one.keywords)).items()
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "polars" in imported
    assert not imported & {"numba", "scipy", "prefect", "sklearn", "gensim"}


def test_the_command_reads_files(articles, demo_run, tmp_path, capsys):
    few = articles.head(3).select("id", "title", "abstract", "author_keywords", "index_keywords")
    few.with_columns(pl.col(pl.List(pl.String)).list.join("; ")).write_csv(tmp_path / "new.csv")
    arguments = ["keywords", str(tmp_path / "new.csv"), "--workspace", str(demo_run.layout.root)]
    main([*arguments, "--json", "--source", "index"])
    answers = json.loads(capsys.readouterr().out)
    listed = [[advice["keyword"] for advice in answer["keywords"]] for answer in answers]
    assert listed == few["index_keywords"].fill_null([]).to_list()
    main([*arguments, "--all"])
    printed = capsys.readouterr().out
    assert printed.count("percentile") == 3
    assert all(text in printed for text in (*few["id"], few["author_keywords"][2][0], demo_run.id))


def test_a_phrase_that_the_text_contains_is_never_off_topic(auditor, manuscripts):
    one, strangers = manuscripts[0], [other.keywords[0] for other in manuscripts[1:]]

    def flagged(abstract):
        advice = auditor.audit(abstract, strangers, suggestions=0).keywords
        return [own.keyword for own in advice if "off_topic" in own.flags]

    assert flagged(one.abstract)
    assert not flagged(f"{one.abstract} {', '.join(strangers)}.")


def test_a_blank_row_keeps_its_place(manuscripts, demo_run, tmp_path, capsys):
    rows = frame([manuscripts[0], Manuscript(id="blank"), manuscripts[1]])
    rows.with_columns(pl.col("author_keywords").list.join("; ")).write_csv(tmp_path / "new.csv")
    main(["keywords", str(tmp_path / "new.csv"), "--json", f"--workspace={demo_run.layout.root}"])
    printed = capsys.readouterr()
    first, blank, last = json.loads(printed.out)
    assert (first["id"], blank["kdr"], last["id"]) == (rows["id"][0], None, rows["id"][2])
    assert "new.csv, record 2" in printed.err


@pytest.mark.parametrize("missing", [float("nan"), pd.NA, None])
def test_a_missing_value_of_pandas_is_empty(auditor, manuscripts, missing):
    one = manuscripts[0]
    plain = auditor.audit(one.abstract, one.keywords)
    others = dict.fromkeys(("title", "journal", "full_text"), missing)
    assert auditor.audit(one.abstract, [*one.keywords, missing], **others) == plain
    assert auditor.audit(one.abstract, missing).keywords == []
    with pytest.raises(InputError, match="abstract is empty"):
        auditor.audit(missing, one.keywords)
    table = {"Abstract": [one.abstract, missing], "Author Keywords": [one.keywords, missing]}
    full, blank = auditor.audit_all(pd.DataFrame(table))
    assert (full.kdr, blank.kdr) == (plain.kdr, None)
