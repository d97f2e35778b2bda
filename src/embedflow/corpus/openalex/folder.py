"""A fetched folder: files of works, each work in one, and the journals' facts and sizes."""

import csv
import gzip
import json
import zlib
from collections.abc import Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from embedflow.corpus.discovery import JOURNAL_FACTS, JOURNAL_SIZES
from embedflow.corpus.openalex.api import Entity, short_id
from embedflow.errors import InputError
from embedflow.files import replaced
from embedflow.spreadsheet import write_rows

WORKS_PER_FILE = 5_000
WORK_FIELDS = (
    "id,doi,title,publication_year,type,language,is_retracted,primary_location,keywords,"
    "abstract_inverted_index,referenced_works,created_date"
)
"""Without `updated_date`, which changes with every citation and would change every file."""

_SIZE_COLUMNS = ("source", "journal", "issn", "year", "articles")


class Held(NamedTuple):
    year: str
    created: str
    has_abstract: bool


class Folder:
    """The files alone say which works are here, so that a crash can never cause a repeat."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.held: dict[str, Held] = {}
        self._waiting: list[Entity] = []
        for name in self.files():
            self._note(self.read(name))

    @property
    def has_a_file_waiting(self) -> bool:
        return len(self._waiting) >= WORKS_PER_FILE

    def files(self) -> list[str]:
        return sorted(path.name for path in self.path.glob("works-*.jsonl.gz"))

    def read(self, name: str) -> list[Entity]:
        try:
            with gzip.open(self.path / name) as file:
                return [work for work in map(json.loads, file) if work["id"]]
        except (gzip.BadGzipFile, zlib.error, EOFError, ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{self.path / name} is damaged. Delete it, and its works are fetched again."
            ) from error

    def add(self, work: Entity) -> None:
        if short_id(work["id"]) not in self.held:
            self._waiting.append(work)
            self._note([work])

    def flush(self) -> None:
        if self._waiting:
            lines = _lines(self._waiting)
            self._write(f"works-{sha256(lines).hexdigest()[:16]}.jsonl.gz", lines)
            self._waiting = []

    def replace(self, name: str, before: Sequence[Entity], works: Sequence[Entity]) -> None:
        if works:
            self._write(name, _lines(works))
        else:
            (self.path / name).unlink()
        for work in before:
            self.held.pop(short_id(work["id"]), None)
        self._note(works)

    def describe_journals(
        self, sources: Mapping[str, Entity], sizes: Mapping[str, Mapping[str, int]]
    ) -> None:
        """What other fetches into this folder wrote stays, for other journals and other years."""
        if not sources:
            return
        facts, counts = (
            self.path / f"openalex{JOURNAL_FACTS}jsonl",
            self.path / f"openalex{JOURNAL_SIZES}csv",
        )
        try:
            earlier = map(json.loads, _text_lines(facts))
            known = {short_id(source["id"]): source for source in earlier} | dict(sources)
            rows = csv.DictReader(_text_lines(counts))
            articles = {(row["source"], row["year"]): int(row["articles"]) for row in rows}
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{facts} or {counts.name} was edited or damaged. Delete both, and fetch again."
            ) from error
        articles |= {(s, year): n for s, by_year in sizes.items() for year, n in by_year.items()}
        with replaced(facts) as path:
            path.write_bytes(_lines([known[source] for source in sorted(known)]))
        table = [
            (s, known[s]["display_name"], "; ".join(known[s]["issn"] or ()), year, count)
            for (s, year), count in sorted(articles.items())
            if s in known
        ]
        with replaced(counts) as path:
            write_rows([_SIZE_COLUMNS, *table], path)

    def _note(self, works: Sequence[Entity]) -> None:
        for work in works:
            self.held[short_id(work["id"])] = Held(
                str(work.get("publication_year")),
                work.get("created_date") or "",
                bool(work.get("abstract_inverted_index")),
            )

    def _write(self, name: str, lines: bytes) -> None:
        with replaced(self.path / name) as path:
            path.write_bytes(gzip.compress(lines, compresslevel=6, mtime=0))


def _lines(entities: Sequence[Entity]) -> bytes:
    return "".join(json.dumps(entity) + "\n" for entity in entities).encode()


def _text_lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8-sig").splitlines() if path.exists() else []
