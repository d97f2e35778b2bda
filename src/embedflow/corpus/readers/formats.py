"""The table of readers, and the choice between them by a file's content."""

import re
import shutil
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from embedflow.corpus.discovery import DOCUMENTS, is_seen
from embedflow.corpus.readers import bibtex, json_records, parquet, tables, tagged, xml_records
from embedflow.corpus.readers.layouts import Columns
from embedflow.corpus.readers.records import Record
from embedflow.corpus.readers.sheets import WORKBOOK_MARKS
from embedflow.corpus.readers.source import (
    ZIP_FAULTS,
    ZIP_MARK,
    NotArticles,
    Source,
    Unreadable,
)

Reader = Callable[[Source, Columns], Iterator[Record]]

ARCHIVE_FILES = 50_000
ARCHIVE_BYTES = 20_000_000_000
ARCHIVE_GROWTH = 200
"""How many times its own size an archive may unpack to, past 100 MB. Text packs to a tenth."""
_SIGNS_WITHIN = 30_000

_BY_FIRST_BYTES: list[tuple[bytes | tuple[bytes, ...], Reader]] = [
    (parquet.MARK, parquet.read),
    (WORKBOOK_MARKS, tables.read),
]
_BY_OPENING_TEXT: list[tuple[Callable[[str], object], Reader]] = [
    (json_records.SIGN.match, json_records.read),
    (xml_records.record_tags, xml_records.read),
    *((dialect.is_in, dialect.read) for dialect in tagged.DIALECTS),
    (bibtex.SIGN.search, bibtex.read),
]
# What each is, and the export to choose instead.
_NOT_READ = {
    r"\AScopus\s*\n\s*EXPORT DATE": ("Scopus's plain text", "CSV or RIS"),
    r"\A\s*1[.:] .{0,3000}?\sPMID: [0-9]": (
        "PubMed's summary or abstract text",
        "the format PubMed",
    ),
    r"^<1[^>\n]{0,80}>\s*\n(?:VN|UI|Unique Identifier|Accession Number|Database)": (
        "Ovid's text",
        "RIS",
    ),
    r"^_{20,}\s*\n.*^ProQuest document ID:": ("ProQuest's text", "RIS"),
    r"^RECORD 1\s*\n\s*TITLE": ("Embase's plain text", "RIS or CSV"),
    r"^(?:SrcDatabase-来源库|Title-题名):": ("CNKI's custom text", "NoteExpress or RefWorks"),
    r"\A\s*\{\\rtf": ("a bibliography in Rich Text", "RIS or BibTeX"),
    r"<rdf:RDF": ("RDF", "RIS or CSL JSON"),
    r"<mods(?:Collection)?[\s>]": ("MODS", "RIS or BibTeX"),
    r"loc\.gov/MARC21|^=LDR  ": ("MARC", "RIS"),
    r"<b:Sources": ("Word's list of sources", "RIS or BibTeX"),
}
_GUESSED = (
    "Text that is not Unicode was read as Windows-1252. If letters with accents look wrong, save "
    "the file as UTF-8, or set corpus.encoding."
)
_LIBRARIES = {".enl": "EndNote", ".enlx": "EndNote", ".ctv6": "Citavi"}


def records_in(source: Source, columns: Columns, notes: list[str]) -> Iterator[Record]:
    """Of a file, or of each file in an archive. Strays and doubts are added to `notes`."""
    if program := _LIBRARIES.get(source.path.suffix.lower()):
        raise NotArticles(f"it is {program}'s own library. Export from it as RIS instead")
    if not is_archive(source):
        yield from _records(source, columns, notes)
        return
    found, strays = False, []
    for name, member in _unpacked(source):
        try:
            if member is None:
                raise NotArticles("not a file of articles")
            if is_archive(member):
                raise NotArticles("an archive within an archive: unpack it")
            yield from _records(member, columns, notes)
            found = True
        except NotArticles as error:
            strays.append(f"Passed over {name} in an archive: {error}.")
        except Unreadable as error:
            raise Unreadable(f"{name}: {error}") from error
    if not found:
        raise NotArticles("an archive with no file of articles")
    notes += strays


def _records(source: Source, columns: Columns, notes: list[str]) -> Iterator[Record]:
    reader = reader_for(source)
    yield from reader(source, columns)
    is_binary = source.head.startswith((parquet.MARK, *WORKBOOK_MARKS))
    states_its_own = reader is xml_records.read
    if not (is_binary or states_its_own) and source.may_be_garbled and _GUESSED not in notes:
        notes.append(_GUESSED)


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
        if is_shown(source.opening[:_SIGNS_WITHIN]):
            return reader
    start = source.opening.lstrip()[:20].lower()
    if start.startswith(("<!doctype html", "<html")):
        raise _something_else(source, "a web page")
    for sign, (name, instead) in _NOT_READ.items():
        if re.search(sign, source.opening[:_SIGNS_WITHIN], re.MULTILINE | re.DOTALL):
            raise NotArticles(f"it is {name}, which is not read. Export as {instead} instead")
    if start.startswith("<?xml"):
        raise NotArticles("XML, but not JATS, nor PubMed's, Europe PMC's or EndNote's")
    return tables.read


def _something_else(source: Source, what: str) -> Exception:
    """Under a name such as scopus.csv it is a download that failed."""
    if source.named_as_data:
        return Unreadable(f"it is {what}. Export or download it again")
    return NotArticles(what)


def is_archive(source: Source) -> bool:
    """Workbooks and documents are zip files too, and say what they are in a file of their own."""
    if not source.head.startswith(ZIP_MARK):
        return False
    try:
        with zipfile.ZipFile(source.path) as archive:
            names = archive.namelist()
    except zipfile.BadZipFile as error:
        if source.path.suffix.lower() == ".zip":
            raise Unreadable("the archive is damaged or cut short. Download it again") from error
        return False
    return not any(n in ("[Content_Types].xml", "mimetype") or n.startswith("xl/") for n in names)


def _unpacked(source: Source) -> Iterator[tuple[str, Source | None]]:
    """One file at a time, under a name of our own. None for one that is plainly a document."""
    with zipfile.ZipFile(source.path) as archive, TemporaryDirectory() as folder:
        members = [each for each in archive.infolist() if not each.is_dir()]
        most = min(max(ARCHIVE_GROWTH * source.path.stat().st_size, 100_000_000), ARCHIVE_BYTES)
        if len(members) > ARCHIVE_FILES or sum(each.file_size for each in members) > most:
            raise Unreadable(
                f"the archive has over {ARCHIVE_FILES:,} files, or unpacks to over {most:,} "
                "bytes. Unpack it yourself if you trust it"
            )
        for member in members:
            name = PurePosixPath(member.filename)
            if not is_seen(member.filename):
                continue
            if DOCUMENTS.fullmatch(name.name):
                yield member.filename, None
                continue
            path = Path(folder, "member" + re.sub(r"[^\w.]", "", "".join(name.suffixes[-2:]))[:20])
            try:
                with archive.open(member) as packed, path.open("wb") as file:
                    shutil.copyfileobj(packed, file)
            except ZIP_FAULTS as error:
                raise Unreadable(f"{name}: damaged or locked ({error})") from error
            yield member.filename, Source(path, source.stated_encoding)
