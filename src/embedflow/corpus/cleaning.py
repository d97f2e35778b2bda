"""Titles, abstracts and keywords as plain text, by the column or one at a time."""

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
_PLACEHOLDER = (
    r"^\W*(?:(?i:n/?a|n\.a|nan|null|none|unknown|untitled|total|not (?:available|applicable)"
    r"|no (?:abstract|title|keywords?|source)(?: is)?(?: available| provided| found)?"
    r"|(?:abstract|title)(?: is)?(?: not available| unavailable| missing)?"
    r"|this article has no abstract)\W*)?$"
)
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_LIST_LITERAL = rf"^\[\s*(?:(?:{_QUOTED})[,\s]*)*\]$"
# A comma in brackets or between digits is part of a term: "2,4-D (toxicity, analysis)".
_BETWEEN_COMMAS = r"(?:\([^()]*\)|[0-9](?:,[0-9])+|[^,])+"


def plain_texts(texts: pl.Series) -> pl.Series:
    """Without markup or odd spaces, and null for a placeholder."""
    suspect = texts.str.len_bytes() != texts.str.len_chars()
    for pattern in _QUICK_SIGNS:
        suspect |= texts.str.contains(pattern)
    texts = amend(texts, suspect, _tidied).str.strip_chars()
    short = texts.str.len_bytes() <= _LONGEST_PLACEHOLDER
    return amend(texts, short, lambda some: some.set(some.str.contains(_PLACEHOLDER), None))


def clean_abstracts(abstracts: pl.Series) -> pl.Series:
    cleaned = without_boilerplate(plain_texts(abstracts))
    return amend(cleaned, cleaned.str.len_bytes() <= _LONGEST_PLACEHOLDER, plain_texts)


def clean_keywords(cells: pl.Series, separator: str | None = None) -> pl.Series:
    """A list of plain keywords for each cell. Without a separator, the column shows its own."""
    if cells.dtype == pl.String:
        cells = _split(cells, separator)
    tidy = pl.element().map_batches(_tidied_keywords, return_dtype=pl.String, is_elementwise=True)
    return cells.fill_null([]).list.eval(tidy).list.drop_nulls()


def clean_title(title: str | None) -> str | None:
    return plain_texts(pl.Series([title], dtype=pl.String)).item()


def clean_abstract(abstract: str | None) -> str | None:
    return clean_abstracts(pl.Series([abstract], dtype=pl.String)).item()


def split_keywords(keywords: str | None) -> list[str]:
    """Keywords as typed: between semicolons, bars or line ends, or else between commas."""
    return clean_keywords(pl.Series([keywords], dtype=pl.String)).item().to_list()


def _unmarked(texts: pl.Series) -> pl.Series:
    return amend(texts, texts.str.contains(SIGNS), lambda some: map_distinct(some, without_markup))


def _tidied(texts: pl.Series) -> pl.Series:
    return amend(texts, texts.str.contains(_UNTIDY), _normalised)


def _normalised(texts: pl.Series) -> pl.Series:
    texts = _unmarked(texts).str.replace_all(rf"\x1b\[[0-9;]*m|[{_INVISIBLE}]", "")
    texts = texts.str.replace_all(rf"[ {_ODD_SPACE}]{{2,}}|[{_ODD_SPACE}]", " ")
    return amend(texts, texts.str.contains(r"[\u0300-\u036f]"), lambda some: some.str.normalize())


def _tidied_keywords(keywords: pl.Series) -> pl.Series:
    # PubMed and Ovid star the major topics.
    keywords = _tidied(keywords).str.strip_chars_start(" *").str.strip_chars_end()
    return keywords.set(keywords.str.len_bytes().eq(0).fill_null(False), None)


def _split(cells: pl.Series, separator: str | None) -> pl.Series:
    cells = amend(cells, cells.str.contains(_LIST_LITERAL), _from_list_literals)
    cells = _unmarked(cells)  # first, because an entity ends in a semicolon
    cells = cells.set(cells.str.contains(_PLACEHOLDER).fill_null(False), None)
    unsplit = ~cells.str.ends_with(LIST_SEPARATOR)
    if separator is None:
        shown = (
            mark for mark in ("[;|；]", "\n") if cells.filter(unsplit).str.contains(mark).any()
        )
        separator = next(shown, ",")

    def separated(some: pl.Series) -> pl.Series:
        if separator == ",":
            return some.str.extract_all(_BETWEEN_COMMAS).list.join(LIST_SEPARATOR)
        return some.str.replace_all(separator, LIST_SEPARATOR)

    return amend(cells, unsplit, separated).str.split(LIST_SEPARATOR)


def _from_list_literals(cells: pl.Series) -> pl.Series:
    """Read "['a', 'b']", which is how pandas saves a list in a CSV file."""
    items = cells.str.extract_all(_QUOTED).list.eval(pl.element().str.head(-1).str.slice(1))
    return items.list.join(LIST_SEPARATOR).str.replace_all(r"""\\(['"])""", "$1") + LIST_SEPARATOR
