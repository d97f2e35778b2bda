"""`embedflow scope`."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from typing import TYPE_CHECKING

from embedflow.cli import questions
from embedflow.cli.delivery import deliver, print_json, shortened
from embedflow.cli.tables import print_table, shown
from embedflow.errors import InputError

if TYPE_CHECKING:
    from embedflow.finder.answers import Fit
    from embedflow.finder.finder import Finder


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--journal",
        help="its name or ISSN (default: each row's own); without manuscripts, its nearest "
        "competitors are listed",
    )
    questions.add_question(parser)
    parser.add_argument(
        "--top",
        type=int,
        metavar="N",
        help="better homes (default: 3) or competitors (default: 10)",
    )


def execute(arguments: Namespace) -> None:
    has_submissions = questions.has_manuscripts(arguments)
    if arguments.journal is None and not arguments.files:
        raise InputError("Name a --journal, or give a table of submissions with a journal column.")
    if arguments.out and not has_submissions:
        raise InputError("--out saves the answers to submissions, and none was given.")
    finder = questions.finder_from(arguments)
    (_check_fits if has_submissions else _print_competitors)(finder, arguments)


def _check_fits(finder: "Finder", arguments: Namespace) -> None:
    submissions = questions.manuscripts_from(arguments, finder.reading)
    fits = finder.scope(
        arguments.journal,
        submissions,
        top=3 if arguments.top is None else arguments.top,
        among=questions.selection_from(arguments, finder),
        size_prior=arguments.size_prior,
    )
    deliver(arguments, submissions, fits, lambda some: _print_fits([*some]))


def _print_fits(fits: list["Fit"]) -> None:
    is_one_journal = len({fit.journal for fit in fits}) == 1
    header = ["id", "title", "journal", "percentile", "journal's rank", "verdict"]
    rows = [
        [f.id, shortened(f.title), f.journal, _percentile(f), f.rank, _verdict(f)] for f in fits
    ]
    if not is_one_journal:
        print_table(header, rows)
        print(f"\nPercentiles are among each journal's articles, from run {shown(fits[0].run)}.")
        return
    print_table([*header[:2], *header[3:]], ([*row[:2], *row[3:]] for row in rows))
    compared, borrowed = max((fit.compared_with, fit.borrowed) for fit in fits)
    among = f"{compared - borrowed:,} of its held-out articles"
    among += f" and {borrowed:,} of journals of its size" if borrowed else ""
    print(
        f"\nMisfits for {shown(fits[0].journal)}: {sum(fit.misfit for fit in fits):,} of "
        f"{len(fits):,}. {f'Percentiles are among {among}, from' if compared else 'From'} run "
        f"{shown(fits[0].run)}."
    )


def _percentile(fit: "Fit") -> int | None:
    return None if fit.percentile is None else int(fit.percentile)


def _verdict(fit: "Fit") -> str:
    if not fit.good_match:
        nearest = "; ".join(each.journal for each in fit.nearest)
        return f"no good match. {fit.reason}" + (f" Nearest: {nearest}" if nearest else "")
    if fit.reason:
        return f"misfit. {fit.reason}" if fit.misfit else fit.reason
    homes = "; ".join(f"{home.journal} ({home.probability:.1%})" for home in fit.better_homes)
    return f"misfit, try {homes}" if fit.misfit else "fits"


def _print_competitors(finder: "Finder", arguments: Namespace) -> None:
    competitors = finder.competitors(
        arguments.journal,
        top=10 if arguments.top is None else arguments.top,
        among=questions.selection_from(arguments, finder),
    )
    if arguments.json:
        print_json(competitors)
        return
    from embedflow.journals.facts.profile import in_words

    rows = (
        (c.journal, c.publisher, f"{c.share:6.1%}", in_words(replace(c.facts, publisher=None)))
        for c in competitors
    )
    print_table(["competitor", "publisher", " share", "facts"], rows)
    print(
        "\nA share is the mean probability that the journal's own held-out articles give to the "
        f"competitor. From run {shown(finder.run)}."
    )
