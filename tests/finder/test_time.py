"""Slices in time, and journals that have ended."""

import numpy as np
import polars as pl
import pytest
from scipy.sparse import csr_array

from embedflow.finder.candidates import Candidacy, are_dated
from embedflow.finder.slices import Labelled, slices_of, with_fillers


def labelled_of(*spans):
    """Each journal has ten articles in each of its years."""
    pairs = np.array([(j, year) for j, years in enumerate(spans) for year in years]).repeat(10, 0)
    return Labelled(np.arange(len(pairs)), *pairs.T)


def test_the_cap_takes_from_the_largest_journals():
    labelled = Labelled(np.arange(113), np.repeat([0, 1, 2], [100, 10, 3]), np.zeros(113, int))
    assert np.bincount(labelled.journal[labelled.capped(33)]).tolist() == [20, 10, 3]
    assert np.bincount(labelled.journal[labelled.capped(2)]).tolist() == [1, 1, 1]
    assert labelled.capped(500).tolist() == list(range(113))


def test_the_slices_are_the_latest_years_in_order():
    labelled = labelled_of(range(2010, 2021), range(2010, 2021))
    slices = slices_of(labelled)
    assert slices.by_time
    assert slices.number.tolist() == (labelled.year - 2016).clip(0).tolist()


def test_a_few_early_articles_of_next_year_are_no_test_of_their_own():
    labelled = labelled_of(*[range(2010, 2021)] * 5, [2021])
    slices = slices_of(labelled)
    assert set(labelled.year[slices.number == slices.last]) == {2020, 2021}


@pytest.mark.parametrize("years", [[0] * 20, [2020] * 20, [0] * 15 + [2019, 2020] * 2])
def test_without_usable_years_each_journal_is_spread_over_random_slices(years):
    labelled = labelled_of(years, years)
    slices = slices_of(labelled)
    assert not slices.by_time
    sizes = [np.bincount(slices.number[labelled.journal == j]) for j in (0, 1)]
    assert len(sizes[0]) == 5
    assert np.abs(sizes[0] - sizes[1]).max() <= 2


def test_a_journal_without_later_articles_lends_its_latest():
    labelled = labelled_of(range(2010, 2021), range(2010, 2021), range(2005, 2010))
    slices = with_fillers(slices_of(labelled), labelled)
    lent = labelled[slices.is_filler]
    assert (lent.journal.tolist(), lent.year.tolist()) == ([2] * 10, [2009] * 10)


def test_a_title_has_ended_only_if_the_corpus_goes_on_covering_its_subject():
    early, every = range(2000, 2010), range(2000, 2021)
    labelled = labelled_of(every, early, early, early, range(2000, 2019))
    stem = np.array([0, 0, 1, 1, 0])[labelled.journal]  # the export on stem 1 stops in 2009
    titles = csr_array(np.eye(2)[stem])
    found = Candidacy(np.ones(5, bool), 5, keeps_ended=False).among(labelled, titles)
    assert (found.journals.tolist(), found.ended.tolist()) == ([0, 2, 3, 4], [1])
    assert found.cut_off.tolist() == [2, 3]
    kept = Candidacy(np.ones(5, bool), 5, keeps_ended=True).among(labelled, titles)
    assert kept.journals.tolist() == [0, 1, 2, 3, 4]


def test_a_journal_that_turns_up_only_now_and_then_is_not_taken_to_have_ended():
    labelled = labelled_of(*[range(2000, 2021)] * 2, [2000, 2005, 2010] * 3)
    titles = csr_array(np.ones((len(labelled), 1)))
    found = Candidacy(np.ones(3, bool), 5, keeps_ended=False).among(labelled, titles)
    assert found.journals.tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("name", "first", "last", "is_dated"),
    [
        ("2019 IEEE International Smart Cities Conference", 2019, 2019, True),
        ("Proceedings of the 12th Workshop on Moss", 2018, 2018, True),
        ("CHI '19 Conference", 2019, 2019, True),
        ("Proceedings of the Prehistoric Society", 2018, 2019, False),
        ("Journal of 19th Century Conference Studies", 2018, 2019, False),
        ("Mobility 2050", 2018, 2019, False),
        ("Since 1945 Quarterly", 2000, 2020, False),
    ],
)
def test_dated_proceedings_are_told_by_name_and_years(name, first, last, is_dated):
    journals = pl.DataFrame(
        {"journal": name, "kind": "journal", "first_year": first, "last_year": last}
    )
    assert are_dated(journals).tolist() == [is_dated]
