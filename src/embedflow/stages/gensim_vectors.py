"""Train Word2Vec or FastText vectors with gensim."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
from gensim.models import FastText, Word2Vec

from embedflow.engine.stage import Job
from embedflow.parallel import Threads
from embedflow.settings.model import VectorSettings
from embedflow.stages.vectors import Training
from embedflow.wordvectors.table import Subwords

_TOKENS_READ_AT_ONCE = 500_000

# fastText's own 2 million buckets would take 2.4 GB, however small the corpus.
_BUCKETS_PER_WORD = 10
_MOST_BUCKETS = 2_000_000


def build(job: Job) -> None:
    settings, engine = job.settings.vectors, job.arguments["engine"]
    training = Training(job)
    text, stems = training.shuffled_text(), training.stems
    model = untrained_model(
        stems, training.counts, settings, job.threads, subwords=engine == "fasttext"
    )
    total, done = training.tokens * training.epochs, 0

    def texts() -> Iterator[list[str]]:
        nonlocal done
        random, spelled = np.random.default_rng(settings.seed), stems.to_numpy()
        stretches = training.epochs * (training.tokens // _TOKENS_READ_AT_ONCE + 1)
        for start, stop in pairwise(np.linspace(0, training.epochs, stretches + 1)):
            articles = text.stretch(start, stop, random)
            for article in range(len(articles)):
                if thread.stop[0]:
                    return
                done += len(articles[article])
                yield spelled[articles[article]].tolist()

    # gensim cannot be interrupted, and hangs if its texts raise. But it ends when they do.
    with Threads(1, lambda: job.advance(done, total)) as thread:
        ((matrix, subwords),) = thread.map(lambda _: train(model, texts(), total, stems), [None])
    training.finish(engine, matrix, subwords)


def untrained_model(
    stems: pl.Series, counts: np.ndarray, settings: VectorSettings, threads: int, *, subwords: bool
) -> Any:
    options = {
        "sg": settings.architecture == "skipgram",
        "hs": settings.negative == 0,
        "negative": settings.negative,
        "vector_size": settings.dimensions,
        "window": settings.window,
        "alpha": settings.learning_rate,
        "min_alpha": min(0.0001, settings.learning_rate),
        "seed": settings.seed,
        "sample": 0,
        "min_count": 1,
        "workers": threads,
    }
    buckets = min(_BUCKETS_PER_WORD * len(stems), _MOST_BUCKETS)
    model = FastText(bucket=buckets, **options) if subwords else Word2Vec(**options)
    model.build_vocab_from_freq(dict(zip(stems, counts.tolist(), strict=True)))
    return model


def train(
    model: Any, texts: Iterable[list[str]], tokens: int, stems: pl.Series
) -> tuple[np.ndarray, Subwords | None]:
    """`texts` holds every epoch. Gives the vectors of `stems`, in order."""
    model.train(texts, total_words=tokens, epochs=1)
    trained = model.wv
    matrix = trained.vectors[[trained.key_to_index[stem] for stem in stems]]
    if not isinstance(model, FastText):
        return matrix, None
    return matrix, Subwords(trained.vectors_ngrams, trained.min_n, trained.max_n)
