"""What a text's references say of its journal: as terms, and by citing the journal itself."""

from dataclasses import dataclass

import numpy as np

from embedflow.citations.cited import UNMATCHED, Cited
from embedflow.finder.network import Network
from embedflow.finder.reranker import Shortlist, shortlist_of, signals_of
from embedflow.finder.slices import numbers_among
from embedflow.finder.softmax import Scorer, Scores
from embedflow.finder.terms import Counted, count_keys

REFERENCE_FEATURES = "TF-IDF of cited journals, sources, first authors and works, and recent ones"

CITATION_WEIGHT = 1.25
"""The odds of a journal grow by 1 + its citations, to this power, where nothing can be fitted."""
GUESS_WEIGHTS = np.array([0.7, 0.4, 0.7], np.float32)
"""Of the text's first guess, the references' logit and the logarithm of 1 + the citations."""

_RECENT_YEARS = 3
_MOST_MORE_NAMED = 0.4
_SPANS = {"latest": 2, "recent": 4, "not old": 8}
"""In years, up to the newest that a list cites."""
_KEY_BITS = np.int64(0x3FFFF_7FFFFFFF)
"""A head of 18 bits, and a tail that is not negative."""


@dataclass(frozen=True)
class CitedTerms:
    cited: Cited

    @property
    def lengths(self) -> np.ndarray:
        return self.cited.lengths

    def counted(self) -> Counted:
        cited = self.cited
        kinds = [cited.journal - UNMATCHED, cited.source, cited.author, cited.work]
        is_recent = ages(cited) < _RECENT_YEARS
        kinds += (kinds[0] * is_recent, cited.source * is_recent)
        keys = np.column_stack([kind.astype(np.int64) for kind in kinds])
        known = np.flatnonzero(keys)
        mixed = (keys.ravel()[known] * len(kinds) + known % len(kinds)) * 0x2545F4914F6CDD1D
        bounds = np.searchsorted(known, cited.offsets * len(kinds))
        return count_keys((mixed ^ mixed >> 29) & _KEY_BITS, bounds)


def citations(cited: Cited, journals: np.ndarray) -> np.ndarray:
    """Texts × journals: how many of its articles the text cites."""
    journal = numbers_among(journals, cited.journal)
    counts = np.zeros((len(cited.lengths), len(journals)), np.float32)
    np.add.at(counts, (cited.citing[journal >= 0], journal[journal >= 0]), np.float32(1))
    return counts


def ages(cited: Cited) -> np.ndarray:
    """Of each reference, from the newest year that its list cites. Without a year it is great."""
    newest = np.zeros(len(cited.lengths), cited.year.dtype)
    np.maximum.at(newest, cited.citing, cited.year)
    return np.maximum(newest[cited.citing], 1000) - cited.year


def citation_sums(cited: Cited, journal: np.ndarray, n_journals: int) -> np.ndarray:
    """For each corpus journal: its articles with references, the sum of the logarithms of their
    numbers, the shares of their own references and of all articles' that cite it, and the shares
    of their own whose source is known."""
    share = 1 / cited.lengths[cited.citing]
    is_own, is_matched = cited.journal == journal[cited.citing], cited.journal != UNMATCHED
    return np.array(
        [
            np.bincount(journal[cited.lengths > 0], minlength=n_journals),
            np.bincount(journal, np.log(np.maximum(cited.lengths, 1)), n_journals),
            np.bincount(cited.journal[is_own], share[is_own], n_journals),
            np.bincount(cited.journal[is_matched], share[is_matched], n_journals),
            np.bincount(journal[cited.citing], share * (cited.source != 0), n_journals),
        ]
    )


def citation_traits(sums: np.ndarray, journals: np.ndarray) -> dict[str, np.ndarray]:
    articles, lengths, own, by_all, _ = sums[:, journals]
    total = max(sums[0].sum(), 1)
    return {
        "log size": np.log((articles + 0.5) / (articles + 0.5).mean()),
        "usual log number": (lengths + 2 * lengths.sum() / max(articles.sum(), 1)) / (articles + 2),
        "log own citations": np.log((own + own.sum() / total + 1e-3) / (articles + 1)),
        "log citations by others": np.log((by_all - own + 0.05) / total),
    }


def named_share(sums: np.ndarray) -> np.ndarray:
    return np.array(sums[-1].sum() / max(sums[0].sum(), 1), np.float32)


@dataclass(frozen=True)
class Citing:
    """The part of a finder that is fitted on the corpus's own references."""

    scorer: Scorer
    guess_weights: np.ndarray
    reranker: Network
    outsiders: Network | None
    named_share: np.ndarray
    """Of the corpus's references, those whose source is known."""

    def suits(self, cited: Cited) -> np.ndarray:
        """What was fitted on bare ids, such as OpenAlex's, misreads a list that names journals."""
        named = cited.where(cited.source != 0).lengths
        return named <= (self.named_share + _MOST_MORE_NAMED) * cited.lengths


def citing_shortlist(
    text: tuple[Scorer, Scores, np.ndarray],
    scorer: Scorer,
    cited: Cited,
    journals: np.ndarray,
    weights: np.ndarray,
    size: int,
) -> tuple[Shortlist, np.ndarray]:
    """The shortlist and every journal's first guess. `text` ends with the text's own guess."""
    scores, counts = scorer.score(CitedTerms(cited)), citations(cited, journals)
    guess = weights[0] * text[2] + weights[1] * scores.logits + weights[2] * np.log1p(counts)
    shortlist = shortlist_of(*text[:2], guess, size)
    chosen, n_references = shortlist.journals, np.maximum(cited.lengths, 1)[:, None]
    own = np.take_along_axis(counts, chosen, axis=1)
    age = ages(cited)
    lately = {
        f"log {name} citations": np.log1p(np.take_along_axis(every, chosen, axis=1))
        for name, years in _SPANS.items()
        for every in [citations(cited.where(age < years), journals)]
    }
    most = counts.max(axis=1, keepdims=True)
    of_terms = signals_of(scorer, scores, chosen)
    signals = {
        **{f"{name} of references": own for name, own in of_terms.items()},
        "is cited": own > 0,
        "log citations": np.log1p(own),
        **lately,
        "gap to the usual number": np.abs(np.log(n_references) - of_terms["usual log number"]),
        "root share of citations": np.sqrt(own / n_references),
        "citations behind the best": np.log1p(own) - np.log1p(most),
    }
    elsewhere = cited.where(numbers_among(journals, cited.journal) < 0)
    of_text = {
        "log references": np.log(n_references),
        "known references": scores.known.mean(axis=1, keepdims=True),
        "share that cites candidates": 1 - elsewhere.lengths[:, None] / n_references,
        "log most citations": np.log1p(most),
        "log most citations elsewhere": np.log1p(_commonest_source(elsewhere))[:, None],
    }
    signals, of_text = {**shortlist.signals, **signals}, {**shortlist.of_text, **of_text}
    return Shortlist(chosen, shortlist.guess, signals, of_text), guess


def _commonest_source(cited: Cited) -> np.ndarray:
    cited = cited.where(cited.source != 0)
    offsets, _, counts = count_keys(cited.source.astype(np.int64), cited.offsets.astype(np.int64))
    most = np.zeros(len(cited.lengths), counts.dtype)
    np.maximum.at(most, np.repeat(np.arange(len(most)), np.diff(offsets)), counts)
    return most
