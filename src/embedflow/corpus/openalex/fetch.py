"""One fetch: survey, say what it will take, check the works that are held, and draw the rest."""

import json
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, timedelta
from math import ceil
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import TypeAdapter, ValidationError

from embedflow.corpus.discovery import FETCH_MEMORY
from embedflow.corpus.openalex.api import PAGE_SIZE, Api, DailyLimit, connect, short_id
from embedflow.corpus.openalex.folder import WORK_FIELDS, WORKS_PER_FILE, Folder
from embedflow.corpus.openalex.sampling import Draw, Sample, quotas
from embedflow.corpus.openalex.survey import Choices, Survey, survey
from embedflow.errors import InputError
from embedflow.files import read_json, replaced
from embedflow.settings.model import OpenAlexSettings

PER_JOURNAL, LIMIT = 200, 10_000
"""For a field, and for any other query, if the settings give neither."""

_SURVEY_LASTS = timedelta(days=6)

Progress = Callable[[int, int], None]
"""Told the calls that are made, and how many there will be."""


@dataclass(frozen=True)
class Fetched:
    folder: Path
    total: int
    """The works in the folder, from any query."""
    without_abstract: int
    new: int = 0
    corrected: int = 0
    retracted: int = 0
    deleted: int = 0
    stopped: str | None = None
    """Why there is more to fetch, if there is."""

    def __str__(self) -> str:
        changes = {
            "corrected": self.corrected,
            "retracted": self.retracted,
            "deleted": self.deleted,
        }
        others = "".join(f", {count:,} {change}" for change, count in changes.items() if count)
        return f"Fetched {self.new:,} new works{others}; {self.folder} now holds {self.total:,}."


@dataclass
class _Unfinished:
    query: str
    day: date
    survey: Survey
    unchecked: list[str]
    """The files whose works have yet to be asked for again."""


@dataclass
class _Memory:
    """Losing it costs calls, and no work."""

    choices: Choices = field(default_factory=Choices)
    samples: dict[str, Sample] = field(default_factory=dict)
    unfinished: _Unfinished | None = None


_AS_JSON = TypeAdapter(_Memory)


def fetch(
    settings: OpenAlexSettings,
    progress: Progress = lambda done, total: None,
    tell: Callable[[str], None] = lambda line: None,
    *,
    dry_run: bool = False,
) -> Fetched:
    """Go on from where the last fetch stopped, or else bring the folder up to date.

    `tell` is given what was found and what it will take, before any work is fetched.
    """
    if not settings.is_set:
        raise InputError("Say what to fetch: a field, ISSNs, years, a search or a filter.")
    if settings.per_journal and not (settings.fields or settings.issns):
        raise InputError("A number for each journal needs journals: give a field or ISSNs.")
    path = settings.folder.expanduser().absolute()
    try:
        path.mkdir(parents=True, exist_ok=True)
        with FileLock(path / ".fetch.lock", timeout=0):
            return _Fetch(settings, Folder(path), progress, tell).run(dry_run=dry_run)
    except Timeout:
        raise InputError(f"Another fetch is writing to {path}.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}.") from error


class _Fetch:
    def __init__(
        self,
        settings: OpenAlexSettings,
        folder: Folder,
        progress: Progress,
        tell: Callable[[str], None],
    ) -> None:
        self._settings, self._folder, self._progress, self._tell = settings, folder, progress, tell
        self._changes = Counter[str]()
        self._calls = self._expected_calls = 0
        self._draws: list[Draw] = []
        try:
            self._memory = _AS_JSON.validate_python(read_json(folder.path / FETCH_MEMORY))
        except ValidationError:
            self._memory = _Memory()

    def run(self, *, dry_run: bool) -> Fetched:
        before, stopped = len(self._folder.held), None
        with connect(self._settings.url, self._count_call) as api:
            try:
                task = self._task(api)
                self._announce(api, task)
                if not dry_run:
                    self._carry_out(api, task)
            except DailyLimit as limit:
                lacking = sum(draw.missing > 0 for draw in self._draws)
                state = f" {lacking:,} of {len(self._draws):,} journals lack works so far."
                stopped = str(limit) + (state if lacking and len(self._draws) > 1 else "")
        held = self._folder.held
        return Fetched(
            self._folder.path,
            total=len(held),
            without_abstract=sum(not work.has_abstract for work in held.values()),
            new=len(held) - before + self._changes["deleted"],
            stopped=stopped,
            **self._changes,
        )

    def _count_call(self) -> None:
        self._calls += 1
        self._progress(min(self._calls, self._expected_calls), self._expected_calls or 1)

    def _task(self, api: Api) -> _Unfinished:
        query = self._settings.model_dump_json(
            include={"fields", "issns", "years", "search", "filter"}
        )
        query += str(self._settings.samples_journals)
        earlier, files = self._memory.unfinished, self._folder.files()
        unchecked = [name for name in files if not earlier or name in earlier.unchecked]
        if earlier and earlier.query == query and date.today() - earlier.day <= _SURVEY_LASTS:
            return _Unfinished(query, earlier.day, earlier.survey, unchecked)
        found = survey(api, self._settings, self._memory.choices)
        return _Unfinished(query, date.today(), found, unchecked)

    def _draws_from(self, found: Survey) -> list[Draw]:
        per_journal, limit = self._settings.per_journal, self._settings.limit
        if not per_journal and not limit:
            per_journal, limit = (PER_JOURNAL, None) if self._settings.fields else (None, LIMIT)
        shares = quotas([population.size for population in found.populations], per_journal, limit)
        draws = []
        for population, quota in zip(found.populations, shares, strict=True):
            key = json.dumps([population.query, self._settings.seed], sort_keys=True)
            sample = self._memory.samples.setdefault(key, Sample())
            draws.append(Draw(population, sample, quota, self._folder))
        return draws

    def _announce(self, api: Api, task: _Unfinished) -> None:
        draws, surveyed = self._draws_from(task.survey), self._calls
        held = min(len(self._folder.held), len(task.unchecked) * (WORKS_PER_FILE + PAGE_SIZE))
        checks = ceil(held / PAGE_SIZE)
        self._calls, self._expected_calls = 0, checks + sum(draw.calls for draw in draws)
        cost = checks + sum(draw.calls * draw.price for draw in draws)
        matches = sum(population.size for population in task.survey.populations)
        journals = f" in {len(draws):,} journals" if task.survey.sources else ""
        again = f", and checking {held:,} for corrections," if held else ""
        searches = (
            f", which count as {cost:,} since they search" if cost > self._expected_calls else ""
        )
        days = 1 + ceil(max(cost - api.remaining, 0) / max(api.allowance, 1))
        for note in task.survey.notes:
            self._tell(note)
        drawn = {work for sample in self._memory.samples.values() for work in sample.works}
        if others := drawn.difference(*(draw.works for draw in draws)) & self._folder.held.keys():
            self._tell(
                f"{self._folder.path} also holds {len(others):,} works of another query, which "
                "stay in its corpus. For a separate one, give another --out."
            )
        self._tell(
            f"OpenAlex has {matches:,} such works{journals}. Fetching "
            f"{sum(draw.missing for draw in draws):,} of them{again} takes about "
            f"{self._expected_calls:,} calls{searches}."
        )
        # A resumed fetch has made no call yet, and so does not know what is left.
        left = f", and {api.remaining:,} are left today" if surveyed else ""
        self._tell(
            f"The daily allowance {'of your key' if api.has_key else 'without a key'} is "
            f"{api.allowance:,} calls{left}."
            + (f" So it takes {days} days: run the same command on each." if days > 1 else "")
        )

    def _carry_out(self, api: Api, task: _Unfinished) -> None:
        self._memory.unfinished = task
        self._folder.describe_journals(task.survey.sources, task.survey.sizes)
        try:
            while task.unchecked:
                self._check(api, task.unchecked[0])
                del task.unchecked[0]
            self._draws = self._draws_from(task.survey)  # anew, since works may have gone
            for draw in self._draws:
                for _ in draw.pages(api, self._settings.seed):
                    if self._folder.has_a_file_waiting:
                        self._save()
            self._memory.unfinished = None
        finally:
            self._save()
        if missing := sum(draw.missing for draw in self._draws):
            self._tell(f"OpenAlex gave {missing:,} works fewer than it had counted.")

    def _check(self, api: Api, name: str) -> None:
        """Ask for a file's works again, since the filter for changed works needs a paid plan."""
        before = self._folder.read(name)
        ids = [short_id(work["id"]) for work in before]
        listed = {
            short_id(w["id"]): w for w in api.with_any("works", "ids.openalex", ids, WORK_FIELDS)
        }
        # Nothing is deleted for being absent from a list, only when the service says it is gone.
        now = [listed.get(id_) or api.work(id_, WORK_FIELDS) for id_ in ids]
        changes = Counter[str]()
        for place, (old, new) in enumerate(zip(before, now, strict=True)):
            if new is None or new["id"] != old["id"]:
                changes["deleted"] += 1
                now[place] = None
            elif new != old:
                is_retracted = new.get("is_retracted") and not old.get("is_retracted")
                changes["retracted" if is_retracted else "corrected"] += 1
        if changes:
            self._folder.replace(name, before, list(filter(None, now)))
            self._changes += changes

    def _save(self) -> None:
        """The works first, so that a crash between the two loses nothing."""
        self._folder.flush()
        with replaced(self._folder.path / FETCH_MEMORY) as path:
            path.write_bytes(_AS_JSON.dump_json(self._memory))
