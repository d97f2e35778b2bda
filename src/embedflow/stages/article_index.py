"""Index every article, for `similar`."""

import numpy as np

from embedflow.arrays import blocks
from embedflow.articles.search import SHOWN, SHOWN_COLUMNS, write_index
from embedflow.engine.stage import Job
from embedflow.stages.titles import write_titles
from embedflow.text.corpus import TokenCorpus
from embedflow.text.tokenizer import TOKENIZER


def build(job: Job) -> None:
    corpus = TokenCorpus.of(job)
    parts = job.stoppable(blocks(corpus.n_articles))
    write_index(corpus, parts, job.out, job.scratch)
    write_titles(job, np.arange(corpus.n_articles), SHOWN_COLUMNS, job.out / SHOWN)
    job.facts["tokenizer"] = TOKENIZER
