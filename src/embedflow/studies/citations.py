"""A linked document embedding (LDE, Wang et al.), simplified.

LDE trains a document's vector on its words, its links and its label together. Here the first two
are learnt apart, and set side by side at unit length:

    words = the mean of the text's word vectors
    links = x V, where X ≈ U S V' is the truncated SVD of the training articles' TF-IDF over the
            works that they cite, and x is the text's own row

There is no term for labels, since no content model sees journals before its centroids are taken.
"""

import time

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from sklearn.utils.extmath import randomized_svd

from embedflow.arrays import blocks
from embedflow.citations.cited import UNMATCHED, Cited
from embedflow.citations.references import References
from embedflow.engine.stage import Job
from embedflow.errors import Unsuitable
from embedflow.journals.models import (
    count,
    document_frequencies,
    feature_bytes,
    inverse_document_frequencies,
    product,
    scaled_columns,
    summing_to_one,
)
from embedflow.journals.ranking import Centroids, journal_sums, rank_by_cosine, unit_rows
from embedflow.journals.ranks import Ranking, write_rankings
from embedflow.journals.split import Split
from embedflow.stages.rank import sides_by_field
from embedflow.text.corpus import TokenCorpus
from embedflow.text.ragged import Ragged
from embedflow.wordvectors.table import WordVectors

_MODEL = "lde"
_FEWEST_CITATIONS = 2
_TESTED_AT_ONCE = 1024
_MOST_WORKS = 200_000
"""The most cited are kept. Each takes a few vectors' memory during the SVD."""


def links(cited: Cited, is_training: np.ndarray) -> tuple[Ragged, np.ndarray]:
    """The works that each text cites, of those that link training texts, and each one's count.

    Ties go by first occurrence, and not by the hashes, which depend on the corpus's journals.
    """
    keys = np.where(cited.article != UNMATCHED, cited.article.astype(np.uint64) + 1, cited.work)
    distinct, firsts, works = np.unique(keys, return_index=True, return_inverse=True)
    by_text = Ragged(works, cited.offsets)
    counts = document_frequencies(by_text.counts(len(distinct))[is_training])
    kept = np.flatnonzero((counts >= _FEWEST_CITATIONS) & (distinct != 0))
    kept = kept[np.lexsort([firsts[kept], -counts[kept]])][:_MOST_WORKS]
    numbers = np.full(len(distinct), -1)
    numbers[kept] = np.arange(len(kept))
    return by_text.mapped(numbers), counts[kept]


def work_vectors(training: csr_array, dimensions: int, seed: int) -> np.ndarray:
    """V, a row for each work. Works that are cited together get like rows."""
    rank = min(dimensions, *training.shape)
    return randomized_svd(unit_rows(training), rank, n_iter=2, random_state=seed)[2].T.copy()


def build(job: Job) -> None:
    corpus, references, sides = TokenCorpus.of(job), References.of(job), Split.of(job).sides()
    if not references.facts["references"]:
        raise Unsuitable(
            "No article has references. Export the records with their cited references, or name "
            "the column with --set corpus.columns.references=COLUMN."
        )
    started = time.perf_counter()
    articles, is_test = sides["article"].to_numpy(), sides["test"].to_numpy()
    is_training = np.zeros(corpus.n_articles, bool)
    is_training[articles[~is_test]] = True
    works, counts = links(references.cited(np.arange(corpus.n_articles)), is_training)
    if not len(counts):
        raise Unsuitable("No two training articles cite the same work.")
    job.facts.update(works=len(counts), linked=float(np.mean(works.lengths[articles[is_test]] > 0)))
    idf = inverse_document_frequencies(counts, int(is_training.sum()))
    weights = scaled_columns(works.counts(len(counts)).sign(), idf)
    words = WordVectors.load(job.artifact("vectors").folder)
    cited = work_vectors(weights[is_training], words.matrix.shape[1], job.settings.studies.seed)
    fitting_seconds = time.perf_counter() - started

    def features(field: str, rows: pl.DataFrame) -> np.ndarray:
        job.advance(0, 1)
        own = rows["article"].to_numpy()
        tokens = count(corpus.words(field, own), words.row_of_word, len(words.matrix))
        parts = product(summing_to_one(tokens), words.matrix), product(weights[own], cited)
        return np.hstack([np.asarray(unit_rows(part)) for part in parts])

    n_journals, rankings = Split.of(job).n_journals, []
    for field, rows in sides_by_field(job).items():
        started, centroids, ranks, memory = time.perf_counter(), Centroids(), [], 0
        train, test = rows.filter(~pl.col("test")), rows.filter("test")
        for some in (train[block] for block in blocks(len(train))):
            centroids.add(
                journal_sums(features(field, some), some["journal"].to_numpy(), n_journals)
            )
        columns = centroids.unit_columns()
        for some in test.iter_slices(_TESTED_AT_ONCE):
            own = features(field, some)
            ranks.append(rank_by_cosine(own, columns, some["journal"].to_numpy()))
            memory += feature_bytes(own)
        seconds = fitting_seconds + time.perf_counter() - started
        rankings.append(
            Ranking(_MODEL, field, test["article"].to_numpy(), pl.concat(ranks), memory, seconds)
        )
    write_rankings(rankings, job.out, job.facts, job.notes)
