"""Whether token frequencies follow a Pareto-like law, as those of ordinary English do."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from embedflow.engine.stage import Job
from embedflow.errors import Unsuitable
from embedflow.text.vocabulary import Vocabulary, commonest_words


@dataclass(frozen=True)
class PowerLaw:
    """count = scale * rank ** -exponent, fitted at `ranks`."""

    ranks: np.ndarray
    scale: float
    exponent: float
    r_squared: float
    top_fifth_share: float
    """The share of all tokens that the most frequent fifth of the stems make up."""


def fit_power_law(counts: np.ndarray) -> PowerLaw:
    """`counts` are positive and falling, and not all equal.

    Ranks are evenly spaced on the log scale, or the many rare stems would decide the fit alone.
    """
    ranks = np.unique(np.geomspace(1, len(counts), 200).round().astype(np.int64))
    x, y = np.log(ranks), np.log(counts[ranks - 1])
    slope, intercept = np.polyfit(x, y, 1)
    return PowerLaw(
        ranks=ranks,
        scale=float(np.exp(intercept)),
        exponent=float(-slope),
        r_squared=float(np.corrcoef(x, y)[0, 1] ** 2),
        top_fifth_share=float(counts[: round(len(counts) / 5)].sum() / counts.sum()),
    )


def build(job: Job) -> None:
    vocabulary = Vocabulary(job.artifact("vocabulary").folder)
    counts = vocabulary.stem_counts[vocabulary.stem_counts > 0]
    if len(counts) < 5 or counts[0] == counts[-1]:
        raise Unsuitable("The corpus has too few words for their frequencies to show a pattern.")
    law = fit_power_law(counts)
    words = commonest_words(
        vocabulary.words, vocabulary.word_counts, vocabulary.stem_of, len(vocabulary.stem_counts)
    )
    pl.DataFrame(
        {
            "rank": law.ranks,
            "word": words[law.ranks - 1],
            "count": counts[law.ranks - 1],
            "fitted": law.scale * law.ranks**-law.exponent,
        }
    ).write_parquet(job.out / "frequencies.parquet")
    job.facts.update(
        exponent=law.exponent, r_squared=law.r_squared, top_fifth_share=law.top_fifth_share
    )
