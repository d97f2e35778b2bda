"""The words and word pairs that are typical of a journal."""

import numpy as np
import polars as pl

from embedflow.finder.softmax import Scorer
from embedflow.finder.terms import ALONE, FOLLOWED_BY
from embedflow.text.stems import stems_of

_TERMS_WEIGHED = 600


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
