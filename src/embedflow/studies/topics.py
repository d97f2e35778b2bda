"""Give each article a topic, and each topic a name."""

from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from embedflow.arrays import blocks, load_arrays, save_arrays
from embedflow.corpus.articles import Selected, ShardTexts
from embedflow.engine.stage import Job
from embedflow.errors import Unsuitable
from embedflow.studies.words import sample
from embedflow.tables import ROW_GROUP, parquet_writer
from embedflow.text.corpus import TokenCorpus
from embedflow.text.stems import BREAK
from embedflow.topics.model import NO_TOPIC, TopicModel, auto_topics, fit_topics
from embedflow.topics.names import as_written, distinct_names, naming_texts, telling_phrases
from embedflow.topics.tables import Topics

MOST_FITTED = 100_000

_ENGLISH_STOP_SHARE = 0.2
_TYPICAL_READ, _TYPICAL_LISTED = 100, 10


def build(job: Job) -> None:
    corpus, settings = TokenCorpus.of(job), job.settings.studies
    articles = in_main_language(corpus, Selected.of(job))
    wanted = auto_topics(len(articles)) if settings.topics == "auto" else settings.topics
    fitted = sample(job, articles, MOST_FITTED)
    model = fit_topics(corpus, fitted, wanted, settings.seed, job.advance)
    if model is None:
        raise Unsuitable("The articles have too few words in common to form topics.")
    save_arrays(model, job.scratch / "model")
    topic = np.full(corpus.n_articles, NO_TOPIC, np.int16)
    fit = np.zeros(corpus.n_articles, np.float32)
    parts = [articles[block] for block in blocks(len(articles))]
    assigned = job.map(partial(_assign, job.scratch / "model", corpus), parts)
    for own, found in zip(parts, assigned, strict=True):
        topic[own], fit[own] = found
    topic = _by_size(topic)

    table = _described(job, topic, fit, fitted)
    table.write_parquet(job.out / Topics.TABLE)
    np.save(job.out / Topics.OF_ARTICLE, topic)
    names = table["topic"].clone().extend_constant(None, 1)
    with parquet_writer(job.out / Topics.ARTICLES, "zstd") as write:
        for block in blocks(len(topic), ROW_GROUP):
            ids = Selected.of(job).rows(["id"], np.arange(block.start, block.stop))
            write(ids.with_columns(topic=names.gather(topic[block]), fit=fit[block]))
    job.facts.update(
        topics=len(table),
        articles=int(np.count_nonzero(topic != NO_TOPIC)),
        in_other_languages=corpus.n_articles - len(articles),
    )
    if settings.topics == "auto":
        job.facts["chosen"] = {"studies.topics": len(table)}


def in_main_language(corpus: TokenCorpus, selected: Selected) -> np.ndarray:
    """The others would cluster by their language, which is no topic."""
    language = selected.columns("language").to_series()
    # A database states the article's language, and often gives its abstract in English.
    doubtful, vocabulary = (language != "en").arg_true().to_numpy(), corpus.vocabulary
    is_stop = (vocabulary.stem_of < 0) & (vocabulary.words != BREAK).to_numpy()
    is_english = np.zeros(len(language), bool)
    for own in (doubtful[block] for block in blocks(len(doubtful))):
        words = corpus.words("abstract", own)
        stops = words.where(is_stop[words.values]).lengths
        is_english[own] = stops > _ENGLISH_STOP_SHARE * words.lengths
    language = language.set(pl.Series(is_english), "en")
    main = language.drop_nulls().mode().min()
    return (language.eq_missing(main) | language.is_null()).arg_true().to_numpy().astype(np.int64)


def _assign(model: Path, corpus: TokenCorpus, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return load_arrays(TopicModel, model).assign(corpus, own)


def _by_size(topic: np.ndarray) -> np.ndarray:
    """Numbered anew from the largest, so that none is empty."""
    sizes = np.bincount(topic[topic != NO_TOPIC])
    numbers = np.append(np.argsort(np.argsort(-sizes, kind="stable")), NO_TOPIC)
    return numbers.astype(np.int16)[topic]


def _described(job: Job, topic: np.ndarray, fit: np.ndarray, fitted: np.ndarray) -> pl.DataFrame:
    corpus, selected, shards = TokenCorpus.of(job), Selected.of(job), ShardTexts.of(job)
    known = np.flatnonzero(topic != NO_TOPIC)
    known = known[np.lexsort([-fit[known], topic[known]])]
    members = np.split(known, np.cumsum(np.bincount(topic[known]))[:-1])
    read = np.concatenate([own[:_TYPICAL_READ] for own in members])
    typical = (
        selected.rows(["id", "doi"], read)
        .with_columns(selected.texts(field, read, shards) for field in ("title", "abstract"))
        .group_by(pl.Series("number", topic[read]), maintain_order=True)
        .agg(
            pl.col("abstract").drop_nulls(),
            typical_title=pl.first("title"),
            typical_doi=pl.first("doi"),
            typical_ids=pl.col("id").head(_TYPICAL_LISTED),
        )
    )
    words = corpus.vocabulary.words, corpus.vocabulary.stem_of
    found = telling_phrases(naming_texts(corpus, fitted), topic[fitted], len(members), *words)
    phrases = [
        as_written(own, abstracts.to_list())
        for own, abstracts in zip(job.stoppable(found), typical["abstract"], strict=True)
    ]
    return typical.select(
        pl.Series("topic", distinct_names(phrases)),
        pl.Series("phrases", phrases, pl.List(pl.String)),
        pl.Series("cohesion", [fit[own].mean(dtype=np.float64) for own in members]),
        "^typical_.*$",
    ).rechunk()
