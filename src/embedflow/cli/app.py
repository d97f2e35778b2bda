"""`embedflow app`."""

import sys
from argparse import ArgumentParser, Namespace

from embedflow.cli.options import add_chosen_run, run_from


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=8000, help="0 takes a free one (default: 8000)")
    parser.add_argument(
        "--host",
        default="127.0.0.1",
        help="the address to listen on (default: %(default)s, so only this machine can connect)",
    )
    parser.add_argument(
        "--allow-host",
        action="append",
        default=[],
        metavar="NAME",
        help="another name under which browsers may reach the app; may be repeated",
    )
    add_chosen_run(parser)


def execute(arguments: Namespace) -> None:
    run_from(arguments)  # says why, if there is no run to answer from
    from embedflow.store.workspace import Workspace
    from embedflow.web.app import create_app, listen, name_in_url, serve

    with listen(arguments.host, arguments.port) as listener:
        name = name_in_url(arguments.host)
        app = create_app(
            Workspace(arguments.workspace), arguments.run, [name, *arguments.allow_host]
        )
        print(f"The app is at http://{name}:{listener.getsockname()[1]}/ (Ctrl-C stops it).")
        sys.stdout.flush()
        serve(app, listener)
