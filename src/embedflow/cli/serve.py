"""`embedflow serve`."""

import os
import sys
from argparse import ArgumentParser, Namespace

from embedflow.cli.options import add_request, request_from


def add_arguments(parser: ArgumentParser) -> None:
    add_request(parser, inputs="*")
    parser.add_argument("--port", type=int, default=4200, help="0 takes a free one (default: 4200)")


def execute(arguments: Namespace) -> None:
    from embedflow.flows.server.serve import serve, with_service_inputs

    request = with_service_inputs(request_from(arguments))
    hint = _password_hint()

    def ready(address: str | None, notes: list[str]) -> None:
        if address:
            print(f"The Prefect UI is at {address}\nIts password: {hint}")
        else:
            print("The deployments are registered on your team's Prefect server.")
        refresh = request.settings.refresh
        if refresh.cron:
            print(f"The schedule of refresh.cron is {refresh.cron!r} ({refresh.timezone}).")
        for note in notes:
            print(f"Deployment {note}")
        if not request.inputs:
            print("No input was given, so each run's form will ask for one.")
        print("Ctrl-C stops everything.", flush=True)

    print("Starting Prefect...", file=sys.stderr)
    serve(request, arguments.port, ready)


def _password_hint() -> str:
    """The password itself is shown only on a terminal, never in a log."""
    from embedflow.flows.server.environment import password, password_file

    if os.environ.get("PREFECT_SERVER_API_AUTH_STRING"):
        return "that of PREFECT_SERVER_API_AUTH_STRING"
    return password() if sys.stdout.isatty() else f"see {password_file()}"
