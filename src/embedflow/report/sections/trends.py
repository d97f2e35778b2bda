"""The topics over time, the gaps among them, and the journals' drift."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from embedflow.phrases import counted, listed
from embedflow.report.document import (
    GREY,
    PALETTE,
    Axis,
    Chart,
    Column,
    Finding,
    Guide,
    Part,
    Section,
    Series,
    Table,
    Text,
    joined,
    table,
)
from embedflow.report.results import Results
from embedflow.topics.tables import FADING, GROWING, NO_CLEAR_TREND, clearest

_LINES = 6
_AT_EACH_END = 8
_MOST_JOURNALS = 1000
_YEARS_DRAWN = 30
_COLOURS = {GROWING: PALETTE[0], NO_CLEAR_TREND: GREY, FADING: PALETTE[1]}


def section(results: Results) -> Section | None:
    if "trends" not in results:
        return None
    topics = results.read("trends", "topics.parquet")
    parts = _topics(results, topics), _growth(results, topics), _gaps(results), _drift(results)
    return joined("trends", "Topics and trends", parts)


def _topics(results: Results, topics: pl.DataFrame) -> Part:
    facts = results.facts["topics"]
    text = (
        f"{facts['articles']:,} articles fall into {counted(len(topics), 'topic')} by the words of "
        "their titles and abstracts. Each is named by the phrases that set its titles apart."
    )
    if foreign := facts["in_other_languages"]:
        text += f" Left out for their language: {counted(foreign, 'article')}."
    if results.facts["trends"]["is_sample"]:
        text += " The corpus is a sample, so shares weigh each journal by its true size."
    columns = [
        Column("topic", "Topic"),
        Column("articles", "Articles", ","),
        Column("share", "Share", ".1%"),
        Column("trend", "Trend"),
        Column("growth", "Change a year", "+z.0%"),
        Column("interval", "95% interval", "s"),
        Column("largest_journals", "Carried most by"),
        Column("typical_title", "Most typical article", doi="typical_doi"),
    ]
    shown = topics.with_columns(
        pl.col("largest_journals").list.head(3),
        interval=pl.Series([_bounds(row) for row in topics.to_dicts()], dtype=pl.String),
    )
    caption = "topics.csv has more of each, and topic_journals.csv all of its journals."
    return [Text(text=text), table(shown, columns, name="topics", title="Topics", caption=caption)]


def _bounds(row: dict[str, float]) -> str | None:
    if row["growth"] is None:
        return None
    return f"{row['growth_low']:+z.0%} to {row['growth_high']:+z.0%}".replace("-", "−")


def _growth(results: Results, topics: pl.DataFrame) -> Part:
    facts, tested = results.facts["trends"], topics.drop_nulls("growth")
    years = results.read("trends", "topic_years.parquet")
    part: Part = [_sizes(topics, years, facts)] if years["year"].n_unique() > 1 else []
    if tested.is_empty():
        why = (
            "That takes three years or more of the same journals."
            if facts["years"]
            else "The records give no years."
        )
        return [*part, *_breaks(facts), Finding(claim="No trend can be told.", evidence=why)]
    first, last = facts["years"]
    method = Text(
        heading="Growing and fading topics",
        text=f"A topic's change a year is that of its share within journals, from {first} to "
        f"{last}. So a journal that enters the corpus, leaves it or grows makes no trend. Many "
        "topics are tested at once, so one is called growing or fading only on stronger evidence "
        "than its 95% interval, to which earlier years can add. A trend is no forecast.",
    )
    ends = {trend: clearest(tested, trend) for trend in (GROWING, FADING)}
    part += [
        _growth_finding(ends, len(tested), first, last),
        method,
        *_breaks(facts),
        _rates(tested),
    ]
    return part + [_courses(trend, own, years) for trend, own in ends.items() if len(own)]


def _breaks(facts: Mapping[str, Any]) -> Part:
    breaks = [each for each in facts["breaks"] if each["year"] > facts["years"][0]]
    if not breaks:
        return []
    places = [
        f"in {each['year']} (“{each['topics'][0]}”"
        + (f" and {len(each['topics']) - 1:,} more)" if each["topics"][1:] else ")")
        for each in breaks
    ]
    text = (
        f"The corpus's coverage seems to change {listed(places)}: topics appear or vanish at once, "
        "as where an export starts or ends. The topics and journals that this touches are not "
        "compared across it. If you joined exports, each alone gives surer trends."
    )
    return [Text(text=text, caution=True)]


def _growth_finding(ends: dict[str, pl.DataFrame], tested: int, first: int, last: int) -> Finding:
    sentences = [
        f"Of {counted(tested, 'topic')} that can be followed from {first} to {last}, "
        f"{len(ends[GROWING]):,} clearly gained share within journals and {len(ends[FADING]):,} "
        "lost it."
    ]
    claim = "No topic is clearly growing or fading."
    for trend, topics in reversed(ends.items()):
        for row in topics.head(1).to_dicts():
            claim = f"The most clearly {trend} topic is “{row['topic']}”."
            change = f"{'grew' if trend == GROWING else 'fell'} by {abs(row['growth']):.0%} a year"
            sentences.insert(1, f"“{row['topic']}” {change} ({_bounds(row)}).")
    return Finding(claim=claim, evidence=" ".join(sentences))


def _lines(topics: pl.DataFrame, years: pl.DataFrame, column: str) -> list[Series]:
    rows = {name: years.filter(topic=name) for name in topics["topic"][:_LINES]}
    return [
        Series(name=name, mark="line", x=own["year"], y=own[column]) for name, own in rows.items()
    ]


def _sizes(topics: pl.DataFrame, years: pl.DataFrame, facts: Mapping[str, Any]) -> Chart:
    size, year = pl.sum("articles").over("year"), pl.col("year")
    # A share of a few articles would dwarf the others.
    years = years.filter(size >= size.max() / 20).filter(year > year.max() - _YEARS_DRAWN)
    breaks = [each["year"] for each in facts["breaks"] if each["year"] > years["year"].min()]
    return Chart(
        name="topic-sizes",
        title="The largest topics by year",
        caption="These plain shares also move with the journals and searches that the corpus has "
        f"in each year{', most of all at the marked breaks' * bool(breaks)}. topic_years.csv has "
        "every topic.",
        x=Axis(label="Year"),
        y=Axis(label="Share of the year's articles", percent=True),
        series=_lines(topics, years, "share"),
        guides=[Guide(axis="x", at=year - 0.5, label="") for year in breaks],
        shape="wide",
    )


def _rates(tested: pl.DataFrame) -> Chart:
    rising, falling = -pl.col("growth_low"), pl.col("growth_high")
    shown = tested.filter(
        pl.any_horizontal(
            pl.struct(pl.col("trend") != trend, bound).rank("ordinal") <= _AT_EACH_END
            for trend, bound in ((GROWING, rising), (FADING, falling))
        )
    ).sort("growth", descending=True, maintain_order=True)
    groups = {trend: shown.filter(trend=trend) for trend in _COLOURS}
    return Chart(
        name="topic-growth",
        title="The topics that change most",
        caption="Lines are 95% intervals. Chance could explain the grey ones, or their trend "
        "has turned.",
        x=Axis(label="Change a year in the share within journals", percent=True),
        series=[
            Series(
                name=trend.capitalize(),
                mark="points",
                y=own["topic"],
                x=own["growth"],
                low=own["growth_low"],
                high=own["growth_high"],
                colour=_COLOURS[trend],
            )
            for trend, own in groups.items()
            if len(own)
        ],
        guides=[Guide(axis="x", at=0, label="")],
        shape="wide",
        headline=True,
    )


def _courses(trend: str, topics: pl.DataFrame, years: pl.DataFrame) -> Chart:
    compared = years.filter(pl.col("like_for_like").is_not_null().any().over("year"))
    return Chart(
        name=f"{trend}-topics",
        title=f"{trend.capitalize()} topics, like for like",
        caption="At 100%, a topic has the articles that its usual share of each journal would "
        "give it.",
        x=Axis(label="Year"),
        y=Axis(label="Articles, against the usual", percent=True),
        series=_lines(topics, compared, "like_for_like"),
        guides=[Guide(axis="y", at=1, label="")],
        shape="wide",
    )


def _gaps(results: Results) -> Part:
    if not results.facts["select"]["journals"]:
        return []
    gaps = results.read("trends", "gaps.parquet")
    method = Text(
        heading="Gaps",
        text="A gap is a sizeable or growing topic to which no journal is a home. A home gives "
        "the topic a fifth of its articles, or carries an eighth of it, or carries a twentieth and "
        "twice its due. This is about the corpus: a home may exist outside it. "
        + ("There is no gap." if gaps.is_empty() else ""),
    )
    if gaps.is_empty():
        return [method]
    first = gaps.row(0, named=True)
    finding = Finding(
        claim=f"No journal of the corpus is a home to “{first['topic']}”.",
        evidence=f"It has {first['articles']:,} articles in {counted(first['journals'], 'journal')}"
        f"{', and is growing' * (first['trend'] == GROWING)}. The corpus has "
        f"{counted(len(gaps), 'such gap')}.",
    )
    return [finding, method, _gap_table(gaps)]


def _gap_table(gaps: pl.DataFrame) -> Table:
    columns = [
        Column("topic", "Topic"),
        Column("articles", "Articles", ","),
        Column("trend", "Trend"),
        Column("journals", "Spread over journals", ","),
        Column("nearest_journal", "Carried most by"),
        Column("nearest_share", "Its share of the topic", ".0%"),
        Column("typical_title", "Most typical article", doi="typical_doi"),
    ]
    return table(gaps, columns, name="gaps", title="Topics without a home")


def _drift(results: Results) -> Part:
    drift = results.read("trends", "drift.parquet")
    if drift.is_empty():
        return []
    drifted = drift.filter("drifted")
    method = Text(
        heading="Drift of the journals",
        text="Each journal's latest years are cut in two. Its drift is 0% if both halves have the "
        "same mix of topics, and 100% if they share none. Of "
        f"{counted(len(drift), 'journal')} with enough articles, {len(drifted):,} shifted by more "
        "than chance explains.",
    )
    columns = [
        Column("journal", "Journal"),
        Column("drift", "Drift", ".0%"),
        Column("summary", "What changed"),
    ]
    shown = drift.head(_MOST_JOURNALS).with_columns(pl.when("drifted").then("drift"))
    caption = "Only a clear shift has a figure. drift.csv has every journal."
    part: Part = [method, table(shown, columns, name="drift", title="Drift", caption=caption)]
    if len(drifted):
        first, most = drifted.row(0, named=True), drifted.head(2 * _AT_EACH_END)
        chart = Chart(
            name="journal-drift",
            title="The journals that drifted most",
            x=Axis(label="Drift", percent=True),
            series=[Series(name="Drift", mark="bars", y=most["journal"], x=most["drift"])],
            shape="wide",
        )
        claim = f"The journal that drifted most is {first['journal']}."
        part += [Finding(claim=claim, evidence=first["summary"]), chart]
    return part
