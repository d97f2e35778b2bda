"""A linked document embedding (LDE, Wang et al.), simplified.

A text's vector d is trained with negative sampling to raise

    sum of log σ(d · w) over its stems w  +  sum of log σ(d · c) over the works c that it cites

Unlike LDE, it has no term for labels, since no content model sees journals before its centroids
are taken, and none for pairs of words. A cited work has a vector of its own, so that works outside
the corpus link the articles that cite them.
"""

from dataclasses import dataclass

import numpy as np

from embedflow.citations.cited import UNMATCHED, Cited
from embedflow.citations.references import References
from embedflow.engine.stage import Job
from embedflow.errors import Unsuitable
from embedflow.journals.split import Split
from embedflow.studies.paragraphs import frequent_stem_counts, rank_by_paragraph_vectors
from embedflow.text.corpus import TokenCorpus
from embedflow.text.ragged import Ragged, spans

_FEWEST_CITATIONS = 2


def links(cited: Cited, is_training: np.ndarray) -> tuple[Ragged, np.ndarray]:
    """The works that each text cites, of those that link training texts, and each one's count.

    Works are numbered as they first occur. Their hashes depend on the journals of the corpus.
    """
    keys = np.where(cited.article != UNMATCHED, cited.article.astype(np.uint64) + 1, cited.work)
    distinct, firsts, works = np.unique(keys, return_index=True, return_inverse=True)
    counts = np.bincount(works[is_training[cited.citing]], minlength=len(distinct))
    kept = np.flatnonzero((counts >= _FEWEST_CITATIONS) & (distinct != 0))
    kept = kept[np.argsort(firsts[kept])]
    numbers = np.full(len(distinct), -1)
    numbers[kept] = np.arange(len(kept))
    return Ragged(works, cited.offsets).mapped(numbers), counts[kept]


@dataclass(frozen=True)
class _LinkedTexts:
    """The cited works are the first tokens, and the stems follow."""

    corpus: TokenCorpus
    works: Ragged
    n_works: int

    def __call__(self, field: str, articles: np.ndarray) -> Ragged:
        stems, works = self.corpus.stems(field, articles), self.works.take(articles)
        values = np.empty(len(stems.values) + len(works.values), np.int64)
        offsets = stems.offsets + works.offsets
        values[spans(offsets[:-1], stems.lengths)] = stems.values + self.n_works
        values[spans(offsets[:-1] + stems.lengths, works.lengths)] = works.values
        return Ragged(values, offsets)


def build(job: Job) -> None:
    corpus, references, sides = TokenCorpus.of(job), References.of(job), Split.of(job).sides()
    if not references.facts["references"]:
        raise Unsuitable(
            "No article has references. Export the records with their cited references, or name "
            "the column with --set corpus.columns.references=COLUMN."
        )
    articles, is_test = sides["article"].to_numpy(), sides["test"].to_numpy()
    is_training = np.zeros(corpus.n_articles, bool)
    is_training[articles[~is_test]] = True
    works, counts = links(references.cited(np.arange(corpus.n_articles)), is_training)
    if not len(counts):
        raise Unsuitable("No two training articles cite the same work.")
    job.facts.update(works=len(counts), linked=float(np.mean(works.lengths[articles[is_test]] > 0)))
    all_counts = np.concatenate([counts, frequent_stem_counts(corpus)])
    rank_by_paragraph_vectors(job, "lde", _LinkedTexts(corpus, works, len(counts)), all_counts)
