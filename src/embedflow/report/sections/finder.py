"""The finder's forecast, how far its probabilities can be trusted, and the other models."""

import polars as pl

from embedflow.journals.split import Split
from embedflow.phrases import counted
from embedflow.report.document import (
    GREY,
    PALETTE,
    Axis,
    Block,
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
from embedflow.report.results import Results, how_held_out

_FINDER, _BASELINE = "finder", "size alone"
_IS_FINDER = pl.col("model").str.starts_with(_FINDER)
_METRICS = {"hit_at_1": ("Hit@1", ".1%"), "hit_at_10": ("Hit@10", ".1%"), "mrr": ("MRR", ".3f")}
_INPUTS = {"title": "Title", "text": "Title and abstract", "references": "With references"}
_FEW_TEST_ARTICLES = 1000
_FEWEST_TO_JUDGE = 50


def section(results: Results) -> Section | None:
    findings: list[Finding] = []
    blocks: list[Block] = []
    if "forecast" in results:
        forecast = results.facts["forecast"]
        if "rows" in forecast:
            findings.append(Finding(claim=forecast["claim"], evidence=forecast["basis"]))
            rows = pl.DataFrame(forecast["rows"])
            blocks += [_tiles(rows), _forecast(rows), _calibration(results, rows)]
        blocks += _method(results)
    if "finder comparison" in results:
        models = results.read("finder comparison", "comparison.parquet")
        models = models.sort("mrr", descending=True, maintain_order=True)
        comparison = _comparison(results, models)
        blocks += [
            Text(heading="Beside the other models", text=comparison),
            _first_places(models),
            _table(models),
        ]
    if not blocks:
        return None
    return Section(name="finder", title="Journal finder", findings=findings, blocks=blocks)


def _method(results: Results) -> list[Text]:
    finder = results.facts["finder"]
    sentences = [
        "The finder learns which words, word pairs and references tell journals apart. The one "
        f"that answers “embedflow recommend” has learned from {finder['articles']:,} articles.",
        *finder["notes"],
    ]
    if not results.facts["forecast"]["size_prior"]:
        sentences.append("Its size prior is off, so it treats all journals as of one size.")
    return [Text(text=sentence) for sentence in sentences]


def _tiles(rows: pl.DataFrame) -> Tiles:
    figures = {
        f"in the first ten: {_INPUTS[given].lower()}": f"{share:.0%}"
        for given, share in rows.select("input", "hit_at_10").rows()
    }
    return Tiles(figures=figures)


def _forecast(rows: pl.DataFrame) -> Table:
    return table(
        rows.with_columns(pl.col("input").replace(_INPUTS)),
        [
            Column("input", "Given"),
            *(Column(name, label, pattern) for name, (label, pattern) in _METRICS.items()),
            Column("calibration_error", "Calibration error", ".3f"),
            Column("n_test", "Articles", ","),
        ],
        name="finder-forecast",
        title="The forecast",
        caption="Hit@1 and hit@10 are the shares of articles whose own journal came first, and in "
        "the first ten. The calibration error is the mean gap between the best journal's "
        "probability and how often it was right.",
    )


def _comparison(results: Results, models: pl.DataFrame) -> str:
    split = Split.of(results.outputs)
    finder, size = (models.filter(model=m)["hit_at_1"].item() for m in (_FINDER, _BASELINE))
    drawn = how_held_out(results)
    text = (
        f"To compare it with the other models, a second finder was tested as they were: among "
        f"{split.n_journals:,} journals, on {counted(split.facts['test'], 'article')} of those "
        f"journals, {drawn}. That is easier than the forecast's test. It put the right journal "
        f"first for {finder:.0%}. Always naming the largest is right for {size:.0%}"
    )
    others = models.filter(~_IS_FINDER, pl.col("model") != _BASELINE)["hit_at_1"]
    text += f", and the best other model for {others.sort()[-1]:.0%}." if len(others) else "."
    if split.facts["test"] < _FEWEST_TO_JUDGE:
        text += " With so few articles these figures mean little."
    return text


def _first_places(models: pl.DataFrame) -> Chart:
    # The field is not chosen by its score, which would flatter the intervals.
    field = "abstract" if "abstract" in models["field"] else "title"
    shown = models.filter(pl.col("field").is_in([field, "both", "none"]))
    shown = shown.sort("hit_at_1", descending=True, maintain_order=True)
    groups = {"Finder": (_IS_FINDER, PALETTE[0]), "Others": (~_IS_FINDER, GREY)}
    return Chart(
        name="finder-first-place",
        title="The right journal in first place",
        caption=f"The other models read the {field}. " * (field in models["field"])
        + "With 95% bootstrap intervals.",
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
            for rows in [shown.filter(chosen)]
        ],
    )


def _calibration(results: Results, forecast: pl.DataFrame) -> Chart:
    bins = results.read("finder", "calibration.parquet")
    bins = bins.filter(size_prior=results.facts["forecast"]["size_prior"])
    lines = {
        f"Best journal: {_INPUTS[name].lower()}": (name, "overall") for name in forecast["input"]
    }
    if results.facts["finder"]["outsiders"]:
        lines["Another journal"] = "text", "another_journal"
    curves = [
        Series(name=name, mark="line", x=rows["stated"], y=rows["observed"])
        for name, (given, claim) in lines.items()
        for rows in [bins.filter(input=given, claim=claim)]
    ]
    caption = "The forecast's articles, in 15 equal groups."
    if forecast["n_test"].sort()[-1] < _FEW_TEST_ARTICLES:
        caption += " With so few of them, much of the gap to the diagonal is chance."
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
        columns += [
            Column(name, label, pattern, best="max"),
            Column(f"{name}_span", f"{label} interval", "s"),
        ]
    return table(
        models,
        [*columns, Column("journal_hit_at_10", "Hit@10 by journal", ".1%", best="max")],
        name="finder-models",
        title="The finder beside the other models",
        caption="Intervals hold 95% of 1,000 resamples of the test articles. “By journal” is the "
        "mean over journals, in which a small one counts as much as a large one.",
    )
