"""Use pretrained vectors, or those of an earlier run."""

from functools import partial

import numpy as np

from embedflow.engine.stage import Job
from embedflow.errors import InputError
from embedflow.stages.vectors import coverage, publish
from embedflow.text.vocabulary import Vocabulary
from embedflow.wordvectors.pretrained import adopted, convert
from embedflow.wordvectors.table import WordVectors

_LEAST_COVERAGE = 0.5


def build_table(job: Job) -> None:
    table = convert(job.file("vectors"), job.scratch / "matrix", partial(job.advance, 0, 1))
    table.save(job.out)
    words, dimensions = table.matrix.shape
    job.facts.update(words=words, dimensions=dimensions, stemmed=table.stemmed)


def build(job: Job) -> None:
    pretrained = job.arguments["pretrained"]
    source = WordVectors.load(job.artifact(pretrained or "pinned vectors").folder)
    vocabulary = Vocabulary(job.artifact("vocabulary").folder)
    # A pinned table stays whole, so that a manuscript's answer does not depend on the corpus.
    vectors = adopted(source, vocabulary, whole=not pretrained)
    if not vectors.is_finite():
        raise InputError(
            f"The vectors of {job.arguments['setting']} are not all numbers. Choose others, or "
            "unset it to train them."
        )
    if (share := coverage(vectors, vocabulary)) < _LEAST_COVERAGE:
        lacking = (vectors.row_of_word < 0) & (vocabulary.stem_of >= 0)
        commonest = np.argsort(-vocabulary.word_counts * lacking)[: min(5, lacking.sum())]
        raise InputError(
            f"The vectors of {job.arguments['setting']} cover {share:.0%} of the words in the "
            f"titles and abstracts, and {_LEAST_COVERAGE:.0%} is needed. They have "
            f"{len(source.words):,} words, such as {', '.join(source.words.head(5))}, but lack "
            f"{', '.join(vocabulary.words.gather(commonest))}. Choose vectors of the corpus's "
            "language and field, or unset it to train them."
        )
    publish(job, vectors, vocabulary, "file" if pretrained else "run")
