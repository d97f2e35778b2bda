"""`embedflow convert`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from embedflow.cli.options import add_settings, settings_from
from embedflow.fields import FIELDS

_FILES_SHOWN = 40


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="a file, folder or glob")
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("corpus.parquet"),
        metavar="FILE.parquet",
        help="the table to write (default: %(default)s)",
    )
    add_settings(parser)


def execute(arguments: Namespace) -> None:
    from embedflow.corpus.convert import convert

    converted = convert(arguments.inputs, arguments.out, settings_from(arguments).corpus)
    facts = converted.facts
    if len(converted.files) <= _FILES_SHOWN:
        for path, formats in converted.files:
            print(f"Read {path.name}: {_counted(formats)}")
    else:
        print(f"Read {len(converted.files):,} files: {_counted(facts['formats'])}")
    for path, reason in converted.passed_over:
        print(f"Passed over {path.name}: {reason}")
    print()
    for total in ("records", "articles", "journals"):
        print(f"{total:<20}{facts[total]:>10,}")
    for reason, count in facts["skipped"].items():
        print(f"{'skipped':<20}{count:>10,}  {reason}")
    print("\nShare of the articles with each field")
    for field in FIELDS:
        if (share := facts["coverage"].get(field.name)) or field.coverage == "always":
            print(f"{field.name:<20}{share:>10.1%}")
    print()
    for message in facts["advice"]:
        print(f"Note: {message}")
    print(
        f"Wrote {arguments.out}" + (f" and {converted.skipped.name}" if converted.skipped else "")
    )


def _counted(formats: dict[str, int]) -> str:
    return ", ".join(f"{name} ({count:,})" for name, count in formats.items())
