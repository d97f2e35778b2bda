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
    from embedflow.corpus.demo import generate
    from embedflow.files import replaced
    from embedflow.store.workspace import Workspace

    workspace = Workspace(arguments.workspace)
    workspace.create()
    articles = generate()
    corpus = workspace.path / "synthetic-articles.parquet"
    with replaced(corpus) as path:
        articles.write_parquet(path)
    print("A synthetic corpus: its articles, journals and publishers are generated.")
    out = arguments.out or workspace.path / "results"
    run.execute(Namespace(**vars(arguments) | {"inputs": [corpus], "only": None, "out": out}))

    place = shlex.join(["--workspace", str(arguments.workspace)])
    print("\nNow try:")
    # After `make demo` the command is not on the path.
    beside_python = os.path.relpath(Path(sys.executable).with_name("embedflow"))
    program = "embedflow" if shutil.which("embedflow") else shlex.quote(beside_python)
    print(f"  {program} recommend {place} --title {shlex.quote(articles['title'][0])}")
    print(f"  {program} app {place}")
