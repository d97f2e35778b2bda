"""`embedflow similar`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from typing import TYPE_CHECKING

from embedflow.cli.delivery import add_output, deliver, heading, print_json
from embedflow.cli.options import add_chosen_run, add_reading, run_from
from embedflow.cli.questions import add_manuscripts, has_manuscripts, manuscripts_from
from embedflow.cli.tables import print_table, shown
from embedflow.errors import InputError

if TYPE_CHECKING:
    from embedflow.articles.search import Similar


def add_arguments(parser: ArgumentParser) -> None:
    add_manuscripts(parser)
    parser.add_argument("--article", metavar="ID", help="the id or DOI of an article of the corpus")
    parser.add_argument(
        "--top", type=int, default=10, metavar="N", help="how many to give (default: %(default)s)"
    )
    add_output(parser)
    add_reading(parser)
    add_chosen_run(parser)


def execute(arguments: Namespace) -> None:
    if has_manuscripts(arguments) == (arguments.article is not None):
        raise InputError("Give one of: --title and --abstract, files of manuscripts, or --article.")
    if arguments.article is not None and arguments.out:
        raise InputError("--out saves answers beside manuscripts. For one article, use --json.")
    run = run_from(arguments, "article index")
    from embedflow.articles.search import search_of

    search = search_of(run)
    if arguments.article is not None:
        answer = search.similar_to(arguments.article, top=arguments.top)
        (print_json if arguments.json else _print)([answer])
        return
    read = manuscripts_from(arguments, search.reading)
    arguments.all |= not arguments.out  # here the answers are the point, and none needs attention
    deliver(arguments, read, search.similar_all(read, top=arguments.top), _print)


def _print(answers: Iterable["Similar"]) -> None:
    for answer in answers:
        for line in filter(None, [*heading(answer), answer.reason]):
            print(line)
        rows = [
            (
                one.rank,
                one.similarity,
                str(one.year or ""),
                one.doi or one.id,
                one.title,
                one.journal,
            )
            for one in answer.articles
        ]
        if rows:
            print_table(["rank", "similarity", "year", "DOI or id", "title", "journal"], rows)
        print()
    print(f"From run {shown(answer.run)}.")
