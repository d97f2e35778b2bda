"""Fit the finder that users ask on all articles, and write all that its answers need."""

import json
from collections.abc import Iterator
from itertools import chain

import numpy as np
import polars as pl
from pyarrow import RecordBatchFileWriter, Table

from embedflow.arrays import blocks
from embedflow.finder import files
from embedflow.finder.fitting import Progress, Survey, fit_model
from embedflow.finder.held_out import fits_and_competitors
from embedflow.finder.lexicon import known_ids
from embedflow.finder.model import Model
from embedflow.finder.similar import index_articles
from embedflow.finder.storage import save_arrays
from embedflow.finder.terms import FEATURES
from embedflow.finder.training import OUTSIDE, Trainer
from embedflow.stages.corpus.opening import open_texts
from embedflow.stages.finder.inputs import labelled_of, sides_of, trainer_on
from embedflow.stages.job import Job
from embedflow.stages.text.opening import open_corpus
from embedflow.tables import ROW_GROUP, read_parquet, read_rows
from embedflow.text.tokenizer import TOKENIZER


def build_candidates(job: Job) -> None:
    """All that the fit takes from the split, so that another seed does not repeat it."""
    articles, journals = _with_candidates(job)
    articles.write_parquet(job.out / "articles.parquet")
    journals.write_parquet(job.out / files.JOURNALS)
    job.facts["min_articles"] = job.input("split").facts["min_articles"]


def build(job: Job) -> None:
    candidates = job.input("finder candidates")
    articles = read_parquet(candidates.folder / "articles.parquet")
    journals = read_parquet(candidates.folder / files.JOURNALS)
    journals.write_parquet(job.out / files.JOURNALS)
    corpus = open_corpus(job)
    trainer = trainer_on(corpus, len(journals), job.settings.finder)
    model = _fit(job, trainer, articles)
    save_arrays(model, job.out / files.MODEL)
    vocabulary = corpus.vocabulary
    words, stems = known_ids(model.scorer.terms, vocabulary.words, vocabulary.stems)
    words.write_parquet(job.out / files.WORDS)
    stems.write_parquet(job.out / files.STEMS)

    insiders = articles.filter(pl.col("journal") != OUTSIDE)
    _write_articles(job, trainer, model, insiders)
    job.facts.update(
        journals=len(journals),
        articles=len(insiders),
        outsiders=len(articles) - len(insiders),
        min_articles=candidates.facts["min_articles"],
        terms=len(model.scorer.terms.idf),
        tokenizer=TOKENIZER,
        features=FEATURES,
    )
    (job.out / files.DESCRIPTION).write_text(json.dumps({"format": files.FORMAT, **job.facts}))


def _with_candidates(job: Job) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Every journal with enough articles, even if the split left it out for having one side."""
    selected, numbers = job.input("select").folder, sides_of(job.input("split"))["article"]
    articles = read_parquet(selected / "articles.parquet", ["journal"])[numbers]
    journal = articles["journal"].to_numpy()
    sizes = np.bincount(journal)
    kept = np.flatnonzero(sizes >= job.input("split").facts["min_articles"])
    candidate = np.where(np.isin(journal, kept), np.searchsorted(kept, journal), OUTSIDE)
    journals = read_parquet(selected / "journals.parquet")[kept]
    return (
        articles.with_columns(numbers, journal=candidate.astype(np.int32)),
        journals.with_columns(articles=sizes[kept]),
    )


def _fit(job: Job, trainer: Trainer, articles: pl.DataFrame) -> Model:
    progress = Progress(job.advance)
    model, folds = fit_model(trainer, labelled_of(articles), job.threads, progress)
    survey = Survey(trainer.read, job.threads, progress.advance)
    fits, competitors = fits_and_competitors(model, survey, folds)
    fits.write_parquet(job.out / files.FITS)
    competitors.write_parquet(job.out / files.COMPETITORS)
    return model


def _write_articles(job: Job, trainer: Trainer, model: Model, articles: pl.DataFrame) -> None:
    labelled = labelled_of(articles)
    texts = (trainer.read(labelled.articles[block]) for block in blocks(len(labelled)))
    index = index_articles(model.scorer.terms, texts, labelled.journal, job.scratch)
    save_arrays(index, job.out / files.INDEX)
    shown = _shown(job, labelled.articles)
    first = next(shown)
    with RecordBatchFileWriter(job.out / files.ARTICLES, first.schema) as writer:
        for table in chain([first], shown):
            writer.write_table(table)


def _shown(job: Job, articles: np.ndarray) -> Iterator[Table]:
    path = job.input("select").folder / "articles.parquet"
    shard, row = read_rows(path, ["title_shard", "title_row"], articles)
    titles = open_texts(job).text_blocks("title", shard, row, job.scratch)
    for block, own in zip(blocks(len(articles), ROW_GROUP), titles, strict=True):
        rows = read_rows(path, ["year", "doi"], articles[block]).with_columns(own)
        # This level lays strings out plainly, so that the bytes depend on the values alone.
        yield rows.rechunk().to_arrow(compat_level=pl.CompatLevel.oldest())
