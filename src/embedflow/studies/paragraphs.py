"""Paragraph vectors (Le and Mikolov, 2014) in their bag-of-words form, by gensim's Doc2Vec.

gensim's own loops cannot be interrupted, and start each inference from Python's `hash`, which
differs between processes. So the loops are here, around its step for one document.
"""

import time

import numpy as np
import polars as pl
from gensim.models.doc2vec import Doc2Vec
from gensim.models.doc2vec_inner import train_document_dbow

from embedflow.arrays import blocks
from embedflow.engine.stage import Job
from embedflow.errors import Unsuitable
from embedflow.journals.models import feature_bytes
from embedflow.journals.ranking import journal_sums, rank_by_cosine, unit_rows
from embedflow.journals.ranks import Ranking, write_rankings
from embedflow.journals.split import Split
from embedflow.stages.rank import sides_by_field
from embedflow.text.corpus import TokenCorpus
from embedflow.text.ragged import Ragged

# Four times gensim's default, as lower rates rank journals clearly worse.
_FIRST_RATE, _LAST_RATE = 0.1, 0.0001

_MODEL = "doc2vec"
_MIN_COUNT = 5
_TEXTS_AT_ONCE = 1024


class ParagraphModel:
    """Texts are rows of stem ids, and `stem_counts` has the count of each id."""

    def __init__(self, stem_counts: np.ndarray, dimensions: int, epochs: int, seed: int) -> None:
        self.dimensions, self.epochs = dimensions, epochs
        self._model = Doc2Vec(dm=0, vector_size=dimensions, negative=5, min_count=1, seed=seed)
        self._model.build_vocab_from_freq(dict(enumerate(stem_counts.tolist())))
        self._work = np.zeros(dimensions, np.float32)
        self._unlocked = np.ones(1, np.float32)

    def first_vectors(self, n_texts: int, rng: np.random.Generator) -> np.ndarray:
        vectors = rng.random((n_texts, self.dimensions), np.float32)
        vectors -= 0.5
        vectors /= self.dimensions
        return vectors

    def train(self, texts: Ragged, vectors: np.ndarray, rows: np.ndarray, progress: float) -> None:
        """One step for each text, on the model and on the text's row of `vectors`."""
        for text, row in enumerate(rows):
            self._step(texts[text].tolist(), vectors[row : row + 1], progress, learn=True)

    def infer(self, texts: Ragged) -> np.ndarray:
        """Vectors for unseen texts, which leave the model's weights as they are."""
        vectors = np.zeros((len(texts), self.dimensions), np.float32)
        for row in range(len(texts)):
            stems = texts[row].tolist()
            for epoch in range(self.epochs):
                self._step(stems, vectors[row : row + 1], epoch / self.epochs, learn=False)
        return vectors

    def _step(self, stems: list[int], vector: np.ndarray, progress: float, *, learn: bool) -> None:
        train_document_dbow(
            self._model,
            stems,
            [0],
            _FIRST_RATE + progress * (_LAST_RATE - _FIRST_RATE),
            self._work,
            learn_words=False,
            learn_hidden=learn,
            doctag_vectors=vector,
            doctags_lockf=self._unlocked,
        )


def build(job: Job) -> None:
    corpus, started = TokenCorpus.of(job), time.perf_counter()
    sides = sides_by_field(job)
    counts = corpus.vocabulary.stem_counts
    if counts[:1].sum() < _MIN_COUNT:
        raise Unsuitable("The training and test articles have too little text for Doc2Vec.")
    settings = job.settings.studies
    model = ParagraphModel(
        counts[counts >= _MIN_COUNT],
        job.settings.vectors.dimensions,
        settings.paragraph_epochs,
        settings.seed,
    )
    train = {field: rows.filter(~pl.col("test")) for field, rows in sides.items()}
    vectors = _train(
        job, model, corpus, {f: rows["article"].to_numpy() for f, rows in train.items()}
    )
    training_seconds = time.perf_counter() - started

    n_journals, rankings = Split.of(job).n_journals, []
    for field, rows in sides.items():
        started, memory, ranks = time.perf_counter(), 0, []
        journal, tested = train[field]["journal"].to_numpy(), rows.filter("test")
        centroids: np.ndarray = np.asarray(
            unit_rows(journal_sums(vectors[field], journal, n_journals))
        )
        for done, test in enumerate(parts := list(tested.iter_slices(_TEXTS_AT_ONCE))):
            job.advance(done, len(parts))
            features = model.infer(corpus.stems(field, test["article"].to_numpy()))
            ranks.append(rank_by_cosine(features, centroids.T, test["journal"].to_numpy()))
            memory += feature_bytes(features)
        seconds = training_seconds + time.perf_counter() - started
        articles = tested["article"].to_numpy()
        rankings.append(Ranking(_MODEL, field, articles, pl.concat(ranks), memory, seconds))
    write_rankings(rankings, job.out, job.facts, job.notes)


def _train(
    job: Job, model: ParagraphModel, corpus: TokenCorpus, articles: dict[str, np.ndarray]
) -> dict[str, np.ndarray]:
    """A vector for each training text. Titles and abstracts are documents of one model."""
    rng = np.random.default_rng(job.settings.studies.seed)
    vectors = {field: model.first_vectors(len(rows), rng) for field, rows in articles.items()}
    for epoch in range(model.epochs):
        batches = [
            (field, order[block])
            for field, order in ((f, rng.permutation(len(rows))) for f, rows in articles.items())
            for block in blocks(len(order), _TEXTS_AT_ONCE)
        ]
        for done, batch in enumerate(rng.permutation(len(batches))):
            progress = (epoch + done / len(batches)) / model.epochs
            job.advance(progress, 1)
            field, rows = batches[batch]
            texts = corpus.stems(field, articles[field][rows])
            model.train(texts, vectors[field], rows, progress)
    return vectors
