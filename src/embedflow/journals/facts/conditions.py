"""A condition such as "fee<=2000", on a journal fact or on any column of a user's table."""

import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import polars as pl

from embedflow.errors import InputError
from embedflow.journals.facts import values
from embedflow.journals.facts.table import fact_named

_SIGNS: dict[str, Callable[[Any, Any], bool]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "!=": operator.ne,
    "=": operator.eq,
    "<": operator.lt,
    ">": operator.gt,
}
_CONDITION = re.compile(r"([^<>=]+?)(<=|>=|!=|==?|<|>)(.*)", flags=re.DOTALL)
_QUARTILES = re.compile(r"(?i)\s*q[1-4](?:\s*[,;|]\s*q[1-4])*\s*")


@dataclass(frozen=True)
class Condition:
    name: str
    sign: str
    value: str

    @classmethod
    def parse(cls, text: str) -> Self:
        whole = f"quartile={text}" if _QUARTILES.fullmatch(text) else text
        parsed = _CONDITION.fullmatch(whole.replace("≤", "<=").replace("≥", ">="))
        if not parsed:
            raise InputError(f"{text!r} is no condition. Write one like 'fee<=2000' or 'oa=yes'.")
        name, sign, value = (part.strip(" \"'") for part in parsed.groups())
        return cls(name, sign.replace("==", "="), value)

    def __str__(self) -> str:
        return f"{self.name}{self.sign}{self.value}"

    @property
    def fact(self) -> str | None:
        return fact_named(self.name)

    @property
    def wants_equal(self) -> bool:
        if self.sign not in ("=", "!="):
            raise InputError(f"{self.name} has no order. In '{self}', write = or !=.")
        return self.sign == "="

    def column_of(self, columns: Sequence[str]) -> str | None:
        return next((c for c in columns if c.strip().lower() == self.name.lower()), None)

    def on_fact(self, known: Sequence[Any], notes: list[str]) -> list[bool]:
        """Whether each value meets it. An unknown one meets no condition, not even one with !=."""
        if self.fact == "fee":
            verdicts = self._on_fees(known, notes)
        else:
            test = self._test()
            verdicts = [None if value is None else test(value) for value in known]
        return self._settled(verdicts, notes)

    def on_cells(self, column: pl.Series, notes: list[str]) -> list[bool]:
        """Of a column that may hold anything: yes and no, prices, numbers or words."""
        cells = column.cast(pl.String).fill_null("").str.strip_chars().to_list()
        is_order = self.sign not in ("=", "!=")
        wanted, flags = values.flag(self.value), [values.flag(cell) for cell in cells]
        # 1 and 0 say yes and no, unless the column has other numbers too.
        has_numbers = any(f is None and values.number(c) for c, f in zip(cells, flags, strict=True))
        if wanted is not None and not is_order and not has_numbers and {*flags} - {None}:
            verdicts = [None if own is None else self._holds(own, wanted) for own in flags]
            return self._settled(verdicts, notes)
        fees = [values.prices(cell) for cell in cells]
        if values.prices(self.value) and any(values.PER_DOLLAR.keys() & {*(f or ())} for f in fees):
            return self._settled(self._on_fees(fees, notes), notes)
        mark = "," if column.dtype.is_numeric() else values.thousands_mark(cells)
        limit = values.number(self.value, "" if mark == "." else ",")  # 1,500 as the column has it
        if limit is None and is_order:
            raise self._needs("a number")
        if limit is None:
            return [self._holds(cell.casefold(), self.value.casefold()) for cell in cells]
        if mark is None and (doubt := next(filter(values.is_doubtful, cells), None)):
            reading = (
                "comma of {} is read as marking thousands"
                if "," in doubt
                else ("point of {} is read as a decimal point")
            )
            notes.append(f"In the column {column.name}, the {reading.format(doubt)}.")
        numbers = (values.number(cell, mark or ",") for cell in cells)
        return self._settled([None if n is None else self._holds(n, limit) for n in numbers], notes)

    def _test(self) -> Callable[[Any], bool]:
        if self.fact == "index":
            indexes = {name.casefold() for name in values.indexes(self.value) or ()}
            if values.WEB_OF_SCIENCE.casefold() in indexes:
                indexes |= set(map(str.casefold, values.CITATION_INDEXES))
            if not indexes:
                raise self._needs("an index, such as SSCI")
            is_in = self.wants_equal
            return lambda own: is_in != indexes.isdisjoint(map(str.casefold, own))
        if self.fact == "oa":
            if (is_open := values.open_access(self.value)) is None:
                raise self._needs("yes or no")
            wanted = is_open == self.wants_equal
            return lambda own: own == wanted
        if self.fact == "quartile":
            quartiles = [values.quartile(part) for part in re.split("[,;|]", self.value)]
            if None in quartiles:
                raise self._needs("a quartile from Q1 to Q4")
            gather = all if self.sign == "!=" else any
            return lambda own: gather(self._holds(own, quartile) for quartile in quartiles)
        if (limit := values.weeks(self.value)) is None:
            raise self._needs("a number")
        return lambda own: self._holds(own, limit)

    def _on_fees(self, known: Sequence[Any], notes: list[str]) -> list[bool | None]:
        fees = [values.prices(fee) if isinstance(fee, str) else fee for fee in known]
        if self.sign in ("=", "!=") and values.flag(self.value) and not values.number(self.value):
            return [any(fee.values()) == self.wants_equal if fee else None for fee in fees]
        quoted = values.prices(self.value)
        if not quoted or len(quoted) > 1:
            raise self._needs("a number, with or without a currency")
        ((currency, limit),) = quoted.items()
        if not limit:
            return [self._holds(max(fee.values()), 0) if fee else None for fee in fees]
        used = {name for fee in fees for name in fee or () if name}
        if not currency:
            currency = min(used) if len(used) == 1 else "USD"
            if used:
                notes.append(f"{self} is taken to be in {currency}.")
        prices = [values.price_in(fee, currency) if fee else None for fee in fees]
        pairs = zip(fees, prices, strict=True)
        if converted := sum(
            bool(price) and not {currency, ""} & {*(fee or ())} for fee, price in pairs
        ):
            notes.append(f"Fees converted to {currency} at rough rates of 2024: {converted:,}.")
        return [None if price is None else self._holds(price, limit) for price in prices]

    def _holds(self, own: object, wanted: object) -> bool:
        return _SIGNS[self.sign](own, wanted)

    def _settled(self, verdicts: Sequence[bool | None], notes: list[str]) -> list[bool]:
        if unknown := verdicts.count(None):
            notes.append(f"Journals whose {self.name} is not known are left out: {unknown:,}.")
        return list(map(bool, verdicts))

    def _needs(self, what: str) -> InputError:
        return InputError(f"'{self}' needs {what}, and {self.value!r} is none.")
