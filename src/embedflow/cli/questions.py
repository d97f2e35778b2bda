"""What the questions share: the finder, the manuscripts and the filters."""

import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from embedflow.cli.delivery import add_output
from embedflow.cli.options import add_chosen_run, add_reading, reading_from, run_from
from embedflow.cli.tables import shown
from embedflow.errors import InputError

if TYPE_CHECKING:
    from embedflow.corpus.manuscripts import Manuscripts
    from embedflow.finder.filters import AllowedJournals
    from embedflow.finder.finder import Finder

FILES_HELP = "manuscripts in Word, PDF, LaTeX or plain text, or a table of them"


def add_manuscripts(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help=FILES_HELP)
    parser.add_argument("--title", help="of one manuscript, or in place of its file's")
    parser.add_argument("--abstract", help="of one manuscript, or in place of its file's")


def add_question(parser: ArgumentParser) -> None:
    add_manuscripts(parser)
    add_output(parser)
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
    return arguments.title is not None or arguments.abstract is not None or bool(arguments.files)


def manuscripts_from(
    arguments: Namespace, reading: Mapping[str, Any], references: list[str] | None = None
) -> "Manuscripts":
    from embedflow.corpus.manuscripts import Manuscripts

    if arguments.files:
        return files_from(arguments, reading, references=references)
    return Manuscripts.from_text(arguments.title, arguments.abstract, references=references or ())


def files_from(arguments: Namespace, reading: Mapping[str, Any], **typed: Any) -> "Manuscripts":
    """What is typed beside one document corrects what is read from it."""
    from embedflow.corpus.manuscripts import Manuscripts

    read = Manuscripts.from_files(arguments.files, {**reading, **reading_from(arguments)})
    print_notes(read.notes)
    typed |= {"title": arguments.title, "abstract": arguments.abstract}
    given = [f"--{name}" for name, value in typed.items() if value is not None]
    if given and [origin.is_document for origin in read.origins] != [True]:
        raise InputError(
            f"Give either {' and '.join(given)} or these files, not both. What is typed can only "
            "correct one Word, PDF, LaTeX or text file."
        )
    return read.corrected(**typed)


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
