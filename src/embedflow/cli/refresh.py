"""`embedflow refresh`."""

from argparse import ArgumentParser, Namespace

from embedflow.cli.options import add_request, request_from
from embedflow.cli.tables import print_table, shown


def add_arguments(parser: ArgumentParser) -> None:
    add_request(parser, inputs="*")


def execute(arguments: Namespace) -> None:
    from embedflow.flows.launch import launch_flow, parameters_of
    from embedflow.flows.server.serve import with_service_inputs
    from embedflow.progress import ProgressDisplay

    request = with_service_inputs(request_from(arguments))
    parameters = parameters_of(request) | {"only": list(request.only)}
    with ProgressDisplay() as display:
        flow = "embedflow.flows.refresh:refresh"
        result = launch_flow(flow, parameters, request.settings, display)
    if result is None:
        print("Another refresh of this workspace is running, so this one is skipped.")
        return
    if result.changes:
        rows = ([change.figure, change.before, change.after] for change in result.changes)
        print_table(["", "before", "now"], rows)
        print()
    print(shown(result.message))
