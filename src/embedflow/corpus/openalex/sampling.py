"""Seeded random samples that grow with what they are drawn from."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from math import ceil

from embedflow.corpus.openalex.api import (
    FIRST_CURSOR,
    LARGEST_SAMPLE,
    PAGE_SIZE,
    Api,
    BadRequest,
    Entity,
    narrowed,
    price,
    short_id,
)
from embedflow.corpus.openalex.folder import WORK_FIELDS, Folder
from embedflow.corpus.openalex.survey import ByYear, Population

_SEEDS_APART = 1000


@dataclass
class Position:
    """How far an unfinished draw has come."""

    query: dict[str, str] = field(default_factory=dict)
    round: int = 1
    page: int = 1
    cursor: str | None = FIRST_CURSOR
    """None once the whole list has been read."""
    seen: int = 0


@dataclass
class Sample:
    """What is remembered of a population between fetches."""

    rate: float = 0.0
    """The share of the works that is taken. New works are taken at the same rate."""
    works: list[str] = field(default_factory=list)
    counted: ByYear = field(default_factory=dict)
    """The population at the last finished draw."""
    newest: str = ""
    """The latest day on which one of the works was created, at that draw."""
    position: Position | None = None


def quotas(sizes: Sequence[int], per_journal: int | None, limit: int | None) -> list[int]:
    """The limit is shared evenly, and what a small journal leaves goes to the others."""
    capped = [min(size, per_journal or size) for size in sizes]
    if limit is None or sum(capped) <= limit:
        return capped
    level = bisect_right(range(limit + 1), limit, key=lambda n: sum(min(c, n) for c in capped)) - 1
    shares = [min(size, level) for size in capped]
    for place in [i for i, size in enumerate(capped) if size > level][: limit - sum(shares)]:
        shares[place] += 1
    return shares


class Draw:
    """Brings one sample up to date."""

    def __init__(self, population: Population, sample: Sample, quota: int, folder: Folder) -> None:
        self._population, self._sample, self._folder = population, sample, folder
        if quota > round(sample.rate * population.size):
            sample.rate, sample.counted, sample.newest = quota / population.size, {}, ""
        sample.works = [work for work in sample.works if work in folder.held]
        self.works = set(sample.works)
        self._wanted = round(sample.rate * population.size)

        grown = {y: n for y, n in population.by_year.items() if n > sample.counted.get(y, 0)}
        held = sum(folder.held[work].year in grown for work in self.works)
        self._query, self._among, self._size = population.query, population.size, self._wanted
        if (
            sample.counted
            and len(grown) <= PAGE_SIZE
            and sum(grown.values()) - held >= self.missing
        ):
            self._query = narrowed(population.query, f"publication_year:{'|'.join(sorted(grown))}")
            self._among = sum(grown.values())
            self._size = min(ceil((held + self.missing) / PAGE_SIZE) * PAGE_SIZE, self._among)

    @property
    def missing(self) -> int:
        return max(self._wanted - len(self.works), 0)

    @property
    def calls(self) -> int:
        """About how many are still needed, and each takes `price` of the allowance."""
        at = self._position()
        if self._reads_whole_list:
            left = self._among - at.seen if at.cursor else self.missing
        elif self._size > LARGEST_SAMPLE:  # later rounds draw some works again
            left = ceil(self.missing / (1 - self._size / self._among / 2))
        else:
            left = self._size - (at.page - 1) * PAGE_SIZE
        return max(ceil(left / PAGE_SIZE), 1) if self.missing else 0

    @property
    def price(self) -> int:
        return price(self._query)

    def pages(self, api: Api, seed: int) -> Iterator[None]:
        """Take works, and pause after each page, when the sample's record is fit to be saved."""
        sample = self._sample
        if self.missing:
            sample.position = at = self._position()
            if self._reads_whole_list:
                yield from self._through_the_list(api, seed, at)
            yield from self._in_rounds(api, seed, at)
        elif sample.counted:
            return  # the growth so far is too little for one work, and counts towards the next
        sample.position, sample.counted = None, self._population.by_year
        sample.newest = max((self._folder.held[work].created for work in self.works), default="")

    @property
    def _reads_whole_list(self) -> bool:
        return self._size > max(LARGEST_SAMPLE, self._among / 2)

    def _position(self) -> Position:
        saved = self._sample.position
        return saved if saved and saved.query == self._query else Position(self._query)

    def _in_rounds(self, api: Api, seed: int, at: Position) -> Iterator[None]:
        """One is enough, unless the sample is too large for it, or the pages shift meanwhile."""
        size = str(min(self._size, LARGEST_SAMPLE))
        before, older = -1 if at.page > 1 else len(self.works), list[Entity]()
        while self.missing:
            drawn = {"sample": size, "seed": str(seed * _SEEDS_APART + at.round)}
            page = api.page("works", self._query | drawn | {"select": WORK_FIELDS}, at.page)
            # The older works have had their chance, so they only fill what new ones leave.
            for work in page.results:
                if (
                    work.get("created_date") or ""
                ) > self._sample.newest or not self._sample.newest:
                    self._take(work)
                else:
                    older.append(work)
            at.page += 1
            if (at.page - 1) * PAGE_SIZE >= page.count:
                for work in older:
                    self._take(work)
                if len(self.works) == before:
                    return
                at.round, at.page, before, older = at.round + 1, 1, len(self.works), []
            yield

    def _through_the_list(self, api: Api, seed: int, at: Position) -> Iterator[None]:
        """The list has the most cited first, so a work is taken by the hash of its id."""
        may_be_stale = at.cursor != FIRST_CURSOR
        while at.cursor and self.missing:
            try:
                page = api.page_at(
                    "works", self._query | {"select": WORK_FIELDS}, at.cursor, at.seen
                )
            except BadRequest:
                if not may_be_stale:
                    raise
                at.cursor, at.seen, may_be_stale = FIRST_CURSOR, 0, False
                continue
            may_be_stale = False
            for work in page.results:
                chance = (
                    int.from_bytes(sha256(f"{seed} {work['id']}".encode()).digest()[:6]) / 2**48
                )
                if chance < self._sample.rate:
                    self._take(work)
            at.seen += len(page.results)
            at.cursor = page.next_cursor if page.results and page.next_cursor != at.cursor else None
            yield

    def _take(self, work: Entity) -> None:
        id_ = short_id(work["id"])
        if self.missing and id_ not in self.works:
            self._folder.add(work)
            self.works.add(id_)
            self._sample.works.append(id_)
