"""The table of readers, and the choice between them by a file's content."""

from collections.abc import Callable, Iterator

import polars as pl

from embedflow.corpus.readers import bibtex, json_records, parquet, tables, tagged, xml_records
from embedflow.corpus.readers.layouts import Columns
from embedflow.corpus.readers.sheets import WORKBOOK_MARKS
from embedflow.corpus.readers.source import NotArticles, Source, Unreadable

Reader = Callable[[Source, Columns], Iterator[pl.DataFrame]]

_BY_FIRST_BYTES: list[tuple[bytes | tuple[bytes, ...], Reader]] = [
    (parquet.MARK, parquet.read),
    (WORKBOOK_MARKS, tables.read),
]
_BY_OPENING_TEXT: list[tuple[Callable[[str], object], Reader]] = [
    (json_records.SIGN.match, json_records.read),
    (xml_records.SIGN.match, xml_records.read),
    (tagged.MEDLINE.is_in, tagged.MEDLINE.read),
    (tagged.RIS.is_in, tagged.RIS.read),
    (tagged.WOS.is_in, tagged.WOS.read),
    (tagged.ENDNOTE.is_in, tagged.ENDNOTE.read),
    (bibtex.SIGN.search, bibtex.read),
]


def reader_for(source: Source) -> Reader:
    for mark, reader in _BY_FIRST_BYTES:
        if source.head.startswith(mark):
            return reader
    if source.head.startswith(b"%PDF"):
        raise NotArticles("a PDF")
    if not source.head.strip():
        raise _something_else(source, "an empty file")
    if source.encoding is None:
        raise _something_else(source, "neither text nor a known binary format")
    for is_shown, reader in _BY_OPENING_TEXT:
        if is_shown(source.opening):
            return reader
    start = source.opening.lstrip()[:20].lower()
    if start.startswith(("<!doctype html", "<html")):
        raise _something_else(source, "a web page")
    if start.startswith("<?xml"):
        raise NotArticles("XML, but neither PubMed's nor EndNote's")
    return tables.read


def _something_else(source: Source, what: str) -> Exception:
    """Under a name such as scopus.csv it is a download that failed."""
    if source.named_as_data:
        return Unreadable(f"it is {what}. Export or download it again")
    return NotArticles(what)
