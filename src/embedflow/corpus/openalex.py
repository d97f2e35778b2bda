"""Works from the OpenAlex API into a folder that only grows, so that a rerun reads only the new."""

import gzip
import json
import logging
import os
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from hashlib import sha256
from pathlib import Path
from time import sleep
from typing import Any
from urllib.parse import quote_plus

import httpx
from filelock import FileLock, Timeout

from embedflow.errors import InputError
from embedflow.files import read_json, replaced, write_json
from embedflow.proxies import proxy_for
from embedflow.settings.model import OpenAlexSettings

KEY_VARIABLE = "OPENALEX_API_KEY"
PAGE_SIZE = 100
WAITS = (1, 2, 4, 8, 16, 32)
"""Seconds before each further attempt."""

_FIELDS = (
    "id,doi,title,publication_year,type,is_retracted,primary_location,keywords,"
    "abstract_inverted_index"
)
_LONGEST_WAIT = 60

WORKS_PER_FILE = 5_000
_ISSNS_PER_FILTER = 100
_START = "*"

Progress = Callable[[int, int], None]
"""Told the works that the query has so far, and how many it will have."""


class DailyLimit(Exception):
    """The day's allowance is spent."""


class BadRequest(InputError):
    """The service refused the query or its cursor."""


@dataclass(frozen=True)
class Page:
    works: list[dict[str, Any]]
    matches: int
    next_cursor: str | None


class Api:
    def __init__(self, client: httpx.Client) -> None:
        self._client = client
        self._key = os.environ.get(KEY_VARIABLE, "").strip()

    def page(self, query: Mapping[str, str], cursor: str) -> Page:
        parameters = {**query, "select": _FIELDS, "per_page": str(PAGE_SIZE), "cursor": cursor}
        if self._key:
            parameters["api_key"] = self._key
        for wait in (*WAITS, None):
            pause = wait or 0
            try:
                response = self._client.get("works", params=parameters)
                if response.is_success:
                    body = response.json()
                    meta = body["meta"]
                    return Page(body["results"], meta["count"], meta.get("next_cursor"))
                problem = self._retry_reason(response)
                pause = max(pause, _retry_after(response) or 0)
            except (httpx.HTTPError, ValueError, KeyError, TypeError) as error:
                problem = self.without_key(f"{type(error).__name__}: {error}")
            if wait is not None:
                sleep(pause)
        raise InputError(
            f"OpenAlex failed {len(WAITS) + 1} times ({problem}). What was fetched is kept; "
            "run the same command to go on."
        )

    def without_key(self, text: str) -> str:
        for spelling in filter(None, (self._key, quote_plus(self._key))):
            text = text.replace(spelling, "***")
        return text

    def _retry_reason(self, response: httpx.Response) -> str:
        """Raises where another attempt cannot help."""
        status = response.status_code
        problem = f"HTTP {status}: {self.without_key(response.text)[:300]}"
        # 429 with a short Retry-After is about pace, not the day's allowance.
        if status == 429 and _retry_after(response) is None:
            more = "" if self._key else f" A free key in {KEY_VARIABLE} raises it."
            raise DailyLimit(
                "OpenAlex's daily limit is reached. Run the same command tomorrow to go on." + more
            )
        if status == 401:
            raise InputError(f"OpenAlex needs a valid key in {KEY_VARIABLE} ({problem}).")
        if status not in (403, 429) and status < 500:
            raise BadRequest(f"OpenAlex refused the query ({problem}).")
        return problem


@contextmanager
def connect(url: str) -> Iterator[Api]:
    transport = httpx.HTTPTransport(proxy=proxy_for(url))
    headers = {"User-Agent": "embedflow"}
    # Redirects are not followed, so the key reaches no other host.
    with httpx.Client(base_url=url, timeout=60, headers=headers, transport=transport) as client:
        api = Api(client)

        def hide_key(record: logging.LogRecord) -> bool:
            record.msg, record.args = api.without_key(record.getMessage()), None
            return True

        logger = logging.getLogger("httpx")  # it logs each URL
        logger.addFilter(hide_key)
        try:
            yield api
        finally:
            logger.removeFilter(hide_key)


def _retry_after(response: httpx.Response) -> int | None:
    seconds = response.headers.get("Retry-After", "")
    return int(seconds) if seconds.isdecimal() and int(seconds) <= _LONGEST_WAIT else None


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
