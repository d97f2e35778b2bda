import polars as pl
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import RidgeClassifier

from embedflow.corpus import showcase
from embedflow.corpus.demo import generate
from embedflow.corpus.manuscripts import Manuscripts


def test_a_seed_fixes_the_corpus():
    assert generate(200, seed=1).equals(generate(200, seed=1))
    assert set(generate(200, seed=1)["abstract"]).isdisjoint(generate(200, seed=2)["abstract"])


def test_articles_are_distinct_and_labelled_synthetic():
    corpus = generate()
    assert corpus.height == 3000
    assert corpus["origin"].unique().to_list() == ["synthetic"]
    for column in ("id", "doi", "title"):
        assert corpus[column].str.to_lowercase().n_unique() == 3000
    assert corpus["journal"].n_unique() == 24


def test_many_journals_keep_one_name_and_one_valid_issn_each():
    journals = generate(6000, journals=400).select("journal", "issn").unique()
    assert journals.height == journals["journal"].n_unique() == journals["issn"].n_unique() == 400
    for issn in journals["issn"].str.replace("-", ""):
        digits = [10 if digit == "X" else int(digit) for digit in issn]
        assert sum(digit * (8 - place) for place, digit in enumerate(digits)) % 11 == 0


def test_journals_can_be_told_apart_but_overlap():
    corpus = generate(1500)
    features = TfidfVectorizer().fit_transform(corpus["abstract"]).toarray()
    journals = corpus["journal"].to_numpy()
    model = RidgeClassifier().fit(features[:1200], journals[:1200])
    assert 0.4 < model.score(features[1200:], journals[1200:]) < 0.85


def test_the_demo_has_trends_facts_and_new_manuscripts(tmp_path):
    showcase.write_showcase(tmp_path)
    corpus = pl.read_parquet(tmp_path / showcase.CORPUS)
    for topic, growth in showcase.YEARLY_GROWTH.items():
        years = corpus.filter(pl.col("author_keywords").list.contains(topic.lower()))["year"]
        assert (years.mean() - corpus["year"].mean()) * (1 if growth > 1 else -1) > 1
    assert set(pl.read_csv(tmp_path / showcase.FACTS)["issn"]) == set(corpus["issn"])

    manuscript = Manuscripts.from_files(tmp_path / showcase.MANUSCRIPT)
    submissions = Manuscripts.from_files(tmp_path / showcase.SUBMISSIONS).table
    read = manuscript.table.row(0, named=True)
    assert manuscript.origins[0].doubts == ()
    assert (read["title"], read["abstract"]) in submissions.select("title", "abstract").rows()
    assert set(submissions["title"]).isdisjoint(corpus["title"])
    cited = [reference.partition("https://doi.org/")[2] for reference in read["references"]]
    assert len(cited) >= 5
    assert set(cited) <= set(corpus["doi"])
