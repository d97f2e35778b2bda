"""Choose the articles and journals of the corpus."""

from embedflow.corpus.articles import Selected
from embedflow.corpus.catalog import load_catalog
from embedflow.corpus.select import Rules, select
from embedflow.engine.stage import Job
from embedflow.spreadsheet import write_csv


def build(job: Job) -> None:
    settings = job.settings.corpus
    ingested = [(part.folder, part.facts) for part in job.parts("ingest")]
    rules = Rules(
        leave_out_types=settings.leave_out_types,
        languages=settings.languages,
        keep_retracted=settings.keep_retracted,
        exclusions=job.files.get("corpus.exclude"),
        journals=job.files.get("corpus.journals"),
    )
    selection = select(load_catalog(ingested, settings.columns), rules)
    batches = job.stoppable(selection.batches())
    Selected.write(batches, selection.journals, selection.skipped, job.out, job.scratch)
    write_csv(selection.removed, job.out / "removed.csv")
    job.facts.update(selection.facts)
