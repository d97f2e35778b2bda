"""What a manuscript's references add: `python -m benchmarks.references FOLDER [YEAR]`.

The folder has Parquet files with Web of Science's references. The finder has the articles before
the year, and is asked about the later ones of its candidates. A refusal counts as a miss.
"""

import random
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks.later import asked, finder_on, own_journals, print_row, quality
from benchmarks.reference_styles import STYLES, Known, restyled
from embedflow.corpus.journals import journal_rows
from embedflow.corpus.references import typed_references
from embedflow.finder.finder import Finder

_SETTINGS = {"split.min_articles": 30}
_ASKED = 1500
_RECENT_YEARS = 3


def main(folder: str, year: str = "2023") -> None:
    articles = pl.concat(map(pl.read_parquet, sorted(Path(folder).glob("*.parquet"))))
    earlier, known = articles.filter(pl.col("year") < int(year)), Known.of(articles)
    with TemporaryDirectory() as scratch:
        finder = finder_on(earlier, Path(scratch, "with"), _SETTINGS)
        bare = finder_on(earlier.drop("references"), Path(scratch, "without"), _SETTINGS)
        later = articles.filter(pl.col("year") >= int(year))
        later = later.filter(own_journals(finder, later).is_not_null()).sample(_ASKED, seed=0)
        lists = later["references"].to_list()

        def show(name: str, of: Finder, references: list[list[str]]) -> None:
            column = pl.Series("references", references, pl.List(pl.String))
            manuscripts = later.select("title", "abstract", column)
            print_row(name, *quality(asked(of, manuscripts, own_journals(of, later))["rank"]))

        def pasted(style: str) -> list[list[str]]:
            dois = style in ("DOIs", "BibTeX", "RIS")
            return [typed_references(restyled(own, style, known, dois=dois)) for own in lists]

        print_row("references", "hit@1", "hit@10", "MRR@10", is_header=True)
        show("None", finder, [[]] * len(later))
        show("The database's strings", finder, lists)
        show("Half, without recent ones to the own journal", finder, _drafts(finder, later))
        for style in STYLES:
            show(style, finder, pasted(style))
        show("A corpus without references: none", bare, [[]] * len(later))
        show("A corpus without references: APA", bare, pasted("APA"))


def _drafts(finder: Finder, later: pl.DataFrame) -> list[list[str]]:
    """Each list as it may have been before its authors chose the journal."""
    folder, chance = finder._folder, random.Random(0)
    cited = folder.matcher.match(later["references"])
    names = own_journals(finder, later)
    own = folder.model.journals.rows[journal_rows(finder.journals, names)]
    is_chosen = (cited.journal == own[cited.citing]) & (
        cited.year >= later["year"].to_numpy()[cited.citing] - _RECENT_YEARS
    )
    flags = iter(is_chosen.tolist())
    assert len(is_chosen) == later["references"].list.len().sum()
    return [
        [text for text in texts if not next(flags) and chance.random() < 0.5]
        for texts in later["references"].to_list()
    ]


if __name__ == "__main__":
    main(*sys.argv[1:])
