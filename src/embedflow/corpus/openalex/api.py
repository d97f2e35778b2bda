"""Calls to OpenAlex: the key, the allowance, retries, and pages that are checked to be whole."""

import logging
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from time import sleep
from typing import Any
from urllib.parse import quote_plus

import httpx

from embedflow.errors import InputError
from embedflow.proxies import proxy_for

KEY_VARIABLE = "OPENALEX_API_KEY"
PAGE_SIZE = 100
"""Also the most values that one filter takes."""
GROUPS_PER_PAGE = 200
LARGEST_SAMPLE = 10_000
FIRST_CURSOR = "*"
WAITS = (1, 2, 4, 8, 16, 32)
"""Seconds before each further attempt."""

_FREE_CALLS, _KEYLESS_CALLS = 10_000, 1_000
_SEARCH_PRICE = 10
_LONGEST_WAIT = 60
_DRIFT = 0.01
"""The share of a long list that may change while it is read."""

Entity = dict[str, Any]
Query = Mapping[str, str]


class DailyLimit(Exception):
    """The day's allowance is spent."""


class BadRequest(InputError):
    """The service refused the query or its cursor."""


class _Short(Exception):
    """A query that runs out of time returns what it has, with no sign but the count."""


@dataclass(frozen=True)
class Page:
    results: list[Entity]
    count: int
    """On all pages."""
    next_cursor: str | None


class Api:
    def __init__(self, client: httpx.Client, after_call: Callable[[], None]) -> None:
        self._client, self._after_call = client, after_call
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        self.allowance = self.remaining = _FREE_CALLS if self._key else _KEYLESS_CALLS
        """In list calls, as the service last told."""

    @property
    def has_key(self) -> bool:
        return bool(self._key)

    def page(self, entities: str, query: Query, number: int = 1) -> Page:
        return self._page(entities, {**query, "page": str(number)}, (number - 1) * PAGE_SIZE, 0)

    def page_at(self, entities: str, query: Query, cursor: str, seen: int) -> Page:
        return self._page(entities, {**query, "cursor": cursor}, seen, _DRIFT)

    def all(self, entities: str, query: Query) -> Iterator[Entity]:
        """Of a short list. Numbered pages need no key, as a cursor does."""
        for number in count(1):
            page = self.page(entities, query, number)
            yield from page.results
            if number * PAGE_SIZE >= page.count:
                return

    def with_any(self, entities: str, key: str, values: Sequence[str], fields: str) -> list[Entity]:
        queries = ({"filter": f"{key}:{some}", "select": fields} for some in alternatives(values))
        return [entity for query in queries for entity in self.all(entities, query)]

    def work(self, id_: str, fields: str) -> Entity | None:
        """None if it was deleted, or merged into another. The call is free."""
        return self._get(f"works/{id_}", {"select": fields}, dict, may_be_gone=True)

    def counts(self, query: Query, by: str) -> tuple[dict[str, int], int]:
        """The works in the largest groups, and in all. Each work must be in some group."""

        def read(body: Entity) -> tuple[dict[str, int], int]:
            groups, total = _groups(body), body["meta"]["count"]
            if len(groups) < GROUPS_PER_PAGE and (problem := _shortfall(groups, total)):
                raise _Short(problem)
            return groups, total

        return self._get("works", {**query, **_grouped(by)}, read)

    def all_counts(self, query: Query, by: str, total: int) -> dict[str, int]:
        """Of every group. It needs a key."""

        def read(body: Entity) -> tuple[dict[str, int], str | None]:
            groups = _groups(body)
            return groups, body["meta"].get("next_cursor") if groups else None

        found, cursor = dict[str, int](), FIRST_CURSOR
        while cursor:
            groups, cursor = self._get("works", {**query, **_grouped(by), "cursor": cursor}, read)
            found |= groups
        if problem := _shortfall(found, total):
            raise InputError(f"OpenAlex ran out of time ({problem}). Run the same command again.")
        return found

    def without_key(self, text: str) -> str:
        for spelling in filter(None, (self._key, quote_plus(self._key))):
            text = text.replace(spelling, "***")
        return text

    def _page(self, entities: str, query: Query, before: int, slack: float) -> Page:
        def read(body: Entity) -> Page:
            page = Page(body["results"], body["meta"]["count"], body["meta"].get("next_cursor"))
            reached = before + len(page.results)
            if len(page.results) < PAGE_SIZE and reached < page.count * (1 - slack):
                raise _Short(f"its list stopped at {reached:,} of {page.count:,}")
            return page

        return self._get(entities, {**query, "per_page": str(PAGE_SIZE)}, read)

    def _get(
        self,
        path: str,
        query: Query,
        read: Callable[[Entity], object],
        *,
        may_be_gone: bool = False,
    ) -> Any:
        parameters = {**query, "api_key": self._key} if self._key else query
        for wait in (*WAITS, None):
            pause = wait or 0
            try:
                response = self._client.get(path, params=parameters)
                self.allowance = _header(response, "X-RateLimit-Limit", self.allowance)
                self.remaining = _header(response, "X-RateLimit-Remaining", self.remaining)
                if may_be_gone and response.status_code in (301, 404):
                    return None
                if response.is_success:
                    answer = read(response.json())
                    break
                problem = self._retry_reason(response)
                pause = max(pause, _header(response, "Retry-After", 0))
            except _Short as short:
                problem = str(short)
            except (httpx.HTTPError, ValueError, KeyError, TypeError) as error:
                problem = self.without_key(f"{type(error).__name__}: {error}")
            if wait is None:
                raise InputError(
                    f"OpenAlex failed {len(WAITS) + 1} times ({problem}). What was fetched is "
                    "kept; run the same command to go on."
                )
            sleep(min(pause, _LONGEST_WAIT))
        self._after_call()
        return answer

    def _retry_reason(self, response: httpx.Response) -> str:
        """Raises where another attempt cannot help."""
        status = response.status_code
        problem = f"HTTP {status}: {self.without_key(response.text)[:300]}"
        # This has come as a 429 and as a 403.
        if status in (403, 429) and "plan upgrade" in response.text.lower():
            raise InputError(
                f"This filter needs a paid plan of OpenAlex ({problem}). Leave it out: repeating "
                "a fetch finds new and corrected works without it."
            )
        # A 429 with a short wait is about pace.
        if status == 429 and _header(response, "Retry-After", 0) > _LONGEST_WAIT:
            more = "" if self._key else f" A free key in {KEY_VARIABLE} gives ten times as much."
            raise DailyLimit(
                "OpenAlex's daily limit is reached. Run the same command after midnight UTC to go "
                f"on.{more}"
            )
        if status == 401:
            raise InputError(f"OpenAlex needs a valid key in {KEY_VARIABLE} ({problem}).")
        if status == 403:
            raise InputError(f"OpenAlex gives no access ({problem}).")
        if status != 429 and status < 500:
            raise BadRequest(f"OpenAlex refused the query ({problem}).")
        return problem


@contextmanager
def connect(url: str, after_call: Callable[[], None]) -> Iterator[Api]:
    transport = httpx.HTTPTransport(proxy=proxy_for(url))
    headers = {"User-Agent": "embedflow"}
    # Redirects are not followed, so the key reaches no other host.
    with httpx.Client(base_url=url, timeout=60, headers=headers, transport=transport) as client:
        api = Api(client, after_call)

        def hide_key(record: logging.LogRecord) -> bool:
            record.msg, record.args = api.without_key(record.getMessage()), None
            return True

        logger = logging.getLogger("httpx")  # it logs each URL
        logger.addFilter(hide_key)
        try:
            yield api
        finally:
            logger.removeFilter(hide_key)


def short_id(url: str) -> str:
    return url.rpartition("/")[2]


def alternatives(values: Sequence[str]) -> Iterator[str]:
    """The values as filters take them."""
    return ("|".join(values[i : i + PAGE_SIZE]) for i in range(0, len(values), PAGE_SIZE))


def narrowed(query: Query, *filters: str) -> dict[str, str]:
    joined = ",".join(filter(None, [*filters, query.get("filter")]))
    return {name: value for name, value in {**query, "filter": joined}.items() if value}


def price(query: Query) -> int:
    """Of a page, in list calls."""
    return _SEARCH_PRICE if "search" in query or ".search" in query.get("filter", "") else 1


def _grouped(by: str) -> dict[str, str]:
    return {"group_by": by, "per_page": str(GROUPS_PER_PAGE)}


def _groups(body: Entity) -> dict[str, int]:
    return {short_id(str(group["key"])): group["count"] for group in body["group_by"]}


def _shortfall(groups: Mapping[str, int], total: int) -> str | None:
    counted = sum(groups.values())
    return f"it counted {counted:,} of {total:,} works" if counted < total * (1 - _DRIFT) else None


def _header(response: httpx.Response, name: str, default: int) -> int:
    value = response.headers.get(name, "")
    return int(value) if value.isdecimal() else default
