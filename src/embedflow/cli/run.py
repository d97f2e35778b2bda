"""`embedflow run`."""

from argparse import ArgumentParser, Namespace

from embedflow.cli.options import add_request, request_from


def add_arguments(parser: ArgumentParser) -> None:
    add_request(parser)
    parser.add_argument("--name", help="a name for the run, which also keeps it from `gc`")


def execute(arguments: Namespace) -> None:
    from embedflow.cli.summary import print_summary
    from embedflow.corpus.discovery import unfinished_fetches
    from embedflow.flows.launch import launch
    from embedflow.progress import ProgressDisplay

    with ProgressDisplay() as display:
        record = launch(request_from(arguments), display)
    print_summary(record)
    for folder in unfinished_fetches(arguments.inputs):
        print(f"Note: The fetch into {folder} is unfinished, so works may be missing. Repeat it.")
