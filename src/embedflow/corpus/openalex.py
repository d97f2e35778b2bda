"""Works from OpenAlex into a folder that only grows, so that a rerun reads only new files."""

import gzip
import json
import zlib
from collections.abc import Callable
from dataclasses import asdict, dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from embedflow.corpus.openalex_api import Api, BadRequest, DailyLimit, connect
from embedflow.errors import InputError
from embedflow.files import read_json, replaced, write_json
from embedflow.settings.fetch import OpenAlexSettings

WORKS_PER_FILE = 5_000
_ISSNS_PER_FILTER = 100
_START = "*"

Progress = Callable[[int, int], None]
"""Told the works that the query has so far, and how many it will have."""


@dataclass(frozen=True)
class Fetched:
    folder: Path
    new: int
    total: int
    """In the folder, from any query."""
    stopped: str | None
    """Why there is more to fetch, if there is."""


@dataclass
class _Position:
    """How far a pass over a query's results has come."""

    query: int = 0
    cursor: str = _START
    seen: int = 0


def fetch(settings: OpenAlexSettings, progress: Progress | None = None) -> Fetched:
    """Go on from where the last fetch stopped, or else look through the results for new works."""
    if not settings.is_set:
        raise InputError("Say what to fetch: ISSNs, years, a search or a filter.")
    folder = settings.folder.expanduser().absolute()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".fetch.lock", timeout=0), connect(settings.url) as api:
            return _Fetch(folder, _queries(settings), settings.limit).run(api, progress)
    except Timeout:
        raise InputError(f"Another fetch is writing to {folder}.") from None
    except OSError as error:
        raise InputError(f"{folder} cannot be written: {error.strerror or error}.") from error


def _queries(settings: OpenAlexSettings) -> list[dict[str, str]]:
    """One query for each hundred ISSNs, which is the most that a filter takes."""
    filters = [settings.filter] if settings.filter else []
    if settings.years:
        first, dash, last = settings.years.partition("-")
        if first:
            filters.append(f"from_publication_date:{first}-01-01")
        if last or not dash:
            filters.append(f"to_publication_date:{last or first}-12-31")
    issns = settings.issns
    by_journal = [
        ["primary_location.source.issn:" + "|".join(issns[start : start + _ISSNS_PER_FILTER])]
        for start in range(0, len(issns), _ISSNS_PER_FILTER)
    ]
    queries = [
        {"filter": ",".join([*journals, *filters]), "search": settings.search}
        for journals in by_journal or [[]]
    ]
    return [{name: value for name, value in query.items() if value} for query in queries]


class _Fetch:
    def __init__(self, folder: Path, queries: list[dict[str, str]], limit: int) -> None:
        self._folder, self._queries, self._limit = folder, queries, limit
        name = sha256(json.dumps(queries).encode()).hexdigest()[:12]
        self._prefix = f"works-{name}-"
        self._state = folder / f".position-{name}.json"
        self._waiting: list[dict[str, Any]] = []
        # The files say which works are here, so that a crash can never cause a repeat.
        self._known: set[str] = set()
        self._own = 0
        for path in folder.glob("works-*.jsonl.gz"):
            ids = _ids_in(path)
            self._known.update(ids)
            self._own += len(ids) * path.name.startswith(self._prefix)
        self._position = _Position()
        saved = read_json(self._state)
        if saved and saved.pop("works") <= self._own:  # otherwise files were deleted since
            self._position = _Position(**saved)

    def run(self, api: Api, progress: Progress | None) -> Fetched:
        before = len(self._known)
        try:
            stopped = self._page_through(api, progress)
        except DailyLimit as limit:
            stopped = str(limit)
        finally:
            self._save()
        return Fetched(self._folder, len(self._known) - before, len(self._known), stopped)

    def _page_through(self, api: Api, progress: Progress | None) -> str | None:
        may_be_stale = self._position.cursor != _START
        while self._position.query < len(self._queries):
            at = self._position
            if self._own >= self._limit:
                return f"The limit of {self._limit:,} works is reached. Raise it to fetch more."
            try:
                page = api.page(self._queries[at.query], at.cursor)
            except BadRequest:
                if not may_be_stale:
                    raise
                self._position, may_be_stale = _Position(at.query), False
                continue
            may_be_stale = False
            fresh = list({w["id"]: w for w in page.works if w["id"] not in self._known}.values())
            taken = fresh[: self._limit - self._own]
            self._waiting += taken
            self._known.update(work["id"] for work in taken)
            self._own += len(taken)
            seen = at.seen + len(page.works)
            if len(taken) == len(fresh):  # a page that the limit cut is asked for again
                goes_on = page.works and page.next_cursor not in (None, at.cursor)
                following = _Position(at.query, page.next_cursor or _START, seen)
                self._position = following if goes_on else _Position(at.query + 1)
            if len(self._waiting) >= WORKS_PER_FILE:
                self._save()
            if progress:
                progress(self._own, min(self._limit, self._own + max(0, page.matches - seen)))
        self._position = _Position()
        return None

    def _save(self) -> None:
        """The works first and then the position, so that a crash between them loses nothing."""
        if self._waiting:
            lines = "".join(json.dumps(work) + "\n" for work in self._waiting).encode()
            name = f"{self._prefix}{sha256(lines).hexdigest()[:12]}.jsonl.gz"
            with replaced(self._folder / name) as path:
                path.write_bytes(gzip.compress(lines, compresslevel=6, mtime=0))
            self._waiting = []
        write_json(self._state, {**asdict(self._position), "works": self._own})


def _ids_in(path: Path) -> list[str]:
    try:
        with gzip.open(path) as file:
            return [json.loads(line)["id"] for line in file]
    except (gzip.BadGzipFile, zlib.error, EOFError, ValueError, KeyError) as error:
        raise InputError(
            f"{path} is damaged. Delete it, and its works are fetched again."
        ) from error
