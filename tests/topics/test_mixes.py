import numpy as np
import polars as pl
import pytest
from scipy import stats

from embedflow.text.stems import stems_of
from embedflow.text.tokenizer import tokenize
from embedflow.topics.mixes import difference_p_value, overlaps, with_homes
from embedflow.topics.names import as_written, distinct_names, telling_phrases


def test_overlap_runs_from_no_shared_topic_to_the_same_mix():
    others = np.array([[0, 0, 9], [60, 40, 0], [0, 5, 5]], float)
    expected = [0, 1, 2 * (4 * 5 / 100) / (42 / 90 + 40 / 90)]
    np.testing.assert_allclose(overlaps(np.array([6.0, 4, 0]), others), expected)


def test_small_samples_of_one_mix_overlap_as_large_ones_do():
    rng = np.random.default_rng(0)
    mix = rng.dirichlet(np.full(60, 0.3))
    whole, samples = rng.multinomial(5000, mix), rng.multinomial(25, mix, 300)
    assert np.median(overlaps(whole, samples)) > 0.97


def test_the_p_value_of_a_sparse_table_is_that_of_shuffling():
    first, second = (
        np.array([9, 6, 3, 1, 1, 0, 0, 2, 0, 1]),
        np.array([4, 12, 2, 0, 4, 3, 1, 0, 1, 5]),
    )
    both = first + second
    drawn = np.random.default_rng(0).multivariate_hypergeometric(both, first.sum(), 20_000)
    due = both * first.sum() / both.sum()
    distances = ((np.vstack([first, drawn]) - due) ** 2 / due).sum(axis=1)
    shuffled = np.mean(distances[1:] >= distances[0])
    assert difference_p_value(first, second) == pytest.approx(shuffled, abs=0.006)
    assert stats.chi2_contingency([first, second]).pvalue > 1.3 * shuffled
    assert difference_p_value(np.array([30, 0]), np.array([25, 0])) == 1


def test_a_home_is_devoted_to_a_topic_or_carries_it_or_favours_it():
    on_topic = {"devoted": (5, 15), "tiny": (4, 0), "vast": (30, 3000), "fond": (12, 100)}
    on_topic |= {"indifferent": (12, 500)} | {f"small {n}": (1, 30) for n in range(137)}
    rows = [(journal, topic, n[topic]) for journal, n in on_topic.items() for topic in (0, 1)]
    cells = pl.DataFrame(rows, ["journal", "topic", "articles"], orient="row")
    found = with_homes(cells.with_columns(size="articles")).filter("home", topic=0)
    assert found.select("journal", "share_of_topic").rows() == [
        ("devoted", 0.025),
        ("vast", 0.15),
        ("fond", 0.06),
    ]


def test_names_are_whole_phrases_that_say_nothing_twice():
    titles = [f"Effects of Bronze Age burials at site {n}" for n in range(4)] + [
        "A bronze age burial"
    ]
    titles += ["Effects of leaders on leadership in 2020", "The Internet of Things"] * 3 + [
        "Site reports"
    ] * 9
    tokens = tokenize(titles)
    stem_of = (stems_of(tokens.words).rank("dense").cast(pl.Int32) - 1).fill_null(-1).to_numpy()
    groups = np.repeat([0, 1, -1], [5, 6, 9])
    found = list(telling_phrases(tokens.ids, groups, 3, tokens.words, stem_of))
    assert found == [["bronze age burials", "site"], ["internet of things", "leaders"], []]


def test_phrases_are_spelled_as_inside_sentences():
    texts = ["Leading labs study COVID-19 in the Bronze Age.", "Leading work (COVID-19) in Leading"]
    texts.append("Of the Bronze Age, by ancient DNA.")
    phrases = ["covid 19", "bronze age", "leading", "dna", "absent"]
    assert as_written(phrases, texts) == ["COVID-19", "Bronze Age", "leading", "DNA", "absent"]


def test_no_two_groups_have_one_name():
    names = distinct_names([list("abcd"), list("abce"), list("abc"), []])
    assert names == ["a, b, c", "a, b, c, e", "a, b, c (3)", "unnamed"]
