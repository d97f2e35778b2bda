"""What speaks for a journal: its terms and similar articles, and the manuscript's place."""

from collections import Counter

import numpy as np
import polars as pl

from embedflow.corpus.identifiers import doi_link
from embedflow.finder.answers import Place, SimilarArticle
from embedflow.finder.article_index import ArticleIndex
from embedflow.finder.softmax import Scorer, rows_of
from embedflow.finder.terms import ALONE, FOLLOWED_BY, Terms, Texts
from embedflow.text.stems import stems_of

_TERMS_SHOWN = 6
_TERMS_WEIGHED = 600
_ARTICLES_SHOWN = 3
_NEIGHBOURHOOD = 0.05
"""As a share of the map's width."""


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


def typical_terms(scorer: Scorer, words: pl.DataFrame, journal: int, n: int) -> list[str]:
    """Those that add most to the journal's logit for its own mean article."""
    cells, terms = scorer.cells, scorer.terms
    own = np.flatnonzero(cells.journals == journal)
    columns = np.searchsorted(cells.starts, own, side="right") - 1
    gains = scorer.centroids.scattered[own] * scorer.weights.scattered[own]
    for place in np.flatnonzero(cells.whole_journals == journal):
        common = np.flatnonzero(cells.whole_row >= 0)
        at = cells.whole_row[common], place
        columns = np.append(columns, common)
        gains = np.append(gains, scorer.centroids.whole[at] * scorer.weights.whole[at])
    gains *= terms.idf[columns] - 1  # or "study" and "results" would lead
    is_rare = terms.idf[columns] > terms.idf.max(initial=1) - np.log(2)  # in under five articles
    is_wanted = (gains > 0) & ~is_rare & ~terms.is_stem[columns]
    best = columns[is_wanted][np.argsort(-gains[is_wanted], kind="stable")[:_TERMS_WEIGHED]]
    phrases = [
        (head // 2,) if tail == ALONE else (head // 2, tail - FOLLOWED_BY)
        for head, tail in zip(terms.heads(best).tolist(), terms.tails[best].tolist(), strict=True)
    ]
    used = words.filter(
        pl.col("id").is_in([word for phrase in phrases for word in phrase]),
        pl.col("text").str.contains(r"\p{L}{2}"),
    )
    spelling = dict(zip(used["id"], used["text"], strict=True))
    stem_of = dict(zip(used["id"], stems_of(used["text"]), strict=True))
    shown: dict[tuple[str | None, ...], str] = {}
    for phrase in phrases:
        if None not in (stems := tuple(map(stem_of.get, phrase))):
            shown.setdefault(stems, " ".join(spelling[word] for word in phrase))
    # A pair says what its words say, and more.
    paired = {stem for stems in list(shown)[:n] if len(stems) > 1 for stem in stems}
    return [text for stems, text in shown.items() if len(stems) > 1 or stems[0] not in paired][:n]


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
