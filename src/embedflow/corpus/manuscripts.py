"""A file of manuscripts to ask about: every record as it comes, with none merged or left out."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from embedflow.corpus.discovery import discover
from embedflow.corpus.readers.source import NotArticles, Unreadable
from embedflow.corpus.reading import read_articles
from embedflow.corpus.schema import ARTICLE, SKIPPED
from embedflow.errors import InputError
from embedflow.settings.corpus import CorpusSettings


def read_manuscripts(
    inputs: Sequence[str | Path], settings: CorpusSettings | None = None
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The articles in order, with `file` and `record`; and file, record and reason of the rest.

    A missing id becomes "file:record". A file that is passed over has a null record.
    """
    settings = settings or CorpusSettings()
    found = discover(inputs)
    articles, skipped = [], [pl.DataFrame(schema={"file": pl.String(), **SKIPPED})]
    passed_over = list(found.passed_over)
    for path in found.files:
        try:
            batches = list(read_articles(path, settings))
        except (NotArticles, Unreadable) as error:
            if isinstance(error, Unreadable) and not settings.skip_unreadable:
                raise InputError(f"{path}: {error}.") from error
            passed_over.append((path, str(error)))
            continue
        name = pl.lit(path.name).alias("file")
        articles += [batch.articles.select(*ARTICLE, name, "record") for batch in batches]
        skipped += [batch.skipped.select(name, *SKIPPED) for batch in batches]
    if not any(frame.height for frame in articles):
        causes = [f"{path}: {reason}." for path, reason in passed_over]
        raise InputError(" ".join(["No record has a title or an abstract.", *causes]))
    unread = [(path.name, None, reason) for path, reason in passed_over]
    skipped.append(pl.DataFrame(unread, schema=skipped[0].schema, orient="row"))
    ids = pl.coalesce("id", pl.format("{}:{}", "file", "record"))
    return pl.concat(articles).with_columns(ids), pl.concat(skipped)


def notes_on(skipped: pl.DataFrame) -> list[str]:
    return [
        f"{file}{'' if record is None else f', record {record}'}: {reason}"
        for file, record, reason in skipped.rows()
    ]
