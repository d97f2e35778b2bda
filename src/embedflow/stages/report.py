"""Write the report from whichever studies the run has."""

from embedflow.engine.stage import Job
from embedflow.report.contents import compose
from embedflow.report.page import write_page
from embedflow.report.results import Results
from embedflow.report.wording import left_out_notes


def build(job: Job) -> None:
    facts = {stage: job.artifact(stage).facts for stage in job.inputs if stage != "ingest"}
    left_out = left_out_notes(job.left_out, dict(job.arguments["titles"]))
    results = Results(job, facts, job.settings, left_out)
    document = compose(results)
    document.save(job.out)
    write_page(document, job.out / "report.html")
