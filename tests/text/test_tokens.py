import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from embedflow.text.ragged import Ragged, save_in_order
from embedflow.text.stems import stems_of
from embedflow.text.tokenizer import chunked, tokenize


def words(texts, **options):
    tokens = tokenize(texts, **options)
    return [tokens.words.gather(tokens.ids[i]).to_list() for i in range(len(texts))]


def stems(text, **options):
    return stems_of(pl.Series(words([text], **options)[0], dtype=pl.String)).drop_nulls().to_list()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The system of fire and interest", ["system", "fire", "interest"]),
        ("A trial of vitamin A", ["trial", "vitamin", "A"]),
        ("Vitamin A Deficiency: A Review", ["vitamin", "A", "defici", "review"]),
        ("well-being", ["well", "be"]),
        ("R&D and p53", ["r&d", "p53"]),
        ("cyclooxygenase-1", ["cyclooxygenas", "1"]),
        ("TNFα, TNF-alpha, λ, γδ", ["tnf", "alpha", "tnf", "alpha", "lambda", "gamma", "delta"]),
        ("Café Straße Łódź ﬁsh", ["cafe", "strass", "lodz", "fish"]),
        ("Alzheimer’s disease", ["alzheim", "diseas"]),
        ("I study type I errors", ["studi", "type", "I", "error"]),
        ("It costs IT firms in the US", ["cost", "IT", "firm", "US"]),
        ("WHO IS IT FOR", []),
        ("chlorophyll-a in C++ at p < 0.05", ["chlorophyl", "A", "c++", "p", "0.05"]),
        ("line\nbreak\tand\u00a0space", ["line", "break", "space"]),
    ],
)
def test_stems_of_running_text(text, expected):
    assert stems(text) == expected


@pytest.mark.parametrize("case", [str, str.upper, str.lower, str.title])
@pytest.mark.parametrize(
    ("keyword", "expected"),
    [
        ("hepatitis A", ["hepat", "A"]),
        ("hepatitis E", ["hepat", "e"]),
        ("software as a service", ["softwar", "servic"]),
        ("IT governance", ["IT", "govern"]),
        ("R&D", ["r&d"]),
    ],
)
def test_a_keyword_reads_the_same_in_any_case(keyword, expected, case):
    assert stems(case(keyword), keywords=True) == expected


def test_stop_words_and_punctuation_are_kept_unstemmed():
    assert words(["Cats, in the (big) house", None, ""]) == [
        ["cats", ".", "in", "the", ".", "big", ".", "house"],
        [],
        [],
    ]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.text(alphabet="aAIT β-.,&'é1 \n", max_size=20), max_size=5), st.booleans())
def test_a_text_has_the_same_words_alone_as_in_a_batch(texts, keywords):
    alone = [words([text], keywords=keywords)[0] for text in texts]
    assert words(texts, keywords=keywords) == alone


def test_ragged_rows():
    rows = Ragged.from_lengths(np.array([2, 0, 2, 1]), np.array([3, 0, 1]))
    taken = rows.take(np.array([2, 1, 0, 2]))
    assert [taken[i].tolist() for i in range(4)] == [[1], [], [2, 0, 2], [1]]
    mapped = rows.mapped(np.array([-1, -1, 7]))
    assert [mapped[i].tolist() for i in range(3)] == [[7, 7], [], []]
    assert rows.counts(3).toarray().tolist() == [[1, 0, 2], [0, 0, 0], [0, 1, 0]]


def test_rows_that_come_in_any_order_are_saved_in_theirs(tmp_path):
    random = np.random.default_rng(0)
    lengths = random.integers(5, size=60)
    lengths[20:30] = 0
    rows = Ragged.from_lengths(np.arange(lengths.sum()), lengths)
    given = np.split(random.permutation(np.r_[:20, 30:60]), [7, 7, 31])
    save_in_order(tmp_path / "rows", ((own, rows.take(own)) for own in given), 60, 8, tmp_path)
    saved = Ragged.load(tmp_path, "rows")
    assert saved.values.tolist() == rows.values.tolist()
    assert saved.offsets.tolist() == rows.offsets.tolist()


def test_a_large_text_is_chunked_in_order_of_appearance():
    given = [f"w{i}" for i in range(300_000)]
    dictionary, rows = chunked(pl.Series([" ".join(given), "  w7 é  w7"]))
    assert dictionary.to_list() == [*given, "é"]
    assert rows[1].tolist() == [7, 300_000, 7]


def test_long_rows_are_taken_like_short_ones():
    rows = Ragged.from_lengths(np.arange(300), np.array([100, 0, 200]))
    assert rows.take(np.array([2, 1, 0])).values.tolist() == [*range(100, 300), *range(100)]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.text(alphabet="ab é\n\0", max_size=12), max_size=6))
def test_arrows_chunks_match_the_plain_loop(texts):
    series = pl.Series(texts, dtype=pl.String)
    plain, plain_rows = chunked(series)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("embedflow.text.tokenizer._BYTES_WORTH_ARROW", -1)
        quick, quick_rows = chunked(series)
    assert quick.to_list() == plain.to_list()
    assert quick_rows.values.tolist() == plain_rows.values.tolist()
    assert quick_rows.offsets.tolist() == plain_rows.offsets.tolist()
