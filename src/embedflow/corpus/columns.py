"""Ways to keep costly work on a column to the few values that need it."""

from collections.abc import Callable, Sequence

import polars as pl


def amend(
    texts: pl.Series, chosen: pl.Series, change: Callable[[pl.Series], pl.Series]
) -> pl.Series:
    """The column, with `change` applied to the chosen rows alone."""
    places = chosen.arg_true()
    if places.is_empty():
        return texts
    return texts.clone().scatter(places, change(texts.gather(places)))


def map_distinct(texts: pl.Series, function: Callable[[str], str | None]) -> pl.Series:
    """Call the function once for each distinct text."""
    return for_distinct(
        texts, lambda some: pl.Series([function(text) for text in some.to_list()], dtype=pl.String)
    )


def for_distinct(texts: pl.Series, change: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """The column, with `change` applied to its distinct texts alone."""
    distinct = texts.drop_nulls().unique()
    if distinct.is_empty():
        return texts
    return texts.replace_strict(distinct, change(distinct), default=None, return_dtype=pl.String)


def repeated(parts: Sequence[pl.Series]) -> pl.Series:
    """The values that occur more than once. Sorting takes far less memory than a hash table."""
    values = pl.concat(parts).sort()
    return values[1:].filter(values[1:] == values[:-1]).unique()
