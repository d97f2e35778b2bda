"""The keyword distance ratio of each list: word mover's distances, their sums, and coverage."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from itertools import combinations, pairwise
from typing import Any, Self

import numpy as np
import polars as pl

from embedflow.keywords.lexicon import Lexicon
from embedflow.keywords.lists import KeywordLists, KeywordStatus, keyword_statuses, row_sums
from embedflow.optional import require
from embedflow.signals import known
from embedflow.text.ragged import Ragged, offsets_of
from embedflow.text.tokenizer import TOKENIZERS

MAX_LIST_WORDS = 5_000
"""Time and memory grow with the square of a list's words."""

_STOP_WORD = -2
_REASONS = pl.Series(
    "reason",
    [
        None,
        f"more than {MAX_LIST_WORDS:,} words in the list",
        "fewer than two distinct keywords",
        "fewer than two keywords have a vector",
        "no text to compare with",
        "no word of the text has a vector",
        "the keywords are at distance zero from the text",
        "the keywords have the same known words",
    ],
)


@dataclass(frozen=True)
class Measure:
    """How distances are taken. The settings `kdr.*` describe the choices."""

    distance: str = "rwmd"
    cost: str = "euclidean"
    side: str = "both"


def word_costs(
    unit: np.ndarray, a: np.ndarray, b: np.ndarray, cost: str = "euclidean"
) -> np.ndarray:
    """The cost of moving each of the rows `a` of `unit` to each of the rows `b`."""
    left, right = unit[a].astype(np.float64), unit[b].astype(np.float64)
    lengths = np.square(left).sum(axis=1)[:, None] + np.square(right).sum(axis=1)
    squared = np.maximum(lengths - 2 * left @ right.T, 0)
    squared[a[:, None] == b] = 0
    return np.sqrt(squared) if cost == "euclidean" else squared / 2


def kdr_sums(
    unit: np.ndarray, keywords: Ragged, offsets: np.ndarray, documents: Ragged, measure: Measure
) -> np.ndarray:
    """For each list: numerator, denominator, and the sum of one-sided RWMD(keyword → document).

    A list that cannot be scored gets zeros.
    List i has the keywords `offsets[i] : offsets[i + 1]`. All values are rows of `unit`.
    """
    sums = np.zeros((len(documents), 3))
    sums_of_list = _exact_sums if measure.distance == "wmd" else _relaxed_sums
    for row, (first, last) in enumerate(pairwise(offsets)):
        if last - first > 1 and len(documents[row]):
            own = keywords.take(np.arange(first, last))
            words, counts = np.unique(documents[row], return_counts=True)
            among = word_costs(unit, own.values, own.values, measure.cost)
            across = word_costs(unit, own.values, words, measure.cost)
            sums[row, :2] = sums_of_list(own, among, across, counts / counts.sum(), measure)
            sums[row, 2] = keyword_means(own, across.min(axis=1)).sum()
    return sums


def keyword_means(keywords: Ragged, per_word: np.ndarray) -> np.ndarray:
    """The mean over each keyword's words, along the first axis. No keyword may be empty."""
    return (np.add.reduceat(per_word, keywords.offsets[:-1]).T / keywords.lengths).T


def _relaxed_sums(
    keywords: Ragged, among: np.ndarray, across: np.ndarray, weights: np.ndarray, measure: Measure
) -> tuple[float, float]:
    starts = keywords.offsets[:-1]
    one_sided = keyword_means(keywords, np.minimum.reduceat(among, starts, axis=1))
    to_document = keyword_means(keywords, across.min(axis=1))
    from_document = np.minimum.reduceat(across, starts) @ weights
    if measure.side == "both":
        pairs = np.maximum(one_sided, one_sided.T)
        return pairs.sum() / 2, np.maximum(to_document, from_document).sum()
    # A pair takes the mean of its two directions, so that the list's order does not matter.
    return one_sided.sum() / 2, (to_document if measure.side == "keyword" else from_document).sum()


def _exact_sums(
    keywords: Ragged, among: np.ndarray, across: np.ndarray, weights: np.ndarray, _: Measure
) -> tuple[float, float]:
    bags = [(slice(a, b), np.full(b - a, 1 / (b - a))) for a, b in pairwise(keywords.offsets)]
    return (
        sum(_transport(among[a, b], p, q) for (a, p), (b, q) in combinations(bags, 2)),
        sum(_transport(across[a], p, weights) for a, p in bags),
    )


def _transport(costs: np.ndarray, supply: np.ndarray, demand: np.ndarray) -> float:
    if len(supply) == 1 or len(demand) == 1:
        return float(supply @ costs @ demand)  # the only possible flow
    require("pyemd", "kdr.distance=wmd")
    from pyemd import emd  # slow to import, and only this setting needs it

    # pyemd cancels the mass that two histograms share, which is right only for a metric cost.
    # With each side in bins of its own they share none, so the cosine cost is exact too.
    m, n = costs.shape
    square = np.block([[np.zeros((m, m)), costs], [costs.T, np.zeros((n, n))]])
    return emd(np.pad(supply, (0, n)), np.pad(demand, (m, 0)), square)


Sums = Callable[[np.ndarray, Ragged, np.ndarray, Ragged, Measure], np.ndarray]


@dataclass(frozen=True)
class Scoring:
    """How a corpus's lists were scored, and so how a manuscript's must be."""

    distance: str = "rwmd"
    cost: str = "euclidean"
    side: str = "both"
    against: str = "abstract"
    compose_rare_words: bool = True
    min_coverage: float = 0.8
    tokenizer: str = "english-words"

    @classmethod
    def stored(cls, values: Mapping[str, Any]) -> Self:
        """The defaults are what format 1 did, whatever the settings' have become."""
        scoring = cls(**{f.name: values[f.name] for f in fields(cls) if f.name in values})
        known("tokenizer", scoring.tokenizer, TOKENIZERS)
        known("distance", scoring.distance, ["rwmd", "wmd"])
        known("cost", scoring.cost, ["euclidean", "cosine"])
        known("side", scoring.side, ["both", "keyword", "document"])
        return scoring


def score_lists(
    lists: KeywordLists,
    documents: Ragged,
    lexicon: Lexicon,
    measure: Measure,
    sums: Sums = kdr_sums,
) -> pl.DataFrame:
    """A row for each list, scored against the row of `documents` in the same place."""
    status = keyword_statuses(lists, lexicon)
    row_of = np.where(lexicon.stem_of < 0, _STOP_WORD, lexicon.row_of)
    keywords, keyword_words = _known_rows(lists.keywords, row_of)
    texts, text_words = _known_rows(documents, row_of)

    counted, lost = status == KeywordStatus.COUNTED, status == KeywordStatus.LOST
    n, n_lost = lists.totals(counted), lists.totals(lost)
    too_long = lists.totals(keyword_words) > MAX_LIST_WORDS
    scored = counted & ~too_long[lists.list_of_keyword]
    numerator, denominator, reach = sums(
        lexicon.unit,
        keywords.take(np.flatnonzero(scored)),
        offsets_of(lists.totals(scored)),
        texts,
        measure,
    ).T

    faults = [too_long, n + n_lost < 2, n < 2, text_words == 0, texts.lengths == 0]
    summed = ~np.any(faults, axis=0)
    reason = np.select([*faults, denominator == 0, numerator == 0], range(1, len(_REASONS)), 0)
    composed = row_sums(keywords.values >= lexicon.n_trained, keywords.offsets)

    def mean_share(words: np.ndarray) -> np.ndarray:
        shares = np.where(counted, _ratio(words, keyword_words), 0)
        return np.bincount(lists.list_of_keyword, shares, len(lists)) / np.maximum(n + n_lost, 1)

    return pl.DataFrame(
        {
            "n_given": np.diff(lists.offsets).astype(np.int32),
            "n_keywords": n.astype(np.int32),
            "coverage": mean_share(keywords.lengths),
            "numerator": np.where(summed, numerator, np.nan),
            "denominator": np.where(summed, denominator, np.nan),
            "kdr": np.where(reason == 0, _ratio(2 * numerator, denominator * (n - 1)), np.nan),
            "reason": _REASONS.gather(reason),
            "distance_to_text": np.where(summed, _ratio(reach, n), np.nan),
            "n_set_aside": lists.totals(status == KeywordStatus.SET_ASIDE).astype(np.int32),
            "n_repeated": lists.totals(status == KeywordStatus.REPEATED).astype(np.int32),
            "n_lost": n_lost.astype(np.int32),
            "composed": mean_share(composed),
            "text_words": text_words.astype(np.int32),
            "text_coverage": _ratio(texts.lengths, text_words),
        },
        nan_to_null=True,
    )


def _known_rows(texts: Ragged, row_of: np.ndarray) -> tuple[Ragged, np.ndarray]:
    """The vector rows of each text, and how many words it has besides stop words."""
    rows = Ragged(row_of.take(texts.values), texts.offsets)
    found = rows.where(rows.values >= 0)
    return found, found.lengths + rows.where(rows.values == -1).lengths


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return np.divide(above, below, out=np.zeros(len(above)), where=below != 0)
