"""`embedflow keywords`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from embedflow.characters import whole_characters
from embedflow.cli.delivery import add_output, deliver, heading
from embedflow.cli.options import add_chosen_run, add_reading, run_from
from embedflow.cli.questions import FILES_HELP, files_from
from embedflow.cli.tables import print_table, shown
from embedflow.errors import InputError

if TYPE_CHECKING:
    from embedflow.corpus.manuscripts import Manuscripts
    from embedflow.keywords.advice import KeywordAdvice
    from embedflow.keywords.auditor import Audit, Auditor


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help=FILES_HELP)
    parser.add_argument("--abstract", help="of one manuscript")
    parser.add_argument(
        "--keywords", metavar='"A; B"', help="its keywords; none to get suggestions"
    )
    parser.add_argument("--title", help="its title, which sharpens the advice")
    parser.add_argument("--journal", help="compare with this journal's articles, if it has enough")
    parser.add_argument(
        "--full-text",
        type=Path,
        metavar="FILE.txt",
        help="its text in UTF-8, for a run made with kdr.against=full_text",
    )
    parser.add_argument(
        "--source",
        choices=("author", "index", "undivided"),
        help="which of the files' keywords to audit (default: author, or else undivided)",
    )
    parser.add_argument(
        "--suggestions", type=int, default=5, metavar="N", help="how many to give (default: 5)"
    )
    add_output(parser)
    add_reading(parser)
    add_chosen_run(parser)


def execute(arguments: Namespace) -> None:
    typed = (arguments.abstract, arguments.keywords, arguments.title, arguments.full_text)
    if not arguments.files and all(value is None for value in typed):
        raise InputError("Give either --abstract and --keywords, or files of manuscripts.")
    run = run_from(arguments, "kdr")
    from embedflow.keywords.auditor import auditor_of

    auditor = auditor_of(run)
    read = _manuscripts(arguments, auditor)
    audits = auditor.audit_all(read, source=arguments.source, suggestions=arguments.suggestions)

    def show(audits: Iterable["Audit"]) -> None:
        for audit in audits:
            _print(audit)
        print(f"From run {shown(run.id)}.")

    deliver(arguments, read, audits, show)


def _manuscripts(arguments: Namespace, auditor: "Auditor") -> "Manuscripts":
    import polars as pl

    from embedflow.keywords.auditor import typed_manuscript

    if arguments.files:
        if arguments.full_text:
            raise InputError("Give either --full-text with --abstract, or files of manuscripts.")
        read = files_from(arguments, auditor.reading, keywords=arguments.keywords)
        journal = whole_characters(arguments.journal)
        return (
            replace(read, table=read.table.with_columns(journal=pl.lit(journal)))
            if journal
            else read
        )
    if arguments.source:
        raise InputError("--source chooses among the keywords of files, and none was given.")
    try:
        full_text = arguments.full_text and arguments.full_text.read_text("utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise InputError(f"{arguments.full_text} cannot be read as UTF-8 text: {error}") from error
    others = {"title": arguments.title, "full_text": full_text, "journal": arguments.journal}
    return typed_manuscript(arguments.abstract, arguments.keywords or "", **others)


def _print(audit: "Audit") -> None:
    print(*heading(audit), *map(shown, [audit.headline, *audit.notices]), sep="\n", end="\n\n")
    if audit.keywords:
        rows = ((k.keyword, k.remark, k.distance, _landings(k)) for k in audit.keywords)
        print_table(["keyword", "advice", "distance", "lands on"], rows)
        print(f"\n{shown(audit.kdr_summary)}\n")
    if audit.suggestions:
        suggested = (
            (one.keyword, one.chance, one.kdr, "the text" if one.in_text else "the corpus")
            for one in audit.suggestions
        )
        print_table(["suggestion", "chance", "KDR with it", "from"], suggested)
        if audit.kdr_with_suggestions is not None:
            print(f"With all of them the KDR is {audit.kdr_with_suggestions:.3f}.")
        print()


def _landings(advice: "KeywordAdvice") -> str:
    return ", ".join(dict.fromkeys(landing.on for landing in advice.lands_on))
