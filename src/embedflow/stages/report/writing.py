"""Write the report from whichever studies the run has."""

from collections.abc import Sequence
from functools import partial

import polars as pl

from embedflow.report.contents import compose
from embedflow.report.page import write_page
from embedflow.report.results import Results
from embedflow.stages.corpus.opening import open_texts
from embedflow.stages.job import Job
from embedflow.tables import read_rows


def build(job: Job) -> None:
    artifacts = {stage: job.input(stage) for stage in job.inputs if stage != "ingest"}
    results = Results(
        folders={stage: artifact.folder for stage, artifact in artifacts.items()},
        facts={stage: artifact.facts for stage, artifact in artifacts.items()},
        titles=partial(_titles, job),
        settings=job.settings,
        left_out=job.left_out,
    )
    document = compose(results)
    document.save(job.out)
    write_page(document, job.out / "report.html")


def _titles(job: Job, articles: Sequence[int]) -> pl.Series:
    columns = ["title_shard", "title_row"]
    path = job.input("select").folder / "articles.parquet"
    places = read_rows(path, columns, articles)
    return open_texts(job).texts("title", places["title_shard"], places["title_row"])
