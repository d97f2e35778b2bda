"""Answers as tables: in a notebook, and as a DataFrame."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import is_dataclass
from html import escape
from itertools import islice
from typing import Any, TypeVar

import polars as pl

_SHOWN = 50

Answer = TypeVar("Answer")


class Tabular:
    """For a dataclass: a table of its plain fields, and one of each list of records in it."""

    def _repr_html_(self) -> str:
        lists = {name: own for name, own in vars(self).items() if _are_records(own)}
        plain = [
            {"": name, "value": value}
            for name, value in _row(self).items()
            if name not in lists and value is not None
        ]
        tables = (
            _html(map(_row, records), name.replace("_", " ")) for name, records in lists.items()
        )
        return "".join([_html(plain), *tables])


class AnswerList(list[Answer]):
    def to_frame(self) -> pl.DataFrame:
        """A row for each answer. A list of records becomes their names, joined."""
        return _frame(self)

    def _repr_html_(self) -> str:
        return _preview(self[: _SHOWN + 1])


class AnswerStream(Iterator[Answer]):
    """Answers that are worked out as they are taken. Showing the first ones uses none up."""

    def __init__(self, answers: Iterable[Answer]) -> None:
        self._coming, self._ready = iter(answers), deque[Answer]()

    def __next__(self) -> Answer:
        return self._ready.popleft() if self._ready else next(self._coming)

    def to_frame(self) -> pl.DataFrame:
        """As `AnswerList.to_frame`, of those that are left."""
        return _frame(self)

    def _repr_html_(self) -> str:
        self._ready.extend(islice(self._coming, _SHOWN + 1 - len(self._ready)))
        return _preview(list(self._ready))


def _frame(answers: Iterable[Any]) -> pl.DataFrame:
    return pl.DataFrame(map(_row, answers), infer_schema_length=None)


def _preview(first: list[Any]) -> str:
    caption = f"The first {_SHOWN}; .to_frame() has all" if len(first) > _SHOWN else ""
    return _html(map(_row, first[:_SHOWN]), caption)


def _are_records(value: object) -> bool:
    return isinstance(value, list) and any(map(is_dataclass, value))


def _row(record: Any) -> dict[str, Any]:
    return {
        name: "; ".join(map(_name, value)) or None if isinstance(value, list) else value
        for name, value in vars(record).items()
        if not is_dataclass(value)
    }


def _name(item: Any) -> str:
    """A record goes by its first text."""
    values = vars(item).values() if is_dataclass(item) else [item]
    return next((value for value in values if isinstance(value, str)), "")


def _html(records: Iterable[dict[str, Any]], caption: str = "") -> str:
    rows = list(records)
    names = [name for name in rows[0] if any(row[name] is not None for row in rows)] if rows else []
    head = "".join(f"<th>{escape(name.replace('_', ' '))}</th>" for name in names)
    body = "".join(f"<tr>{''.join(_cell(row[name]) for name in names)}</tr>" for row in rows)
    title = f"<caption>{escape(caption)}</caption>"
    # The class keeps Jupyter from reading dollar signs as mathematics.
    return f'<table class="tex2jax_ignore">{title}<thead><tr>{head}</tr></thead>{body}</table>'


def _cell(value: object) -> str:
    text = "" if value is None else f"{value:.3g}" if isinstance(value, float) else str(value)
    return f"<td>{escape(text)}</td>"
