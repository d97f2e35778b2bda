"""The KDR as a plain float64 loop over pairs: the peer for speed, and the tests' oracle."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import polars as pl

from embedflow.keywords.corpus import KeywordCorpus
from embedflow.keywords.lexicon import Lexicon
from embedflow.keywords.lists import KeywordLists, KeywordStatus, keyword_statuses
from embedflow.text.ragged import Ragged


def plain_sums(vectors, keywords, document, cost="euclidean", side="both"):
    """Numerator and denominator for keywords and a document, each a list of rows of `vectors`."""

    def bag(tokens):
        rows, counts = np.unique(tokens, return_counts=True)
        points = vectors[rows].astype(np.float64)
        return points / np.linalg.norm(points, axis=1, keepdims=True), counts / counts.sum()

    def sides(a, b):
        costs = np.maximum(1 - a[0] @ b[0].T, 0)
        costs = np.sqrt(2 * costs) if cost == "euclidean" else costs
        return costs.min(axis=1) @ a[1], costs.min(axis=0) @ b[1]

    bags, text = [bag(keyword) for keyword in keywords], bag(document)
    of_pair = max if side == "both" else np.mean
    of_text = {"both": max, "keyword": lambda two: two[0], "document": lambda two: two[1]}[side]
    return (
        sum(of_pair(sides(a, b)) for a, b in combinations(bags, 2)),
        sum(of_text(sides(keyword, text)) for keyword in bags),
    )


@dataclass(frozen=True)
class Sample:
    """Some of a run's keyword lists, with their rows of `kdr.parquet`."""

    stored: pl.DataFrame
    lists: KeywordLists
    texts: Ragged
    lexicon: Lexicon

    def plain_scores(self):
        stem_of, row_of = self.lexicon.stem_of, self.lexicon.row_of
        is_term = keyword_statuses(self.lists, self.lexicon) != KeywordStatus.SET_ASIDE

        def known(words):
            return [row for row in row_of[words].tolist() if row >= 0]

        rows = []
        for number in range(len(self.lists)):
            distinct = {}
            for place in range(*self.lists.offsets[number : number + 2]):
                if is_term[place]:
                    words = self.lists.keywords[place]
                    distinct.setdefault(tuple(s for s in stem_of[words] if s >= 0), known(words))
            keywords, text = list(filter(None, distinct.values())), known(self.texts[number])
            if len(keywords) < 2 or not text:
                rows.append((None, None, None))
            else:
                above, below = plain_sums(self.lexicon.unit, keywords, text)
                ratio = above / below * 2 / (len(keywords) - 1)
                rows.append((above, below, ratio if above > 1e-6 else None))
        names = ("plain_numerator", "plain_denominator", "plain_kdr")
        return pl.DataFrame(rows, dict.fromkeys(names, pl.Float64), orient="row")


def plain_lists(run, most):
    """Up to `most` lists, evenly spread over a run with the default distances."""
    corpus = KeywordCorpus.of(run)
    tokens = corpus.tokens
    # kdr.parquet has the sources one after another, each in the order of the articles.
    pointers = corpus.pointers().collect()
    pointers = pointers.sort(pl.col("source").cast(pl.String), maintain_order=True)
    step = -(-len(pointers) // most)
    pointers = pointers.gather_every(step)
    return Sample(
        pl.read_parquet(run.artifact("kdr").folder / "kdr.parquet").gather_every(step),
        corpus.lists(pointers),
        tokens.words("abstract", pointers["article"].to_numpy()),
        corpus.lexicon(run.artifact("rare words").folder),
    )
