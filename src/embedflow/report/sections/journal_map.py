"""The map of journals (Figure 4), with its regions, competitors and gaps if they were asked for."""

import polars as pl

from embedflow.report.document import Block, Column, Finding, Section, Table, Text, table
from embedflow.report.map import map_chart, map_of, regions_of
from embedflow.report.results import Results
from embedflow.report.wording import counted

_MOST_GAPS = 12
_MOST_COMPETING_JOURNALS = 4000


def section(results: Results) -> Section | None:
    if "map" not in results:
        return None
    journal_map = map_of(results.outputs)
    blocks: list[Block] = [
        _introduction(results, len(journal_map.journals)),
        map_chart(journal_map),
    ]
    findings = []
    if "landscape" in results:
        regions = regions_of(results.outputs)
        gaps = results.read("landscape", "gaps.parquet")
        blocks += [_region_table(regions), _competitor_table(results)]
        blocks += _gap_blocks(results, gaps)
        findings.append(_finding(regions, gaps))
    return Section(name="map", title="Map of journals", findings=findings, blocks=blocks)


def _introduction(results: Results, placed: int) -> Text:
    split = results.facts["split"]
    text = (
        f"The map is of the {split['journals']:,} journals with at least {split['min_articles']:,} "
        "articles"
    )
    if missing := split["journals"] - placed:
        text += f", less {missing:,} whose records lack the text that places a journal"
    return Text(
        text=f"{text}. Those that publish similar text lie close together. Only nearness has "
        "meaning: the axes and the distances between far groups have none."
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
