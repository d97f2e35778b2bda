"""List related pairs among the corpus's common words."""

import numpy as np

from embedflow.arrays import blocks
from embedflow.errors import Unsuitable
from embedflow.spreadsheet import write_csv
from embedflow.stages.job import Job
from embedflow.stages.studies.opening import CorpusWords, open_words
from embedflow.stages.text.opening import open_corpus
from embedflow.studies.pairs import related_pairs
from embedflow.studies.spellings import are_readable

_COMMON_WORDS = 5000  # rarer words have less reliable vectors, and are often names


def build(job: Job) -> None:
    words = open_words(job)
    is_term = are_readable(words.words) & _are_title_words(job, words)
    common = np.flatnonzero(is_term)[:_COMMON_WORDS]
    if len(common) < 2:
        raise Unsuitable("Fewer than two words have a vector.")
    pairs = related_pairs(words.words[common], words.vectors[common])
    pairs = pairs.head(job.settings.studies.word_pairs)
    pairs.write_parquet(job.out / "pairs.parquet")
    write_csv(pairs, job.out / "word_pairs.csv")
    job.facts["words"] = len(common)


def _are_title_words(job: Job, words: CorpusWords) -> np.ndarray:
    """A domain's terms reach its titles. Months, numerals and connectives stay in abstracts."""
    corpus = open_corpus(job)
    in_titles = np.zeros(words.row_of_word.max() + 1)
    for block in blocks(corpus.n_articles):
        rows = corpus.words("title", np.arange(block.start, block.stop)).mapped(words.row_of_word)
        in_titles += np.bincount(rows.values, minlength=len(in_titles))
    return in_titles[words.rows] / words.counts >= 0.5 * in_titles.sum() / words.counts.sum()
