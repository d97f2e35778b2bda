"""The `embedflow` command: picks the verb, and turns errors into messages and exit statuses."""

import argparse
import errno
import io
import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from importlib import import_module
from typing import Any, TextIO, cast

from embedflow.characters import printable
from embedflow.errors import Cancelled, InputError

VERBS = {
    "demo": "Run everything on a generated corpus, offline",
    "run": "Run the studies on article records, reusing what is cached",
    "plan": "Say what `run` would do, and why",
    "sweep": "Compare runs that differ in some settings",
    "convert": "Read export files and write one clean Parquet table",
    "fetch": "Download article records from OpenAlex",
    "recommend": "Suggest journals for a manuscript",
    "scope": "Measure how well submissions fit a journal",
    "keywords": "Audit a manuscript's keywords, and suggest others",
    "similar": "Find the corpus's nearest articles to a text, a file or an article",
    "app": "Serve the web page of the finder and the keyword audit",
    "serve": "Start the Prefect UI, with deployments and schedules",
    "refresh": "Take in new records, and keep the run if it is no worse",
    "export": "Save a run's figures, tables, article vectors and VOSviewer files",
    "runs": "List, compare, name and promote runs",
    "gc": "Free the disk space of old runs",
    "verify": "Check every stored file against its digest",
}
_STOPPED = "Stopped. Finished stages are kept, and the next run goes on from them."


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    _write_any_character()
    try:
        # Making the parser imports the verb, which takes long enough to be interrupted.
        arguments = _parser(chosen=words[0] if words else None).parse_args(words or ["--help"])
        with redirect_stdout(cast(TextIO, _Printable(sys.stdout))):
            arguments.execute(arguments)
        sys.stdout.flush()
    except InputError as error:
        return _fail(str(error), 2)
    except (KeyboardInterrupt, Cancelled):
        return _fail(_STOPPED, 1)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        advice = " Free some space, for example with `embedflow gc`." if is_full else ""
        return _fail(f"{str(error).removesuffix('.')}.{advice}", 1)
    except Exception as error:
        if not _follows_interrupt(error):
            raise
        return _fail(_STOPPED, 1)
    return 0


def _write_any_character() -> None:
    """Windows gives a pipe or a file its code page, which lacks most of what titles hold."""
    encoding = None if "PYTHONIOENCODING" in os.environ else "utf-8"
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def _follows_interrupt(error: BaseException | None) -> bool:
    """A library that is interrupted while it is imported may raise an error of its own."""
    while error and not isinstance(error, KeyboardInterrupt):
        error = error.__cause__ or error.__context__
    return error is not None


class _Printable:
    """A stream through which no name in a user's file can steer the terminal."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        return self._stream.write(printable(text))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    """Only the chosen verb's module is imported, which keeps every command's start short."""
    parser = argparse.ArgumentParser(
        prog="embedflow",
        description="Content models, journal matching and keyword scores from article records.",
        epilog="Start with `embedflow demo`. Each command has its own --help.",
    )
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version")
    verbs = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in VERBS.items():
        verb = verbs.add_parser(name, help=summary, description=f"{summary}.")
        if name == chosen:
            module = import_module(f"embedflow.cli.{name}")
            module.add_arguments(verb)
            verb.set_defaults(execute=module.execute)
    return parser


class _ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"embedflow {version('embedflow')}")
        parser.exit()


def _fail(message: str, status: int) -> int:
    print(f"embedflow: {printable(message)}", file=sys.stderr)
    return status
