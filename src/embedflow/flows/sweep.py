"""The flow of a sweep: a subflow for each point, then their comparison."""

from contextlib import suppress

import httpx
from prefect import get_run_logger
from prefect.artifacts import create_markdown_artifact

from embedflow.engine.outcome import Outcome
from embedflow.flows.caller import current_caller
from embedflow.flows.declaration import product_flow, request_of
from embedflow.flows.form import (
    DEFAULT_SETTINGS,
    FormSettings,
    Inputs,
    OutFolder,
    SweptStudies,
    WorkspaceFolder,
)
from embedflow.flows.tasks import run_graph
from embedflow.report.markdown import section_markdown
from embedflow.store.runs import RunRecord
from embedflow.store.workspace import DEFAULT_WORKSPACE
from embedflow.sweep.comparison import Comparison, compare
from embedflow.sweep.points import Point, plan_sweep


@product_flow("sweep")
def sweep(
    inputs: Inputs,
    vary: list[str] = [],  # noqa: B006
    only: SweptStudies = [],  # noqa: B006
    settings: FormSettings = DEFAULT_SETTINGS,
    workspace: WorkspaceFolder = str(DEFAULT_WORKSPACE),
    out: OutFolder = None,
) -> Comparison:
    """Compare runs that differ in some settings. Stages that the points share run once.

    Args:
        vary: What to vary, each as section.key=a,b,c.
    """
    planned = plan_sweep(request_of(inputs, settings, workspace, out, only=only), vary)
    observer, runs = current_caller().observer, []
    for number, point in enumerate(planned.points, start=1):
        heading = f"point {number} of {len(planned.points)}"
        observer.started(heading, point.label)
        runs.append(_run(point))
        observer.finished(Outcome(heading))
    comparison = compare(planned, runs)
    get_run_logger().info("The sweep wrote its results to %s", comparison.out)
    with suppress(httpx.HTTPError):
        for section in comparison.document.sections:
            create_markdown_artifact(section_markdown(section), "embedflow-sweep", section.title)
    return comparison


def _run(point: Point) -> RunRecord:
    """As a flow of its own, so that the UI shows a graph for each point."""

    @product_flow("sweep-point")
    def sweep_point() -> RunRecord:
        return run_graph(point.request)

    # Prefect reads braces in a run's name as a template.
    name = point.label.replace("{", "(").replace("}", ")")
    return sweep_point.with_options(flow_run_name=name)()
