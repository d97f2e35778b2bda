"""Learn from a sample of the corpus how far a keyword may stray from its text."""

import numpy as np
import polars as pl

from embedflow.keywords.affinity import Affinity
from embedflow.keywords.lexicon import Lexicon
from embedflow.keywords.lists import Standing, standings
from embedflow.keywords.logistic import log_odds
from embedflow.keywords.off_topic import OffTopic, evidence
from embedflow.keywords.peers import MIN_TEXT_WORDS
from embedflow.signals import names_of
from embedflow.stages.job import Job
from embedflow.stages.keywords.opening import (
    KeywordCorpus,
    article_numbers,
    open_keywords,
)
from embedflow.text.ragged import Ragged

_SAMPLE, _LEAST_SAMPLE = 2_400, 40
_MOST_KEYWORDS = 12


def build(job: Job) -> None:
    corpus, settings = open_keywords(job), job.settings.kdr
    lexicon = corpus.lexicon(job.input("rare words").folder)
    keywords, lists, texts = _sample(corpus, lexicon, settings.against)
    job.facts["lists"] = len(lists)
    if len(lists) < _LEAST_SAMPLE:
        return

    # Two halves, so that the affinity is weighed on lists that it has not seen.
    first, second = range(0, len(lists), 2), range(1, len(lists), 2)
    paired = lists.take(np.array(first))
    affinity = Affinity.fit(
        lexicon.topics(keywords.take(paired.values)),
        np.repeat([lexicon.topic(texts[row]) for row in first], paired.lengths, axis=0),
    )
    random = np.random.default_rng(0)
    of_own, of_planted = [], []
    for row in second:
        own = lists[row]
        donors = random.integers(len(lists), size=len(own))
        planted = [
            lists[donor][random.integers(len(lists[donor]))] for donor in donors if donor != row
        ]
        both = keywords.take(np.array([*own, *planted]))
        signals = evidence(both, texts[row], len(own), lexicon, affinity)
        features = np.column_stack(list(signals.values()))
        of_own.append(features[: len(own)])
        of_planted.append(features[len(own) :])
    own_features, planted_features = np.concatenate(of_own), np.concatenate(of_planted)
    rate = settings.off_topic_rate
    model = OffTopic.fit(affinity, names_of(signals), own_features, planted_features, rate)
    model.save(job.out)
    for name, features in (("own", own_features), ("planted", planted_features)):
        flagged = log_odds(features, model.weights) > model.threshold
        job.facts[f"{name}_flagged"] = round(float(flagged.mean()), 3)


def _sample(corpus: KeywordCorpus, lexicon: Lexicon, field: str) -> tuple[Ragged, Ragged, Ragged]:
    """Keywords; the numbers of those that count in each usable list; and those lists' texts."""
    every = corpus.pointers().filter(source=corpus.preferred_source())
    n_lists = every.select(pl.len()).collect().item()
    pointers = every.gather_every(-(-n_lists // _SAMPLE)).collect()
    lists, texts = corpus.lists(pointers), corpus.tokens.words(field, article_numbers(pointers))
    numbers = np.arange(len(lists.keywords))
    is_early = numbers - lists.offsets[lists.list_of_keyword] < _MOST_KEYWORDS
    is_counted = standings(lists, lexicon) == Standing.COUNTED
    counted = Ragged(numbers, lists.offsets).where(is_counted & is_early)
    usable = np.flatnonzero(
        (counted.lengths > 0) & (lexicon.known(texts).lengths >= MIN_TEXT_WORDS)
    )
    return lists.keywords, counted.take(usable), texts.take(usable)
