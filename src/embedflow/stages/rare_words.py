"""Give the keyword study its vectors."""

import polars as pl

from embedflow.engine.stage import Job
from embedflow.errors import Unsuitable
from embedflow.keywords.corpus import KeywordCorpus
from embedflow.keywords.rare_words import write_keyword_vectors
from embedflow.wordvectors.table import WordVectors


def build(job: Job) -> None:
    corpus = KeywordCorpus.of(job)
    _check_suitable(job, corpus)
    stage = "keyword vectors" if job.has("keyword vectors") else "vectors"
    vectors = WordVectors.load(job.artifact(stage).folder)
    # A pretrained file has more words than the corpus's share of it, and may have subwords.
    whole = job.artifact(stage).facts["pretrained"] or stage
    kdr = job.settings.kdr
    spelling = WordVectors.load(job.artifact(whole).folder) if kdr.compose_rare_words else None
    composed = write_keyword_vectors(
        corpus, kdr.against, vectors, spelling, job.out, job.scratch, job.map
    )
    job.facts.update(vectors=whole, trained=len(vectors.matrix), composed=composed)


def _check_suitable(job: Job, corpus: KeywordCorpus) -> None:
    if not corpus.pointers().select(pl.len()).collect().item():
        raise Unsuitable("No article has keywords. Export the records again with that field.")
    if not corpus.tokens.has(field := job.settings.kdr.against).any():
        advice = {
            "abstract": "No article has an abstract to compare its keywords with.",
            "full_text": "No article has a full text, which kdr.against asks for. Name its column "
            "with --set corpus.columns.full_text=COLUMN.",
        }
        raise Unsuitable(advice[field])
