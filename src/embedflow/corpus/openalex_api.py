"""Pages of works from the OpenAlex API, with its rules on keys, pace and limits."""

import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from time import sleep
from typing import Any
from urllib.parse import quote_plus

import httpx

from embedflow.errors import InputError
from embedflow.proxies import proxy_for

KEY_VARIABLE = "OPENALEX_API_KEY"
PAGE_SIZE = 100
WAITS = (1, 2, 4, 8, 16, 32)
"""Seconds before each further attempt."""

_FIELDS = (
    "id,doi,title,publication_year,type,is_retracted,primary_location,keywords,"
    "abstract_inverted_index"
)
_LONGEST_WAIT = 60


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
