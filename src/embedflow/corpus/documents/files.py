"""Which of a question's files are documents, and what is read from each."""

import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from embedflow.corpus.discovery import Discovery, discover, is_seen
from embedflow.corpus.documents import paragraphs as signs
from embedflow.corpus.documents.bibliography import references_among
from embedflow.corpus.documents.paragraphs import Paragraph, paragraphs_of
from embedflow.corpus.documents.parts import NO_ABSTRACT, Parts, parts_of
from embedflow.corpus.documents.plain import plain_lines
from embedflow.corpus.documents.tex import Project
from embedflow.corpus.readers import tables
from embedflow.corpus.readers.formats import reader_for
from embedflow.corpus.readers.sheets import sheets
from embedflow.corpus.readers.source import (
    OLE_MARK,
    ZIP_FAULTS,
    ZIP_MARK,
    NotArticles,
    Source,
    Unreadable,
)
from embedflow.corpus.references import MOST_CHARACTERS, typed_references
from embedflow.errors import InputError
from embedflow.settings.model import CorpusSettings

MOST_BYTES = 100_000_000
"""Of a document, and of what is unpacked from an archive."""
MOST_PACKED_FILES = 2_000
MOST_TEXT = 3_000_000

Kind = Literal["word", "pdf", "latex", "text", "archive", "locked", "other program"]

_OTHER_PROGRAMS = (".doc", ".odt", ".rtf", ".pages")
_TEXT = (".txt", ".text", ".md", ".markdown", "")
_PACKED = (".tex", ".ltx", ".bib", ".bbl", ".docx", ".pdf")
_TEX_FILES = (".tex", ".bib", ".bbl", ".bst", ".cls", ".sty", ".aux", ".blg", ".out", ".eps")
_PART = "taken for a part of a LaTeX manuscript"
_NO_MANUSCRIPT = "no manuscript: it has neither an abstract nor references"
_TEX_SOURCE = re.compile(
    r"^[^%\n]{0,200}\\(?:documentclass|documentstyle|begin\s?\{document\})", re.M
)
_TEX_PART = re.compile(r"\\documentclass(?:\[[^\]]{0,200}\])?\{(?:standalone|subfiles)\}")


@dataclass(frozen=True)
class Document:
    path: Path
    name: str
    record: int = 1
    """Its number in an archive."""
    parts: Parts = field(default_factory=Parts)
    fault: str | None = None


def sorted_out(found: Discovery, settings: CorpusSettings) -> tuple[list[Document], Discovery]:
    """The manuscripts among the files, read; and the rest, for the readers of records.

    What belongs to a LaTeX manuscript is neither.
    """
    kinds = {path: _kind(Source(path, settings.encoding), settings) for path in found.files}
    projects = {
        path: Project(path, path.parent, settings.encoding)
        for path, kind in kinds.items()
        if kind == "latex" and (path in found.named or _is_main(path))
    }
    documents = [_read(path, "latex", settings, project) for path, project in projects.items()]
    used = {path for p in projects.values() for path in p.used - {p.main.resolve()}}
    documents = [each for each in documents if each.path.resolve() not in used]
    rest, passed_over = [], [p for p in found.passed_over if not _within(p[0], projects)]
    for path, kind in kinds.items():
        is_named, is_beside_latex = path in found.named, _within(path, projects)
        if path in projects or path.resolve() in used:
            continue
        is_compiled = kind == "pdf" and path.with_suffix(".tex") in projects
        is_part = is_compiled or path.suffix.lower() in _TEX_FILES
        if is_beside_latex and not is_named and (is_part or kind not in ("word", "pdf")):
            passed_over += [] if is_part else [(path, _PART)]
        elif kind is None:
            rest.append(path)
        elif kind == "latex":
            passed_over.append((path, _PART))
        elif kind == "archive":
            documents += _unpacked(path, settings)
        elif _is_manuscript(document := _read(path, kind, settings), is_beside_latex) or is_named:
            documents.append(document)
        else:
            passed_over.append((path, _PART if is_beside_latex else _NO_MANUSCRIPT))
    return _named_apart(documents), replace(found, files=rest, passed_over=passed_over)


def references_in(path: Path) -> list[str]:
    """From a list of them in any format, or from a whole manuscript."""
    source, settings = Source(path.expanduser()), CorpusSettings()
    try:
        kind = _kind(source, settings)
        if kind in (None, "text") or (kind == "latex" and not _is_main(source.path)):
            if source.head and source.encoding is None:
                raise Unreadable("this is not text. Give Word, PDF, plain text, BibTeX or RIS")
            with source.text() as file:
                text = file.read(MOST_CHARACTERS + 1)
            is_manuscript = any(map(signs.REFERENCES.fullmatch, text.strip().splitlines()[1:]))
            if not is_manuscript or len(text) > MOST_CHARACTERS:
                return typed_references(text)
        if kind in ("latex", "archive"):
            documents, _ = sorted_out(discover([source.path]), settings)
            if documents[0].fault:
                raise Unreadable(documents[0].fault)
            return documents[0].parts.references
        return references_among(_paragraphs(source, kind or "text")[0], are_all=True)
    except Unreadable as error:
        raise InputError(f"{path}: {error}.") from None


def _named_apart(documents: list[Document]) -> list[Document]:
    """Each submission's folder may have a main.tex."""
    counts = Counter(each.name for each in documents)
    return [
        replace(each, name=f"{each.path.parent.name}/{each.name}")
        if counts[each.name] > 1
        else each
        for each in documents
    ]


def _within(path: Path, projects: dict[Path, Project]) -> bool:
    return any(path.is_relative_to(main.parent) for main in projects)


def _is_manuscript(document: Document, is_beside_latex: bool) -> bool:
    """A folder may hold figures and letters too."""
    if document.fault:
        return not is_beside_latex
    doubts = document.parts.doubts
    return bool(document.parts.references) or not any("abstract" in doubt for doubt in doubts)


def _is_main(path: Path) -> bool:
    try:
        opening = Source(path).opening
    except Unreadable:
        return True  # so that reading it says why
    return bool(_TEX_SOURCE.search(opening)) and not _TEX_PART.search(opening)


def _kind(source: Source, settings: CorpusSettings) -> Kind | None:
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


def _read(
    path: Path, kind: Kind, settings: CorpusSettings, project: Project | None = None
) -> Document:
    try:
        if project:
            from embedflow.corpus.documents.latex import latex_parts

            _check_size(path)
            parts = latex_parts(project)
        else:
            parts = parts_of(*_paragraphs(Source(path, settings.encoding), kind))
        if not parts.title and NO_ABSTRACT in parts.doubts:
            raise Unreadable("neither a title nor an abstract was found in it. Paste them instead")
    except (Unreadable, InputError) as error:
        return Document(path, path.name, fault=str(error).rstrip("."))
    return Document(path, path.name, parts=parts)


def _check_size(path: Path) -> None:
    if (size := path.stat().st_size) > MOST_BYTES:
        raise Unreadable(
            f"it has {size / 10**6:,.0f} MB, and at most {MOST_BYTES // 10**6} MB are read. Save "
            "it without its figures"
        )


def _paragraphs(source: Source, kind: Kind) -> tuple[list[Paragraph], str]:
    """With the title that the file's properties state. Each library is imported when needed."""
    _check_size(source.path)
    if kind == "locked":
        raise Unreadable("the Word file is encrypted. Save a copy without its password")
    if kind == "other program":
        raise Unreadable(f"{source.path.suffix} files are not read. Save it as .docx or PDF")
    if kind == "pdf":
        from embedflow.corpus.documents.pdf import pdf_lines

        lines, title = pdf_lines(source.path)
        return paragraphs_of(lines), title
    if kind == "word":
        from embedflow.corpus.documents.word import word_lines

        return paragraphs_of(word_lines(source.path)), ""
    with source.text() as file:
        text = file.read(MOST_TEXT + 1)
    if len(text) > MOST_TEXT:
        raise Unreadable(f"it has over {MOST_TEXT:,} characters. Give the manuscript alone")
    return paragraphs_of(plain_lines(text)), ""


def _unpacked(path: Path, settings: CorpusSettings) -> list[Document]:
    with TemporaryDirectory() as folder:
        try:
            files = list(_extracted(path, Path(folder)))
        except Unreadable as error:
            return [Document(path, path.name, fault=str(error))]
        # Its figures, and the records that its BibTeX files hold, are no manuscripts.
        mains = [
            each for each in files if each.suffix.lower() in (".tex", ".ltx") and _is_main(each)
        ]
        projects = [Project(main, Path(folder), settings.encoding) for main in mains]
        found = [_read(each.main, "latex", settings, each) for each in projects]
        for each in [] if mains else files:
            if (kind := _kind(Source(each), settings)) in ("word", "pdf", "locked"):
                found.append(_read(each, kind, settings))
    found = [each for each in found if _is_manuscript(each, False)] or found[:1]
    if not found:
        return [Document(path, path.name, fault="no .tex file in it has \\documentclass")]
    return [
        replace(
            each, path=path, record=n, name=f"{path.name}/{each.name}" if found[1:] else path.name
        )
        for n, each in enumerate(found, start=1)
    ]


def _extracted(path: Path, folder: Path) -> Iterator[Path]:
    try:
        with zipfile.ZipFile(path) as archive:
            members = [m for m in archive.infolist() if _is_wanted(m.filename)]
            if any(m.filename.lower().endswith(".tex") for m in members):
                members = [m for m in members if not m.filename.lower().endswith((".pdf", ".docx"))]
            if len(members) > MOST_PACKED_FILES or sum(m.file_size for m in members) > MOST_BYTES:
                raise Unreadable(
                    f"it unpacks to over {MOST_BYTES // 10**6} MB or {MOST_PACKED_FILES:,} "
                    "documents. Unpack it yourself if you trust it"
                )
            if any(member.flag_bits & 1 for member in members):
                raise Unreadable("the archive is encrypted. Unpack it first")
            # `extract` keeps every name within the folder, and makes no links.
            yield from (Path(archive.extract(member, folder)) for member in members)
    except (*ZIP_FAULTS, OSError) as error:
        raise Unreadable(f"the archive is damaged ({error})") from error


def _is_wanted(name: str) -> bool:
    return name.lower().endswith(_PACKED) and is_seen(name)
