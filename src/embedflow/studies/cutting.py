"""Intelligent cutting: doing without the generic words at the centre of the vector space."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from embedflow.arrays import mapped
from embedflow.engine.stage import Job
from embedflow.journals.evaluation import Models
from embedflow.journals.models import Basis, Mean, scaled_columns, summing_to_one
from embedflow.stages.rank import pooled_models, rank_fields
from embedflow.studies.words import open_words

_EXAMPLES = 12


def centre_of(vectors: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The mean vector of all tokens: the point towards which long texts are pulled."""
    return (counts / counts.sum()).astype(np.float32) @ vectors


def shares_within(vectors: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """For each word, the share of all tokens that are its own or lie nearer to the centre."""
    # |v - c|^2 without the constant |c|^2, and without a copy of the table.
    distances = np.einsum("ij,ij->i", vectors, vectors) - vectors @ (2 * centre_of(vectors, counts))
    outwards = np.argsort(distances, kind="stable")
    shares = np.empty(len(vectors))
    shares[outwards] = np.cumsum(counts[outwards]) / counts.sum()
    return shares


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
