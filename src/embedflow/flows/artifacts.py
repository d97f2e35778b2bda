"""What a flow tells the Prefect UI. A server that has gone never stops the work."""

import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, cast
from uuid import UUID

import httpx
from prefect import get_client, get_run_logger
from prefect.artifacts import (
    create_markdown_artifact,
    create_progress_artifact,
    create_table_artifact,
    update_progress_artifact,
)
from prefect.client.schemas.filters import TaskRunFilter
from prefect.events.worker import EventsWorker
from prefect.exceptions import ObjectNotFound
from prefect.futures import PrefectFuture
from prefect.logging.handlers import APILogWorker

from embedflow.flows.processes import IMPORTING
from embedflow.store.runs import RunRecord

_SECONDS_BETWEEN_UPDATES = 3
_SECONDS_TO_RECORD = 10


class ProgressBar:
    """It appears once its task has run for a few seconds, and goes when the task ends.

    Left behind, the bars would bury the results among the run's artifacts.
    """

    def __init__(self, name: str) -> None:
        self._name = name
        self._artifact: UUID | None = None
        self._due = time.monotonic() + _SECONDS_BETWEEN_UPDATES

    def show(self, share: float) -> None:
        if time.monotonic() >= self._due:
            self._send(round(100 * share, 1))

    def close(self) -> None:
        if self._artifact:
            with suppress(httpx.HTTPError, ObjectNotFound), get_client(sync_client=True) as client:
                client.delete_artifact(self._artifact)

    def _send(self, percent: float) -> None:
        label = f"{self._name}: {percent:.0f}%"
        try:
            if self._artifact:
                update_progress_artifact(self._artifact, percent, label)
            else:
                self._artifact = cast(UUID, create_progress_artifact(percent, description=label))
            self._due = time.monotonic() + _SECONDS_BETWEEN_UPDATES
        except httpx.HTTPError:
            self._artifact, self._due = None, float("inf")


def publish_report(record: RunRecord) -> None:
    """Each section of the report, with its findings, tables and main plot, as an artifact."""
    if not record.has("report"):
        return
    try:
        with IMPORTING:
            from embedflow.report.document import Document
            from embedflow.report.markdown import section_markdown

        for section in Document.load(record.artifact("report").folder).sections:
            markdown = section_markdown(section)
            create_markdown_artifact(markdown, f"embedflow-{section.name}", section.title)
    except Exception:
        # The results are written by now, so the run has not failed.
        get_run_logger().warning("The report could not be shown here.", exc_info=True)


def publish_table(name: str, rows: list[dict[str, Any]], description: str) -> None:
    rounded = [{k: round(v, 4) if isinstance(v, float) else v for k, v in r.items()} for r in rows]
    with suppress(httpx.HTTPError):
        create_table_artifact(rounded, f"embedflow-{name}", description)


def wait_until_recorded(futures: Sequence[PrefectFuture[Any]]) -> None:
    """Tasks report their states in the background, and a temporary server must not stop first."""
    ids = [future.task_run_id for future in futures]
    final = {"type": {"any_": ["COMPLETED", "FAILED", "CANCELLED", "CRASHED"]}}
    deadline = time.monotonic() + _SECONDS_TO_RECORD
    with suppress(httpx.HTTPError), get_client(sync_client=True) as client:
        while ids and time.monotonic() < deadline:
            recorded = TaskRunFilter.model_validate({"id": {"any_": ids}, "state": final})
            seen = {run.id for run in client.read_task_runs(task_run_filter=recorded)}
            if ids := [each for each in ids if each not in seen]:
                time.sleep(0.1)


def flush() -> None:
    """Send the logs and events that are still queued."""
    APILogWorker.drain_all(timeout=_SECONDS_TO_RECORD, at_exit=False)
    EventsWorker.drain_all(timeout=_SECONDS_TO_RECORD, at_exit=False)
