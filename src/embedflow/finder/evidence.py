"""Why a journal was suggested: its terms and similar articles, and the manuscript's place."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from embedflow.corpus.identifiers import doi_link
from embedflow.finder.answers import Place, SimilarArticle
from embedflow.finder.softmax import Scorer, rows_of
from embedflow.finder.terms import FOLLOWED_BY, Features, Terms, Texts
from embedflow.jit import kernel
from embedflow.text.ragged import Ragged

_STEMS_KEPT = 40
_HALF_FLOATS = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(np.float32)
"""Each finite, positive float16 by its bits, as Numba lacks that type."""

_TERMS_SHOWN = 6
_ARTICLES_SHOWN = 3
_NEIGHBOURHOOD = 0.05
"""As a share of the map's width."""


@dataclass(frozen=True)
class ArticleIndex:
    members: Ragged
    """For each journal, the rows of its articles."""
    columns: np.ndarray
    weights: np.ndarray

    def nearest(
        self, terms: Terms, text: Texts, journals: np.ndarray, n: int
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each journal, up to n rows that share a stem with the one text, and their cosines."""
        (columns,), (weights,) = _weightiest_stems(terms, text)
        query = np.zeros(len(terms.idf) + 1, np.float32)
        query[columns] = weights
        found = []
        for journal in journals:
            rows = self.members[journal]
            cosines = (query.take(self.columns[rows]) * self.weights[rows]).sum(axis=1)
            best = np.argsort(-cosines, kind="stable")[:n]
            best = best[cosines[best] > 0]
            found.append((rows[best], np.minimum(cosines[best], 1)))
        return found

    def best(self, query: np.ndarray, n: int) -> np.ndarray:
        """Of all rows, in order, up to n that score highest with a weight for each column."""
        scores = _products(self.columns, self.weights.view(np.uint16), _HALF_FLOATS, query)
        least = np.partition(scores, -n)[-n] if len(scores) > n else 0
        above, level = (
            np.flatnonzero(scores > least),
            np.flatnonzero((scores == least) & (least > 0)),
        )
        return np.sort(np.append(above, level[: n - len(above)]))


@kernel()
def _products(
    columns: np.ndarray, bits: np.ndarray, floats: np.ndarray, query: np.ndarray
) -> np.ndarray:
    scores = np.zeros(len(columns), np.float32)
    for row in range(len(columns)):
        total = np.float32(0)
        for place in range(_STEMS_KEPT):
            total += query[np.uint32(columns[row, place])] * floats[bits[row, place]]
        scores[row] = total
    return scores


def index_articles(
    terms: Terms, blocks: Iterable[Texts], journal: np.ndarray, scratch: Path
) -> ArticleIndex:
    features = (terms.weigh(replace(texts, stems_only=True))[0] for texts in blocks)
    return index_features(features, terms.is_stem, journal, scratch)


def index_features(
    blocks: Iterable[Features], wanted: np.ndarray, journal: np.ndarray, scratch: Path
) -> ArticleIndex:
    """Of the `wanted` columns. Its large arrays are mapped from files in `scratch`."""
    with (scratch / "columns").open("wb") as first, (scratch / "weights").open("wb") as second:
        for features in blocks:
            columns, weights = _weightiest(features, wanted)
            first.write(columns.data)
            second.write(weights.astype(np.float16).data)
    shape = len(journal), _STEMS_KEPT
    columns = np.memmap(scratch / "columns", np.int32, "r", shape=shape)
    weights = np.memmap(scratch / "weights", np.float16, "r", shape=shape)
    order = np.argsort(journal, kind="stable").astype(np.int32)
    return ArticleIndex(Ragged.from_lengths(order, np.bincount(journal)), columns, weights)


def _weightiest_stems(terms: Terms, texts: Texts) -> tuple[np.ndarray, np.ndarray]:
    """Unit rows of equal length. A short one is filled up with a column past the last."""
    return _weightiest(terms.weigh(texts)[0], terms.is_stem)


@kernel(error_model="numpy")
def _weightiest(features: Features, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    columns = np.full((len(features.offsets) - 1, _STEMS_KEPT), len(wanted), np.int32)
    weights = np.zeros(columns.shape, np.float32)
    for text in range(len(columns)):
        kept, values = columns[text], weights[text]
        for i in range(features.offsets[text], features.offsets[text + 1]):
            column, value = features.columns[i], features.values[i]
            if wanted[column] and value > values[-1]:
                place = _STEMS_KEPT - 1
                while place > 0 and values[place - 1] < value:
                    kept[place], values[place] = kept[place - 1], values[place - 1]
                    place -= 1
                kept[place], values[place] = column, value
        squares = 1e-30
        for value in values:
            squares += value * value
        for place in range(_STEMS_KEPT):
            values[place] /= np.sqrt(squares)
    return columns, weights


def deciding_terms(
    scorer: Scorer, text: Texts, spelling: dict[int, str], journals: np.ndarray
) -> list[list[str]]:
    """For each journal, the one text's words and pairs that add most to its logit."""
    features = scorer.terms.weigh(text)[0]
    weights = rows_of(features.columns, scorer.cells, scorer.weights, len(scorer.log_sizes))
    weights = weights[:, journals]
    totals: dict[tuple[int, ...], np.ndarray] = {}
    shown = _shown_words(scorer.terms, text, features.columns)
    for words, parts in zip(shown, weights * features.values[:, None], strict=True):
        if words:
            totals[words] = totals.get(words, 0) + parts
    phrases = list(totals)
    gains = np.reshape(list(totals.values()), (len(phrases), len(journals)))
    return [
        [
            " ".join(spelling[word] for word in phrases[i])
            for i in np.argsort(-gain, kind="stable")[:_TERMS_SHOWN]
            if gain[i] > 0
        ]
        for gain in gains.T
    ]


def _shown_words(terms: Terms, text: Texts, columns: np.ndarray) -> list[tuple[int, ...]]:
    """What each term is shown as. A stem's forms count as the commonest; stop words not at all."""
    counts = Counter([*text.titles.values.tolist(), *text.abstracts.values.tolist()])
    stem_of = {word: int(text.stem_of[word]) for word in counts}
    word_of = {stem_of[word]: word for word, _ in reversed(counts.most_common())}
    shown: list[tuple[int, ...]] = []
    for head, tail in zip(
        terms.heads(columns).tolist(), terms.tails[columns].tolist(), strict=True
    ):
        words: tuple[int, ...]
        if head % 2:
            words = (word_of[head // 2],)
        elif tail < FOLLOWED_BY:
            words = (word_of[stem_of[head // 2]],)
        else:
            words = (head // 2, tail - FOLLOWED_BY)
        shown.append(words if all(stem_of[word] >= 0 for word in words) else ())
    return shown


def similar_articles(
    index: ArticleIndex, articles: pl.DataFrame, terms: Terms, text: Texts, journals: np.ndarray
) -> list[list[SimilarArticle]]:
    def described(row: int, cosine: float) -> SimilarArticle:
        year, doi, title = articles.row(row)
        return SimilarArticle(title, year, doi, doi_link(doi), round(cosine, 3))

    return [
        list(map(described, rows.tolist(), cosines.tolist()))
        for rows, cosines in index.nearest(terms, text, journals, _ARTICLES_SHOWN)
    ]


def place_on_map(places: np.ndarray, log_probabilities: np.ndarray) -> Place | None:
    """Among the likely journals around the best one: a mean of distant ones could lie anywhere."""
    placed = ~np.isnan(places[:, 0])
    if not placed.any():
        return None
    points, logs = places[placed], log_probabilities[placed]
    distances = np.square(points - points[logs.argmax()]).sum(axis=1)
    reach = (_NEIGHBOURHOOD * np.ptp(points)) ** 2 or 1
    x, y = np.average(points, axis=0, weights=np.exp(logs - logs.max() - distances / (2 * reach)))
    return Place(float(x), float(y))
