"""How each journal's mix of topics changed between the two halves of its latest years."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from embedflow.topics.coverage import Counts, Stretches
from embedflow.topics.growth import are_discoveries
from embedflow.topics.mixes import FEWEST_IN_A_MIX, difference_p_value, overlaps, standard_gains

_TOPICS_NAMED = 3
_CLEAR_GAIN = 2.58
_LASTING = 0.05
_LEAST_DRIFT = 0.02
_SLIGHT, _STRONG = 0.1, 0.3
_SCHEMA = pl.Schema(
    {
        "journal": pl.Int32(),
        "earlier": pl.String(),
        "later": pl.String(),
        "earlier_articles": pl.Int64(),
        "later_articles": pl.Int64(),
        "drift": pl.Float64(),
        "p_value": pl.Float64(),
        "drifted": pl.Boolean(),
        "more": pl.List(pl.String),
        "less": pl.List(pl.String),
        "summary": pl.String(),
    }
)


@dataclass(frozen=True)
class Periods:
    """The earlier and the later half."""

    years: list[np.ndarray]
    tables: list[np.ndarray]
    """Topics × the half's years."""

    @property
    def mixes(self) -> list[np.ndarray]:
        return [table.sum(axis=1) for table in self.tables]

    def deciding_year(self) -> int | None:
        """The year without which the halves would not differ, as that of a special issue."""
        p_values = {}
        for half, other in ((0, 1), (1, 0)):
            for year, mix in zip(self.years[half].tolist(), self.tables[half].T, strict=True):
                rest = self.mixes[half] - mix
                p_values[year] = difference_p_value(rest, self.mixes[other]) if rest.any() else 1
        year = max(p_values, key=p_values.__getitem__)
        return year if p_values[year] > _LASTING else None

    @property
    def articles(self) -> int:
        return int(np.sum(self.mixes))


def journal_drift(
    counts: Counts, stretches: Stretches, names: Sequence[str], n_years: int
) -> pl.DataFrame:
    """A row for each journal that has enough articles in both halves of up to `n_years` years."""
    periods: dict[int, Periods] = {}
    for source, own in _periods(counts, stretches, n_years):
        journal = counts.journal_of_source[source]
        if journal is not None and own.articles >= periods.get(journal, own).articles:
            periods[journal] = own
    p_values = np.array([difference_p_value(*own.mixes) for own in periods.values()])
    rows = [
        {"journal": journal, "p_value": p, **_described(own, names, counts.first_year, is_clear)}
        for (journal, own), p, is_clear in zip(
            periods.items(), p_values, are_discoveries(p_values).tolist(), strict=True
        )
    ]
    return pl.DataFrame(rows, _SCHEMA)


def _periods(counts: Counts, stretches: Stretches, n_years: int) -> Iterator[tuple[int, Periods]]:
    """For each source, the fullest stretch of its own latest years, if that can be halved."""
    starts = np.searchsorted(counts.source, np.arange(len(counts.by_source) + 1))
    for source in np.flatnonzero(counts.by_source.sum(axis=1) >= 2 * FEWEST_IN_A_MIX):
        rows = slice(starts[source], starts[source + 1])
        table = counts.by_year(counts.topic[rows], counts.n_topics, rows)
        years = np.flatnonzero(counts.by_source[source])
        years = years[years > years[-1] - n_years]
        stretch = stretches.of_source[source, years]
        years = years[stretch == np.bincount(stretch, counts.by_source[source, years]).argmax()]
        is_unbroken = stretches.of_topic[:, years[0]] == stretches.of_topic[:, years[-1]]
        halves = np.split(years, [len(years) // 2])
        tables = [table[:, half] * is_unbroken[:, None] for half in halves]
        if min(own.sum() for own in tables) >= FEWEST_IN_A_MIX:
            yield int(source), Periods(halves, tables)


def _described(
    periods: Periods, names: Sequence[str], first_year: int, is_clear: bool
) -> dict[str, Any]:
    earlier, later = (
        "–".join(map(str, dict.fromkeys(first_year + years[[0, -1]]))) for years in periods.years
    )
    before, after = periods.mixes
    drift = 1 - float(overlaps(before, after))
    differs = is_clear and drift >= _LEAST_DRIFT
    deciding = periods.deciding_year() if differs else None
    drifted = differs and deciding is None
    shares, gains = [mix / mix.sum() for mix in periods.mixes], standard_gains(before, after)
    moved, clauses = {}, []
    for word, sign in (("more", 1), ("less", -1)):
        order = np.argsort(sign * (shares[0] - shares[1]), kind="stable")
        topics = order[drifted & (sign * gains[order] >= _CLEAR_GAIN)][:_TOPICS_NAMED]
        moved[word] = [names[topic] for topic in topics]
        if len(topics):
            each = (f"“{names[t]}” ({shares[0][t]:.0%} → {shares[1][t]:.0%})" for t in topics)
            clauses.append(f"It publishes {word} on {'; '.join(each)}.")
    if drifted:
        extent = "a little" if drift < _SLIGHT else "clearly" if drift < _STRONG else "strongly"
        how = " ".join(clauses) or "The change is spread over many topics."
        summary = f"Its topics shifted {extent} from {earlier} to {later}. {how}"
    elif deciding is not None:
        summary = (
            f"Its topics differ between {earlier} and {later}, but that rests on "
            f"{first_year + deciding} alone, as after a special issue."
        )
    else:
        summary = (
            f"Its topics show no clear shift from {earlier} ({before.sum():,.0f} articles) "
            f"to {later} ({after.sum():,.0f})."
        )
    return {
        "earlier": earlier,
        "later": later,
        "earlier_articles": int(before.sum()),
        "later_articles": int(after.sum()),
        "drift": drift,
        "drifted": drifted,
        **moved,
        "summary": summary,
    }
