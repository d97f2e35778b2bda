"""The map of journals (Figure 4), with its regions if they were asked for."""

import polars as pl

from embedflow.phrases import counted
from embedflow.report.document import Block, Column, Finding, Section, Table, Text, table
from embedflow.report.map import map_chart, map_of, regions_of
from embedflow.report.results import Results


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
        blocks.append(_region_table(regions))
        findings.append(_finding(regions))
    return Section(name="map", title="Map of journals", findings=findings, blocks=blocks)


def _introduction(results: Results, placed: int) -> Text:
    facts = results.facts["map"]
    text = (
        f"The map is of the {facts['journals']:,} journals with at least {facts['min_articles']:,} "
        "articles"
    )
    if missing := facts["journals"] - placed:
        text += f", less {missing:,} whose records lack the text that places a journal"
    return Text(
        text=f"{text}. Those that publish similar text lie close together. Only nearness has "
        "meaning: the axes and the distances between far groups have none."
    )


def _finding(regions: pl.DataFrame) -> Finding:
    largest = regions.row(0, named=True)
    return Finding(
        claim=f"The map has {counted(len(regions), 'region')}.",
        evidence=f"The largest is “{largest['label']}”, with "
        f"{counted(largest['journals'], 'journal')}.",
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
