"""The journals' competitors, and the overlap of their topics."""

import polars as pl

from embedflow.report.document import (
    Axis,
    Chart,
    Column,
    Finding,
    Part,
    Section,
    Series,
    Table,
    Text,
    joined,
    table,
)
from embedflow.report.results import Results
from embedflow.topics.mixes import assured
from embedflow.topics.tables import OWN_PORTFOLIO

_MOST_JOURNALS = 4000
_MOST_PAIRS = 200
_PUBLISHERS_DRAWN = 12
_NAMED = 3


def section(results: Results) -> Section | None:
    if "overlap" not in results:
        return None
    method = Text(
        text="A journal's competitors are those to which the finder would most likely send its "
        "articles instead. The overlap of two journals is 100% if they have the same mix of "
        "topics, and 0% if they share none. It is of their articles in this corpus alone, so in a "
        "search by subject they look more alike than they are. What chance can explain counts as "
        "no difference, so a journal with few articles may reach 100%."
    )
    notes = [Text(text=note, caution=True) for note in results.facts["overlap"]["notes"]]
    pairs = results.read("overlap", "overlap.parquet")
    parts: list[Part] = [
        [method, *notes],
        _portfolios(results.read("overlap", "portfolios.parquet"), pairs),
        _siblings(pairs),
        [_competitors(results.read("overlap", "competitors.parquet"), pairs)],
    ]
    return joined("overlap", "Competitors and overlap", parts)


def _portfolios(portfolios: pl.DataFrame, pairs: pl.DataFrame) -> Part:
    if portfolios.is_empty():
        return []
    largest = portfolios.head(_PUBLISHERS_DRAWN)
    kinds = {
        "overlap_within": "With its closest sibling",
        "overlap_with_competitors": "With its first outside competitor",
    }
    chart = Chart(
        name="portfolio-overlap",
        title="Overlap within the largest portfolios, and with their competitors",
        x=Axis(label="A journal's mean overlap", percent=True),
        series=[
            Series(name=name, mark="points", y=largest["portfolio"], x=largest[column])
            for column, name in kinds.items()
        ],
        shape="wide",
    )
    shown = table(
        portfolios.with_columns(pl.col("competitors").list.head(_NAMED)),
        [
            Column("portfolio", "Publisher or portfolio"),
            Column("journals", "Journals", ","),
            Column("overlap_within", "Overlap within", ".0%"),
            Column("overlap_with_competitors", "With competitors", ".0%"),
            Column("competitors", "Main competitors"),
            Column("leads_in", "Publishes more than they on"),
            Column("lags_in", "And less on"),
        ],
        name="portfolios",
        title="Portfolios",
        caption="Overlap within is each journal's with its closest sibling, and the other is with "
        "its first competitor outside. Both are means over the journals.",
    )
    return [*_finding(portfolios, pairs), chart, shown]


def _finding(portfolios: pl.DataFrame, pairs: pl.DataFrame) -> Part:
    first = portfolios.row(0, named=True)
    if not first["closest_overlap"]:
        return []
    whose = "your portfolio" if first["portfolio"] == OWN_PORTFOLIO else first["portfolio"]
    sizes = dict(pairs.select("journal", "articles").rows())
    of = " and ".join(f"{sizes[name]:,}" for name in first["closest_pair"])
    evidence = (
        f"By their {of} articles in this corpus, the overlap of their topics is estimated at "
        f"{first['closest_overlap']:.0%}."
    )
    if first["competitors"]:
        evidence += f" Its main competitor outside is {first['competitors'][0]}."
    claim = "The most alike journals of {} are “{}” and “{}”.".format(whose, *first["closest_pair"])
    return [Finding(claim=claim, evidence=evidence)]


def _siblings(pairs: pl.DataFrame) -> Part:
    ends, smaller = ("journal", "other"), pl.min_horizontal("articles", "other_articles")
    pairs = (
        pairs.sort(assured(pl.col("overlap"), smaller), descending=True, maintain_order=True)
        .with_columns(a=pl.min_horizontal(ends), b=pl.max_horizontal(ends))
        .unique(["a", "b"], keep="first", maintain_order=True)
    )
    columns = [
        Column("journal", "Journal"),
        Column("articles", "Articles", ","),
        Column("other", "Other journal"),
        Column("other_articles", "Its articles", ","),
        Column("overlap", "Overlap", ".0%"),
        Column("publisher", "The first's publisher"),
        Column("shared_topics", "Shared topics"),
    ]
    return [
        table(
            own.head(_MOST_PAIRS),
            columns,
            name=f"{kind}-pairs",
            title=f"The most alike journals of {whose}",
            caption="Small journals come later, as their overlap is less sure. overlap.csv has "
            "each journal's nearest.",
        )
        for kind, whose in (("portfolio", "your portfolio"), ("publisher", "one publisher"))
        if len(own := pairs.filter(f"same_{kind}"))
    ]


def _competitors(competitors: pl.DataFrame, pairs: pl.DataFrame) -> Table:
    percent = (100 * pl.col("overlap")).round().cast(pl.Int64)
    known = pairs.select(
        "journal", competitor="other", shown=pl.format("{} ({}%)", "other", percent)
    )
    rivals = (
        competitors.filter(pl.col("place") <= _NAMED)
        .join(known, on=["journal", "competitor"], how="left", maintain_order="left")
        .group_by("journal", maintain_order=True)
        .agg(rivals=pl.coalesce("shown", "competitor"), is_large=pl.col("shown").count() > 0)
        .sort("is_large", descending=True, maintain_order=True)
    )
    return table(
        rivals.head(_MOST_JOURNALS),
        [Column("journal", "Journal"), Column("rivals", "Nearest competitors (overlap)")],
        name="competitors",
        title="Nearest competitors",
        caption="The same as “embedflow scope” lists. competitors.csv has more of them. Journals "
        "with few articles have no overlap.",
    )
