"""`embedflow export`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Literal

from embedflow.cli.options import add_chosen_run, run_from
from embedflow.errors import InputError

_FORMATS: tuple[Literal["svg", "png"], ...] = ("svg", "png")
_DPI = range(50, 1201)


def add_arguments(parser: ArgumentParser) -> None:
    add_chosen_run(parser)
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("figures"),
        metavar="DIR",
        help="where the files go (default: %(default)s)",
    )
    parser.add_argument(
        "--format", type=str.lower, choices=_FORMATS, help="of the figures (default: both)"
    )
    parser.add_argument("--dpi", type=int, default=300, help="of PNG (default: %(default)s)")


def execute(arguments: Namespace) -> None:
    if arguments.dpi not in _DPI:
        raise InputError(f"--dpi must be from {_DPI[0]} to {_DPI[-1]}.")
    run = run_from(arguments)

    from embedflow.studies.figures import export

    formats = (arguments.format,) if arguments.format else _FORMATS
    for name in export(run, arguments.out, formats, arguments.dpi):
        print(arguments.out / name)
