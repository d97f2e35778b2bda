"""What the engines share: the settings left to `auto`, the shuffled text and the result."""

import time
from contextlib import closing
from functools import partial

import numpy as np

from embedflow.errors import InputError, Unsuitable
from embedflow.stages.job import Job
from embedflow.stages.text.opening import open_corpus
from embedflow.stages.vectors.publishing import publish
from embedflow.stages.vectors.threads import Threads
from embedflow.wordvectors.schedule import automatic_min_count_and_epochs
from embedflow.wordvectors.shuffled import (
    ShuffledText,
    article_blocks,
    frequent_stem_of,
    shuffled_block,
)
from embedflow.wordvectors.subwords import Subwords
from embedflow.wordvectors.table import WordVectors


class Training:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._started = time.perf_counter()
        self._corpus = open_corpus(job)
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
        with closing(Threads(job.threads, partial(job.advance, 0, 1))) as threads:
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
