"""The study `trends`, from records to result files."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from embedflow.api import Run
from embedflow.cli.summary import print_summary
from embedflow.corpus.demo import generate
from embedflow.engine.execution import run_in_process
from embedflow.errors import InputError
from embedflow.report.document import Document
from embedflow.settings.loading import load_settings
from embedflow.stages.graph import new_request

QUANTUM = "qubit entanglement decoherence photonic teleportation gates annealing fidelity".split()  # noqa: SIM905
FRENCH = "les des une dans pour avec cette sont nous étude résultats méthode".split()  # noqa: SIM905


def planted(hosts, n=60):
    """A new theme that grows, and is spread thinly over large and small journals."""
    rng = np.random.default_rng(0)
    texts = [" of the ".join(rng.choice(QUANTUM, 20)) for _ in range(n)]
    return pl.DataFrame(
        {
            "id": [f"planted-{number}" for number in range(n)],
            "title": [f"{' '.join(rng.permutation(QUANTUM)[:4])} {number}" for number in range(n)],
            "abstract": texts,
            "journal": np.resize([*hosts, *(f"Bulletin {letter}" for letter in "ABCDEF")], n),
            "year": 2024 - rng.geometric(0.5, n).clip(max=10) + 1,
            "origin": "synthetic",
        }
    )


@pytest.fixture(scope="module")
def articles():
    usual = generate(900, journals=9).drop("references")
    rng = np.random.default_rng(1)
    translations = pl.Series([" ".join(rng.choice(FRENCH, 90)) for _ in range(len(usual))])
    translated = pl.when(pl.row_index() < 60).then(pl.lit(translations))
    usual = usual.with_columns(
        pl.concat_str("abstract", translated, separator=" ", ignore_nulls=True)
    )
    foreign = pl.DataFrame({"id": ["fr"], "abstract": translations[-1:], "language": ["French"]})
    hosts = usual["journal"].unique().sort()
    return pl.concat([usual, planted(hosts), foreign], how="diagonal_relaxed")


@pytest.fixture(scope="module")
def own(articles):
    return (
        articles.filter(pl.col("journal").str.contains("Cardiology|Oncology|Marine"))["journal"]
        .unique()
        .sort()
        .to_list()
    )


@pytest.fixture(scope="module")
def request_(articles, own, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trends")
    articles.write_parquet(folder / "articles.parquet")
    (folder / "ours.txt").write_text("\n".join([*own, "Bulletin A", "No Such Journal"]))
    settings = load_settings(overrides={"studies.portfolio": folder / "ours.txt"})
    return new_request([folder / "articles.parquet"], settings, ["trends"], folder / "ws")


@pytest.fixture(scope="module")
def run(request_):
    return Run(run_in_process(request_))


def section_of(run, name):
    sections = Document.load(run.record.artifact("report").folder).sections
    return next(section for section in sections if section.name == name)


def trends_of(articles, folder, **settings):
    articles.write_parquet(folder / "articles.parquet")
    settings = load_settings(overrides=settings)
    return Run(run_in_process(new_request([folder], settings, ["trends"], folder / ".ws")))


def test_the_planted_theme_is_the_one_growing_topic_and_the_one_gap(run, capsys):
    trends = run.trends()
    topic = trends.topics.filter(trend="growing").row(named=True)
    assert (topic["trend"], topic["articles"], topic["journals"]) == ("growing", 60, 15)
    assert set(topic["topic"].replace(",", "").split()) <= set(QUANTUM)
    members = trends.article_topics.filter(topic=topic["topic"])["id"]
    assert members.str.starts_with("planted").all()
    assert pl.read_csv(run.out / "gaps.csv")["topic"].to_list() == [topic["topic"]]
    claims = " ".join(finding.claim for finding in section_of(run, "trends").findings)
    assert claims.count(topic["topic"]) == 2
    print_summary(run.record)
    assert f"Growing: {topic['topic']}." in capsys.readouterr().out


def test_the_tables_count_the_articles_of_each_topic(run, articles):
    trends = run.trends()
    given = articles.join(trends.article_topics, on="id").drop_nulls("topic")
    for table, key in ((trends.topic_years, "year"), (trends.topic_journals, "journal")):
        counted = table.filter(pl.col("articles") > 0).select("topic", key, "articles")
        assert set(counted.rows()) == set(given.group_by("topic", key).len().rows())
    assert trends.topic_years["share"].sum() == pytest.approx(10, abs=0.01)


def test_languages_make_no_topics(run):
    found = run.trends().article_topics
    assert found.filter(pl.col("topic").is_null())["id"].to_list() == ["fr"]
    translated = found.filter(pl.col("id").is_in([f"synthetic-0-{n}" for n in range(1, 61)]))
    assert translated["topic"].unique_counts().max() < 15


def test_scope_and_the_result_files_name_the_same_competitors(run, own):
    listed, finder = pl.read_csv(run.out / "competitors.csv"), run.finder()
    assert set(listed["journal"]) >= set(own)
    for (journal,), rows in listed.group_by("journal"):
        assert rows["competitor"].to_list() == [
            each.journal for each in finder.competitors(journal)
        ]


def test_a_portfolios_closest_journals_share_a_field(run, own):
    row = run.trends().portfolios.row(0, named=True)
    assert (row["portfolio"], row["journals"]) == ("Your portfolio", 3)
    assert sorted(row["closest_pair"]) == [name for name in own if "Marine" not in name]
    assert row["competitors"]
    assert not set(row["competitors"]) & set(own)
    cautions = [b.text for b in section_of(run, "overlap").blocks if getattr(b, "caution", False)]
    sizes = run.trends().topic_journals.group_by("journal").agg(pl.sum("articles"))
    first, second = (sizes.filter(journal=name)["articles"].item() for name in row["closest_pair"])
    (finding,) = section_of(run, "overlap").findings
    assert f"By their {first} and {second} articles in this corpus" in finding.evidence
    assert "No Such Journal" in cautions[0]
    assert "Bulletin A" in cautions[1]


def test_one_journal_is_told_without_slow_imports(run, own, request_):
    told = run.trends().journal(own[0].upper())
    assert told.journal == own[0]
    assert sum(topic.share_of_journal for topic in told.topics) == pytest.approx(1, abs=0.001)
    assert told.drift.startswith("Its topics show no clear shift from 2015–2019")
    assert {each.other for each in told.overlaps if each.same_portfolio} == set(own[1:])
    assert "too few articles" in run.trends().journal("Bulletin A").drift
    with pytest.raises(InputError, match="Did you mean Bulletin"):
        run.trends().journal("Buletin A")
    script = (
        "import sys, embedflow;"
        "embedflow.open_run(workspace=sys.argv[1]).trends().journal(sys.argv[2]);"
        "assert not {'scipy', 'numba', 'prefect'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, request_.workspace, own[0]], check=True)


def test_a_sample_is_weighed_by_the_journals_true_sizes(run, articles, own, request_, tmp_path):
    records = articles.filter(journal=own[0]).height
    sizes = tmp_path / "openalex.journal-sizes.csv"
    pl.DataFrame({"journal": own[0], "year": 2020, "articles": 10 * records}).write_csv(sizes)
    sampled = replace(request_, inputs=[*request_.inputs, sizes], until=["trends"])
    plain, weighed = run.trends(), Run(run_in_process(sampled)).trends()
    top = plain.journal(own[0]).topics[0]
    before, after = (t.topics.filter(topic=top.topic).row(named=True) for t in (plain, weighed))
    expected = (before["articles"] + 9 * top.articles) / (960 + 9 * records)
    assert after["share"] == pytest.approx(expected, rel=0.001)
    assert (after["articles"], after["growth"]) == (before["articles"], before["growth"])


def test_titles_alone_give_topics_and_no_more(tmp_path):
    run = trends_of(generate(120).select("title"), tmp_path, **{"studies.topics": 4})
    trends = run.trends()
    assert trends.topics["trend"].to_list() == ["unknown"] * 4
    assert trends.gaps.is_empty()
    assert section_of(run, "trends").findings[0].evidence == "The records give no years."
    with pytest.raises(InputError, match="too few journals"):
        trends.portfolios  # noqa: B018


def test_a_chinese_corpus_gets_chinese_topics(tmp_path):
    themes = ["量子计算", "土壤侵蚀"]
    titles = [f"{themes[n % 2]} {n}" for n in range(40)]
    trends = trends_of(pl.DataFrame({"title": titles}), tmp_path, **{"studies.topics": 2}).trends()
    assert sorted(trends.topics["topic"]) == sorted(themes)


def test_a_portfolio_of_unknown_journals_is_refused(run, request_, tmp_path):
    (tmp_path / "ours.txt").write_text("No Such Journal\n")
    settings = load_settings(overrides={"studies.portfolio": tmp_path / "ours.txt"})
    with pytest.raises(InputError, match=r"studies\.portfolio names no journal.*No Such Journal"):
        run_in_process(replace(request_, settings=settings))


def test_a_few_unrelated_records_are_refused(tmp_path):
    records = pl.DataFrame({"title": ["Moss on roofs", "Voting in Peru", "Quark masses"]})
    with pytest.raises(InputError, match="too few words in common"):
        trends_of(records, tmp_path)
