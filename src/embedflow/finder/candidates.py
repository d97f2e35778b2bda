"""Which journals can be suggested: large enough, not of one date, and not ended.

A journal's last year may only be where its export ends. So the time since then is counted in the
years for which the corpus goes on covering the journal's subjects.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from embedflow.finder.slices import Labelled, numbers_among

HANDFUL = 5

_ENDED_AFTER_YEARS = 5
_ENDED_AFTER_MISSING = 30
"""Articles that the journal would have had since its last, at the rate that it had then."""
_LAST_YEARS, _REGULAR_YEARS = 6, 4
_IRREGULAR_ENDED_AFTER_YEARS = 20
"""A journal that a search finds only now and then may well be alive."""
_CUT_OFF_YEARS = 2
_RATE_YEARS = 3.0
_MEMORIES = {"log recent size": 3.0, "log latest size": 0.8}
"""The years in which an article's weight falls to 1/e."""
_FEWEST_TITLES = 20
_MOST_YEARS = 100

_YEAR = r"(?:19|20)[0-9]{2}"
_MEETING = r"(?i)conference|proceedings|symposium|workshop|congress|meeting|colloquium|summit|forum"
_EDITION = rf"(?i)\b{_YEAR}\b|\b[0-9]+(?:st|nd|rd|th)\b|['’] ?[0-9]{{2}}\b"


def are_dated(journals: pl.DataFrame) -> np.ndarray:
    """Whether each is the proceedings of one meeting, as its name shows."""
    name = pl.col("journal").str.replace_all(r"(?i)[0-9]+(?:st|nd|rd|th).century", "")
    is_meeting = name.str.contains(_MEETING) | (pl.col("kind") == "conference")
    is_brief = (pl.col("last_year") - pl.col("first_year") <= 2).fill_null(True)
    named_year = name.str.extract_all(_YEAR).list.last().cast(pl.Int32)
    is_of_its_year = (named_year - pl.col("last_year")).abs() <= 2
    dated = is_brief & (is_meeting & name.str.contains(_EDITION) | is_of_its_year)
    return journals.select(dated.fill_null(False)).to_series().to_numpy()


@dataclass(frozen=True)
class Candidates:
    journals: np.ndarray
    """Their rows in the corpus's table of journals."""
    signals: dict[str, np.ndarray]
    ended: np.ndarray
    """The rows of those that would be candidates if they had not ended."""
    cut_off: np.ndarray
    """The rows of those whose subjects the corpus has ceased to cover."""


@dataclass(frozen=True)
class Candidacy:
    is_eligible: np.ndarray
    """For each journal of the corpus."""
    min_articles: int
    keeps_ended: bool = False
    """With their silence, which leaves them next to no chance."""
    revives_ended: bool = False
    """As if they had gone on. Only among all articles, or the slices would teach to avoid them."""

    def among(self, labelled: Labelled, titles: csr_array, share: float = 1) -> Candidates:
        """By these articles, which are `share` of all. `titles` counts every article's stems."""
        labelled = labelled.insiders
        sizes = np.bincount(labelled.journal, minlength=len(self.is_eligible))
        is_large = self.is_eligible & (sizes >= max(np.ceil(share * self.min_articles), 1))
        if share < 1 and is_large.sum() < 2:
            is_large = sizes > 0
        journals = np.flatnonzero(is_large)
        by_year, gap, silence = activity(labelled, titles, journals)
        rate = _decayed(by_year, _RATE_YEARS) * -np.expm1(-1 / _RATE_YEARS)
        is_regular = np.count_nonzero(by_year[:, :_LAST_YEARS], axis=1) >= _REGULAR_YEARS
        enough = np.where(is_regular, _ENDED_AFTER_YEARS, _IRREGULAR_ENDED_AFTER_YEARS)
        has_ended = (silence >= enough) & (rate * silence >= _ENDED_AFTER_MISSING)
        if self.revives_ended and share == 1:
            silence, has_ended = silence * ~has_ended, np.zeros_like(has_ended)
        is_open = ~has_ended | self.keeps_ended | ((~has_ended).sum() < 2)
        signals = {"log size": _relative(sizes[journals][is_open] + 0.5)}
        if by_year.shape[1] == 1:
            return Candidates(journals, signals, journals[:0], journals[:0])
        for name, years in _MEMORIES.items():
            recent = _decayed(by_year, years) * np.exp(-silence / years)
            signals[name] = _relative(recent[is_open] + 0.2)
        signals["log silence"] = np.log1p(silence[is_open])
        cut_off = journals[is_open & (gap - silence >= _CUT_OFF_YEARS)]
        return Candidates(journals[is_open], signals, journals[~is_open], cut_off)


def activity(
    labelled: Labelled, titles: csr_array, journals: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each journal's articles by the years before its last; the years since, and the silent."""
    labelled = labelled[labelled.year > 0]
    age = np.minimum(labelled.year.max(initial=0) - labelled.year, _MOST_YEARS)
    journal = numbers_among(journals, labelled.journal)
    is_own = journal >= 0
    counts = np.zeros((len(journals), age.max(initial=0) + 1))
    np.add.at(counts, (journal[is_own], age[is_own]), 1)
    gap = (counts > 0).argmax(axis=1)
    before_last = np.arange(counts.shape[1]) - gap[:, None]

    def summed(groups: np.ndarray, articles: np.ndarray, n_groups: int) -> csr_array:
        members = np.ones(len(groups), np.float32), (groups, articles)
        return csr_array(members, (n_groups, titles.shape[0])) @ titles

    stems = summed(journal[is_own], labelled.articles[is_own], len(journals))
    volume = _subject_volumes(stems, summed(age, labelled.articles, counts.shape[1]))
    volume[volume.sum(axis=1) == 0] = np.bincount(age, minlength=counts.shape[1])
    weights = np.exp(-np.abs(before_last) / _RATE_YEARS) * (before_last >= 0)
    usual = (volume * weights).sum(axis=1) / weights.sum(axis=1)
    since = (volume * (before_last < 0)).sum(axis=1)
    silence = np.minimum(since / np.maximum(usual, 1e-12), gap)
    from_last = np.take_along_axis(counts, (before_last + 2 * gap[:, None]) % counts.shape[1], 1)
    return from_last, gap, silence


def _subject_volumes(by_journal: csr_array, by_age: csr_array) -> np.ndarray:
    """Journals × ages: how much the corpus's titles use the stems that mark each journal."""
    totals = by_age.sum(axis=0)
    marks = by_journal.tocoo()
    expected = by_journal.sum(axis=1)[marks.row] * totals[marks.col] / max(totals.sum(), 1)
    evidence = marks.data * np.log(marks.data / expected).clip(0)
    marks.data = evidence**2 * (totals[marks.col] >= _FEWEST_TITLES) / totals[marks.col]
    return (marks.tocsr() @ by_age.T).toarray().astype(np.float64)


def _decayed(by_year: np.ndarray, years: float) -> np.ndarray:
    return by_year @ np.exp(-np.arange(by_year.shape[1]) / years)


def _relative(sizes: np.ndarray) -> np.ndarray:
    return np.log(sizes * len(sizes) / max(sizes.sum(), 1e-9))
