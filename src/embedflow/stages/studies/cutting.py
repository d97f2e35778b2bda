"""Rank the journals with mean embeddings that leave out the centre of the space, in two ways."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from embedflow.arrays import mapped
from embedflow.encoders.encoder import Basis, scaled_columns
from embedflow.encoders.pooled import Mean, summing_to_one
from embedflow.stages.job import Job
from embedflow.stages.journals.embeddings import pooled_models
from embedflow.stages.journals.evaluation import rank_fields
from embedflow.stages.journals.passes import Models
from embedflow.stages.studies.opening import open_words
from embedflow.studies.cutting import centre_of, shares_within

_EXAMPLES = 12


@dataclass(frozen=True)
class _MeanBeyond:
    """The mean of the words that lie beyond the most central share of all tokens."""

    shares: Path
    share: float

    def weights(self, counts: csr_array, idf: np.ndarray) -> csr_array:
        return summing_to_one(scaled_columns(counts, mapped(self.shares) > self.share))


def build_cuts(job: Job) -> None:
    """Drop the words that are nearest to the centre."""
    words, path = open_words(job), job.scratch / "shares.npy"
    shares = shares_within(words.vectors, words.counts)
    of_row = np.ones(pooled_models(job, {}).open_basis().n_columns)
    of_row[words.rows] = shares
    np.save(path, of_row)
    cuts = {f"embedding-cut-{cut}": cut / 100 for cut in sorted(job.settings.studies.cuts)}
    rank_fields(job, pooled_models(job, {name: _MeanBeyond(path, cuts[name]) for name in cuts}))
    job.facts["cuts"] = [
        {
            "model": name,
            "share": share,
            "words": int(np.sum(shares <= share)),
            "examples": words.words.filter((shares > inner) & (shares <= share))[
                :_EXAMPLES
            ].to_list(),
        }
        for (name, share), inner in zip(cuts.items(), (0, *cuts.values()), strict=False)
    ]


def build_centred(job: Job) -> None:
    """Keep every word, and take the centre itself out of each."""
    words, path = open_words(job), job.scratch / "centred.npy"
    plain = pooled_models(job, {"embedding-centred": Mean()})
    np.save(path, plain.open_basis().vectors - centre_of(words.vectors, words.counts))
    rank_fields(job, replace(plain, open_basis=partial(_with_vectors, plain, path)))


def _with_vectors(models: Models, vectors: Path) -> Basis:
    return replace(models.open_basis(), vectors=mapped(vectors))
