"""`embedflow plan`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING

from embedflow.cli.options import add_request, request_from
from embedflow.cli.tables import print_table

if TYPE_CHECKING:
    from embedflow.engine.outcome import Step

_PARTS = {"ingest": "files", "tokenize": "shards"}


def add_arguments(parser: ArgumentParser) -> None:
    add_request(parser)


def execute(arguments: Namespace) -> None:
    from embedflow.engine.execution import Execution

    steps = Execution(request_from(arguments)).plan()
    print_table(["stage", "state", "reason"], _rows(steps))
    if not any(step.is_pending for step in steps):
        print("\nNothing would run.")


def _rows(steps: list["Step"]) -> Iterator[list[str]]:
    """The cached files or shards of a stage share one row, since they may be thousands."""
    for (stage, state), alike in groupby(steps, lambda s: (s.stage.partition(" ")[0], s.state)):
        rows = [[step.stage, step.state, step.reason] for step in alike]
        if stage in _PARTS and state == "cached" and len(rows) > 1:
            rows = [[f"{stage} ({len(rows):,} {_PARTS[stage]})", *rows[0][1:]]]
        yield from rows
