"""The flows of the whole pipeline, and of each study alone."""

from embedflow.flows.declaration import product_flow, request_of
from embedflow.flows.form import (
    DEFAULT_SETTINGS,
    FormSettings,
    Inputs,
    OutFolder,
    RunName,
    Studies,
    WorkspaceFolder,
)
from embedflow.flows.tasks import run_graph
from embedflow.stages.graph import DEFAULT_STUDIES, study_names
from embedflow.store.runs import RunRecord
from embedflow.store.workspace import DEFAULT_WORKSPACE


@product_flow("pipeline")
def pipeline(
    inputs: Inputs,
    only: Studies = list(DEFAULT_STUDIES),  # noqa: B006
    settings: FormSettings = DEFAULT_SETTINGS,
    workspace: WorkspaceFolder = str(DEFAULT_WORKSPACE),
    out: OutFolder = None,
    name: RunName = None,
) -> RunRecord:
    """From article records to the journal study, the keyword study, the finder and the report."""
    return run_graph(
        request_of(inputs, settings, workspace, out, only=study_names(only), name=name or None)
    )


@product_flow("journals")
def journals(
    inputs: Inputs,
    settings: FormSettings = DEFAULT_SETTINGS,
    workspace: WorkspaceFolder = str(DEFAULT_WORKSPACE),
    out: OutFolder = None,
) -> RunRecord:
    """The journal study: how well each content model finds an article's journal."""
    return run_graph(request_of(inputs, settings, workspace, out, only=["journals"]))


@product_flow("keywords")
def keywords(
    inputs: Inputs,
    settings: FormSettings = DEFAULT_SETTINGS,
    workspace: WorkspaceFolder = str(DEFAULT_WORKSPACE),
    out: OutFolder = None,
) -> RunRecord:
    """The keyword study: the keyword distance ratio of every list of keywords."""
    return run_graph(request_of(inputs, settings, workspace, out, only=["keywords"]))


@product_flow("finder")
def finder(
    inputs: Inputs,
    settings: FormSettings = DEFAULT_SETTINGS,
    workspace: WorkspaceFolder = str(DEFAULT_WORKSPACE),
    out: OutFolder = None,
) -> RunRecord:
    """The journal finder, which `recommend` and `scope` ask."""
    return run_graph(request_of(inputs, settings, workspace, out, only=["finder"]))
