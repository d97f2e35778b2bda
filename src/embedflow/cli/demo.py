"""`embedflow demo`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from embedflow.cli import run
from embedflow.cli.options import add_settings, add_workspace
from embedflow.cli.shell import command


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

    manuscript, submissions = str(folder / showcase.MANUSCRIPT), str(folder / showcase.SUBMISSIONS)
    print("\nNow try these, and drop the manuscript on the app's page:")
    for words in (["recommend", manuscript], ["scope", submissions], ["app"]):
        print(f"  {command(*words, '--workspace', folder)}")
