"""How the questions' answers reach the user: printed, as JSON, or saved in a sheet."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from embedflow.cli.tables import shown

if TYPE_CHECKING:
    from embedflow.corpus.manuscripts import Manuscripts
    from embedflow.sheets.answers import AnswerSheet

_CORRECTIONS = ("title", "abstract", "keywords", "references")
_TITLE_WIDTH, _ABSTRACT_END_WORDS, _NOTICES_SHOWN = 50, 12, 5


def add_output(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print a list of objects")
    parser.add_argument(
        "--out",
        type=Path,
        metavar="FILE",
        help="save your own rows with the answers beside them, as .xlsx or .csv",
    )
    parser.add_argument(
        "--all",
        action="store_true",
        help="print every answer of a batch, not only those that need attention",
    )


def print_json(answers: Iterable[object]) -> None:
    """A list with an answer on each line, printed as they come."""
    print("[", end="")
    for number, answer in enumerate(answers):
        print(",\n" if number else "\n", json.dumps(answer, default=vars), sep="", end="")
    print("\n]")


def deliver(
    arguments: Namespace,
    manuscripts: "Manuscripts",
    answers: Iterable[Any],
    show: Callable[[Iterable[Any]], None],
) -> None:
    """Print what was read and the answers, and save them. `show` prints answers in full."""
    from embedflow.sheets.answers import AnswerSheet, check_target
    from embedflow.sheets.replies import reply_to

    if out := arguments.out and arguments.out.expanduser():
        others = (vars(arguments).get(name) for name in ("journals", "references", "full_text"))
        check_target(out, manuscripts, [path.expanduser() for path in others if path])
    is_batch, replies = len(manuscripts.table) > 1, []

    def noted() -> Iterator[Any]:
        for answer in answers:
            replies.append(reply_to(answer))
            yield answer

    if arguments.json:
        pairs = zip(noted(), manuscripts.as_read(), strict=True)
        print_json(
            vars(one) | {"manuscript": getattr(one, "manuscript", read)} for one, read in pairs
        )
    else:
        print(*_what_was_read(arguments, manuscripts), sep="", end="")
        if arguments.all or not is_batch:
            show(noted())
        else:
            replies += map(reply_to, answers)
    sheet = AnswerSheet(manuscripts, replies)
    fate = "replace" if out and out.exists() else "are in"
    closing = [*sheet.write(out), f"The answers {fate} {arguments.out}."] if out else []
    if is_batch:
        is_brief = not (arguments.json or arguments.all)
        if is_brief:
            _print_attention(sheet)
        hint = ["--all prints every answer, and --out FILE.xlsx saves them."] * (
            is_brief and not out
        )
        closing = [*sheet.notices[:_NOTICES_SHOWN], sheet.summary, *closing, *hint]
    elif arguments.json:
        closing += [doubt for origin in manuscripts.origins for doubt in origin.doubts]
    for line in closing:
        print(shown(line), file=sys.stderr if arguments.json else sys.stdout)


def heading(answer: Any) -> list[str]:
    """A line with the manuscript's id and title, if it has either."""
    name = "  ".join(shown(part) for part in (answer.id, answer.title) if part)
    return [name] if name else []


def shortened(title: str | None) -> str:
    text = shown(title)
    return text[: _TITLE_WIDTH - 3] + "..." if len(text) > _TITLE_WIDTH else text


def _print_attention(sheet: "AnswerSheet") -> None:
    names = sheet.manuscripts.table.select("id", "title")
    for number, why in sheet.attention.items():
        name, title = names.row(number)
        print(f"{shown(name)}  {shortened(title)}".strip(), f"    {shown(why)}", sep="\n")
    print(end="\n" * bool(sheet.attention))


def _what_was_read(arguments: Namespace, manuscripts: "Manuscripts") -> Iterator[str]:
    """From documents. A batch shows only the ends of each abstract."""
    is_batch = len(manuscripts.table) > 1
    for number, origin in enumerate(manuscripts.origins):
        if not origin.is_document or origin.fault:
            continue
        row = manuscripts.table.row(number, named=True)
        words, n = (row["abstract"] or "").split(), _ABSTRACT_END_WORDS
        if is_batch and len(words) > 3 * n:
            words = [*words[:n], f"[{len(words) - 2 * n:,} more words]", *words[-n:]]
        references = row["references"] or []
        ends = "” to “".join(map(shortened, [*references[:1], *references[1:][-1:]]))
        parts = {
            "Title": row["title"],
            "Abstract": " ".join(words),
            "Keywords": "; ".join(row["author_keywords"] or []),
            "References": references and f"{len(references):,}, from “{ends}”",
        }
        yield f"Read from {shown(row['id'])}:\n"
        for name, text in parts.items():
            yield f"  {name + ':':12}{shown(text or 'none found')}\n"
        if not is_batch:
            options = ", ".join(f"--{name}" for name in _CORRECTIONS if name in arguments)
            yield from (f"  {shown(doubt)}\n" for doubt in origin.doubts)
            yield f"  To correct a part, add one of {options}.\n"
        yield "\n"
