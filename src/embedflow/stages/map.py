"""Lay the journals out in two dimensions."""

import numpy as np
import polars as pl

from embedflow.arrays import blocks
from embedflow.corpus.articles import Selected
from embedflow.engine.stage import Job
from embedflow.errors import Unsuitable
from embedflow.journals.map import tsne
from embedflow.journals.models import count, product, summing_to_one
from embedflow.journals.places import JournalPlaces, least_size_on_map
from embedflow.journals.ranking import journal_sums
from embedflow.journals.split import Split
from embedflow.numerics import unit_rows
from embedflow.text.corpus import TokenCorpus
from embedflow.wordvectors.table import WordVectors


def build(job: Job) -> None:
    split = Split.of(job)
    centroids = np.load(job.artifact("rank embeddings").folder / "centroids.npy")
    journals, minimum = split.journals().with_row_index("candidate"), split.min_articles
    # The study needs many articles of a journal to test it, but a few are enough to place it.
    if "split.min_articles" in split.facts.get("chosen", {}):
        articles = split.outsiders()["article"].to_numpy()
        journal = Selected.of(job).rows(["journal"], articles)["journal"].to_numpy()
        sizes = np.bincount(journal)
        least = least_size_on_map(sizes, len(journals))
        if len(added := np.flatnonzero(sizes >= least)):
            own = sizes[journal] >= least
            more = _centroids(job, articles[own], np.searchsorted(added, journal[own]))
            centroids, minimum = np.vstack([centroids, more]), min(minimum, least)
            journals = pl.concat([journals, Selected.of(job).journals()[added]], how="diagonal")
    # A journal without a centroid has no meaningful place.
    placed = np.flatnonzero(centroids.any(axis=1))
    if len(placed) < 2:
        raise Unsuitable("Fewer than 2 journals have any text with a word vector.")
    x, y = tsne(centroids[placed], job.settings.map.perplexity, job.advance).T
    table = journals[placed].select("journal", "publisher", "articles", "candidate", x=x, y=y)
    JournalPlaces.write(table, job.out)
    job.facts.update(journals=len(journals), min_articles=minimum)


def _centroids(job: Job, articles: np.ndarray, journal: np.ndarray) -> np.ndarray:
    """As the model `embedding` has them."""
    corpus, vectors = TokenCorpus.of(job), WordVectors.load(job.artifact("vectors").folder)
    field = job.artifact("rank embeddings").facts["centroid_field"]
    sums = np.zeros((journal.max() + 1, vectors.matrix.shape[1]), np.float32)
    for block in job.stoppable(blocks(len(articles))):
        words = corpus.words(field, articles[block])
        weights = summing_to_one(count(words, vectors.row_of_word, len(vectors.matrix)))
        sums += journal_sums(product(weights, vectors.matrix), journal[block], len(sums))
    return unit_rows(sums)
