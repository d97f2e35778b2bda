"""From the names and ISSNs that users type to the rows of a table of journals."""

import polars as pl

from embedflow.corpus.identifiers import issns
from embedflow.corpus.journal_identity import journal_keys


def journal_rows(journals: pl.DataFrame, entries: pl.Series) -> pl.Series:
    """The journal that each name, spelling or ISSN stands for; null where there is none."""
    numbered = journals.with_row_index("number")
    spellings, listed = (
        numbered.select("number", text=column).explode("text", empty_as_null=False)
        for column in ("spellings", "issns")
    )
    names = pl.concat([spellings, numbered.select("number", text="journal")])
    known = dict(zip(journal_keys(names["text"]), names["number"], strict=True))
    known |= dict(zip(listed["text"], listed["number"], strict=True))
    exact = dict(zip(journals["journal"], numbered["number"], strict=True))

    entries = entries.cast(pl.String).fill_null("").str.strip_chars(' "\t\r\n')
    ways = zip(entries, journal_keys(entries), issns(entries).fill_null(""), strict=True)
    found = (
        (exact.get(entry), known.get(key), *map(known.get, own.split("; ")))
        for entry, key, own in ways
    )
    numbers = [next((number for number in each if number is not None), None) for each in found]
    return pl.Series(numbers, dtype=pl.Int64)
