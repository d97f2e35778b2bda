"""`embedflow fetch`."""

import sys
from argparse import ArgumentParser, Namespace

from embedflow.characters import printable
from embedflow.cli.options import add_settings, settings_from
from embedflow.cli.shell import command
from embedflow.settings.model import OpenAlexSettings


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = (
        "The API key is read from OPENALEX_API_KEY. Run the same command again to resume, or to "
        "add new works and apply corrections and retractions."
    )
    parser.add_argument("service", choices=["openalex"], help="where to fetch from")
    parser.add_argument(
        "--field",
        dest="fields",
        action="append",
        metavar="NAME",
        help="the journals of this field, subfield or topic, by name or id; may be repeated",
    )
    parser.add_argument(
        "--issn",
        dest="issns",
        action="extend",
        nargs="+",
        metavar="ISSN",
        help="these journals; may be repeated",
    )
    parser.add_argument(
        "--per-journal",
        metavar="N",
        help="a random sample of so many recent articles of each journal (for a field: 200)",
    )
    parser.add_argument("--years", help="such as 2020, 2015-2024 or 2020-")
    parser.add_argument("--search", metavar="WORDS", help="words to search for")
    parser.add_argument("--filter", help="a filter in OpenAlex's syntax, such as language:en")
    parser.add_argument(
        "--limit",
        metavar="N",
        help="a random sample of so many works in all (without --field or --per-journal: 10000)",
    )
    parser.add_argument("--seed", metavar="N", help="another seed gives another sample")
    parser.add_argument(
        "--dry-run", action="store_true", help="only say how many works and calls it would take"
    )
    parser.add_argument(
        "--out", dest="folder", metavar="DIR", help="the folder to fill (default: openalex)"
    )
    parser.add_argument("--url", help="another address of the service")
    add_settings(parser)


def execute(arguments: Namespace) -> None:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from embedflow.corpus.openalex.fetch import fetch
    from embedflow.settings.loading import with_overrides

    options = {name: getattr(arguments, name) for name in OpenAlexSettings.model_fields}
    given = {name: value for name, value in options.items() if value is not None}
    settings = with_overrides(settings_from(arguments), {"openalex": given}).openalex
    with Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=Console(stderr=True),
        transient=True,
        disable=not sys.stderr.isatty(),
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:
        task = bar.add_task("Calls", total=None)
        fetched = fetch(
            settings,
            lambda done, total: bar.update(task, completed=done, total=total),
            lambda line: print(printable(line), flush=True),
            dry_run=arguments.dry_run,
        )
    if not arguments.dry_run:
        print(fetched)
        if fetched.without_abstract:
            print(f"{fetched.without_abstract:,} have no abstract, and count by their titles.")
    if fetched.stopped:
        print(fetched.stopped)
    elif fetched.total and not arguments.dry_run:
        print(f"Next: {command('run', settings.folder)}")
    elif not arguments.dry_run:
        print("OpenAlex has no work that meets these conditions.")
