"""`embedflow recommend`."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from embedflow.cli import questions
from embedflow.cli.tables import shown
from embedflow.errors import InputError

if TYPE_CHECKING:
    from embedflow.finder.answers import Answer, Suggestion

_MOST_WITH_EVIDENCE = 100
_INDENT = " " * 13


def add_arguments(parser: ArgumentParser) -> None:
    questions.add_question(parser)
    parser.add_argument("--top", type=int, default=10, metavar="N", help="journals (default: 10)")
    parser.add_argument(
        "--evidence",
        action=BooleanOptionalAction,
        help="give each journal's deciding terms and similar articles "
        f"(default: for up to {_MOST_WITH_EVIDENCE} manuscripts)",
    )
    parser.add_argument(
        "--export", type=Path, metavar="DIR", help="copy the finder to a folder, for --finder"
    )


def execute(arguments: Namespace) -> None:
    is_asked = questions.has_manuscripts(arguments)
    if is_asked == bool(arguments.export):
        raise InputError(
            "Give one of these: a manuscript (--title, --abstract), files of them, or --export."
        )
    finder = questions.finder_from(arguments)
    if arguments.export:
        finder.export(arguments.export)
        print(f"The finder of run {finder.run} is in {arguments.export}.")
        return

    selection = questions.selection_from(arguments, finder)
    manuscripts = questions.manuscripts_from(arguments, finder)
    evidence = arguments.evidence
    answers = finder.recommend_all(
        manuscripts,
        top=arguments.top,
        among=selection,
        size_prior=arguments.size_prior,
        evidence=len(manuscripts.table) <= _MOST_WITH_EVIDENCE if evidence is None else evidence,
    )
    if arguments.json:
        questions.print_json(answers)
        return
    n_allowed, n_journals = len(selection.journals), len(finder.journals)
    for answer in answers:
        print(*_lines(answer, is_filtered=n_allowed < n_journals), "", sep="\n")
    filtered = f"{n_allowed:,} of " if n_allowed < n_journals else ""
    print(f"Chosen among {filtered}{n_journals:,} journals, from run {shown(finder.run)}.")


def _lines(answer: "Answer", *, is_filtered: bool) -> list[str]:
    name = "  ".join(shown(part) for part in (answer.id, answer.title) if part)
    lines = [name] if name else []
    if not answer.good_match:
        return [*lines, f"No good match. {answer.reason}"]
    for suggestion in answer.journals:
        lines += _journal_lines(suggestion, is_filtered=is_filtered)
    if answer.another_journal:
        lines.append(
            f"{answer.another_journal:11.1%}  another journal, too small to be a candidate"
        )
    return lines


def _journal_lines(suggestion: "Suggestion", *, is_filtered: bool) -> list[str]:
    line = f"{suggestion.rank:3}. {suggestion.probability:6.1%}  {shown(suggestion.journal)}"
    if suggestion.publisher:
        line += f" ({shown(suggestion.publisher)})"
    if is_filtered:
        line += f", {suggestion.probability_among_candidates:.1%} among the filtered"
    details = [f"terms: {', '.join(suggestion.terms)}"] if suggestion.terms else []
    for article in suggestion.similar_articles:
        parts = (article.title, article.year and f"({article.year})", article.url)
        details.append(" ".join(["like: ", *(str(part) for part in parts if part)]))
    return [line, *(_INDENT + shown(detail) for detail in details)]
