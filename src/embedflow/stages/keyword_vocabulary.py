"""Count the corpus's keywords, for suggestions."""

from embedflow.corpus.articles import ShardTexts
from embedflow.engine.stage import Job
from embedflow.keywords.corpus import KeywordCorpus
from embedflow.keywords.vocabulary import count_keywords


def build(job: Job) -> None:
    corpus, rare_words = KeywordCorpus.of(job), job.artifact("rare words").folder
    source, texts = corpus.preferred_source(), ShardTexts.of(job)
    vocabulary = count_keywords(corpus, rare_words, source, texts, job.map, job.scratch)
    vocabulary.save(job.out)
    job.facts.update(source=source, keywords=len(vocabulary.keys))
