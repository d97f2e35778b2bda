"""`embedflow demo`."""

import os
import shlex
import shutil
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from embedflow.cli import run
from embedflow.cli.options import add_settings, add_workspace


def add_arguments(parser: ArgumentParser) -> None:
    add_settings(parser)
    add_workspace(parser, default="embedflow-demo")
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="where the results go (default: WORKSPACE/results)"
    )


def execute(arguments: Namespace) -> None:
    from embedflow.corpus import showcase
    from embedflow.stages.graph import DEFAULT_STUDIES
    from embedflow.store.workspace import Workspace

    Workspace(arguments.workspace).create()
    folder = arguments.workspace.expanduser()
    showcase.write_showcase(folder)
    print("A synthetic corpus: its articles, journals, publishers and facts are generated.")
    request = {
        "inputs": [folder / showcase.CORPUS, folder / showcase.FACTS],
        "only": ",".join([*DEFAULT_STUDIES, "trends"]),
        "out": arguments.out or folder / "results",
    }
    run.execute(Namespace(**vars(arguments) | request))

    # After `make demo` the command is not on the path.
    beside_python = os.path.relpath(Path(sys.executable).with_name("embedflow"))
    program = "embedflow" if shutil.which("embedflow") else beside_python
    manuscript, submissions = str(folder / showcase.MANUSCRIPT), str(folder / showcase.SUBMISSIONS)
    print("\nNow try these, and drop the manuscript on the app's page:")
    for words in (["recommend", manuscript], ["scope", submissions], ["app"]):
        print(f"  {shlex.join([program, *words, '--workspace', str(folder)])}")
