"""The keyword lists most in need of attention, with the reasons."""

from heapq import nsmallest

import numpy as np
import polars as pl

from embedflow.corpus.articles import ShardTexts
from embedflow.engine.stage import Job
from embedflow.fields import KEYWORD_COLUMNS
from embedflow.keywords.attention import Faults, faulty
from embedflow.keywords.corpus import KeywordCorpus
from embedflow.keywords.lists import keyword_statuses
from embedflow.keywords.off_topic import MIN_JUDGED_WORDS, Judged, OffTopic
from embedflow.keywords.peers import MIN_TEXT_COVERAGE
from embedflow.keywords.scores import KdrScores
from embedflow.keywords.vocabulary import KeywordVocabulary

_LISTED, _LISTS_AT_ONCE = 100, 1_000
_REPEATING_SHARE = 0.25
_SHOWN = ("article", "id", "keyword_source", "origin", "year", "journal", "kdr", "percentile")


def build(job: Job) -> None:
    corpus = KeywordCorpus.of(job)
    lexicon = corpus.lexicon(job.artifact("rare words").folder)
    model = OffTopic.load(job.artifact("keyword threshold").folder)
    vocabulary = KeywordVocabulary.load(job.artifact("keyword vocabulary").folder)
    preferred, counts = corpus.preferred_source(), []
    worst: list[tuple[Faults, pl.DataFrame]] = []
    for source in KEYWORD_COLUMNS:
        chosen, n_lists = _chosen(job, corpus, source)
        n_faulty = 0
        for pointers in job.stoppable(chosen.iter_slices(_LISTS_AT_ONCE)):
            lists = corpus.lists(pointers)
            status, scores = keyword_statuses(lists, lexicon), np.full(len(lists.keywords), np.nan)
            if model:
                texts = corpus.texts(pointers, job.settings.kdr.against)
                texts = texts.where(np.repeat(pointers["is_legible"].to_numpy(), texts.lengths))
                judged = Judged.of(
                    lists, status, texts, lexicon, source, in_corpus=source == preferred
                )
                scores = model.scores(judged, vocabulary, len(scores)) - model.threshold_for(source)
            found = list(faulty(lists, status, scores, lexicon, vocabulary.english))
            n_faulty += len(found)
            worst += [(faults, pointers[row]) for row, faults in found]
            worst = nsmallest(_LISTED, worst, key=lambda one: -one[0].severity)
        by_topic = int(chosen["is_legible"].sum()) if model else 0
        audited = {"audited": len(chosen), "by_topic": by_topic, "faulty": n_faulty}
        counts += [{"source": source, "lists": n_lists, **audited}] if n_lists else []

    table = pl.concat([chosen.clear(), *(row for _, row in worst)], rechunk=True)
    keywords = ShardTexts.of(job).keywords(table["shard"], table["list"])
    reasons = [
        faults.reasons(own) for (faults, _), own in zip(worst, keywords.to_list(), strict=True)
    ]
    table.select(_SHOWN).with_columns(
        keywords,
        corpus.selected.rows(["doi"], table["article"])["doi"],
        reasons=pl.Series(reasons, dtype=pl.String),
    ).write_parquet(job.out / "attention.parquet")
    job.facts.update(source=preferred, sources=counts)


def _chosen(job: Job, corpus: KeywordCorpus, source: str) -> tuple[pl.DataFrame, int]:
    """The lists to audit, and how many there are in all.

    Where there are too many, they are those that the KDR's own pass found repeating, or farthest
    from their texts.
    """
    is_legible = (pl.col("text_coverage") >= MIN_TEXT_COVERAGE) & (
        pl.col("text_words") >= MIN_JUDGED_WORDS
    )
    lists = KdrScores.of(job).scan().filter(keyword_source=source)
    lists = lists.with_columns(is_legible=is_legible)
    n_lists, most = lists.select(pl.len()).collect().item(), job.settings.kdr.audited_lists
    if most != "all" and n_lists > most:
        distance, repeated = pl.col("distance_to_text"), pl.col("n_repeated") / pl.col("n_given")
        # The mean distance of few keywords is high by chance more often than that of many.
        farness = (distance - distance.mean()) * pl.col("n_keywords").clip(upper_bound=6).sqrt()
        is_repeating = repeated.rank("ordinal", descending=True) <= _REPEATING_SHARE * most
        order = [is_repeating & (repeated > 0), pl.col("doubt").is_null(), farness, "article"]
        lists = lists.top_k(most, by=[*order, "origin"])
    pointers = corpus.pointers().filter(source=source).cast({"origin": pl.String})
    chosen = lists.select(*_SHOWN, "is_legible")
    joined = pointers.join(chosen, on=["article", "origin"], nulls_equal=True)
    return joined.sort("article", "origin").collect(), n_lists
