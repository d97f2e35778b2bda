"""`embedflow verify`."""

import sys
from argparse import ArgumentParser, Namespace

from embedflow.cli.options import add_workspace


def add_arguments(parser: ArgumentParser) -> None:
    add_workspace(parser)


def execute(arguments: Namespace) -> None:
    from embedflow.store.workspace import Workspace, verify

    workspace = Workspace(arguments.workspace)
    workspace.require()
    result = verify(workspace)
    print(f"{result.artifacts:,} artifacts ({result.size / 1e6:,.1f} MB) match their digests.")
    if result.faults:
        print(*result.faults, sep="\n")
        sys.exit("embedflow: Repeat those runs' commands to rebuild what they need.")
