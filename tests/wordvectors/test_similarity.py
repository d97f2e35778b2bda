import numpy as np
import polars as pl
import pytest
from scipy.stats import spearmanr

from embedflow.errors import InputError
from embedflow.wordvectors.similarity import default_pairs_path, read_pairs, score
from embedflow.wordvectors.table import WordVectors

ANGLES = np.float32([0, 0.2, 0.9, 2])
VECTORS = WordVectors(
    pl.Series(["citi", "town", "run", "cat"]),
    np.column_stack([np.cos(ANGLES), np.sin(ANGLES)]) * np.float32([[1], [3], [0.5], [2]]),
    stemmed=True,
)


def pairs(*rows):
    return pl.DataFrame(rows, ["first", "second", "rating"], orient="row")


def test_the_score_is_spearmans_over_covered_stemmed_pairs():
    rated = pairs(
        ("Cities", "towns", 9.0),
        ("city", "running", 2.0),
        ("town", "cats", 2.0),
        ("city", "cities", 8.0),
        ("cat", "cats", 10.0),
        ("city", "unknown", 1.0),
        ("the", "cat", 1.0),
        ("cat town", "cat", 1.0),
    )
    result = score(VECTORS, rated)
    expected = spearmanr(np.cos([0.2, 0.9, 1.8, 0, 0]), [9, 2, 2, 8, 10]).statistic
    assert result.spearman == pytest.approx(expected)
    assert (result.covered, result.coverage) == (5, 5 / 8)


@pytest.mark.parametrize("second", ["town", "unknown"])
def test_too_few_pairs_give_no_score(second):
    assert score(VECTORS, pairs(("city", second, 1.0), ("cat", second, 2.0))).spearman is None


@pytest.mark.parametrize(
    "text",
    [
        "Word 1\tWord 2\tHuman (mean)\r\nsun\tmoon\t7.5\r\ncar\tfog\t1\r\n",
        "sun moon 7.500000\ncar fog 1.000000\n",
        "sun-n moon-n 7.5\n\ncar-n fog-v 1",
        "sun\tmoon\t7.5\t7\t8\ncar\tfog\t1\t0\t2\n",
        '\ufeffMy pairs,,\na,b,rating\n"sun","moon",7.5\n,,\ncar, fog, 1\n',
        "sun;moon;7,5\ncar;fog;1\n",
    ],
)
def test_layouts(tmp_path, text):
    (tmp_path / "pairs").write_text(text, encoding="utf-8")
    assert read_pairs(tmp_path / "pairs").rows() == [("sun", "moon", 7.5), ("car", "fog", 1)]


@pytest.mark.parametrize(("text", "cause"), [("a b 1\nc d\n", "line 2"), ("a b\n", "has no line")])
def test_a_bad_file_is_refused(tmp_path, text, cause):
    (tmp_path / "pairs").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_pairs(tmp_path / "pairs")


@pytest.mark.needs("gensim")
def test_the_default_set():
    assert len(read_pairs(default_pairs_path())) == 353


@pytest.mark.shared
def test_the_three_sets_in_their_original_layouts(shared):
    names = ("wordsim353.tab", "men.txt", "rare-word.txt")
    assert [len(read_pairs(shared / "wordsim" / name)) for name in names] == [353, 3000, 2034]
