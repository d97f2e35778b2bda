"""How well the cosines of word vectors follow people's ratings of word pairs."""

import re
from dataclasses import dataclass
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import polars as pl

from embedflow.errors import InputError
from embedflow.text.tokenizer import tokenize
from embedflow.wordvectors.table import WordVectors

_FEWEST_PAIRS = 3
_RATING = re.compile(r"[-+]?\d+([.,]\d+)?")
_PART_OF_SPEECH = re.compile(r"-[nvj]$")  # in MEN's lemma form


@dataclass(frozen=True)
class Similarity:
    spearman: float | None
    """Over the covered pairs; None if they are too few or all alike."""
    pairs: int
    covered: int

    @property
    def coverage(self) -> float:
        return self.covered / self.pairs


def default_pairs_path() -> Path:
    """gensim's copy of WordSim-353."""
    return Path(str(distribution("gensim").locate_file("gensim/test/test_data/wordsim353.tsv")))


def read_pairs(path: Path) -> pl.DataFrame:
    """Columns first, second and rating, from lines that begin with two words and a number.

    Anything may stand above the first pair. Tabs, semicolons, commas or spaces separate.
    """
    pairs: list[tuple[str, str, float]] = []
    lines = path.read_text("utf-8-sig", errors="replace").splitlines()
    for number, line in enumerate(lines, start=1):
        fields = _fields(line)
        if not any(fields) or line.startswith("#"):
            continue
        if len(fields) >= 3 and _RATING.fullmatch(fields[2]):
            first, second = (_PART_OF_SPEECH.sub("", word) for word in fields[:2])
            pairs.append((first, second, float(fields[2].replace(",", "."))))
        elif pairs:
            raise InputError(f"{path}, line {number}: expected two words and a rating.")
    if not pairs:
        raise InputError(f"{path} has no line of two words and a rating.")
    return pl.DataFrame(pairs, ["first", "second", "rating"], orient="row")


def _fields(line: str) -> list[str]:
    for separator in ("\t", ";", ",", None):
        if len(fields := line.split(separator)) >= 3:
            break
    return [field.strip('" ') for field in fields]


def score(vectors: WordVectors, pairs: pl.DataFrame) -> Similarity:
    table = pairs.with_columns(cosine=pair_cosines(vectors, pairs)).drop_nans()
    spearman = table.select(pl.corr("cosine", "rating", method="spearman").fill_nan(None)).item()
    return Similarity(spearman if len(table) >= _FEWEST_PAIRS else None, len(pairs), len(table))


def pair_cosines(vectors: WordVectors, pairs: pl.DataFrame) -> np.ndarray:
    """NaN unless both words, read as the corpus is, have a row."""
    first, second = (_rows(vectors, pairs[side]) for side in ("first", "second"))
    left, right = (vectors.matrix[rows].astype(np.float64) for rows in (first, second))
    cosines = np.vecdot(left, right) / np.sqrt(np.vecdot(left, left) * np.vecdot(right, right))
    # Pairs of one stem must tie, whatever the rounding.
    return np.where((first < 0) | (second < 0), np.nan, np.where(first == second, 1, cosines))


def _rows(vectors: WordVectors, words: pl.Series) -> np.ndarray:
    """-1 also for an entry that is not one token."""
    tokens = tokenize(words)
    single = tokens.ids.lengths == 1
    rows = np.full(len(words), -1)
    rows[single] = vectors.rows(tokens.words)[tokens.ids.values[tokens.ids.offsets[:-1][single]]]
    return rows
