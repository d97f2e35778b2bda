"""`embedflow sweep`."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace

from embedflow.cli.options import add_request, request_from
from embedflow.cli.tables import print_table, shown


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--vary",
        action="append",
        default=[],
        metavar="SECTION.KEY=A,B,C",
        help="the values to try; may be repeated. Without --only, the varied settings choose "
        "the studies",
    )
    add_request(parser)


def execute(arguments: Namespace) -> None:
    from embedflow.engine.execution import run_in_process
    from embedflow.flows.launch import launch_flow, parameters_of
    from embedflow.progress import ProgressDisplay
    from embedflow.report.document import Table
    from embedflow.sweep.comparison import compare
    from embedflow.sweep.points import plan_sweep

    request = request_from(arguments)
    request = request if arguments.only else replace(request, only=())
    sweep = plan_sweep(request, arguments.vary)
    if sweep.has_work():
        parameters = parameters_of(request) | {"vary": arguments.vary, "only": list(request.only)}
        with ProgressDisplay() as display:
            flow = "embedflow.flows.sweep:sweep"
            comparison = launch_flow(flow, parameters, request.settings, display)
    else:
        comparison = compare(sweep, [run_in_process(point.request) for point in sweep.points])

    (section,) = comparison.document.sections
    for block in section.blocks:
        if isinstance(block, Table):
            print_table(block.labels, ([cell.text for cell in row] for row in block.rows))
    print()
    for line in (*comparison.document.cautions, *(found.claim for found in section.findings)):
        print(shown(line))
    print(f"\nResults: {comparison.out}\nReport:  {comparison.out / 'report.html'}")
