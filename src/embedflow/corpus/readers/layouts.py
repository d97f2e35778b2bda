"""Which database a set of field names comes from, and which name fills which field."""

import tomllib
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

Columns = Mapping[Any, str]
"""The user's own name for some fields."""


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """A field's name without case, spaces or punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))


@dataclass(frozen=True, eq=False)
class Layout:
    """One entry of layouts.toml, which describes the attributes."""

    fields: Mapping[str, Sequence[str]]
    database: str = ""
    origin: str | None = None
    syntaxes: Sequence[str] = ()
    signs: Sequence[Sequence[str]] = ((),)
    separator: str | None = None
    elastic: Mapping[str, str] | None = None
    mapped: Collection[str] = ()
    """The fields that the user's own names fill."""

    @cached_property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for names in self.fields.values() for name in names))

    def fits(self, keys: Collection[str]) -> bool:
        return any(all(name_key(name) in keys for name in group) for group in self.signs)

    def fields_among(self, keys: Collection[str]) -> set[str]:
        return {
            field
            for field, names in self.fields.items()
            if any(name_key(name) in keys for name in names)
        }

    def with_columns(self, columns: Columns, keys: Collection[str]) -> "Layout":
        """Those of the user's names that are present fill their fields, and no others."""
        own = {
            field: name
            for field, name in columns.items()
            if name_key(name) in keys or name_key(name.partition(".")[0]) in keys
        }
        if not own:
            return self
        taken = set(map(name_key, own.values()))
        fields = {
            field: [name for name in names if name_key(name) not in taken]
            for field, names in self.fields.items()
        }
        return replace(
            self, fields=fields | {f: [name] for f, name in own.items()}, mapped=set(own)
        )


def _load() -> dict[str, Layout]:
    entries = tomllib.loads(Path(__file__).with_name("layouts.toml").read_text(encoding="utf-8"))
    for entry in entries.values():
        if parent := entries.get(entry.pop("extends", None)):
            entry["fields"] = parent["fields"] | entry["fields"]
    return {name: Layout(**entry) for name, entry in entries.items()}


LAYOUTS = _load()
_KNOWN_KEYS = frozenset(
    name_key(name)
    for layout in LAYOUTS.values()
    for names in (layout.names, *layout.signs)
    for name in names
)


def candidates(syntax: str, keys: Collection[str], columns: Columns) -> list[Layout]:
    """The layouts that fit the names, the most specific first."""
    return [
        layout.with_columns(columns, keys)
        for layout in LAYOUTS.values()
        if syntax in layout.syntaxes and layout.fits(keys)
    ]


def identify(syntax: str, keys: Collection[str], columns: Columns) -> Layout | None:
    """The first layout that finds a title or an abstract under these names."""
    # Every row that might be a header is asked about, and few have any name that counts.
    known = frozenset(keys) if columns else _KNOWN_KEYS.intersection(keys)
    return _identified(syntax, known, tuple(columns.items()))


@lru_cache(maxsize=4096)
def _identified(
    syntax: str, keys: frozenset[str], columns: tuple[tuple[Any, str], ...]
) -> Layout | None:
    fitting = candidates(syntax, keys, dict(columns))
    return next((each for each in fitting if each.fields_among(keys) & {"title", "abstract"}), None)
