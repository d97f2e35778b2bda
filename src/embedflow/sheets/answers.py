"""A batch's answers: what needs attention, the summary, and the sheet to hand back."""

import csv
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from embedflow.corpus.manuscripts import Manuscripts
from embedflow.errors import InputError
from embedflow.files import replaced
from embedflow.sheets.replies import AnyAnswer, Cell, Reply, reply_to
from embedflow.spreadsheet import ENCODING, cell_text, number_or_text

if TYPE_CHECKING:
    from embedflow.sheets.rows import Rows

SUFFIXES = (".xlsx", ".csv")


@dataclass(frozen=True)
class Table:
    """A row for each manuscript. The first `own_columns` are the user's."""

    header: list[str]
    rows: list[list[Any]]
    own_columns: int


class AnswerSheet:
    """The answers of `recommend_all`, `scope` or `audit_all`, to these same manuscripts.

    `table` and `write` read the manuscripts' files again, so those must still be there.
    """

    def __init__(self, manuscripts: Manuscripts, answers: Iterable["AnyAnswer | Reply"]) -> None:
        self.manuscripts = manuscripts
        self.replies = [each if isinstance(each, Reply) else reply_to(each) for each in answers]
        if len(self.replies) != len(manuscripts.table):
            raise InputError(
                f"{len(self.replies):,} answers do not fit {len(manuscripts.table):,} manuscripts."
            )
        for number, origin in enumerate(manuscripts.origins):
            reply = self.replies[number]
            if origin.fault:
                self.replies[number] = Reply("not read", f"Not read: {origin.fault}.", {})
            elif origin.doubts:
                said = " ".join(filter(None, [reply.attention, *origin.doubts]))
                self.replies[number] = replace(reply, attention=said)

    @property
    def attention(self) -> dict[int, str]:
        """Why a manuscript needs it, by its number from 0."""
        return {n: reply.attention for n, reply in enumerate(self.replies) if reply.attention}

    @property
    def notices(self) -> list[str]:
        """What limits the answers, each said once, the commonest first."""
        counts = Counter(notice for reply in self.replies for notice in reply.notices)
        return [f"{n:,} of {len(self.replies):,}: {text}" for text, n in counts.most_common()]

    @property
    def summary(self) -> str:
        total, needing = len(self.replies), len(self.attention)
        outcomes = Counter(reply.outcome for reply in self.replies).most_common()
        counts = ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes)
        needs = f"{needing:,} need{'s' * (needing == 1)}" if needing else "None needs"
        return f"{total:,} manuscript{'s' * (total != 1)}: {counts or 'none'}. {needs} attention."

    @property
    def table(self) -> Table:
        from embedflow.sheets.rows import pooled

        own = pooled(self._own_rows)
        further = self._further(own)
        header = [*map(cell_text, own.header), *map(cell_text, further[own.header_row])]
        rows = [[*map(cell_text, own.cells[row]), *further[row]] for row in own.manuscripts]
        return Table(header, rows, len(own.header))

    def write(self, path: str | Path) -> list[str]:
        """As .xlsx or .csv, by the name. Gives notes on what the format could not hold."""
        from embedflow.sheets.rows import pooled

        path = Path(path).expanduser()
        check_target(path, self.manuscripts)
        sheets = self._own_rows
        is_csv = path.suffix.lower() == ".csv"
        if is_csv or len({rows.path for rows in sheets}) > 1 or sheets[0].sheet is None:
            sheets = [pooled(sheets)]
        try:
            with replaced(path) as temporary:
                if is_csv:
                    _write_csv(sheets[0], self._further(sheets[0]), temporary)
                    return []
                from embedflow.sheets.workbook import write_workbook

                return write_workbook([(rows, self._further(rows)) for rows in sheets], temporary)
        except PermissionError as error:
            raise InputError(
                f"{path} cannot be written. Close it if it is open, or choose another name."
            ) from error

    @cached_property
    def _own_rows(self) -> list["Rows"]:
        from embedflow.sheets.rows import own_rows

        return own_rows(self.manuscripts)

    def _further(self, own: "Rows") -> dict[int, list[Cell]]:
        """The cells to add, by row."""
        fullest = max((reply.cells for reply in self.replies), key=len, default={})
        further: dict[int, list[Cell]] = {
            row: [reply.outcome, reply.attention, *map(reply.cells.get, fullest)]
            for row, number in own.manuscripts.items()
            for reply in [self.replies[number]]
        }
        taken = {cell_text(name).strip().casefold() for name in own.header}
        names = ["answer", "needs attention", *fullest]
        unique, count = names, 1
        while not taken.isdisjoint(map(str.casefold, unique)):
            count += 1
            unique = [f"{name} ({count})" for name in names]
        return {own.header_row: [*unique], **further}


def check_target(path: Path, manuscripts: Manuscripts, others: Iterable[Path] = ()) -> None:
    """`others` are the question's other inputs."""
    inputs = [*manuscripts.files, *others]
    if path.suffix.lower() not in SUFFIXES or path.is_dir():
        raise InputError(f"The answers go to a file named {' or '.join(SUFFIXES)}, not to {path}.")
    if path.exists() and any(each.exists() and path.samefile(each) for each in inputs):
        raise InputError(f"{path} is an input, which is never overwritten. Choose another name.")


def _write_csv(own: "Rows", further: dict[int, list[Cell]], path: Path) -> None:
    # Excel parts cells by semicolons in just those countries where the decimal mark is a comma.
    delimiter, decimal_mark = (";", ",") if own.delimiter == ";" else (",", ".")
    blank = [None] * len(further[own.header_row])
    with path.open("w", encoding=ENCODING, errors="replace", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter)
        for number, row in enumerate(own.cells):
            added = (
                str(cell).replace(".", decimal_mark) if isinstance(cell, float) else cell
                for cell in further.get(number, blank)
            )
            writer.writerow(number_or_text(cell_text(cell)) for cell in (*row, *added))
