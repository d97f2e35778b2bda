"""The keyword distance ratio of each list, with its coverage or the reason why it has none."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
import polars as pl

from embedflow.keywords.distances import Measure, kdr_sums
from embedflow.keywords.lexicon import Lexicon
from embedflow.keywords.lists import KeywordLists, Standing, row_sums, standings
from embedflow.signals import known
from embedflow.text.ragged import Ragged, offsets_of
from embedflow.text.tokenizer import TOKENIZER

MAX_LIST_WORDS = 5_000
"""Time and memory grow with the square of a list's words."""

Sums = Callable[[np.ndarray, Ragged, np.ndarray, Ragged, Measure], np.ndarray]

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
        known("tokenizer", scoring.tokenizer, [TOKENIZER])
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
    standing = standings(lists, lexicon)
    row_of = np.where(lexicon.stem_of < 0, _STOP_WORD, lexicon.row_of)
    keywords, keyword_words = _known_rows(lists.keywords, row_of)
    texts, text_words = _known_rows(documents, row_of)

    counted, lost = standing == Standing.COUNTED, standing == Standing.LOST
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
            "n_set_aside": lists.totals(standing == Standing.SET_ASIDE).astype(np.int32),
            "n_repeated": lists.totals(standing == Standing.REPEATED).astype(np.int32),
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
