"""The order in which the finder meets its articles: first the bulk, then a few later slices."""

from dataclasses import dataclass

import numpy as np

OUTSIDE = -1
"""The journal of an article whose own is not a candidate."""

_ENOUGH_HELD_OUT = 12_000
_MOST_SLICES = 4
_LEAST_BULK = 0.4
_PERIOD_SHARE = 0.04
_AMPLE_PERIOD = 2000
_RANDOM_SLICE_SHARE = 0.125
_HELD_OUT_PER_JOURNAL = 30
_GOLDEN_RATIO = (5**0.5 - 1) / 2


def numbers_among(journals: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The place of each wanted journal among the given ones, or OUTSIDE."""
    places = np.full(max(journals.max(initial=0), wanted.max(initial=0)) + 2, OUTSIDE, np.int32)
    places[journals] = np.arange(len(journals))
    return places[wanted]


@dataclass(frozen=True)
class Labelled:
    """Article numbers, with the journal and the year of each. An unknown year is 0."""

    articles: np.ndarray
    journal: np.ndarray
    year: np.ndarray

    def __len__(self) -> int:
        return len(self.articles)

    def __getitem__(self, rows: np.ndarray | slice) -> "Labelled":
        return Labelled(self.articles[rows], self.journal[rows], self.year[rows])

    @property
    def insiders(self) -> "Labelled":
        return self[self.journal != OUTSIDE]

    def by_journal(self, *then: np.ndarray) -> np.ndarray:
        """An order of the rows: by journal, then by the given keys, then at random."""
        chance = np.random.default_rng(0).permutation(len(self))
        return np.lexsort((chance, *reversed(then), self.journal))

    def turns(self, *keys: np.ndarray) -> np.ndarray:
        """Each row's place within its journal, in that order."""
        order = self.by_journal(*keys)
        turns, ordered = np.empty(len(self), np.int64), self.journal[order]
        turns[order] = np.arange(len(self)) - np.searchsorted(ordered, ordered)
        return turns

    def sampled(self, most: int) -> "Labelled":
        return self[np.sort(np.random.default_rng(0).permutation(len(self))[:most])]

    def capped(self, most: int) -> np.ndarray:
        """At most so many rows, but one of each journal; the largest give up theirs first."""
        turns = self.turns()
        return np.sort(np.argsort(turns, kind="stable")[: max(most, np.count_nonzero(turns == 0))])


@dataclass(frozen=True)
class Slices:
    number: np.ndarray
    """Of each article's slice. The bulk is 0."""
    is_filler: np.ndarray
    """Whether it is in a slice only so that its journal has held-out articles."""
    by_time: bool

    @property
    def last(self) -> int:
        return int(self.number.max())


def slices_of(labelled: Labelled, fewest: int = 1) -> Slices:
    """By time where the years allow, else at random."""
    number = _periods(labelled)
    by_time, bulk = number.any(), np.flatnonzero(number == 0)
    if not by_time:
        number = _at_random(labelled, fewest)
    elif number.max() < fewest:
        number[number > 0] += 1
        number[bulk] = _at_random(labelled[bulk], 1) > 0
    return Slices(number, np.zeros(len(labelled), bool), bool(by_time))


def with_fillers(slices: Slices, labelled: Labelled) -> Slices:
    """A journal with few articles in the slices lends the first one up to a fifth of its latest."""
    journal, is_bulk = labelled.journal - OUTSIDE, slices.number == 0
    held_out, in_bulk = np.bincount(journal, ~is_bulk), np.bincount(journal, is_bulk)
    lent = np.minimum(_HELD_OUT_PER_JOURNAL, (held_out + in_bulk) // 5) - held_out
    is_filler = is_bulk & (labelled.turns(~is_bulk, -labelled.year) < lent[journal]) & (journal > 0)
    return Slices(np.where(is_filler, 1, slices.number), is_filler, slices.by_time)


def _periods(labelled: Labelled) -> np.ndarray:
    """Each is a year, joined with earlier ones while it is thin. All 0 without usable years."""
    year, n = labelled.year, len(labelled)
    years, counts = np.unique(year[year > 0], return_counts=True)
    starts: list[int] = []
    taken = 0
    for first, later in zip(years[::-1], np.cumsum(counts[::-1]), strict=True):
        if later - taken < min(_PERIOD_SHARE * n, _AMPLE_PERIOD):
            continue
        earlier = labelled[year < first].insiders
        leaves_too_little = n - later < _LEAST_BULK * n or len(np.unique(earlier.journal)) < 2
        if leaves_too_little or later == counts.sum() or 2 * counts.sum() < n:
            break
        starts, taken = [first, *starts], later
        if len(starts) == _MOST_SLICES or (taken >= _ENOUGH_HELD_OUT and len(starts) > 1):
            break
    return np.searchsorted(starts, year, side="right")


def _at_random(labelled: Labelled, fewest: int) -> np.ndarray:
    """Every journal is spread evenly over the bulk and the slices."""
    share = min(_MOST_SLICES * _RANDOM_SLICE_SHARE, _ENOUGH_HELD_OUT / len(labelled))
    n_slices = max(fewest, int(np.ceil(share / _RANDOM_SLICE_SHARE)))
    place = np.empty(len(labelled))
    place[labelled.by_journal()[::-1]] = np.arange(len(labelled)) * _GOLDEN_RATIO % 1
    number = np.searchsorted(np.linspace(1 - share, 1, n_slices, endpoint=False), place)
    return np.unique(number, return_inverse=True)[1]
