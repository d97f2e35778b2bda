"""Learn from a sample of the corpus how far a keyword may stray from its text."""

import numpy as np
import polars as pl

from embedflow.engine.stage import Job
from embedflow.keywords.corpus import KeywordCorpus, article_numbers
from embedflow.keywords.lexicon import Lexicon
from embedflow.keywords.lists import KeywordStatus, keyword_statuses
from embedflow.keywords.off_topic import OffTopic
from embedflow.keywords.peers import MIN_TEXT_WORDS
from embedflow.text.ragged import Ragged

_SAMPLE, _LEAST_SAMPLE = 2_400, 40
_MOST_KEYWORDS = 12


def build(job: Job) -> None:
    corpus, settings = KeywordCorpus.of(job), job.settings.kdr
    lexicon = corpus.lexicon(job.artifact("rare words").folder)
    keywords, lists, texts = _sample(corpus, lexicon, settings.against)
    job.facts["lists"] = len(lists)
    if len(lists) < _LEAST_SAMPLE:
        return

    model, own, planted = OffTopic.fit(keywords, lists, texts, lexicon, settings.off_topic_rate)
    model.save(job.out)
    job.facts.update(own_flagged=round(own, 3), planted_flagged=round(planted, 3))


def _sample(corpus: KeywordCorpus, lexicon: Lexicon, field: str) -> tuple[Ragged, Ragged, Ragged]:
    """Keywords; the numbers of those that count in each usable list; and those lists' texts."""
    every = corpus.pointers().filter(source=corpus.preferred_source())
    n_lists = every.select(pl.len()).collect().item()
    pointers = every.gather_every(-(-n_lists // _SAMPLE)).collect()
    lists, texts = corpus.lists(pointers), corpus.tokens.words(field, article_numbers(pointers))
    numbers = np.arange(len(lists.keywords))
    is_early = numbers - lists.offsets[lists.list_of_keyword] < _MOST_KEYWORDS
    is_counted = keyword_statuses(lists, lexicon) == KeywordStatus.COUNTED
    counted = Ragged(numbers, lists.offsets).where(is_counted & is_early)
    usable = np.flatnonzero(
        (counted.lengths > 0) & (lexicon.known(texts).lengths >= MIN_TEXT_WORDS)
    )
    return lists.keywords, counted.take(usable), texts.take(usable)
