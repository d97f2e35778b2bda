"""Match the lists of journals' facts, and of their true sizes, to the corpus's journals."""

from collections import Counter
from pathlib import Path

import polars as pl

from embedflow.corpus.articles import Selected
from embedflow.corpus.readers.user_table import read_table
from embedflow.engine.stage import Job
from embedflow.errors import InputError
from embedflow.journals.facts.lists import NAMING_COLUMNS, named_journals, read_list
from embedflow.journals.facts.matching import facts_table, match
from embedflow.journals.facts.table import JournalFacts
from embedflow.journals.facts.values import number
from embedflow.journals.sizes import JournalSizes


def build(job: Job) -> None:
    lists = {}
    for label, path in job.files.items():
        lists[label if path.name in lists else path.name] = read_list(path, path.name)
    table, summary = facts_table(Selected.of(job).journals(), lists)
    JournalFacts.write(table, job.out)
    job.facts.update(summary)


def build_sizes(job: Job) -> None:
    journals, sizes = Selected.of(job).journals(), Counter[tuple[int, int]]()
    for path in job.files.values():
        sizes |= _sizes_in(path, journals)  # two files count the same articles: take the larger
    JournalSizes.write(sizes, job.out)


def _sizes_in(path: Path, journals: pl.DataFrame) -> Counter[tuple[int, int]]:
    table = read_table(path, (*NAMING_COLUMNS, "year", "articles"))
    if not {"year", "articles"} <= {*table.columns}:
        raise InputError(f"{path} needs the columns journal or issn, year and articles.")
    counts = table.select(pl.col("year", "articles").cast(pl.String).fill_null("")).rows()
    sizes = Counter[tuple[int, int]]()
    for journal, rows in match(journals, named_journals(table, path.name)).rows.items():
        for cells in (counts[row] for row in rows):
            year, articles = map(number, cells)
            if year is None or articles is None or articles < 0 or not 1500 < year < 2200:
                raise InputError(f"{path}: {' and '.join(map(repr, cells))} are no year and count.")
            sizes[journal, int(year)] += round(articles)
    return sizes
