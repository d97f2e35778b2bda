"""What all sources of vectors share: the settings left to `auto`, the text, and the output."""

import time
from functools import partial

import numpy as np

from embedflow.engine.stage import Job
from embedflow.errors import InputError, Unsuitable
from embedflow.parallel import Threads
from embedflow.text.corpus import TokenCorpus
from embedflow.text.vocabulary import Vocabulary
from embedflow.wordvectors.formats import write_word2vec
from embedflow.wordvectors.table import Subwords, WordVectors
from embedflow.wordvectors.training import (
    ShuffledText,
    article_blocks,
    automatic_min_count_and_epochs,
    frequent_stem_of,
    shuffled_block,
)


def coverage(vectors: WordVectors, vocabulary: Vocabulary) -> float:
    """The share of the corpus's tokens, stop words aside, that have a vector."""
    covered = vocabulary.word_counts[vectors.row_of_word >= 0].sum()
    return float(covered / max(vocabulary.stem_counts.sum(), 1))


def publish(job: Job, vectors: WordVectors, vocabulary: Vocabulary, source: str) -> None:
    vectors.save(job.out)
    write_word2vec(job.out / "vectors.bin", vectors.words, vectors.matrix)
    job.facts.update(
        source=source,
        words=len(vectors.words),
        dimensions=vectors.matrix.shape[1],
        stemmed=vectors.stemmed,
        coverage=coverage(vectors, vocabulary),
        pretrained=job.arguments.get("pretrained"),
    )


class Training:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._started = time.perf_counter()
        self._corpus = TokenCorpus.of(job)
        counts = self._corpus.vocabulary.stem_counts
        min_count, epochs = automatic_min_count_and_epochs(int(counts.sum()))
        min_count = self.setting("min_count", min_count)
        self.epochs = self.setting("epochs", epochs)
        self.counts = counts[counts >= min_count]
        if len(self.counts) < 2:
            raise Unsuitable(
                f"Fewer than two words occur {min_count} times in the titles and abstracts, so no "
                "vectors can be trained. Add articles, lower vectors.min_count or set vectors.file."
            )
        self.stems = self._corpus.vocabulary.stems.head(len(self.counts))
        self.tokens = int(self.counts.sum())

    def setting(self, name: str, automatic: int) -> int:
        value = getattr(self._job.settings.vectors, name)
        if value == "auto":
            value = self._job.facts.setdefault("chosen", {})[f"vectors.{name}"] = automatic
        return value

    def shuffled_text(self) -> ShuffledText:
        job = self._job
        shuffle = partial(shuffled_block, self._corpus, len(self.counts), job.settings.vectors.seed)
        blocks = article_blocks(self._corpus.n_articles)
        with Threads(job.threads, partial(job.advance, 0, 1)) as threads:
            workers = job.workers if job.remote else threads
            return ShuffledText.write(job.scratch, workers.map(shuffle, blocks))

    def finish(self, engine: str, matrix: np.ndarray, subwords: Subwords | None = None) -> None:
        seconds = time.perf_counter() - self._started
        row_of_word = frequent_stem_of(self._corpus, len(self.counts))
        vectors = WordVectors(self.stems, matrix, True, row_of_word, subwords)
        if not vectors.is_finite():
            raise InputError("The training diverged. Lower vectors.learning_rate.")
        publish(self._job, vectors, self._corpus.vocabulary, "trained")
        self._job.facts.update(engine=engine, tokens=self.tokens, epochs=self.epochs)
        speed = self.tokens * self.epochs / seconds
        self._job.notes.update(training_seconds=seconds, tokens_per_second=speed)
