"""`embedflow recommend`."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from embedflow.cli import questions
from embedflow.cli.delivery import deliver, heading
from embedflow.cli.tables import shown
from embedflow.errors import InputError

if TYPE_CHECKING:
    from embedflow.finder.answers import Answer, Suggestion

_MOST_WITH_EVIDENCE = 100
_INDENT = " " * 13


def add_arguments(parser: ArgumentParser) -> None:
    questions.add_question(parser)
    parser.add_argument(
        "--references",
        type=Path,
        metavar="FILE",
        help="of one manuscript: in Word, PDF or text, in any usual style, or BibTeX, RIS or DOIs",
    )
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
    if arguments.export and (arguments.references or arguments.out):
        raise InputError("--references and --out go with a manuscript, not with --export.")
    finder = questions.finder_from(arguments)
    if arguments.export:
        finder.export(arguments.export)
        print(f"The finder of run {finder.run} is in {arguments.export}.")
        return

    selection = questions.selection_from(arguments, finder)
    references = _references_in(arguments.references) if arguments.references else None
    manuscripts = questions.manuscripts_from(arguments, finder.reading, references)
    if manuscripts.table["references"].count() and not finder.reads_references:
        from embedflow.finder.answers import TOO_OLD_FOR_REFERENCES

        questions.print_notes([TOO_OLD_FOR_REFERENCES])
    evidence, size = arguments.evidence, len(manuscripts.table)
    is_shown = arguments.json or arguments.all or size == 1
    answers = finder.recommend_all(
        manuscripts,
        top=arguments.top,
        among=selection,
        size_prior=arguments.size_prior,
        evidence=is_shown and size <= _MOST_WITH_EVIDENCE if evidence is None else evidence,
    )
    n_allowed, n_journals = len(selection.journals), len(finder.journals)
    filtered = f"{n_allowed:,} of " if n_allowed < n_journals else ""

    def show(answers: Iterable["Answer"]) -> None:
        for answer in answers:
            print(*_lines(answer, is_filtered=bool(filtered)), "", sep="\n")
        print(f"Chosen among {filtered}{n_journals:,} journals, from run {shown(finder.run)}.")

    deliver(arguments, manuscripts, answers, show)


def _references_in(path: Path) -> list[str]:
    from embedflow.corpus.documents.files import references_in

    if references := references_in(path):
        return references
    raise InputError(f"No reference was found in {path}.")


def _lines(answer: "Answer", *, is_filtered: bool) -> list[str]:
    lines = heading(answer)
    if not answer.good_match:
        nearest = "; ".join(shown(each.journal) for each in answer.nearest)
        lines.append(f"No good match. {answer.reason}")
        return [*lines, f"The nearest journals are: {nearest}."] if nearest else lines
    if (read := answer.manuscript) and read.references:
        lines.append(
            f"References: {len(read.references):,}, of which {read.matched_references:,} cite a "
            "journal of the corpus."
        )
    if answer.nothing_fits:
        lines.append(f"{answer.reason} The least unlikely:")
    for suggestion in answer.journals:
        lines += _journal_lines(suggestion, is_filtered=is_filtered and not answer.nothing_fits)
    if answer.another_journal:
        lines.append(f"{answer.another_journal:11.1%}  another journal, which is no candidate")
    return lines


def _journal_lines(suggestion: "Suggestion", *, is_filtered: bool) -> list[str]:
    from embedflow.journals.facts.profile import in_words

    line = f"{suggestion.rank:3}. {suggestion.probability:6.1%}  {shown(suggestion.journal)}"
    if suggestion.publisher:
        line += f" ({shown(suggestion.publisher)})"
    if is_filtered:
        line += f", {suggestion.probability_among_candidates:.1%} among the filtered"
    details = [in_words(replace(suggestion.facts, publisher=None))]
    if suggestion.cited:
        details.append(f"cites {suggestion.cited:,} of its articles")
    if suggestion.terms:
        details.append(f"terms: {', '.join(suggestion.terms)}")
    for article in suggestion.similar_articles:
        parts = (article.title, article.year and f"({article.year})", article.url)
        details.append(" ".join(["like: ", *(str(part) for part in parts if part)]))
    return [line, *(_INDENT + shown(detail) for detail in details)]
