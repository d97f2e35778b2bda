"""The text length at which TF-IDF overtakes embeddings."""

from functools import partial

import numpy as np
import polars as pl

from embedflow.arrays import blocks
from embedflow.engine.stage import Job
from embedflow.errors import Unsuitable
from embedflow.intervals import mean_interval
from embedflow.journals.evaluation import evaluate
from embedflow.journals.models import POOLED_MODELS
from embedflow.journals.split import Split
from embedflow.spreadsheet import write_csv
from embedflow.stages.rank import pooled_models, sides_by_field, tfidf_model
from embedflow.studies.words import PAPERS_BEST_TFIDF
from embedflow.text.corpus import TokenCorpus
from embedflow.text.ragged import Ragged, spans

LIMITS = (1, 2, 4, 8, 16, 32, 64, 128)


def truncated(texts: Ragged, limit: int) -> Ragged:
    """The first tokens of each text."""
    lengths = np.minimum(texts.lengths, limit)
    return Ragged.from_lengths(texts.values[spans(texts.offsets[:-1], lengths)], lengths)


def crossover(lengths: np.ndarray, lead: np.ndarray) -> float | None:
    """The length from which `lead` stays above zero, interpolated on the log scale.

    None if it is always above zero, or does not end there.
    """
    behind = np.flatnonzero(~(lead > 0))
    if len(behind) == 0 or behind[-1] == len(lead) - 1:
        return None
    step = slice(behind[-1], behind[-1] + 2)
    return float(np.exp(np.interp(0, lead[step], np.log(lengths[step]))))


def build(job: Job) -> None:
    corpus = TokenCorpus.of(job)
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
    n_journals, rows = Split.of(job).n_journals, []
    for limit in (*(limit for limit in LIMITS if limit < np.median(lengths)), longest):
        words = partial(_first_words, corpus, limit)
        tfidf, embedding = (
            1 / ranks["rank"].to_numpy()
            for models in rivals
            for ranks in evaluate(
                models, words, sides, n_journals, job.map, job.scratch
            ).ranks.values()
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
