"""Tokenize each shard of cleaned records, then join the shards under one vocabulary."""

import numpy as np

from embedflow.corpus.articles import Selected, ShardTexts
from embedflow.engine.stage import Job
from embedflow.tables import read_parquet
from embedflow.text.shards import join_shards, write_shard


def build(job: Job) -> None:
    write_shard(read_parquet(job.file("input")), job.out)


def build_vocabulary(job: Job) -> None:
    """Nothing here says where a record was or what its journal is, so neither retrains vectors."""
    shards = [part.folder for part in job.parts("tokenize")]
    selected, texts = Selected.of(job), ShardTexts.of(job)
    counts = join_shards(shards, selected, texts, job.out, job.scratch, job.advance).stem_counts
    job.facts.update(tokens=int(counts.sum()), stems=int(np.count_nonzero(counts)))
