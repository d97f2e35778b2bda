"""Read and clean one input file, or a bundle of small ones."""

from embedflow.corpus.ingest import ingest
from embedflow.engine.stage import Job


def build(job: Job) -> None:
    # A stream's length is unknown, so progress only says that the work may be cancelled here.
    facts = ingest(
        list(job.files.values()), job.out, job.settings.corpus, lambda: job.advance(0, 1)
    )
    job.facts.update(facts)
