"""The tokenized corpus of a stage that needs `vocabulary`."""

from embedflow.stages.job import Job
from embedflow.text.corpus import TokenCorpus


def open_corpus(job: Job) -> TokenCorpus:
    return TokenCorpus(job.input("vocabulary").folder)
