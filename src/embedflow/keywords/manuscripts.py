"""Manuscripts to audit, typed or read from files, and cleaned as the corpus was."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from embedflow.characters import whole_characters
from embedflow.corpus.cleaning import clean_abstract, clean_keywords, clean_title, split_keywords
from embedflow.corpus.schema import KEYWORD_COLUMNS
from embedflow.errors import InputError

MOST_KEYWORDS = 300
MOST_KEYWORD_CHARACTERS = 15_000
MOST_TEXT_CHARACTERS = 2_000_000


@dataclass(frozen=True)
class Manuscript:
    keywords: list[str] = field(default_factory=list)
    title: str | None = None
    abstract: str | None = None
    full_text: str | None = None
    journal: str | None = None
    keyword_source: str = "author"
    origin: str | None = None
    id: str | None = None

    @property
    def excess(self) -> str | None:
        """The limit of size that it is past, if any."""
        sizes = [
            (len(self.keywords), MOST_KEYWORDS, "keywords"),
            (sum(map(len, self.keywords)), MOST_KEYWORD_CHARACTERS, "characters of keywords"),
            *(
                (len(text or ""), MOST_TEXT_CHARACTERS, "characters of text")
                for text in (self.title, self.abstract, self.full_text)
            ),
        ]
        past = (f"more than {most:,} {unit}" for size, most, unit in sizes if size > most)
        return next(past, None)


def typed_manuscript(
    abstract: str | None,
    keywords: str | Sequence[str] = (),
    *,
    title: str | None = None,
    full_text: str | None = None,
    journal: str | None = None,
) -> Manuscript:
    """`keywords` is a list, or one string with semicolons, line ends or commas between them."""
    if isinstance(keywords, str):
        listed = split_keywords(whole_characters(keywords))
    else:
        cell = pl.Series(
            [[whole_characters(keyword) for keyword in keywords]], dtype=pl.List(pl.String)
        )
        listed = clean_keywords(cell).item().to_list()
    manuscript = Manuscript(
        listed,
        clean_title(whole_characters(title)),
        clean_abstract(whole_characters(abstract)),
        whole_characters(full_text).strip() or None,
        whole_characters(journal).strip() or None,
    )
    if manuscript.excess:
        raise InputError(f"The manuscript has {manuscript.excess}, which is the limit.")
    if not (manuscript.abstract or manuscript.full_text):
        raise InputError("The abstract is empty. Keywords are judged against it.")
    return manuscript


def read_files(
    inputs: Sequence[str | Path], reading: Mapping[str, Any], source: str | None = None
) -> tuple[list[Manuscript], list[str]]:
    """The manuscripts, and a note on each record or file that gave none.

    Without a `source`, each has its author keywords, or else its undivided ones.
    """
    from embedflow.corpus.manuscripts import notes_on, read_manuscripts  # slow to import
    from embedflow.settings.loading import load_settings

    if source and source not in KEYWORD_COLUMNS:
        raise InputError(f"The source must be one of {', '.join(KEYWORD_COLUMNS)}, not {source!r}.")
    records, skipped = read_manuscripts(inputs, load_settings(overrides=reading).corpus)
    sources = [source] if source else ["author", "undivided"]
    manuscripts = []
    for record in records.iter_rows(named=True):
        used = next((name for name in sources if record[KEYWORD_COLUMNS[name]]), sources[0])
        texts = {name: record[name] for name in ("title", "abstract", "full_text", "journal")}
        keywords = record[KEYWORD_COLUMNS[used]] or []
        manuscripts.append(
            Manuscript(
                keywords, keyword_source=used, origin=record["origin"], id=record["id"], **texts
            )
        )
    return manuscripts, notes_on(skipped)
