"""What `recommend` and `scope` share: the finder, the manuscripts, the filters and the output."""

import json
import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from embedflow.cli.options import add_chosen_run, add_reading, reading_from, run_from
from embedflow.cli.tables import shown
from embedflow.errors import InputError

if TYPE_CHECKING:
    from embedflow.corpus.manuscripts import Manuscripts
    from embedflow.finder.filters import AllowedJournals
    from embedflow.finder.finder import Finder


def add_question(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help="manuscripts, in any input format")
    parser.add_argument("--title", help="of one manuscript")
    parser.add_argument("--abstract", help="of one manuscript")
    parser.add_argument("--json", action="store_true", help="print a list of objects")
    parser.add_argument(
        "--size-prior",
        action=BooleanOptionalAction,
        help="whether larger journals are likelier (default: the run's finder.size_prior)",
    )
    add_reading(parser)
    add_chosen_run(parser)
    parser.add_argument("--finder", type=Path, metavar="DIR", help="ask an exported finder instead")

    filters = parser.add_argument_group("filters on the journals suggested")
    repeated = {"--publisher": "NAME", "--among": "JOURNAL", "--where": "CONDITION"}
    helps = (
        "only these publishers' journals, under any of their spellings and imprints",
        "only this journal (a name or an ISSN)",
        "only journals whose facts, or row in --journals, meet this: 'fee<=2000' or 'oa=yes'",
    )
    for (option, name), text in zip(repeated.items(), helps, strict=True):
        filters.add_argument(
            option, action="append", default=[], metavar=name, help=f"{text}; may be repeated"
        )
    filters.add_argument(
        "--journals",
        type=Path,
        metavar="FILE",
        help="only these journals: a list, one on a line, or a table with a journal or ISSN column",
    )
    filters.add_argument(
        "--active-since", type=int, metavar="YEAR", help="only journals with an article since then"
    )


def finder_from(arguments: Namespace) -> "Finder":
    if arguments.finder:
        from embedflow.finder.finder import Finder

        return Finder.load(arguments.finder)
    run = run_from(arguments, "finder")
    from embedflow.finder.finder import finder_of

    return finder_of(run)


def has_manuscripts(arguments: Namespace) -> bool:
    is_typed = arguments.title is not None or arguments.abstract is not None
    if is_typed and arguments.files:
        raise InputError("Give either --title and --abstract, or files of manuscripts, not both.")
    return is_typed or bool(arguments.files)


def manuscripts_from(arguments: Namespace, finder: "Finder", references: str = "") -> "Manuscripts":
    from embedflow.corpus.manuscripts import Manuscripts

    if not arguments.files:
        return Manuscripts.from_text(arguments.title, arguments.abstract, references=references)
    manuscripts = Manuscripts.from_files(arguments.files, finder.reading | reading_from(arguments))
    print_notes(manuscripts.notes)
    return manuscripts


def selection_from(arguments: Namespace, finder: "Finder") -> "AllowedJournals":
    from embedflow.finder.filters import JournalFilter

    among = JournalFilter(
        publishers=arguments.publisher,
        journals=arguments.among,
        active_since=arguments.active_since,
        table=arguments.journals,
        where=arguments.where,
    )
    selection = finder.select(among)
    print_notes(selection.notes)
    return selection


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print(shown(note), file=sys.stderr)


def print_json(answers: Iterable[object]) -> None:
    """A list with an answer on each line, printed as they come."""
    print("[", end="")
    for number, answer in enumerate(answers):
        print(",\n" if number else "\n", json.dumps(answer, default=vars), sep="", end="")
    print("\n]")
