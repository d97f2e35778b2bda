"""From the names, ISSNs and publishers that users type to the candidate journals."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

import numpy as np
import polars as pl

from embedflow.characters import whole_characters
from embedflow.corpus.journal_lookup import journal_rows
from embedflow.corpus.publishers import publisher_names
from embedflow.errors import InputError

_LONGEST_NAME = 300


def find_journal(journals: pl.DataFrame, name: str) -> int:
    name = whole_characters(name)
    number = journal_rows(journals, pl.Series([name])).item()
    if number is None:
        raise InputError(
            f"{name!r} is not among the finder's {len(journals):,} journals."
            f"{did_you_mean(name, journals['journal'])} One with too few articles in the corpus "
            "(split.min_articles) is not a candidate."
        )
    return number


def published_by(journals: pl.DataFrame, wanted: Sequence[str]) -> np.ndarray:
    """Whether each candidate has one of these publishers, under any spelling or imprint."""
    known = journals["publisher"].drop_nulls().unique().sort().to_list()
    if not known:
        raise InputError("The corpus names no publishers. Export that field too, and run again.")
    names = publisher_names(dict.fromkeys([*known, *wanted], 1))
    present = {names[publisher] for publisher in known}
    for publisher in wanted:
        if names[publisher] not in present:
            hint = did_you_mean(publisher, known)
            raise InputError(f"No candidate journal has the publisher {publisher!r}.{hint}")
    chosen = {names[publisher] for publisher in wanted}
    return np.array([names.get(publisher) in chosen for publisher in journals["publisher"]])


def did_you_mean(name: str, choices: Iterable[str]) -> str:
    typed, by_folded = name[:_LONGEST_NAME].lower(), {each.lower(): each for each in choices}
    containing = sorted((each for each in by_folded if typed and typed in each), key=len)
    nearest = containing[:3] or get_close_matches(typed, by_folded, n=3)
    return f" Did you mean {' or '.join(by_folded[each] for each in nearest)}?" if nearest else ""
