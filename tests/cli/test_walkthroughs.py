"""The commands of docs/walkthroughs.md, as they stand there."""

import re
import shlex
from datetime import date
from pathlib import Path

import pandas as pd
import polars as pl
import pytest

from embedflow.cli.main import main
from embedflow.corpus.demo import generate
from embedflow.engine.execution import run_in_process
from embedflow.flows import launch
from tests.documents.making import save_word
from tests.openalex_service import KEY, Service, serving, source, work

PAGE = (Path(__file__).parents[2] / "docs" / "walkthroughs.md").read_text("utf-8")
LIBRARIAN, EDITOR, PUBLISHER, RESEARCHER = PAGE.split("\n## ")[1:]


@pytest.fixture(scope="module")
def articles():
    """Three journals with the paper's 150 articles each, and ten new manuscripts at the end."""
    table = generate(articles=700, journals=3).drop("references")
    return table.with_columns(pl.col("journal").replace(table["journal"][0], "Antiquity"))


@pytest.fixture
def follow(articles, tmp_path, monkeypatch, capsys):
    """Gives what each command printed. `run` does without Prefect, which has tests of its own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(launch, "launch", run_in_process)
    Path("exports").mkdir()
    articles.head(-10).write_parquet("exports/records.parquet")

    def followed(section, **further):
        printed = []
        for command in re.findall(r"(?m)^    embedflow (.+)", section):
            words = shlex.split(command)
            assert main([*words, *further.get(words[0], [])]) == 0, capsys.readouterr()
            printed.append(capsys.readouterr().out)
        return printed

    return followed


def test_a_librarian(follow, articles, monkeypatch):
    journals = {
        name: source(n, name, [issn], is_oa=name == "Antiquity", apc_usd=1000)
        for n, (name, issn) in enumerate(articles["journal", "issn"].unique().sort("issn").rows())
    }
    works = [
        work(n, journals[journal], date.today().year - n % 5, title, abstract)
        for n, (journal, title, abstract) in enumerate(
            articles["journal", "title", "abstract"].head(300).rows()
        )
    ]
    subject = articles["author_keywords"].list.first()
    typical = (subject == subject.drop_nulls().mode().min()).arg_true()[-1]
    title, abstract = articles["title", "abstract"].row(typical)
    save_word(Path("paper.docx"), title, "Abstract", abstract)
    monkeypatch.setenv("OPENALEX_API_KEY", KEY)
    with serving(Service(journals.values(), works)) as service:
        _, run, answer, filtered = follow(LIBRARIAN, fetch=["--url", service.url])
    assert "Expect the right journal in the first ten" in run
    assert f"Title:      {title}" in answer
    assert "Chosen among 3 journals" in answer
    assert "Chosen among 1 of 3 journals" in filtered
    assert "fee 1,000 USD" in filtered


def test_an_editor(follow, articles):
    new = articles.tail(10).select(
        "title", "abstract", keywords=pl.col("author_keywords").list.join("; ")
    )
    pd.DataFrame(new.to_dicts()).to_excel("submissions.xlsx", index=False)
    follow(EDITOR)
    scope, keywords = (pd.read_excel(f"{n}.xlsx", engine="openpyxl") for n in ("scope", "keywords"))
    assert list(scope["title"]) == list(keywords["title"]) == list(new["title"])
    assert {"in scope", "misfit"} <= set(scope["answer"])
    assert "fine" in set(keywords["answer"])


def test_a_publisher(follow):
    Path("monthly.toml").write_text(re.search(r"(?s)```toml\n(.+?)```", PUBLISHER)[1], "utf-8")
    _, competitors, _ = follow(PUBLISHER)
    listed = pl.read_csv("results/competitors.csv").filter(journal="Antiquity")["competitor"]
    assert [name in competitors for name in listed] == [True, True]
    assert Path("results/topics.csv").exists()


@pytest.mark.needs("gensim")
def test_a_researcher(follow):
    follow(RESEARCHER)
    assert pl.read_csv("results/metrics.csv").height == 16
    assert pl.read_parquet("results/kdr.parquet")["kdr"].count() > 1000
    assert Path("figures/article_vectors.parquet").exists()
    assert list(Path("figures").rglob("*.svg"))
