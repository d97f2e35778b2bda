"""DOIs, ISSNs, years, types of documents and sources, and origins, each in one spelling."""

import re
from functools import lru_cache
from unicodedata import normalize
from urllib.parse import quote, unquote

import polars as pl

from embedflow.corpus.columns import amend, map_distinct

# A record with several types takes the first that is here.
_TYPES = {
    "retraction": "retraction|retraction of publication|retraction notice|expression of concern"
    "|withdrawal|removal|withdrawal notice",
    "erratum": "erratum|published erratum|correction|corrigendum|addition",
    "paratext": "paratext|journal (?:issue|volume)|libguides|front matter|back matter",
    "peer review": "peer review|referee report",
    "dataset": "data ?set|data|component|supplementary materials",
    "book review": "book review",
    "editorial": "editorial|editorial material",
    "letter": "letter",
    "review": "review|review article|systematic review|short survey",
    "chapter": "chapter|book chapter|book section|chap|incollection|inbook",
    "conference paper": "conference paper|proceedings paper|proceedings article|conf|cpaper"
    "|conference proceedings?(?: article)?|inproceedings|proceeding|conference|ieee conferences"
    "|paper conference",
    "preprint": "preprint|posted content",
    "book": "book|monograph|edited book",
    "article": "article|journal article|jour|article in press|ieee (?:journals|magazines)"
    "|article journal|(?:original|research|regular|full length) (?:article|paper|research)",
}
_TYPE_PATTERNS = {name: re.compile(spellings) for name, spellings in _TYPES.items()}
_RETRACTED_TYPE = r"(?i)retracted|withdrawn publication"
_RETRACTED_TITLE = (
    r"^(?:\[?(?i:retracted|withdrawn)(?i: article| chapter)?[:\]]|被撤回的出版物)"
    r"|\((?i:retracted|withdrawn) (?i:article|publication)"
)
_NOTICE_TITLES = {
    "retraction": r"(?i)^\[?(?:retraction(?: note| notice)?(?: to| for)?|notice of retraction"
    r"|(?:withdrawal|removal) notice(?: to| for)?|notice of (?:withdrawal|removal))"
    r"""(?: ?[:"“‘']|[.\]]*$)|^(?:retraction not(?:ic)?e|notice of retraction) |\(retraction of """,
    "paratext": r"(?i)^\[?(?:table of contents|(?:front|back) (?:matter|cover)|issue information"
    r"|editorial board|(?:author|subject) index|masthead|title page|copyright page)\]?\.?$",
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
_SOURCE_KINDS = {
    "repository": r"repositor|^preprint",
    "ebook platform": r"ebook",
    "conference": r"^c$|conference|proceeding",
    "book series": r"^s$|series",
    "book": r"^b$|^book",
    "journal": r"^j$|journal",
}
_KIND_OF_TYPE = {"conference paper": "conference", "chapter": "book", "book": "book"}
_KIND_OF_NAME = {
    "repository": r"(?i)^(?:[a-z]*[ar]r?xiv(?:\.org| preprint.*| e-prints)?|corr|zenodo|figshare"
    r"|ssrn(?: electronic journal)?|research square|preprints(?:\.org)?|osf preprints|authorea|hal"
    r"|pubmed(?: central)?|medline|embase|scopus|web of science|google scholar|doaj|repec)"
    r"(?: ?[(:].*)?$",
    "ebook platform": r"(?i) ebooks$",
    "cut name": r"…|\.\.\.",
}
NO_JOURNALS = tuple(_KIND_OF_NAME)
"""The kinds of source whose names are not taken as a journal's."""
_ISBN = r"97[89](?:-?[0-9]){10}|[0-9]+-[0-9]+-[0-9]+-[0-9X]"


def unquoted(texts: pl.Series) -> pl.Series:
    """A DOI that was copied from a link may have %2F for its slash."""
    return amend(texts, texts.str.contains("%2[fF]"), lambda some: map_distinct(some, unquote))


def dois(cells: pl.Series) -> pl.Series:
    found = unquoted(cells).str.extract(r"10\.[0-9]+/[^\s\x1f]+", 0)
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
        flags.str.contains(r"(?i)^\s*(?:true|yes|y|1|1\.0)\s*$|retract(?:ed|ion)|withdraw|remov")
        & ~flags.str.contains(r"(?i)(?:n['’]?t|\bno[nt]?|\bnever|\bun)[ _-]?(?:retract|withdraw)"),
        types.str.contains(_RETRACTED_TYPE),
        titles.str.contains(_RETRACTED_TITLE),
    ]
    return pl.select(pl.any_horizontal(*signs).fill_null(False)).to_series()


def source_kinds(stated: pl.Series, names: pl.Series, types: pl.Series) -> pl.Series:
    """As the source's name betrays, else as the record states, else as its type suggests."""
    by_name = (
        pl.when(names.str.contains(sign)).then(pl.lit(k)) for k, sign in _KIND_OF_NAME.items()
    )
    by_type = types.replace_strict(_KIND_OF_TYPE, default="journal", return_dtype=pl.String)
    as_stated = map_distinct(stated.str.to_lowercase(), _source_kind)
    kinds = pl.coalesce(*by_name, as_stated, pl.when(names.is_not_null()).then(by_type))
    return pl.select(kinds).to_series()


def _source_kind(cell: str) -> str | None:
    stated = cell.strip(" \x1f")
    return stated if stated in NO_JOURNALS else _first_match(_SOURCE_KINDS, stated)


def _first_match(patterns: dict[str, str], text: str) -> str | None:
    return next((name for name, pattern in patterns.items() if re.search(pattern, text)), None)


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
    return _first_match(_ORIGINS, stated) or stated or None


def _listed_issns(cells: pl.Series) -> pl.Series:
    # A spreadsheet takes 00189219 for a number and drops its zeros.
    cells = cells.str.to_uppercase().str.replace(r"\.0$", "").str.replace_all("[‐‑–]", "-")
    cells = amend(cells, cells.str.contains("^[0-9]{5,7}$"), lambda some: some.str.zfill(8))
    found = cells.str.replace_all(_ISBN, "").str.extract_all(
        r"(?-u:\b)[0-9]{4}[- ]?[0-9]{3}[0-9X](?-u:\b)"
    )
    spelled = found.list.eval(pl.element().str.head(4) + "-" + pl.element().str.tail(4))
    return spelled.list.unique(maintain_order=True).list.join("; ").replace("", None)
