"""Parse each shard's references, then match them all to the corpus."""

from embedflow.citations.references import write_references, write_shard
from embedflow.corpus.articles import Selected
from embedflow.engine.stage import Job
from embedflow.tables import read_parquet


def build_shard(job: Job) -> None:
    write_shard(read_parquet(job.file("input"), ["references"]).to_series(), job.out)


def build(job: Job) -> None:
    shards = [part.folder for part in job.parts("parse references")]
    job.facts.update(write_references(shards, Selected.of(job), job.out))
