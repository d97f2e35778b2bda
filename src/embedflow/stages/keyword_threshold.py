"""Learn from a sample of the corpus how far a keyword may stray from its text."""

from dataclasses import replace

import numpy as np
import polars as pl

from embedflow.engine.stage import Job
from embedflow.keywords.corpus import KeywordCorpus
from embedflow.keywords.lists import keyword_statuses
from embedflow.keywords.off_topic import Judged, OffTopic, threshold_of
from embedflow.keywords.vocabulary import KeywordVocabulary

_SAMPLE, _INDEX_SAMPLE, _LEAST_SAMPLE = 2_400, 300, 40
_MOST_KEYWORDS = 12


def build(job: Job) -> None:
    corpus, rate = KeywordCorpus.of(job), job.settings.kdr.off_topic_rate
    vocabulary = KeywordVocabulary.load(job.artifact("keyword vocabulary").folder)
    source = corpus.preferred_source()
    sample = _sample(corpus, source, _SAMPLE)
    # Two halves, so that the threshold is set on lists that the affinity has not seen.
    first, second = (_judged(job, sample[half::2], source, in_corpus=True) for half in (0, 1))
    job.facts["lists"] = sum(len(set(half.lists.list_of_keyword)) for half in (first, second))
    if job.facts["lists"] < _LEAST_SAMPLE or not len(first.places):
        return
    model = OffTopic.uncalibrated(first.affinity())

    def scores(judged: Judged) -> np.ndarray:
        return model.scores(judged, vocabulary, judged.places.max(initial=-1) + 1)

    own = scores(second)
    threshold = index_threshold = threshold_of(own, rate)
    if source != "index" and len(indexed := _sample(corpus, "index", _INDEX_SAMPLE)):
        of_index = scores(_judged(job, indexed, "index", in_corpus=False))
        index_threshold = np.maximum(threshold_of(of_index, rate), threshold)
    replace(model, threshold=threshold, index_threshold=np.array(index_threshold)).save(job.out)
    job.facts["own_flagged"] = round(float((own > threshold).sum() / max(len(second.places), 1)), 3)


def _sample(corpus: KeywordCorpus, source: str, n: int) -> pl.DataFrame:
    every = corpus.pointers().filter(source=source)
    n_lists = every.select(pl.len()).collect().item()
    return every.gather_every(max(-(-n_lists // n), 1)).collect()


def _judged(job: Job, pointers: pl.DataFrame, source: str, *, in_corpus: bool) -> Judged:
    corpus = KeywordCorpus.of(job)
    lists, lexicon = corpus.lists(pointers), corpus.lexicon(job.artifact("rare words").folder)
    place = np.arange(len(lists.keywords)) - lists.offsets[lists.list_of_keyword]
    lists, texts = (
        lists.where(place < _MOST_KEYWORDS),
        corpus.texts(pointers, job.settings.kdr.against),
    )
    return Judged.of(
        lists, keyword_statuses(lists, lexicon), texts, lexicon, source, in_corpus=in_corpus
    )
