"""Fit the finder that users ask, and forecast how it will do on new manuscripts."""

import json
from typing import Any

import numpy as np
import polars as pl

from embedflow.arrays import blocks, save_arrays
from embedflow.citations.references import References
from embedflow.corpus.articles import Selected
from embedflow.engine.stage import Job
from embedflow.errors import Unsuitable
from embedflow.finder import folder
from embedflow.finder.answers import forecast_in
from embedflow.finder.article_index import index_articles
from embedflow.finder.candidates import HANDFUL, Candidacy, are_dated
from embedflow.finder.citing import REFERENCE_FEATURES
from embedflow.finder.fit import Articles, Fitted, Training, fit_finder
from embedflow.finder.model import Model
from embedflow.finder.outcomes import forecast_of, reliabilities
from embedflow.finder.slices import Labelled, Slices, numbers_among, slices_of, with_fillers
from embedflow.finder.terms import FEATURES, known_ids
from embedflow.journals.sizes import JournalSizes
from embedflow.phrases import first_few
from embedflow.spreadsheet import write_csv
from embedflow.stages.split import articles_in_range, first_year
from embedflow.stages.titles import write_titles
from embedflow.text.corpus import TokenCorpus
from embedflow.text.tokenizer import TOKENIZER

_NAMES_SHOWN = 10
_LEAST_LANGUAGE_SHARE = 0.02
_FORECAST_COLUMNS = ("input", "n_test", "hit_at_1", "hit_at_10", "mrr", "calibration_error")


def articles_of(job: Job) -> Articles:
    references = References.of(job)
    cited = references.cited if references.facts["articles"] else None
    return Articles(TokenCorpus.of(job), cited, job.threads)


def labelled_of(table: pl.DataFrame) -> Labelled:
    columns = table.select("article", "journal", pl.col("year").fill_null(0))
    return Labelled(*(column.to_numpy() for column in columns))


def build(job: Job) -> None:
    labelled = labelled_of(articles_in_range(job).with_columns(first_year()))
    journals = Selected.of(job).journals()
    journals = journals.with_columns(articles=np.bincount(labelled.journal, None, len(journals)))
    articles, training = articles_of(job), _training(job, journals, labelled)
    slices = with_fillers(slices_of(labelled, fewest=2), labelled)
    fitted = fit_finder(articles, labelled, slices, training, job.advance, forecast=True)
    model = fitted.model

    save_arrays(model, job.out / folder.MODEL)
    References.of(job).matcher().save(job.out / folder.MATCHER)
    vocabulary = articles.corpus.vocabulary
    words, stems = known_ids(model.scorer.terms, vocabulary.words, vocabulary.stems)
    fits, competitors = fitted.held_out.fits_and_competitors(model)
    candidates, others = journals[model.journals.rows], _others(journals, fitted, training)
    tables = {
        folder.WORDS: words,
        folder.STEMS: stems,
        folder.FITS: fits,
        folder.COMPETITORS: competitors,
        folder.JOURNALS: candidates,
        folder.OTHERS: others,
    }
    for name, table in tables.items():
        table.rechunk().write_parquet(job.out / name)
    insiders = labelled[np.isin(labelled.journal, model.journals.rows)]
    _write_articles(job, articles, model, insiders)

    languages = Selected.of(job).facts["languages"]
    least = _LEAST_LANGUAGE_SHARE * sum(languages.values())
    job.facts.update(
        journals=len(candidates),
        articles=len(insiders),
        outsiders=len(labelled) - len(insiders),
        min_articles=training.candidacy.min_articles,
        terms=len(model.scorer.terms.idf),
        tokenizer=TOKENIZER,
        features=FEATURES,
        reference_features=REFERENCE_FEATURES,
        languages=[code for code, count in languages.items() if count >= least],
        forecast=_forecast(job, fitted, labelled, slices),
        notes=_notes(journals, fitted, training.candidacy),
    )
    (job.out / folder.DESCRIPTION).write_text(json.dumps({"format": folder.FORMAT, **job.facts}))


def _training(job: Job, journals: pl.DataFrame, labelled: Labelled) -> Training:
    settings, minimum = job.settings.finder, job.settings.split.min_articles
    minimum = HANDFUL if minimum == "auto" else minimum
    is_eligible = ~are_dated(journals) | settings.suggest_ended
    is_large = journals["articles"].to_numpy() >= minimum
    if (n_candidates := np.count_nonzero(is_eligible & is_large)) < 2:
        dated = " Dated proceedings do not count, unless you set finder.suggest_ended=true."
        raise Unsuitable(
            f"The finder needs 2 journals that each have {minimum} articles (split.min_articles). "
            f"The corpus has {n_candidates}.{dated if is_large.sum() > n_candidates else ''}"
        )
    candidacy = Candidacy(is_eligible, minimum, revives_ended=settings.suggest_ended)
    sampling = JournalSizes.of(job).log_sampling(labelled.journal, labelled.year, len(journals))
    return Training(settings.epochs, settings.max_articles, candidacy, sampling)


def _others(journals: pl.DataFrame, fitted: Fitted, training: Training) -> pl.DataFrame:
    rows, candidacy = np.arange(len(journals)), training.candidacy
    setting = "To keep such titles, set finder.suggest_ended=true."
    why = (
        pl.when(pl.Series(np.isin(rows, fitted.candidates.ended)))
        .then(pl.format(f"but none since {{}}, so it seems to have ended. {setting}", "last_year"))
        .when(pl.Series(~candidacy.is_eligible))
        .then(pl.lit(f"but is the proceedings of one meeting. {setting}"))
        .otherwise(pl.lit(f"and a candidate needs {candidacy.min_articles} (split.min_articles)."))
    )
    others = journals.select("journal", "spellings", "issns", "articles", why=why)
    return others.filter(~np.isin(rows, fitted.candidates.journals))


def _notes(journals: pl.DataFrame, fitted: Fitted, candidacy: Candidacy) -> list[str]:
    """For the summary and the report."""
    own, minimum = fitted.model.journals, candidacy.min_articles
    dated = journals.filter(~candidacy.is_eligible, pl.col("articles") >= minimum)
    ended = journals[fitted.candidates.ended].with_columns(
        journal=pl.format("{} (last in {})", "journal", "last_year")
    )
    lacking = journals[own.rows[own.without_abstracts > 0.5]]
    groups = {
        "Not suggested, as the proceedings of one meeting (finder.suggest_ended): {}.": dated,
        "Not suggested, as they seem to have ended: {}. If one is only missing from your export, "
        "add its later years, or set finder.suggest_ended=true.": ended,
        "Matched mainly by title, as most of their records lack an abstract: {}.": lacking,
    }
    notes = [f"It can suggest {len(own.rows):,} journals, each with {minimum} articles or more."]
    for sentence, named in groups.items():
        if names := named.sort("articles", descending=True, maintain_order=True)[
            "journal"
        ].to_list():
            notes.append(sentence.format(first_few(names, _NAMES_SHOWN)))
    return notes


def _forecast(job: Job, fitted: Fitted, labelled: Labelled, slices: Slices) -> dict[str, Any]:
    if fitted.forecast is None:
        return {}
    years = labelled.year[slices.number == slices.last]
    stored: dict[str, Any] = {"years": [int(years.min()), int(years.max())] * slices.by_time}
    groups = fitted.forecast.partition_by("size_prior", "input", as_dict=True)
    for prior, name in ((True, "by size"), (False, "of equal size")):
        own = ((given, found) for (has, given), found in groups.items() if has == prior)
        stored[name] = [{"input": given, **forecast_of(found)} for given, found in own]
    pl.concat(
        bins.with_columns(size_prior=prior, input=pl.lit(given), claim=pl.lit(claim))
        for (prior, given), found in groups.items()
        for claim, bins in reliabilities(found).items()
    ).rechunk().write_parquet(job.out / folder.CALIBRATION)
    return stored


def build_forecast(job: Job) -> None:
    """Apart from the fit, so that switching the prior off refits nothing."""
    size_prior = job.settings.finder.size_prior
    forecast = forecast_in(job.artifact("finder").facts, size_prior=size_prior)
    table = pl.DataFrame(forecast.rows if forecast else [], _FORECAST_COLUMNS)
    write_csv(table, job.out / "forecast.csv")
    job.facts["size_prior"] = size_prior
    if forecast:
        job.facts.update(rows=forecast.rows, claim=forecast.claim, basis=forecast.basis)


def _write_articles(job: Job, articles: Articles, model: Model, labelled: Labelled) -> None:
    texts = (articles.texts(labelled.articles[block]) for block in blocks(len(labelled)))
    journal = numbers_among(model.journals.rows, labelled.journal)
    index = index_articles(model.scorer.terms, job.stoppable(texts), journal, job.scratch)
    save_arrays(index, job.out / folder.INDEX)
    write_titles(job, labelled.articles, ["year", "doi"], job.out / folder.ARTICLES)
