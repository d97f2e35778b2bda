"""The map of journals (Figure 4), with its regions, competitors and gaps if they were asked for."""

import textwrap

import numpy as np
import polars as pl

from embedflow.report.document import (
    GREY,
    PALETTE,
    Block,
    Chart,
    Column,
    Finding,
    Label,
    Section,
    Series,
    Table,
    Text,
    table,
)
from embedflow.report.results import Results
from embedflow.report.wording import counted

_COLOURED_PUBLISHERS = 7
_MOST_LABELS = 24
_MOST_GAPS = 12
_LABEL_ROOM = np.array([0.24, 0.055])  # as shares of the map's width and height
_MOST_COMPETING_JOURNALS = 4000


def section(results: Results) -> Section | None:
    if "map" not in results:
        return None
    journals = results.read("map", "journal_map.parquet")
    introduction = Text(
        text="Journals that publish similar text lie close together. Only nearness has meaning: "
        "the axes and the distances between far groups have none."
    )
    blocks: list[Block] = [introduction]
    findings = []
    if "landscape" in results:
        regions = _regions(results)
        gaps = results.read("landscape", "gaps.parquet")
        blocks += [_map(journals, regions), _region_table(regions), _competitor_table(results)]
        blocks += _gap_blocks(results, gaps)
        findings.append(_finding(regions, gaps))
    else:
        largest = journals.sort("articles", "journal", descending=[True, False])
        blocks.append(_map(journals, largest.rename({"journal": "label"})))
    return Section(name="map", title="Map of journals", findings=findings, blocks=blocks)


def _map(journals: pl.DataFrame, places: pl.DataFrame) -> Chart:
    publishers = (
        journals.drop_nulls("publisher")
        .group_by("publisher")
        .len()
        .sort("len", "publisher", descending=[True, False])["publisher"][:_COLOURED_PUBLISHERS]
    )
    smallest = float(np.clip(180 / np.sqrt(len(journals)), 3.5, 7))
    size = (pl.col("articles") / pl.col("articles").max()).sqrt()
    journals = journals.with_columns(
        size=(smallest * (1 + 2 * size)).round(1),
        hover=pl.format("{} ({} articles)", "journal", "articles"),
    )
    others = journals.filter(~pl.col("publisher").is_in(publishers.to_list()).fill_null(False))
    groups = [("Other or unknown", others, GREY)] + [
        (name, journals.filter(publisher=name), colour)
        for name, colour in zip(publishers, PALETTE, strict=False)
    ]
    return Chart(
        name="journal-map",
        title=f"{len(journals):,} journals, coloured by publisher",
        caption="The journal paper's Figure 4: t-SNE of each journal's mean embedding. Larger "
        "dots have more articles. Hover for names, drag to move, Ctrl and scroll to zoom, "
        "and double-click to reset.",
        shape="map",
        headline=True,
        series=[
            Series(
                name=name,
                mark="points",
                x=group["x"],
                y=group["y"],
                hover=group["hover"],
                sizes=group["size"],
                colour=colour,
            )
            for name, group, colour in groups
            if len(group)
        ],
        labels=_spaced_labels(places, np.ptp(journals.select("x", "y").to_numpy(), axis=0)),
    )


def _spaced_labels(places: pl.DataFrame, extent: np.ndarray) -> list[Label]:
    """Labels for the first places that leave each other room."""
    positions = places.select("x", "y").to_numpy()
    free = np.ones(len(places), bool)
    labels: list[Label] = []
    while free.any() and len(labels) < _MOST_LABELS:
        first = int(free.argmax())
        x, y = positions[first]
        labels.append(Label(x=x, y=y, text=_cut(places["label"][first])))
        free &= (np.abs(positions - positions[first]) > _LABEL_ROOM * extent).any(axis=1)
    return labels


def _cut(name: str) -> str:
    return textwrap.shorten(name, 44, placeholder="…") if " " in name[:43] else name[:44]


def _regions(results: Results) -> pl.DataFrame:
    return (
        results.read("landscape", "regions.parquet")
        .sort("articles", "journal", descending=[True, False])
        .group_by("region", label="region_name")
        .agg(
            pl.col("x", "y").median(),
            pl.col("articles").sum(),
            journals=pl.len(),
            largest=pl.col("journal").head(3),
        )
        .sort("region")
    )


def _finding(regions: pl.DataFrame, gaps: pl.DataFrame) -> Finding:
    largest = regions.row(0, named=True)
    overview = (
        f"The map has {counted(len(regions), 'region')}; the largest is “{largest['label']}”, "
        f"with {counted(largest['journals'], 'journal')}."
    )
    if gaps.is_empty():
        return Finding(claim="No gap between the journals was found.", evidence=overview)
    widest = gaps.row(0, named=True)
    return Finding(
        claim=f"The widest gap between journals is “{widest['topic']}”.",
        evidence=f"Its {widest['articles']:,} articles resemble each other (cosine "
        f"{widest['own_fit']:.2f}) more than any journal on the map ({widest['journal_fit']:.2f}). "
        + overview,
    )


def _region_table(regions: pl.DataFrame) -> Table:
    return table(
        regions,
        [
            Column("label", "Region"),
            Column("journals", "Journals", ","),
            Column("articles", "Articles", ","),
            Column("largest", "Largest journals"),
        ],
        name="regions",
        title="Regions of the map",
        caption="Each is named by the words that most set its articles apart. regions.csv gives "
        "every journal's region.",
    )


def _competitor_table(results: Results) -> Table:
    sizes = results.read("landscape", "regions.parquet").select("journal", "articles")
    rivals = (
        results.read("landscape", "competitors.parquet")
        .filter(pl.col("place") <= 3)
        .group_by("journal", maintain_order=True)
        .agg(rivals=pl.format("{} ({})", "competitor", pl.col("cosine").cast(pl.Decimal(3, 2))))
        .join(sizes, on="journal")
        .sort("articles", "journal", descending=[True, False])
    )
    return table(
        rivals.head(_MOST_COMPETING_JOURNALS),
        [
            Column("journal", "Journal"),
            Column("articles", "Articles", ","),
            Column("rivals", "Nearest competitors (cosine)"),
        ],
        name="competitors",
        title="Nearest competitors",
        caption="Found among the full embeddings, measured from the mean journal, and not on the "
        "flat map. competitors.csv has the whole list.",
    )


def _gap_blocks(results: Results, gaps: pl.DataFrame) -> list[Block]:
    facts = results.facts["landscape"]
    method = Text(
        heading="Gaps",
        text=f"{facts['sampled']:,} articles, from journals on and off the map, were clustered by "
        f"their full embeddings. In {counted(facts['gaps'], 'cluster')} the best journal fits "
        "the articles worse than it does the median article, and a journal of their own would fit "
        "them clearly better. Such a gap is a theme without a journal in this corpus: one may "
        "exist outside it, or be too small here to be mapped.",
    )
    if gaps.is_empty():
        return [method]
    gaps = gaps.head(_MOST_GAPS)
    titles = results.titles(gaps["typical_article"].to_list())
    return [
        method,
        table(
            gaps.with_columns(title=titles),
            [
                Column("topic", "Theme"),
                Column("articles", "Articles", ","),
                Column("journals", "Spread over journals", ","),
                Column("own_fit", "Fit to each other", ".2f"),
                Column("journal_fit", "Fit to best journal", ".2f"),
                Column("nearest_journal", "Nearest journal"),
                Column("title", "Most typical article", doi="typical_doi"),
            ],
            name="gaps",
            title="The widest gaps",
            caption="Fit is the articles' mean cosine, measured from the mean article. gaps.csv "
            "has every gap.",
        ),
    ]
