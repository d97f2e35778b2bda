"""DOIs, ISSNs, years, document types and origins, each in one spelling."""

import re
from functools import lru_cache
from unicodedata import normalize
from urllib.parse import quote, unquote

import polars as pl

from embedflow.corpus.columns import amend, map_distinct

# A record with several types takes the first that is here.
_TYPES = {
    "retraction": "retraction|retraction of publication|retraction notice|expression of concern",
    "erratum": "erratum|published erratum|correction|corrigendum|addition",
    "book review": "book review",
    "editorial": "editorial|editorial material",
    "letter": "letter",
    "review": "review|systematic review|short survey",
    "chapter": "chapter|book chapter|book section|chap|incollection|inbook",
    "conference paper": "conference paper|proceedings paper|proceedings article|conf|cpaper"
    "|conference proceedings?(?: article)?|inproceedings|proceeding|conference|ieee conferences",
    "preprint": "preprint|posted content",
    "book": "book|monograph|edited book",
    "article": "article|journal article|jour|article in press|ieee (?:journals|magazines)",
}
_TYPE_PATTERNS = {name: re.compile(spellings) for name, spellings in _TYPES.items()}
_RETRACTED_TYPE = r"(?i)retracted|withdrawn publication"
_RETRACTED_TITLE = (
    r"^(?:\[?(?i:retracted|withdrawn)(?i: article| chapter)?[:\]]|被撤回的出版物)"
    r"|\((?i:retracted|withdrawn) (?i:article|publication)"
)
_NOTICE_TITLES = {
    "retraction": r"(?i)^\[?(?:retraction(?: note| notice)?(?: to| for)?|notice of retraction)"
    r"""(?: ?[:"“‘']|[.\]]*$)|^(?:retraction not(?:ic)?e|notice of retraction) |\(retraction of """,
    "erratum": r"(?i)^\[?(?:erratum|errata|corrigend(?:um|a))(?: to[: ]| for[: ]| ?[:.(\]]|$)"
    r"""|^(?:(?:author|publisher) )?correction(?: to| for)?(?: ?:| ["“‘']|\.?$)"""
    r"|\(vol\.? [0-9]+, (?:pg|artn)\.? [0-9a-z]+, [0-9]{4}\)$",
}
_ORIGINS = {
    "wos": r"^(?:wos|isi)\b|web of (?:science|knowledge)",
    "scopus": r"^2-s2\.0-|scopus",
    "embase": "embase",
    "pubmed": "pubmed|medline",
    "openalex": "openalex",
    "psycinfo": "psycinfo",
}
_ISBN = r"97[89](?:-?[0-9]){10}|[0-9]+-[0-9]+-[0-9]+-[0-9X]"


def dois(cells: pl.Series) -> pl.Series:
    cells = amend(cells, cells.str.contains("%2[fF]"), lambda some: map_distinct(some, unquote))
    found = cells.str.extract(r"10\.[0-9]+/[^\s\x1f]+", 0)
    return (
        found.str.to_lowercase().str.replace_all("\\", "", literal=True).str.strip_chars_end(".,;")
    )


def doi_link(doi: str | None) -> str | None:
    return f"https://doi.org/{quote(doi)}" if doi else None


def issns(cells: pl.Series) -> pl.Series:
    """Every ISSN of a cell, as "1234-5678; 8765-4321"."""
    return amend(cells, ~cells.str.contains(r"^[0-9]{4}-[0-9]{3}[0-9X]$"), _listed_issns)


@lru_cache(maxsize=1 << 17)
def is_valid_issn(issn: str) -> bool:
    digits = [10 if digit == "X" else int(digit) for digit in issn.replace("-", "")]
    return any(digits) and sum(digit * (8 - i) for i, digit in enumerate(digits)) % 11 == 0


def years(cells: pl.Series) -> pl.Series:
    """The first year in a date of any spelling."""
    digits = cells.str.replace(r"^([12])[,.\s']([0-9]{3})$", "$1$2")
    year = r"(?:^|[^0-9])(1[5-9][0-9]{2}|20[0-9]{2})(?:[01][0-9][0-3][0-9])?(?:[^0-9]|$)"
    return digits.str.extract(year).cast(pl.Int32)


def document_types(cells: pl.Series, titles: pl.Series) -> pl.Series:
    """A notice is known by its title too, because some databases call it an article."""
    types = map_distinct(cells, type_name)
    for name, pattern in _NOTICE_TITLES.items():
        types = types.set(titles.str.contains(pattern).fill_null(False), name)
    return types


def type_name(cell: str) -> str | None:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[-_]", " ", normalize("NFKC", cell)).lower()
    given = [name for part in re.split("[;,|\x1f]", spaced) if (name := part.strip(" ."))]
    for name, spellings in _TYPE_PATTERNS.items():
        if any(map(spellings.fullmatch, given)):
            return name
    return given[0] if given else None


def retractions(flags: pl.Series, types: pl.Series, titles: pl.Series) -> pl.Series:
    signs = [
        flags.str.contains(r"(?i)^\s*(?:true|yes|y|1|1\.0)\s*$|retract(?:ed|ion)"),
        types.str.contains(_RETRACTED_TYPE),
        titles.str.contains(_RETRACTED_TITLE),
    ]
    return pl.select(pl.any_horizontal(*signs).fill_null(False)).to_series()


def origins(stated: pl.Series, hints: pl.Series, default: str | None) -> pl.Series:
    """The database that a record names, else that of its format, else that of its id or link."""
    named = map_distinct(stated, _origin_name)
    if default is None and named.has_nulls():
        hints = hints.str.to_lowercase()
        for name, pattern in _ORIGINS.items():
            named = named.set(named.is_null() & hints.str.contains(pattern).fill_null(False), name)
    return named.fill_null(default or "other")


def _origin_name(cell: str) -> str | None:
    stated = cell.strip(" \x1f").lower()
    known = (name for name, pattern in _ORIGINS.items() if re.search(pattern, stated))
    return next(known, stated or None)


def _listed_issns(cells: pl.Series) -> pl.Series:
    # A spreadsheet takes 00189219 for a number and drops its zeros.
    cells = cells.str.to_uppercase().str.replace(r"\.0$", "").str.replace_all("[‐‑–]", "-")
    cells = amend(cells, cells.str.contains("^[0-9]{5,7}$"), lambda some: some.str.zfill(8))
    found = cells.str.replace_all(_ISBN, "").str.extract_all(
        r"(?-u:\b)[0-9]{4}[- ]?[0-9]{3}[0-9X](?-u:\b)"
    )
    spelled = found.list.eval(pl.element().str.head(4) + "-" + pl.element().str.tail(4))
    return spelled.list.unique(maintain_order=True).list.join("; ").replace("", None)
