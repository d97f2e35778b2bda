"""Why a journal was suggested, and where the manuscript lies among the journals."""

from collections import Counter

import numpy as np
import polars as pl

from embedflow.corpus.identifiers import doi_link
from embedflow.finder.answers import Place, SimilarArticle
from embedflow.finder.scorer import Scorer
from embedflow.finder.similar import ArticleIndex
from embedflow.finder.table import rows_of
from embedflow.finder.terms import FOLLOWED_BY, Terms, Texts

_TERMS_SHOWN = 6
_ARTICLES_SHOWN = 3
_NEIGHBOURHOOD = 0.05
"""As a share of the map's width."""


def deciding_terms(
    scorer: Scorer, text: Texts, spelling: dict[int, str], journals: np.ndarray
) -> list[list[str]]:
    """For each journal, the one text's words and pairs that add most to its logit."""
    features = scorer.terms.weigh(text)[0]
    weights = rows_of(features.columns, scorer.cells, scorer.weights)[:, journals]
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
