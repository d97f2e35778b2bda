"""The journal finder beside the paper's models, and how far its probabilities can be trusted."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from embedflow.journals.split import Split
from embedflow.report.document import (
    GREY,
    PALETTE,
    Axis,
    Chart,
    Column,
    Finding,
    Section,
    Series,
    Table,
    Text,
    Tiles,
    table,
)
from embedflow.report.results import Results
from embedflow.report.wording import counted

_FINDER, _BASELINE = "finder", "size alone"
_METRICS = {"hit_at_1": ("Hit@1", ".1%"), "hit_at_10": ("Hit@10", ".1%"), "mrr": ("MRR", ".3f")}
_CLAIMS = {
    "overall": "Best journal, of all articles",
    "among_candidates": "Best journal, of candidates' articles",
    "another_journal": "Another journal",
}
_FEW_TEST_ARTICLES = 1000
_FEWEST_TO_JUDGE = 50


def section(results: Results) -> Section | None:
    if "finder comparison" not in results:
        return None
    tested = results.facts["rank finder"]
    models = results.read("finder comparison", "comparison.parquet")
    models = models.sort("mrr", descending=True, maintain_order=True)
    both = tested["both"]
    figures = {
        "ranked first": f"{both['hit_at_1']:.1%}",
        "in the first ten": f"{both['hit_at_10']:.1%}",
        "first from the title alone": f"{tested['title']['hit_at_1']:.1%}",
        "calibration error": f"{both['calibration_error']['overall']:.3f}",
        "given no good match": f"{both['no_match']:.1%}",
    }
    return Section(
        name="finder",
        title="Journal finder",
        findings=[_finding(models, Split.of(results.outputs).n_journals, both["n_test"])],
        blocks=[
            Text(text=_introduction(results)),
            Tiles(figures=figures),
            _first_places(models),
            _calibration(results.read("rank finder", "calibration.parquet"), both),
            _table(models),
        ],
    )


def _introduction(results: Results) -> str:
    text = (
        "The finder learns which words and word pairs tell journals apart, and is tested here on "
        "the same held-out articles as the other models."
    )
    if not results.facts["rank finder"]["size_prior"]:
        text += " Its size prior is off, so its probabilities treat all journals as of one size."
    if "finder" in results:
        final = results.facts["finder"]
        text += (
            f" The one that answers “embedflow recommend” was then fitted on all "
            f"{final['articles']:,} articles of {final['journals']:,} journals."
        )
        if final["outsiders"]:
            text += (
                f" The {final['outsiders']:,} articles of smaller journals teach it the chance of "
                "“another journal”."
            )
    return text


def _finding(models: pl.DataFrame, n_journals: int, n_test: int) -> Finding:
    finder, size = (
        models.row(by_predicate=pl.col("model") == m, named=True) for m in (_FINDER, _BASELINE)
    )
    others = models.filter(~pl.col("model").is_in([_FINDER, _BASELINE]))
    evidence = f"Of {n_journals:,} journals, always naming the largest is right for "
    if n_journals > 10:
        evidence = (
            f"Of {n_journals:,} journals, the right one is in its first ten for "
            f"{finder['hit_at_10']:.0%}. Always naming the largest is right for "
        )
    evidence += f"{size['hit_at_1']:.0%}"
    if len(others):
        best = others.sort("hit_at_1", maintain_order=True).row(-1, named=True)
        evidence += f", and the best other model for {best['hit_at_1']:.0%}"
    claim = (
        f"The finder puts the right journal first for {finder['hit_at_1']:.0%} of test articles."
    )
    if n_test < _FEWEST_TO_JUDGE:
        evidence = f"{claim} {evidence}"
        claim = f"The finder cannot be judged on {counted(n_test, 'test article')}."
    return Finding(claim=claim, evidence=f"{evidence}.")


def _first_places(models: pl.DataFrame) -> Chart:
    best = models.sort("hit_at_1", descending=True, maintain_order=True)
    best = best.unique("model", keep="first", maintain_order=True)
    is_finder = pl.col("model") == _FINDER
    groups = {"Finder": (is_finder, PALETTE[0]), "Others": (~is_finder, GREY)}
    return Chart(
        name="finder-first-place",
        title="The right journal in first place",
        caption="Each other model on its better field, with 95% bootstrap intervals.",
        x=Axis(label="Share of test articles", percent=True),
        series=[
            Series(
                name=name,
                mark="bars",
                x=rows["hit_at_1"],
                y=rows["model"],
                low=rows["hit_at_1_low"],
                high=rows["hit_at_1_high"],
                colour=colour,
            )
            for name, (chosen, colour) in groups.items()
            for rows in [best.filter(chosen)]
        ],
    )


def _calibration(bins: pl.DataFrame, figures: Mapping[str, Any]) -> Chart:
    claims = list(_CLAIMS) if figures["outsiders"] else ["overall"]
    curves = [
        Series(name=_CLAIMS[claim], mark="line", x=rows["stated"], y=rows["observed"])
        for claim in claims
        for rows in [bins.filter(claim=claim)]
    ]
    errors = ", ".join(f"{figures['calibration_error'][claim]:.3f}" for claim in claims)
    caption = f"Test articles in 15 equal groups. The mean gap to the diagonal is {errors}."
    if figures["n_test"] < _FEW_TEST_ARTICLES:
        caption += " With so few test articles, much of that gap is chance."
    return Chart(
        name="finder-calibration",
        title="Stated probabilities against what happened",
        caption=caption,
        x=Axis(label="Stated", percent=True),
        y=Axis(label="Observed", percent=True),
        series=[*curves, Series(name="Perfect", mark="dashes", x=[0, 1], y=[0, 1], colour=GREY)],
    )


def _table(models: pl.DataFrame) -> Table:
    columns = [Column("model", "Model"), Column("field", "Field")]
    for name, (label, pattern) in _METRICS.items():
        bounds = models.select(f"{name}_low", f"{name}_high").rows()
        spans = [f"{format(low, pattern).rstrip('%')}–{high:{pattern}}" for low, high in bounds]
        models = models.with_columns(pl.Series(f"{name}_span", spans))
        columns += [Column(name, label, pattern, best="max"), Column(f"{name}_span", "Interval")]
    return table(
        models,
        [*columns, Column("journal_hit_at_10", "Hit@10 by journal", ".1%", best="max")],
        name="finder-models",
        title="The finder beside the other models",
        caption="Intervals hold 95% of 1,000 resamples of the test articles. “By journal” is the "
        "mean over journals, in which a small one counts as much as a large one.",
    )
