"""Which years of a corpus can be compared.

A corpus often joins exports of different journals, searches and periods. So articles are compared
only with those of the same journal and database, and only within a stretch of years in which
nothing shows that an export starts or ends.
"""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np
import polars as pl
from scipy.special import bdtr

_MOST_YEARS = 100
_LEAST_LAST_YEAR = 0.02
"""As a share of the fullest year. A few records are dated ahead, or wrongly."""
_YEARS_BESIDE = 3
_JUMP, _MOVE = 3, 2
"""The factors by which a count must change to suggest a break, and to be part of one."""
_LASTING_MOVE = 1.5
_CHANCE = 0.0002
_SWEEPING_SHARE, _SWEEPING_TOPICS = 1 / 3, 4
_STAYING = 0.6
"""At a break, the topics that jump are found in lasting journals less than so often as others."""
_WIDE_BREAK = 0.1
"""Where this share of the topics move, none of them is given the benefit of the doubt."""
_TOUCHED_SHARE = 0.05


@dataclass(frozen=True)
class Counts:
    """The articles of each source, year and topic that has any, in that order.

    A source is a journal as one database gives it. Articles without a journal are one too.
    """

    source: np.ndarray
    year: np.ndarray
    """From 0."""
    topic: np.ndarray
    articles: np.ndarray
    n_topics: int
    first_year: int
    journal_of_source: list[int | None]

    @classmethod
    def of(cls, articles: pl.DataFrame, n_topics: int) -> Self:
        """From each article's journal, origin, year and topic. Stray years are left out."""
        keys, year = ["journal", "origin", "year", "topic"], pl.col("year")
        table = articles.drop_nulls("year").group_by(keys).len().sort(keys)
        size = pl.sum("len").over("year")
        last = year.filter(size >= _LEAST_LAST_YEAR * size.max()).max()
        table = table.filter(year.is_between(last - _MOST_YEARS, last))
        first = table.select(year.min()).item() or 0
        source = pl.struct("journal", "origin").rle_id().alias("source")
        columns = table.select(source, year - first, "topic", "len").cast(pl.Int64)
        source_, year_, topic, size_ = (column.to_numpy() for column in columns)
        journals = table.filter(source.is_first_distinct())["journal"].to_list()
        return cls(source_, year_, topic, size_, n_topics, first, journals)

    @cached_property
    def n_years(self) -> int:
        return int(self.year.max(initial=0)) + 1

    @cached_property
    def by_source(self) -> np.ndarray:
        return self.by_year(self.source, int(self.source.max(initial=0)) + 1)

    @cached_property
    def by_topic(self) -> np.ndarray:
        return self.by_year(self.topic, self.n_topics)

    def by_year(
        self, rows: np.ndarray, n_rows: int, own: np.ndarray | slice = slice(None)
    ) -> np.ndarray:
        """Rows × years, where `rows` names one for each of the `own` counts."""
        cells = rows * self.n_years + self.year[own]
        return np.bincount(cells, self.articles[own], n_rows * self.n_years).reshape(
            n_rows, self.n_years
        )


@dataclass(frozen=True)
class Stretches:
    """Two years can be compared if they have the same number, for the source and for the topic."""

    of_source: np.ndarray
    of_topic: np.ndarray
    breaks: dict[int, np.ndarray]
    """For the first year after an export's start or end, the topics that jump there."""


def find_stretches(counts: Counts) -> Stretches:
    totals = counts.by_topic.sum(axis=0)
    source_cuts, topic_cuts = (np.zeros(t.shape, bool) for t in (counts.by_source, counts.by_topic))
    years, breaks = np.flatnonzero(totals), {}
    sides = {
        int(year): (years[:place][::-1][:_YEARS_BESIDE], years[place:][:_YEARS_BESIDE])
        for place, year in enumerate(years[1:], start=1)
    }
    # A topic that leaves with an export has come with it, however natural that looked.
    is_exported = np.zeros(counts.n_topics, bool)
    for before, after in sides.values():
        is_exported |= _jumps_with_an_export(counts, before, after)
    for year, (before, after) in sides.items():
        jumped, moved = np.zeros((2, counts.n_topics), bool)
        for full, thin in ((before, after), (after, before)):
            falls = partial(_falls, full=full, thin=thin, factor=_JUMP)
            source_cuts[:, year] |= falls(counts.by_source) & falls(counts.by_source, totals=totals)
            jumped |= _jumps_with_an_export(counts, full, thin)
            jumped |= is_exported & falls(counts.by_topic) & falls(counts.by_topic, totals=totals)
            moved |= falls(counts.by_topic, factor=_MOVE)
        if jumped.any():
            moved |= jumped
            if moved.mean() < _WIDE_BREAK:
                moved &= _change_in_lasting_sources(counts, before, after)
            own, beside = moved[counts.topic], np.concatenate([before, after])
            touched = counts.by_year(counts.source[own], len(source_cuts), own)[:, beside].sum(1)
            source_cuts[:, year] |= touched > _TOUCHED_SHARE * counts.by_source[:, beside].sum(1)
            topic_cuts[:, year], breaks[year] = moved, np.flatnonzero(jumped)
    return Stretches(source_cuts.cumsum(axis=1), topic_cuts.cumsum(axis=1), breaks)


def _change_in_lasting_sources(counts: Counts, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """For each topic. One that jumps only because whole journals come or go needs no cut."""
    sizes = [counts.by_source[:, side].sum(axis=1) for side in (before, after)]
    common, found = np.minimum(*sizes), []
    for side, size in zip((before, after), sizes, strict=True):
        rows = np.isin(counts.year, side)
        weights = counts.articles[rows] * (common / size.clip(1))[counts.source[rows]]
        found.append(np.bincount(counts.topic[rows], weights, counts.n_topics))
    return np.maximum(*found) > _LASTING_MOVE * np.minimum(*found)


def _falls(
    table: np.ndarray,
    full: np.ndarray,
    thin: np.ndarray,
    factor: float,
    totals: np.ndarray | None = None,
) -> np.ndarray:
    """Whether each row falls at once, and stays down. With `totals`, as a share of them.

    `full` and `thin` are the years on either side, the nearest first.
    """
    scale = np.ones(table.shape[1]) if totals is None else totals
    many, few = table[:, full].sum(axis=1), table[:, thin].sum(axis=1)
    room, less_room = scale[full].sum(), scale[thin].sum()
    chance = bdtr(few, (many + few).astype(np.int64), less_room / (room + less_room))
    last, next_ = (table[:, side[0]] / scale[side[0]] for side in (full, thin))
    is_sudden = (last > factor * next_) & (last > 0.5 * many / room)
    return is_sudden & (many / room > factor * few / less_room) & (chance < _CHANCE)


def _jumps_with_an_export(counts: Counts, full: np.ndarray, thin: np.ndarray) -> np.ndarray:
    """The topics that are all but absent on the thin side, unless that can be a real change.

    A real one, as that to COVID-19, is of a few topics, in journals that are there on both sides.
    """
    totals = counts.by_topic.sum(axis=0)
    jumps = _falls(counts.by_topic, full, thin, _JUMP, totals)
    share = counts.by_topic[jumps, full[0]].sum() / totals[full[0]]
    if not 0 < jumps.sum() < _SWEEPING_TOPICS or share > _SWEEPING_SHARE:
        return jumps
    rows = np.isin(counts.year, full)
    in_jump = jumps[counts.topic[rows]]
    sizes = [counts.by_source[:, side].mean(axis=1) for side in (full, thin)]
    lasting = np.minimum(sizes[1] / np.maximum(sizes[0], 1e-9), 1)[counts.source[rows]]
    own, usual = (
        np.average(lasting[which], weights=counts.articles[rows][which])
        for which in (in_jump, ~in_jump)
    )
    return jumps & (own <= _STAYING * usual)
