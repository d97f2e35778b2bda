"""Repeat the journal benchmark on abstracts cut ever shorter, with TF-IDF and with embeddings."""

from functools import partial

import numpy as np
import polars as pl

from embedflow.arrays import blocks
from embedflow.encoders.pooled import POOLED_MODELS
from embedflow.errors import Unsuitable
from embedflow.spreadsheet import write_csv
from embedflow.stages.job import Job
from embedflow.stages.journals.embeddings import pooled_models
from embedflow.stages.journals.evaluation import evaluate, sides_by_field
from embedflow.stages.journals.tfidf import tfidf_model
from embedflow.stages.studies.opening import PAPERS_BEST_TFIDF
from embedflow.stages.text.opening import open_corpus
from embedflow.studies.intervals import mean_interval
from embedflow.studies.lengths import LIMITS, crossover, truncated
from embedflow.text.corpus import TokenCorpus
from embedflow.text.ragged import Ragged


def build(job: Job) -> None:
    corpus = open_corpus(job)
    sides = sides_by_field(job).get("abstract")
    if sides is None:
        raise Unsuitable("Comparing text lengths needs abstracts for training and for testing.")
    test = sides.filter("test")["article"].to_numpy()
    lengths = np.concatenate([corpus.stems("abstract", test[b]).lengths for b in blocks(len(test))])
    longest = max(int(lengths.max()), 1)
    rivals = (
        tfidf_model(job, *PAPERS_BEST_TFIDF),
        pooled_models(job, {"embedding": POOLED_MODELS["embedding"]}),
    )
    rows = []
    for limit in (*(limit for limit in LIMITS if limit < np.median(lengths)), longest):
        words = partial(_first_words, corpus, limit)
        tfidf, embedding = (
            1 / ranks["rank"].to_numpy()
            for models in rivals
            for ranks in evaluate(job, models, words, sides).ranks.values()
        )
        lead = mean_interval(tfidf - embedding)
        tokens = float(np.minimum(lengths, limit).mean())
        rows.append((tokens, tfidf.mean(), embedding.mean(), lead.mean, lead.low, lead.high))
    columns = ["tokens", "tfidf_mrr", "embedding_mrr", "tfidf_lead", "low", "high"]
    table = pl.DataFrame(rows, columns, orient="row").fill_nan(None)
    table.write_parquet(job.out / "lengths.parquet")
    write_csv(table, job.out / "text_lengths.csv")
    job.facts["crossover"] = crossover(table["tokens"].to_numpy(), table["tfidf_lead"].to_numpy())


def _first_words(corpus: TokenCorpus, limit: int, articles: np.ndarray) -> Ragged:
    words = corpus.words("abstract", articles)
    return truncated(words.where(corpus.vocabulary.stem_of[words.values] >= 0), limit)
