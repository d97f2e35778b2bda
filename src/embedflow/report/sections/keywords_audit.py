"""What the KDR varies with, and the keyword lists most in need of attention."""

import polars as pl

from embedflow.intervals import mean_interval
from embedflow.phrases import counted
from embedflow.report.document import (
    Axis,
    Block,
    Chart,
    Column,
    Finding,
    Section,
    Series,
    Table,
    Text,
    table,
)
from embedflow.report.results import Results
from embedflow.report.sections.keywords import Kind, kinds, lists_of
from embedflow.report.wording import bounds

_FEWEST_LISTS = 10
_MOST_KEYWORDS = 20
_MOST_SERIES = 6
_MOST_JOURNALS = 300
_SOURCES = {"author": "author keywords", "index": "index terms", "undivided": "undivided keywords"}


def section(results: Results) -> Section | None:
    if "keyword attention" not in results:
        return None
    reliable = {
        kind.name: lists_of(results, kind, "kdr", "n_keywords", "year", reliable=True)
        for kind in kinds(results)[:_MOST_SERIES]
    }
    source = results.facts["keyword attention"]["source"]
    audited = next(kind for kind in kinds(results) if kind.source == source)
    attention = results.read("keyword attention", "attention.parquet")
    blocks: list[Block] = [
        *_method(results),
        *_attention_table(results, attention),
        *_trend(reliable, "n_keywords", "number of keywords"),
        *_trend(reliable, "year", "year"),
        *_journals(results, audited),
    ]
    findings = [_worst(results, attention)] if len(attention) else []
    return Section(name="keyword-audit", title="Keyword audit", findings=findings, blocks=blocks)


def _method(results: Results) -> list[Block]:
    text = (
        "The KDR alone says little about one article, so keywords are also checked one by one. A "
        "list needs attention if it names one thing twice, or if half of its keywords, and at "
        "least two, are off-topic. "
    )
    check = results.facts["keyword threshold"]
    if "own_flagged" in check:
        text += (
            f"The off-topic check is set to flag {check['own_flagged']:.1%} of the keywords in a "
            "sample of this corpus, so a single flag is a hint and no more. "
        )
    else:
        text += "There are too few lists to learn what is off-topic, so that check was left out. "
    sources = pl.DataFrame(results.facts["keyword attention"]["sources"])
    if (sources["audited"] < sources["lists"]).any():
        text += (
            f"Of {counted(int(sources['lists'].sum()), 'list')}, {sources['audited'].sum():,} were "
            "audited: of each source, those with the most repeated stems and those farthest from "
            "their texts. Nothing is claimed of the others; --set kdr.audited_lists=all audits "
            "every list. "
        )
    else:
        text += "Every list was audited. "
    if not sources["faulty"].sum():
        text += "None of those audited needs attention. "
    counts = table(
        sources.with_columns(pl.col("source").replace(_SOURCES)),
        [
            Column("source", "source"),
            Column("lists", "lists", ","),
            Column("audited", "checked for repeats", ","),
            Column("by_topic", "checked for topic", ","),
            Column("faulty", "need attention", ","),
        ],
        name="keyword-audited",
        title="Lists audited",
        caption="The topic cannot be checked where a text is missing or short, or where too many "
        "of its words are unknown.",
    )
    text += "To check a manuscript, spelling included, use “embedflow keywords” or the app."
    return [Text(text=text), counts]


def _worst(results: Results, attention: pl.DataFrame) -> Finding:
    first = attention.row(0, named=True)
    (title,) = results.titles([first["article"]])
    sources = results.facts["keyword attention"]["sources"]
    faulty, audited = (sum(source[key] for source in sources) for key in ("faulty", "audited"))
    return Finding(
        claim=f"Of {counted(audited, 'keyword list')} audited, {faulty:,} "
        f"{'deserves' if faulty == 1 else 'deserve'} a second look.",
        evidence=f"The first is that of “{title or first['id']}”. {first['reasons']}",
    )


def _attention_table(results: Results, attention: pl.DataFrame) -> list[Table]:
    if not len(attention):
        return []
    titles = results.titles(attention["article"].to_list())
    return [
        table(
            attention.with_columns(
                pl.col("keyword_source").replace(_SOURCES), title=pl.coalesce(titles, "id")
            ),
            [
                Column("title", "article", doi="doi"),
                Column("reasons", "why"),
                Column("keywords", "keywords"),
                Column("keyword_source", "source"),
                Column("journal", "journal"),
                Column("year", "year", "d"),
            ],
            name="keyword-attention",
            title="Lists most in need of attention",
            caption=f"The worst {counted(len(attention), 'list')} of those audited, worst first.",
        )
    ]


def _trend(reliable: dict[str, pl.DataFrame], column: str, label: str) -> list[Chart]:
    series = []
    for name, lists in reliable.items():
        if column == "n_keywords":
            lists = lists.filter(pl.col(column) <= _MOST_KEYWORDS)
        groups = sorted(lists.drop_nulls(column).partition_by(column, as_dict=True).items())
        means = {
            value: mean_interval(own["kdr"].to_numpy())
            for (value,), own in groups
            if len(own) >= _FEWEST_LISTS
        }
        if len(means) > 1:
            y, low, high, sizes = zip(*means.values(), strict=True)
            hover = [counted(size, "list") for size in sizes]
            series.append(
                Series(name=name, mark="line", x=means, y=y, low=low, high=high, hover=hover)
            )
    chart = Chart(
        name=f"kdr-by-{label.replace(' ', '-')}",
        title=f"KDR by {label}",
        caption=f"Means with 95% intervals, wherever there are {_FEWEST_LISTS} lists or more.",
        x=Axis(label=label),
        y=Axis(label="mean KDR"),
        series=series,
    )
    return [chart] if series else []


def _journals(results: Results, kind: Kind) -> list[Table]:
    journal = pl.col("journal").cast(pl.Categorical)  # a name for each list would be large
    lists = lists_of(results, kind, journal, "kdr", "n_keywords", reliable=True).drop_nulls()
    overall = lists["kdr"].to_numpy().sum() / max(len(lists), 1)
    largest = (
        lists.group_by("journal")
        .agg("kdr", keywords=pl.col("n_keywords").mean(), lists=pl.len())
        .filter(pl.col("lists") >= _FEWEST_LISTS)
        .cast({"journal": pl.String})
        .sort("lists", "journal", descending=[True, False])
        .head(_MOST_JOURNALS)
    )
    if not len(largest):
        return []
    intervals = [mean_interval(values.to_numpy() - overall) for values in largest["kdr"]]
    rows = largest.with_columns(
        kdr=pl.Series([overall + interval.mean for interval in intervals]),
        interval=pl.Series([bounds(interval) for interval in intervals]),
    )
    return [
        table(
            rows.sort("kdr", "journal"),
            [
                Column("journal", "journal"),
                Column("lists", "lists", ","),
                Column("keywords", "keywords a list", ".1f"),
                Column("kdr", "mean KDR", ".3f"),
                Column("interval", f"difference from {overall:.3f}, 95% interval", "s"),
            ],
            name="kdr-by-journal",
            title="KDR by journal",
            caption=f"For {kind.name}, in the {counted(len(rows), 'journal')} with the most lists, "
            "from the lowest KDR up.",
        )
    ]
