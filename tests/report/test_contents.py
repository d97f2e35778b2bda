import re
from zipfile import ZipFile

import numpy as np
import polars as pl

from embedflow.corpus.demo import generate
from embedflow.report.document import Document
from embedflow.report.markdown import section_markdown
from embedflow.report.page import write_page
from embedflow.report.sections import journal_map


def document_of(run):
    return Document.load(run.artifact("report").folder)


def blocks_of(run):
    blocks = (block for section in document_of(run).sections for block in section.blocks)
    named = [(block.name, block) for block in blocks if hasattr(block, "name")]
    assert len(dict(named)) == len(named)
    return dict(named)


def cells(table):
    return [[cell.text for cell in row] for row in table.rows]


def test_the_report_tells_what_was_read_skipped_and_chosen(mapped_run):
    document, blocks = document_of(mapped_run), blocks_of(mapped_run)
    assert document.title == "600 articles in 9 journals"
    assert document.cautions[0].startswith("This corpus is synthetic.")
    assert cells(blocks["skipped-records"]) == [["Duplicate", "3"]]
    settings = {row[1]: row[2:] for row in cells(blocks["settings"])}
    assert settings["vectors.epochs"] == ["3", ""]
    assert settings["vectors.min_count"] == ["2", "chosen for this corpus"]


def test_the_forecast_leads_and_the_first_screen_needs_no_glossary(demo_run, mapped_run):
    first = document_of(demo_run).sections[0]
    text = pl.read_csv(demo_run.out / "forecast.csv").row(by_predicate=pl.col("input") == "text")
    assert f"first ten for {text[3]:.0%} of new manuscripts" in first.findings[0].claim
    for run in (demo_run, mapped_run):
        sections = document_of(run).sections
        said = " ".join(f"{s.title} {f.claim} {f.evidence}" for s in sections for f in s.findings)
        assert not re.search(r"KDR|MRR|[Tt]he paper", said)


def test_the_attention_table_says_where_and_when(mapped_run):
    assert {"Journal", "Year"} <= set(blocks_of(mapped_run)["keyword-attention"].labels)


def test_the_report_names_no_file(mapped_run):
    page = (mapped_run.out / "report.html").read_text("utf-8")
    assert "private-name" not in page
    assert str(mapped_run.layout.root.parent) not in page


def test_table_3_shows_the_metrics(mapped_run):
    table = blocks_of(mapped_run)["accuracy"]
    shown = {row[0]: dict(zip(table.labels, row, strict=True)) for row in cells(table)}
    assert len(mapped_run.metrics) == 16
    for row in mapped_run.metrics:
        field = row["field"].title()
        assert shown[row["model"]][f"{field} hit@1"] == f"{row['hit_at_1']:.1%}"
        assert float(shown[row["model"]][f"{field} median rank"]) == row["median_rank"]
    assert shown["chance"]["Title hit@1"] == "11.1%"


def test_a_corpus_without_journals_says_why_that_study_is_missing(report_run):
    articles = generate(150).drop("journal", "issn", "publisher", "year", "origin")
    document = document_of(report_run(articles, ("journals", "keywords", "landscape")))
    assert not {"journals", "map"} & {section.name for section in document.sections}
    (caution,) = document.cautions
    assert caution.startswith("Left out: the journal study, the map, ")
    assert "competitors and overlap" in caution
    assert "No article names its journal" in caution


def test_titles_alone_make_a_report(report_run):
    run = report_run(generate(150, journals=3).select("title", "journal"), ("all",))
    blocks = blocks_of(run)
    assert {"ranks-titles", "journal-map", "competitors", "cutting"} <= blocks.keys()
    assert not {"ranks-abstracts", "text-lengths"} & blocks.keys()
    packed = set(ZipFile(run.out / "figures.zip").namelist())
    assert {"journal-map.svg", "journal-map.png", "accuracy.csv"} <= packed
    assert any("the keyword study" in caution for caution in document_of(run).cautions)


def test_the_papers_3700_journals_make_a_small_page(tmp_path, results_in):
    rng, n = np.random.default_rng(0), 3700
    names = pl.Series(
        [f"International Journal of Applied Research in Subject {i}" for i in range(n)]
    )
    x, y = rng.normal(size=(2, n))
    journals = pl.DataFrame({"journal": names, "x": x, "y": y}).with_columns(
        articles=rng.integers(150, 9000, n),
        publisher=pl.Series(rng.integers(200, size=n)).cast(str),
    )
    journals.write_parquet(tmp_path / "journal_map.parquet")
    facts = {"map": {"journals": n + 1, "min_articles": 150}}
    section = journal_map.section(results_in(facts))
    introduction, chart = section.blocks
    assert "3,701 journals with at least 150 articles, less 1 whose" in introduction.text
    assert [(each.journal, each.publisher) for each in chart.map.journals] == (
        journals["journal", "publisher"].rows()
    )
    assert chart.series[0].name == "Other publishers"
    assert (len(chart.series), sum(len(series.x) for series in chart.series)) == (8, n)
    assert "coloured by publisher](data:image/png;base64," in section_markdown(section)
    assert 10 < len(chart.labels) <= 24
    write_page(Document(title="", subtitle="", sections=[section]), tmp_path / "page.html")
    assert (tmp_path / "page.html").stat().st_size < 7_000_000
