from itertools import chain, pairwise
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfVectorizer

from embedflow.finder.refusal import LANGUAGE, familiarity
from embedflow.finder.terms import TermIds, Texts, fit_terms
from embedflow.text.ragged import Ragged
from embedflow.text.tokenizer import TOKENIZER

# Words 0 and 1 are stop words, and 2 and 3 share a stem.
STEM_OF = np.array([-1, -1, 0, 0, 1, 2, 3, 4], np.int32)
WORDS = st.lists(st.integers(0, 7), max_size=12)


def texts_of(pairs):
    fields = (
        Ragged.from_lengths(np.fromiter(chain(*rows), np.int32), np.array([len(r) for r in rows]))
        for rows in zip(*pairs, strict=True)
    )
    return Texts(*fields, STEM_OF)


def plain_terms(pair):
    title, abstract = pair
    return [
        *(f"word {word}" for word in title + abstract),
        *(f"pair {a} {b}" for field in pair for a, b in pairwise(field)),
        *(f"stem {STEM_OF[word]}" for word in title + abstract if STEM_OF[word] >= 0),
        *(f"title {STEM_OF[word]}" for word in title if STEM_OF[word] >= 0),
    ]


def matrix(terms, pairs):
    offsets, columns, values = terms.weigh(texts_of(pairs))[0]
    return csr_array((values, columns, offsets), shape=(len(pairs), len(terms.idf))).toarray()


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.lists(st.tuples(WORDS, WORDS), min_size=1, max_size=8), st.tuples(WORDS, WORDS))
def test_cosines_are_those_of_scikit_learn(train, unseen):
    train = [*train, ([2], []), ([2], [])]
    terms = fit_terms([texts_of(train[:2]), texts_of(train[2:])])
    peer = TfidfVectorizer(analyzer=plain_terms, sublinear_tf=True, min_df=2).fit(train)
    ours, theirs = matrix(terms, [*train, unseen]), peer.transform([*train, unseen]).toarray()
    assert ours.shape == theirs.shape
    np.testing.assert_allclose(ours @ ours.T, theirs @ theirs.T, atol=1e-5)


def test_known_shares_count_distinct_words_and_pairs():
    terms = fit_terms([texts_of([([2, 4], [0]), ([2, 4], [0])])])
    # Words 2, 4 and 7, of which two are known; pairs (2, 4), (4, 7) and (7, 7), of which one is.
    _, known = terms.weigh(texts_of([([2, 4, 7, 7], [2])]))
    assert known[0] == pytest.approx([2 / 3, 1 / 3])


def test_texts_that_share_nothing_give_no_term():
    pairs = [([4], []), ([5], [])]
    assert matrix(fit_terms([texts_of(pairs)]), pairs).shape == (2, 0)


def test_cut_shortens_only_abstracts():
    cut = texts_of([([2, 3, 4], [5, 6, 7]), ([2], [4])]).cut(2)
    assert [cut.titles[0].tolist(), cut.abstracts[0].tolist()] == [[2, 3, 4], [5, 6]]
    assert cut.lengths.tolist() == [5, 2]


@pytest.mark.parametrize(
    "title",
    [
        "El Niño effects on seabird survival",
        "De novo design of kinase inhibitors",
        "Do you trust your government?",
    ],
)
def test_ordinary_titles_are_not_taken_for_another_language(title):
    unknown = pl.DataFrame(schema={"text": pl.String, "id": pl.Int32})
    texts, _ = TermIds(unknown, unknown, 1, TOKENIZER).encode(pl.Series([title]), pl.Series([""]))
    scores = SimpleNamespace(logits=np.zeros((1, 1)))
    assert familiarity(texts, np.zeros((1, 2)), scores)[LANGUAGE].tolist() == [1]
