"""The KDR stages against a NumPy loop over pairs, and against pyemd's exact distance."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl
import pyemd  # noqa: F401 (so that its slow import is not timed)

from benchmarks.harness import Bench, Comparison, Measured, measure
from benchmarks.keywords_plain import plain_lists
from embedflow.keywords.kdr import Measure, score_lists

_LOOPED, _EXACT = 5_000, 300


def compare(bench: Bench) -> Iterator[Comparison]:
    if not bench.run.has("kdr"):
        return
    n_lists = sum(row["lists"] for row in bench.run.facts["kdr"]["statistics"])
    ours = bench.stage("kdr", "rare words")
    work = f"KDR of {n_lists:,} lists, rare words included"

    sample = plain_lists(bench.run, _LOOPED)
    looped = measure(sample.plain_scores)
    both = sample.stored.hstack(looped.result).filter(pl.col("kdr").is_not_null())
    worst = np.abs(both["kdr"] - both["plain_kdr"]).max()
    note = f"scaled from {len(sample.stored):,} lists; the KDRs differ by at most {worst:.0e}"
    yield Comparison(work, ours, "NumPy RWMD loop", _scaled(looped, n_lists, sample), note)

    sample = plain_lists(bench.run, _EXACT)
    exact = measure(lambda: score_lists(sample.lists, sample.texts, sample.lexicon, Measure("wmd")))
    note = f"exact WMD, scaled from {len(sample.stored):,} lists"
    yield Comparison(work, ours, "pyemd", _scaled(exact, n_lists, sample), note)


def _scaled(measured: Measured, n_lists: int, sample) -> Measured:
    return replace(measured, seconds=measured.seconds * n_lists / len(sample.stored), result=None)
