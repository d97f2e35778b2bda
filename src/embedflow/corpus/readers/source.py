"""An input file as bytes, text or the text of each record, with the limit on one record."""

import codecs
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, cast

import chardet

RECORD_LIMIT = 16_000_000
"""Characters. A paper with 5,000 authors takes about half of it."""
CHUNK = 1 << 20
ZIP_MARK, OLE_MARK = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)
"""What `zipfile` raises for a damaged or locked archive."""

_HEAD_BYTES = 4 << 20
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252", "cp1251", "gb18030", "cp932"]
_DATA_SUFFIXES = frozenset(
    ".csv .tsv .tab .xls .xlsx .parquet .ris .bib .nbib .ciw .enw .xml .json .jsonl .ndjson".split()  # noqa: SIM905
)


class Unreadable(Exception):
    """A damaged file. The message gives the place and the cause, but no file name."""


class NotArticles(Exception):
    """A sound file of something else."""


def too_large(place: str) -> Unreadable:
    return Unreadable(f"{place}: a record is over the limit of {RECORD_LIMIT:,} characters")


def cut_short(place: str, sign: str) -> Unreadable:
    return Unreadable(f"{place}: the file is cut short ({sign}). Export or download it again")


@dataclass(frozen=True)
class Source:
    path: Path
    stated_encoding: str | None = None

    @property
    def named_as_data(self) -> bool:
        """The name never chooses a reader. It tells a failed export from a stray document."""
        return not _DATA_SUFFIXES.isdisjoint(suffix.lower() for suffix in self.path.suffixes[-2:])

    @cached_property
    def head(self) -> bytes:
        with self.binary() as stream:
            return stream.read(_HEAD_BYTES)

    @cached_property
    def encoding(self) -> str | None:
        """None for a file that is not text."""
        return (
            self.stated_encoding
            or chardet.detect(self.head, max_bytes=_HEAD_BYTES, include_encodings=_ENCODINGS)[
                "encoding"
            ]
        )

    @property
    def may_be_garbled(self) -> bool:
        """Text in any code page that chardet is not asked about passes for Windows-1252."""
        is_guessed = not self.stated_encoding and not self.head.isascii()
        return is_guessed and codecs.lookup(self.encoding or "utf-8").name == "cp1252"

    @cached_property
    def opening(self) -> str:
        """The start of the text, with Unix line ends."""
        with io.TextIOWrapper(io.BytesIO(self.head), self.encoding, errors="replace") as text:
            return text.read(CHUNK // 4).lstrip("\ufeff")

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        try:
            with self.path.open("rb") as file:
                zipped = file.peek(2).startswith(b"\x1f\x8b")
                stream = cast(IO[bytes], gzip.GzipFile(fileobj=file)) if zipped else file
                try:
                    yield stream
                except EOFError as error:
                    raise cut_short(f"byte {file.tell():,}", "the gzip stream stops") from error
                except (gzip.BadGzipFile, zlib.error) as error:
                    raise Unreadable(f"near byte {file.tell():,}: bad gzip data") from error
        except (PermissionError, FileNotFoundError, IsADirectoryError) as error:
            raise Unreadable(f"it cannot be opened ({error.strerror})") from error

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        with self.binary() as stream:
            try:
                yield io.TextIOWrapper(stream, self.encoding)
            except UnicodeDecodeError as error:
                place = stream.tell() - len(error.object) + error.start
                raise Unreadable(
                    f"byte {place:,}: this is not {self.encoding} text, or it is cut short. Save "
                    "the file as UTF-8, or set corpus.encoding"
                ) from error


@dataclass(frozen=True, slots=True)
class Block:
    text: str
    line: int
    is_last: bool

    @property
    def place(self) -> str:
        return f"line {self.line:,}"


def blocks(source: Source, start: str, *, with_preamble: bool = False) -> Iterator[Block]:
    """The text from each line that matches `start` up to the next."""
    boundary = re.compile(rf"\n(?={start})")
    rest, line = "\n", 0
    with source.text() as text:
        while chunk := text.read(CHUNK):
            *whole, rest = boundary.split(rest + chunk.replace("\ufeff", "").replace("\xa0", " "))
            for block in whole:
                if line or with_preamble:
                    yield Block(block, line, is_last=False)
                line += block.count("\n") + 1
            if len(rest) > RECORD_LIMIT:
                raise too_large(f"line {line or 1:,}")
    if line or with_preamble:
        yield Block(rest, line, is_last=True)
