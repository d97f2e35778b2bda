"""Titles and abstracts as plain text, by the column or one at a time."""

from collections.abc import Iterable

import polars as pl

from embedflow.corpus.boilerplate import without_boilerplate
from embedflow.corpus.columns import amend, map_distinct
from embedflow.corpus.markup import SIGNS, without_markup

LIST_SEPARATOR = "\x1f"
"""Ends each item of a field that its file gave as a list."""

_ODD_SPACE = r"\x00-\x1f\x7f\u0085\u00a0\u2000-\u200a\u2028\u2029\u202f\u3000"
_INVISIBLE = r"\u00ad\u200b-\u200f\ufeff"
_UNTIDY = rf"{SIGNS}|[{_ODD_SPACE}{_INVISIBLE}\u0300-\u036f]|  "
# A search for up to three bytes is twenty times as quick as one for a larger class.
_QUICK_SIGNS = (r"[<&\\]", r"[$\n\t]", r"[\r\x00\x1f]", r"[\x0b\x0c\x1b]", "  ")
_LONGEST_PLACEHOLDER = 60
PLACEHOLDER = (
    r"^\W*(?:(?i:n/?a|n\.a|nan|null|none|unknown|untitled|total|not (?:available|applicable)"
    r"|no (?:abstract|title|keywords?|source)(?: is)?(?: available| provided| found)?"
    r"|(?:abstract|title)(?: is)?(?: not available| unavailable| missing)?"
    r"|this article has no abstract)\W*)?$"
)


def as_list(items: Iterable[str]) -> str | None:
    """One cell for the items of a field that the file gives as a list."""
    return "".join(item + LIST_SEPARATOR for item in items) or None


def plain_texts(texts: pl.Series) -> pl.Series:
    """Without markup or odd spaces, and null for a placeholder."""
    suspect = texts.str.len_bytes() != texts.str.len_chars()
    for pattern in _QUICK_SIGNS:
        suspect |= texts.str.contains(pattern)
    texts = amend(texts, suspect, tidied).str.strip_chars()
    short = texts.str.len_bytes() <= _LONGEST_PLACEHOLDER
    return amend(texts, short, lambda some: some.set(some.str.contains(PLACEHOLDER), None))


def clean_abstracts(abstracts: pl.Series) -> pl.Series:
    cleaned = without_boilerplate(plain_texts(abstracts))
    return amend(cleaned, cleaned.str.len_bytes() <= _LONGEST_PLACEHOLDER, plain_texts)


def clean_title(title: str | None) -> str | None:
    return plain_texts(pl.Series([title], dtype=pl.String)).item()


def clean_abstract(abstract: str | None) -> str | None:
    return clean_abstracts(pl.Series([abstract], dtype=pl.String)).item()


def unmarked(texts: pl.Series) -> pl.Series:
    return amend(texts, texts.str.contains(SIGNS), lambda some: map_distinct(some, without_markup))


def tidied(texts: pl.Series) -> pl.Series:
    return amend(texts, texts.str.contains(_UNTIDY), _normalised)


def _normalised(texts: pl.Series) -> pl.Series:
    texts = unmarked(texts).str.replace_all(rf"\x1b\[[0-9;]*m|[{_INVISIBLE}]", "")
    return composed(texts.str.replace_all(rf"[ {_ODD_SPACE}]{{2,}}|[{_ODD_SPACE}]", " "))


def composed(texts: pl.Series) -> pl.Series:
    """macOS may save a letter and its accent apart."""
    return amend(texts, texts.str.contains(r"[\u0300-\u036f]"), lambda some: some.str.normalize())
