import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

from embedflow import InputError, Run
from embedflow.cli.main import main
from embedflow.engine.execution import run_in_process
from embedflow.stages.graph import new_request


@pytest.fixture(scope="module")
def search(demo_run):
    return Run(demo_run).search()


@pytest.fixture(scope="module")
def articles(demo_run):
    return Run(demo_run).articles.drop_nulls(["abstract", "doi"])


def test_an_articles_own_text_finds_it_first_and_then_what_its_id_finds(search, articles):
    one = articles.row(7, named=True)
    itself, *others = search.similar(one["title"], one["abstract"], top=6).articles
    shown = ("id", "title", "journal", "year", "doi")
    assert [getattr(itself, name) for name in shown] == [one[name] for name in shown]
    assert (itself.rank, itself.similarity) == (1, 1)
    for name in (one["id"], f" https://doi.org/{one['doi'].upper()} "):
        found = search.similar_to(name, top=5).articles
        assert [(a.id, a.similarity) for a in found] == [(a.id, a.similarity) for a in others]
    assert [a.similarity for a in others] == sorted((a.similarity for a in others), reverse=True)


def test_the_shortlist_loses_none_of_the_nearest(search):
    for article in range(0, 1000, 100):
        few, all_ = (search.nearest_to(article, top)[0][:5] for top in (5, 1000))
        np.testing.assert_array_equal(few, all_)


def test_a_corpus_without_journals_is_searched_too(tmp_path):
    titles = ["Obsidian trade in Anatolia", "Sourcing obsidian blades", "Bees in winter"]
    pl.DataFrame({"title": titles}).write_csv(tmp_path / "a.csv")
    request = new_request([tmp_path / "a.csv"], workspace=tmp_path / "ws", until=["article index"])
    found = Run(run_in_process(request)).search().similar("obsidian blade").articles
    assert [(one.title, one.journal) for one in found] == [(titles[1], None), (titles[0], None)]


def test_a_text_without_a_match_says_why(search, articles):
    rows = pd.DataFrame({"Title": ["xqzvwk", None, articles["title"][0]]})
    unknown, blank, last = search.similar_all(rows, top=2)
    assert (unknown.articles, blank.articles, len(last.articles)) == ([], [], 2)
    assert "any of its words" in unknown.reason
    assert "no title or abstract" in blank.reason
    with pytest.raises(InputError, match="has the id or DOI 'nothing'"):
        search.similar_to("nothing")
    with pytest.raises(InputError, match="1 to 1,000 articles"):
        search.similar("soil", top=0)


def test_the_command_takes_a_text_a_file_or_an_article(demo_run, articles, tmp_path, capsys):
    def ask(*words):
        assert main(["similar", *words, "--top=2", f"--workspace={demo_run.layout.root}"]) == 0
        return capsys.readouterr().out

    one = articles.row(3, named=True)
    (answer,) = json.loads(ask("--title", one["title"], "--abstract", one["abstract"], "--json"))
    assert [each["id"] == one["id"] for each in answer["articles"]] == [True, False]
    assert answer["articles"][1]["title"] in ask("--article", one["doi"])
    articles.head(2).select("title", "abstract").write_csv(tmp_path / "new.csv")
    assert all(doi in ask(str(tmp_path / "new.csv")) for doi in articles["doi"][:2])
    ask(str(tmp_path / "new.csv"), "--out", str(tmp_path / "answers.csv"))
    saved = pl.read_csv(tmp_path / "answers.csv")
    assert saved["similar article 1"].to_list() == articles["title"][:2].to_list()
    assert main(["similar", f"--workspace={demo_run.layout.root}"]) == 2
