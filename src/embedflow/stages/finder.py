"""Fit a finder on the training side and test it; then fit the one that users ask."""

import json
import time
from collections.abc import Iterator
from itertools import chain

import numpy as np
import polars as pl
from pyarrow import RecordBatchFileWriter, Table

from embedflow.arrays import blocks, save_arrays
from embedflow.corpus.articles import Selected, ShardTexts
from embedflow.corpus.schema import pointer_columns
from embedflow.engine.stage import Job
from embedflow.finder import folder
from embedflow.finder.evidence import index_articles
from embedflow.finder.fit import OUTSIDE, FoldScoring, Labelled, Progress, Trainer, fit_model
from embedflow.finder.held_out import (
    calibration_error,
    fits_and_competitors,
    outcomes,
    reliabilities,
)
from embedflow.finder.model import Model
from embedflow.finder.terms import FEATURES, Texts, known_ids, with_foreign_marked
from embedflow.journals.metrics import journal_hit_at_10, ranks_by_size, summarise, with_intervals
from embedflow.journals.ranks import Ranking, Ranks, write_rankings
from embedflow.journals.split import Split
from embedflow.settings.model import FinderSettings
from embedflow.tables import ROW_GROUP, read_parquet
from embedflow.text.corpus import TokenCorpus
from embedflow.text.tokenizer import TOKENIZER

_IS_INSIDER = pl.col("journal") != OUTSIDE
_MOST_TITLES_TESTED = 50_000


def trainer_on(corpus: TokenCorpus, n_journals: int, settings: FinderSettings) -> Trainer:
    stem_of = with_foreign_marked(corpus.vocabulary.stem_of, corpus.vocabulary.words)

    def read(articles: np.ndarray) -> Texts:
        return Texts(corpus.words("title", articles), corpus.words("abstract", articles), stem_of)

    return Trainer(read, n_journals, settings.epochs, settings.max_articles)


def sides_of(split: Split) -> pl.DataFrame:
    """The split, with the articles of the journals that it leaves out as well."""
    both = pl.concat([split.sides(), split.outsiders()], how="diagonal")
    return both.with_columns(pl.col("journal").fill_null(OUTSIDE)).sort("article")


def labelled_of(table: pl.DataFrame) -> Labelled:
    return Labelled(table["article"].to_numpy(), table["journal"].to_numpy(writable=True))


def build_trial(job: Job) -> None:
    """With the size prior and without, since the fit is the same."""
    started = time.perf_counter()
    split = Split.of(job)
    sides, progress = sides_of(split), Progress(job.advance)
    train, test = labelled_of(sides.filter(~pl.col("test"))), labelled_of(sides.filter("test"))
    trainer = trainer_on(TokenCorpus.of(job), split.n_journals, job.settings.finder)
    model = fit_model(trainer, train, job.threads, progress)[0]
    scoring = FoldScoring(trainer.read, job.threads, progress.advance)
    outcomes(model, scoring, test).write_parquet(job.out / "both.parquet")
    job.notes["seconds"] = round(time.perf_counter() - started, 3)

    articles = test.insiders.articles
    parts = (trainer.read(articles[block]) for block in blocks(len(articles)))
    n_values = sum(len(model.scorer.terms.weigh(texts)[0].values) for texts in parts)
    # As a CSR matrix of float32 with int32 indices.
    job.facts["memory_bytes"] = 8 * n_values + 4 * (len(articles) + 1)
    some = test.sampled(_MOST_TITLES_TESTED, np.random.default_rng(0))
    outcomes(model, scoring, some, title_only=True).write_parquet(job.out / "title.parquet")


def build_ranks(job: Job) -> None:
    trial, size_prior = job.artifact("finder trial"), job.settings.finder.size_prior
    whole, titles = (
        read_parquet(trial.folder / f"{text}.parquet").filter(size_prior=size_prior)
        for text in ("both", "title")
    )
    tested = whole.filter(_IS_INSIDER)
    costs = trial.facts["memory_bytes"], trial.notes["seconds"]
    ranking = Ranking("finder", "both", tested["article"].to_numpy(), tested, *costs)
    write_rankings([ranking], job.out, job.facts, job.notes)
    job.facts.update(both=_figures(whole), title=_figures(titles), size_prior=size_prior)
    pl.concat(
        bins.with_columns(claim=pl.lit(claim)) for claim, bins in reliabilities(whole).items()
    ).write_parquet(job.out / "calibration.parquet")


def _figures(found: pl.DataFrame) -> dict[str, object]:
    tested = found.filter(_IS_INSIDER)
    errors = {claim: calibration_error(bins) for claim, bins in reliabilities(found).items()}
    return {
        **summarise(tested),
        "journal_hit_at_10": journal_hit_at_10(tested),
        "calibration_error": {claim: round(error, 6) for claim, error in errors.items()},
        "no_match": round((~tested["matches"]).sum() / len(tested), 6),
        "no_match_overall": round((~found["matches"]).sum() / len(found), 6),
        "outsiders": len(found) - len(tested),
    }


def build_candidates(job: Job) -> None:
    """All that the fit takes from the split, so that another seed does not repeat it."""
    articles, journals = _with_candidates(job)
    articles.write_parquet(job.out / "articles.parquet")
    journals.write_parquet(job.out / folder.JOURNALS)
    job.facts["min_articles"] = Split.of(job).min_articles


def build(job: Job) -> None:
    candidates = job.artifact("finder candidates")
    articles = read_parquet(candidates.folder / "articles.parquet")
    journals = read_parquet(candidates.folder / folder.JOURNALS)
    journals.write_parquet(job.out / folder.JOURNALS)
    corpus = TokenCorpus.of(job)
    trainer = trainer_on(corpus, len(journals), job.settings.finder)
    model = _fit(job, trainer, articles)
    save_arrays(model, job.out / folder.MODEL)
    vocabulary = corpus.vocabulary
    words, stems = known_ids(model.scorer.terms, vocabulary.words, vocabulary.stems)
    words.write_parquet(job.out / folder.WORDS)
    stems.write_parquet(job.out / folder.STEMS)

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
    (job.out / folder.DESCRIPTION).write_text(json.dumps({"format": folder.FORMAT, **job.facts}))


def _with_candidates(job: Job) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Every journal with enough articles, even if the split left it out for having one side."""
    selected, numbers = Selected.of(job), sides_of(Split.of(job))["article"]
    articles = selected.columns("journal")[numbers]
    journal = articles["journal"].to_numpy()
    sizes = np.bincount(journal)
    kept = np.flatnonzero(sizes >= Split.of(job).min_articles)
    candidate = np.where(np.isin(journal, kept), np.searchsorted(kept, journal), OUTSIDE)
    journals = selected.journals()[kept]
    return (
        articles.with_columns(numbers, journal=candidate.astype(np.int32)),
        journals.with_columns(articles=sizes[kept]),
    )


def _fit(job: Job, trainer: Trainer, articles: pl.DataFrame) -> Model:
    progress = Progress(job.advance)
    model, folds = fit_model(trainer, labelled_of(articles), job.threads, progress)
    scoring = FoldScoring(trainer.read, job.threads, progress.advance)
    fits, competitors = fits_and_competitors(model, scoring, folds)
    fits.write_parquet(job.out / folder.FITS)
    competitors.write_parquet(job.out / folder.COMPETITORS)
    return model


def _write_articles(job: Job, trainer: Trainer, model: Model, articles: pl.DataFrame) -> None:
    labelled = labelled_of(articles)
    texts = (trainer.read(labelled.articles[block]) for block in blocks(len(labelled)))
    index = index_articles(model.scorer.terms, texts, labelled.journal, job.scratch)
    save_arrays(index, job.out / folder.INDEX)
    shown = _shown(job, labelled.articles)
    first = next(shown)
    with RecordBatchFileWriter(job.out / folder.ARTICLES, first.schema) as writer:
        for table in chain([first], shown):
            writer.write_table(table)


def _shown(job: Job, articles: np.ndarray) -> Iterator[Table]:
    selected = Selected.of(job)
    shard, row = selected.rows(pointer_columns("title"), articles)
    titles = ShardTexts.of(job).text_blocks("title", shard, row, job.scratch)
    for block, own in zip(blocks(len(articles), ROW_GROUP), titles, strict=True):
        rows = selected.rows(["year", "doi"], articles[block]).with_columns(own)
        # This level lays strings out plainly, so that the bytes depend on the values alone.
        yield rows.rechunk().to_arrow(compat_level=pl.CompatLevel.oldest())


def build_comparison(job: Job) -> None:
    sides = Split.of(job).sides()
    train, test = (sides.filter(test=side)["journal"].to_numpy() for side in (False, True))
    rows = [{"model": "size alone", "field": "none", **with_intervals(ranks_by_size(train, test))}]
    ranks = Ranks.of(job)
    for row in ranks.metrics:
        own = ranks.of_model(row["model"], row["field"]).drop("id", "score").collect()
        rows.append({"model": row["model"], "field": row["field"]} | with_intervals(own))
    pl.DataFrame(rows).write_parquet(job.out / "comparison.parquet")
