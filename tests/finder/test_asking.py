from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest

from embedflow.corpus.journals import did_you_mean
from embedflow.errors import InputError
from embedflow.finder.filters import JournalFilter
from embedflow.finder.finder import Finder

UNRELATED = {
    "empty": "",
    "punctuation": "?! ...",
    "german": "Die Verwaltung der Städte im späten Mittelalter und ihre Folgen für das Handwerk",
    "chinese": "中世纪晚期城市管理及其对手工业的影响",
    "recipe": "Whisk three eggs with sugar, fold in the flour, and bake until golden brown.",
    "half a character": "\udcff",
}


def text_of(articles, row=0):
    return articles["title"][row], articles["abstract"][row]


def test_unseen_articles_find_their_journals_with_honest_probabilities(finder, unseen):
    answers = list(finder.recommend_all(unseen, top=12))
    assert [answer.id for answer in answers] == unseen["id"].to_list()
    answered = [(a.journals, own) for a, own in zip(answers, unseen["journal"], strict=True)]
    answered = [(journals, own) for journals, own in answered if journals]
    assert len(answered) >= 0.96 * len(unseen)
    right = np.mean([journals[0].journal == own for journals, own in answered])
    assert right > 0.5
    assert np.mean([js[0].probability for js, _ in answered]) == pytest.approx(right, abs=0.08)
    for journals, _ in answered:
        chances = [journal.probability for journal in journals]
        assert chances == sorted(chances, reverse=True)
        assert sum(chances) == pytest.approx(1, abs=1e-4)


def test_a_manuscript_gets_the_same_answer_alone_and_in_a_batch(finder, unseen, tmp_path):
    some = (
        unseen.select("id", "title", "abstract")
        .head(40)
        .with_columns(pl.col("abstract") + " Zorblax © 2020 Example Press.")
    )
    some.write_csv(tmp_path / "manuscripts.csv")
    batch = list(finder.recommend_all(some, evidence=True))
    assert list(finder.recommend_all(tmp_path / "manuscripts.csv", evidence=True)) == batch
    for row in (0, 7, 39):
        assert finder.recommend(*text_of(some, row)) == replace(batch[row], id=None)


def test_evidence_comes_from_the_manuscript_and_the_journal(finder, demo_corpus):
    corpus = pl.read_parquet(demo_corpus)
    title, abstract = text_of(corpus)
    answer = finder.recommend(title, abstract, top=12)
    own = next(each for each in answer.journals if each.journal == corpus["journal"][0])
    itself = own.similar_articles[0]
    assert (itself.title, itself.url) == (title, f"https://doi.org/{corpus['doi'][0]}")
    assert itself.similarity == pytest.approx(1, abs=0.002)
    for each in answer.journals:
        titles = corpus.filter(journal=each.journal)["title"].to_list()
        assert all(article.title in titles for article in each.similar_articles)
    words = " ".join(own.terms).split()
    assert words
    assert all(word.lower() in f"{title} {abstract}".lower() for word in words)
    assert not {"the", "of", "."} & set(words)

    x, y = finder.journals.select("x", "y").to_numpy().T
    nearest = finder.journals["journal"][
        int(np.hypot(x - answer.place.x, y - answer.place.y).argmin())
    ]
    assert nearest == answer.journals[0].journal


def test_a_title_alone_works(finder, unseen):
    answers = finder.recommend_all(unseen.select("title"), top=1)
    best = [answer.journals[0].journal if answer.journals else None for answer in answers]
    assert (unseen["journal"] == pl.Series(best)).sum() > 0.4 * len(unseen)


@pytest.mark.parametrize("text", UNRELATED.values(), ids=UNRELATED)
def test_other_text_gets_no_good_match(finder, text):
    for answer in (finder.recommend(text), finder.recommend(None, text)):
        assert (answer.good_match, answer.journals) == (False, [])
        assert answer.reason


def test_without_the_prior_the_odds_are_divided_by_size(finder, unseen):
    def chances(size_prior):
        answer = finder.recommend(unseen["title"][0], top=3, size_prior=size_prior)
        return {each.journal: each.probability for each in answer.journals}

    weighted, level = chances(True), chances(False)
    sizes = dict(finder.journals.select("journal", "articles").rows())
    a, b = list(weighted.keys() & level.keys())[:2]
    expected = level[a] / level[b] * sizes[a] / sizes[b]
    assert weighted[a] / weighted[b] == pytest.approx(expected, rel=0.02)


def test_scope_tells_own_submissions_from_those_of_another_field(finder, unseen):
    journal = unseen["journal"].value_counts().sort("count", "journal")["journal"][-1]
    own = finder.scope(journal.upper(), unseen.filter(journal=journal))
    assert 30 < np.median([fit.percentile for fit in own if fit.percentile is not None]) < 70
    assert np.mean([fit.misfit for fit in own]) < 0.3
    size = finder.journals.filter(journal=journal)["articles"].item()
    assert 20 <= max(fit.compared_with for fit in own) < size

    *near, farthest = finder.competitors(journal, top=11)
    assert journal not in [each.journal for each in near]
    assert near[0].share > 5 * farthest.share
    strangers = finder.scope(journal, unseen.filter(journal=farthest.journal))
    assert np.mean([fit.misfit for fit in strangers]) > 0.6
    homes = [[home.journal for home in fit.better_homes] for fit in strangers]
    assert np.mean([farthest.journal in each for each in homes]) > 0.5
    assert not any(journal in each for each in homes)
    assert min(home.probability for fit in strangers for home in fit.better_homes) >= 0.02


def test_a_list_without_a_real_chance_is_not_passed_off_as_a_match(finder, unseen):
    *_, worst = finder.recommend(*text_of(unseen), top=12).journals
    assert worst.probability < 0.01
    answer = finder.recommend(*text_of(unseen), among=JournalFilter(journals=[worst.journal]))
    assert (answer.nothing_fits, answer.reason) == (True, "Nothing in this list fits.")
    assert not finder.recommend(*text_of(unseen)).nothing_fits


def test_a_translation_gets_no_text_refused(finder, unseen):
    title, abstract = text_of(unseen)
    german = f"{UNRELATED['german']}. " * 10
    abstracts = [abstract, f"{abstract} {german}", german + abstract, german]
    asked = pl.DataFrame({"title": [title] * 3 + [None], "abstract": abstracts})
    alone, after, before, foreign = finder.recommend_all(asked)
    assert alone.journals == after.journals == before.journals != []
    assert after.manuscript.abstract == abstract
    assert "language" in foreign.reason
    fits = finder.scope(unseen["journal"][0], asked)
    assert [fit.good_match for fit in fits] == [True, True, True, False]


def test_a_refusal_gives_its_reason_and_the_nearest_journals_without_chances(finder, unseen):
    german = finder.recommend(UNRELATED["german"])
    assert "language" in german.reason
    cooking = finder.recommend(UNRELATED["recipe"])
    assert "another subject" in cooking.reason
    assert cooking.nearest
    assert not hasattr(cooking.nearest[0], "probability")
    (fit,) = finder.scope(unseen["journal"][0], pl.DataFrame({"title": [UNRELATED["recipe"]]}))
    assert (fit.good_match, fit.reason, fit.percentile) == (False, cooking.reason, None)


def test_an_unknown_journal_is_refused_with_the_nearest_name(finder):
    name = finder.journals["journal"][0]
    with pytest.raises(InputError, match=f"Did you mean {name}"):
        finder.competitors(f"x{name}")
    names = ["Acta Archaeologica", "Open Archaeology", "Journal of Archaeological Science"]
    assert did_you_mean("J. Archaeol. Sci.", names) == f" Did you mean {names[2]}?"


def test_an_export_answers_alike_and_overwrites_nothing(finder, unseen, tmp_path):
    finder.export(tmp_path / "made" / "here")
    moved = (tmp_path / "made" / "here").rename(tmp_path / "moved [1]")
    assert Finder.load(moved).recommend(*text_of(unseen)) == finder.recommend(*text_of(unseen))
    with pytest.raises(InputError, match="exists already"):
        finder.export(moved)
    with pytest.raises(InputError, match="no exported finder"):
        Finder.load(tmp_path)
    (moved / "words.parquet").write_bytes(b"PAR1")
    with pytest.raises(InputError, match=r"words\.parquet is missing or cut short"):
        Finder.load(moved)


@pytest.mark.parametrize("missing", [float("nan"), pd.NA])
def test_a_missing_abstract_of_pandas_is_empty(finder, unseen, missing):
    title = unseen["title"][0]
    assert finder.recommend(title, missing) == finder.recommend(title)
    table = pd.DataFrame({"Title": [title, missing, 1984], "Abstract": [missing] * 3})
    first, blank, number = finder.recommend_all(table, evidence=True)
    assert (first, blank.good_match, number.title) == (finder.recommend(title), False, "1984")
    assert not list(finder.recommend_all(table.head(0)))
    with pytest.raises(InputError, match="needs a title or an abstract"):
        finder.recommend_all(pd.DataFrame({"size": [1]}))


def test_files_of_one_name_keep_their_order(finder, tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "new.csv").write_text(f"id,title\n1,{folder}1\n2,\n3,{folder}3\n")
    with pytest.warns(UserWarning, match="record 2"):
        answers = finder.recommend_all([tmp_path / "a", tmp_path / "b"])
    assert [answer.title for answer in answers] == ["a1", None, "a3", "b1", None, "b3"]
