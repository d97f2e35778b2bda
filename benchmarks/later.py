"""Fitting a finder on earlier articles, and asking it about later ones as a user would."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from embedflow.corpus.journals import journal_rows
from embedflow.engine.execution import run_in_process
from embedflow.engine.stage import Stage
from embedflow.finder.finder import Finder, finder_of
from embedflow.settings.loading import load_settings
from embedflow.settings.model import Settings
from embedflow.stages.graph import graph, new_request

_COMPARING = ("finder trial", "rank finder", "finder comparison", "metrics", "report", "figures")


def finder_on(
    articles: pl.DataFrame, folder: Path, overrides: dict[str, Any] | None = None
) -> Finder:
    def without_comparison(settings: Settings) -> list[Stage]:
        return [stage for stage in graph(settings) if stage.name not in _COMPARING]

    folder.mkdir(parents=True, exist_ok=True)
    articles.write_parquet(file := folder / "articles.parquet")
    request = new_request([file], load_settings(overrides=overrides), ["finder"], folder / "made")
    return finder_of(run_in_process(replace(request, graph=without_comparison)))


def own_journals(finder: Finder, articles: pl.DataFrame) -> pl.Series:
    """The finder's name for each article's journal; null if that is no candidate."""
    by_name, by_issn = (journal_rows(finder.journals, articles[k]) for k in ("journal", "issn"))
    return finder.journals["journal"].gather(by_name.fill_null(by_issn))


def asked(finder: Finder, manuscripts: pl.DataFrame, own: pl.Series) -> pl.DataFrame:
    """The own journal's `rank` among the first ten, and the first one's `chance` unless refused."""
    rows = [
        (
            next((each.rank for each in answer.journals if each.journal == name), None),
            answer.journals[0].probability if answer.journals else None,
            answer.another_journal,
        )
        for answer, name in zip(finder.recommend_all(manuscripts), own, strict=True)
    ]
    columns = {"rank": pl.Int64, "chance": pl.Float64, "another": pl.Float64}
    return pl.DataFrame(rows, columns, orient="row").with_columns(is_another=own.is_null())


def quality(ranks: pl.Series) -> list[float]:
    """hit@1, hit@10 and MRR@10."""
    each = ranks.eq_missing(1), ranks.is_not_null(), (1 / ranks).fill_null(0)
    return [column.mean() or 0.0 for column in each]


def print_row(*cells: object, is_header: bool = False) -> None:
    shown = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(shown), "|" + ("\n" + "|---" * len(cells) + "|") * is_header, flush=True)
