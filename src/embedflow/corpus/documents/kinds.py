"""Which kind of document a file is, if it is one and not a file of records."""

import re
import zipfile
from pathlib import Path
from typing import Literal

from embedflow.corpus.discovery import is_seen
from embedflow.corpus.documents import paragraphs as signs
from embedflow.corpus.readers import tables
from embedflow.corpus.readers.formats import reader_for
from embedflow.corpus.readers.sheets import sheets
from embedflow.corpus.readers.source import (
    OLE_MARK,
    ZIP_MARK,
    NotArticles,
    Source,
    Unreadable,
)
from embedflow.settings.model import CorpusSettings

Kind = Literal["word", "pdf", "latex", "text", "archive", "locked", "other program"]

_OTHER_PROGRAMS = (".doc", ".odt", ".rtf", ".pages")
_TEXT = (".txt", ".text", ".md", ".markdown", "")
_TEX_SOURCE = re.compile(
    r"^[^%\n]{0,200}\\(?:documentclass|documentstyle|begin\s?\{document\})", re.M
)
_TEX_PART = re.compile(r"\\documentclass(?:\[[^\]]{0,200}\])?\{(?:standalone|subfiles)\}")


def kind_of(source: Source, settings: CorpusSettings) -> Kind | None:
    """None for a file that the readers of records should have."""
    suffix = source.path.suffix.lower()
    try:
        head = source.head
        if head.startswith(b"%PDF-") or suffix == ".pdf":
            return "pdf"
        if suffix in _OTHER_PROGRAMS and _zipped_kind(source.path) != "word":
            return "other program"
        if head.startswith(OLE_MARK):
            return "locked" if suffix in (".docx", ".docm") else None
        if head.startswith(ZIP_MARK) or suffix == ".docx":
            return _zipped_kind(source.path)
        if source.named_as_data or not head.strip() or source.encoding is None:
            return None
        if suffix in (".tex", ".ltx"):
            return "latex"
        if (
            suffix not in _TEXT
            or reader_for(source) is not tables.read
            or _is_table(source, settings)
        ):
            return None
    except (Unreadable, NotArticles):
        return None
    return "latex" if _TEX_SOURCE.search(source.opening) else "text"


def _zipped_kind(path: Path) -> Kind | None:
    try:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
    except zipfile.BadZipFile:
        return "word" if path.suffix.lower() == ".docx" else None
    if any(name.startswith("word/document") for name in names):
        return "word"
    if "[Content_Types].xml" in names:
        return None
    members = [Source(Path(name)) for name in names if is_seen(name)]
    suffixes = {member.path.suffix.lower() for member in members}
    has_records = any(m.named_as_data or m.path.suffix.lower() in (".txt", ".gz") for m in members)
    return (
        "archive"
        if ".tex" in suffixes or (suffixes & {".docx", ".pdf"} and not has_records)
        else None
    )


def _is_table(source: Source, settings: CorpusSettings) -> bool:
    """Even one whose columns are unknown, so that its user is told how to name them."""
    lines = [line for line in source.opening.splitlines()[:200] if line.strip()]
    header = next(sheets(source, lambda row: tables.known_fields(row, settings.columns))).header
    known = tables.known_fields(header, settings.columns)
    if any(map(signs.ABSTRACT.match, lines[1:])):
        # A review's abstract may say "title, abstract, keywords", which reads as a header.
        return known > 1 and any(header[0] in line and header[-1] in line for line in lines[:2])
    marks = [{line.count(mark) for line in lines[:4]} for mark in "\t;,"]
    is_even = len(lines) > 2 and any(len(counts) == 1 and min(counts) for counts in marks)
    return is_even or (known > 0 and len(header) > 1)


def is_main(path: Path) -> bool:
    """Whether a LaTeX file is a whole manuscript, and no part of another."""
    try:
        opening = Source(path).opening
    except Unreadable:
        return True  # so that reading it says why
    return bool(_TEX_SOURCE.search(opening)) and not _TEX_PART.search(opening)
