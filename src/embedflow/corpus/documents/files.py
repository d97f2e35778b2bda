"""The manuscripts among a question's files, and what is read from each."""

import zipfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from embedflow.corpus.discovery import Discovery, discover, is_seen
from embedflow.corpus.documents import paragraphs as signs
from embedflow.corpus.documents.bibliography import references_among
from embedflow.corpus.documents.kinds import Kind, is_main, kind_of
from embedflow.corpus.documents.paragraphs import Paragraph, paragraphs_of
from embedflow.corpus.documents.parts import NO_ABSTRACT, Parts, parts_of
from embedflow.corpus.documents.plain import plain_lines
from embedflow.corpus.documents.tex import Project
from embedflow.corpus.readers.source import (
    ZIP_FAULTS,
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


_PACKED = (".tex", ".ltx", ".bib", ".bbl", ".docx", ".pdf")
_TEX_FILES = (".tex", ".bib", ".bbl", ".bst", ".cls", ".sty", ".aux", ".blg", ".out", ".eps")
_PART = "taken for a part of a LaTeX manuscript"
_NO_MANUSCRIPT = "no manuscript: it has neither an abstract nor references"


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
    kinds = {path: kind_of(Source(path, settings.encoding), settings) for path in found.files}
    projects = {
        path: Project(path, path.parent, settings.encoding)
        for path, kind in kinds.items()
        if kind == "latex" and (path in found.named or is_main(path))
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
        kind = kind_of(source, settings)
        if kind in (None, "text") or (kind == "latex" and not is_main(source.path)):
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
            each for each in files if each.suffix.lower() in (".tex", ".ltx") and is_main(each)
        ]
        projects = [Project(main, Path(folder), settings.encoding) for main in mains]
        found = [_read(each.main, "latex", settings, each) for each in projects]
        for each in [] if mains else files:
            if (kind := kind_of(Source(each), settings)) in ("word", "pdf", "locked"):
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
