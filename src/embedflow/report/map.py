"""The map of journals, as the report and the app show it."""

import textwrap
from collections.abc import Sequence

import numpy as np
import polars as pl

from embedflow.journals.facts.table import JournalFacts, with_facts
from embedflow.journals.places import JournalPlaces
from embedflow.outputs import Outputs
from embedflow.report.document import PALETTE, Chart, JournalMap, Label, MapGroup, Series
from embedflow.tables import read_parquet

_COLOURED_PUBLISHERS = 7
_OTHERS = MapGroup(name="Other publishers", colour="#7c8794")
_UNKNOWN = MapGroup(name="Publisher unknown", colour="#c3c9d0")
_MOST_LABELS = 24
_LABEL_ROOM = np.array([0.24, 0.055])  # as shares of the map's width and height


def map_of(outputs: Outputs) -> JournalMap:
    journals = JournalPlaces.of(outputs).table()
    if outputs.has(JournalFacts.stage):
        journals = with_facts(journals, JournalFacts.of(outputs).table())
    counts = journals.drop_nulls("publisher").group_by("publisher").len()
    largest = counts.sort("len", "publisher", descending=[True, False])["publisher"]
    coloured = {
        name: MapGroup(name=name, colour=colour)
        for name, colour in zip(largest[:_COLOURED_PUBLISHERS], PALETTE, strict=False)
    }
    own = [coloured.get(name, _OTHERS) if name else _UNKNOWN for name in journals["publisher"]]
    groups = [group for group in (*coloured.values(), _OTHERS, _UNKNOWN) if group in own]
    rows = journals.select(
        *("journal", "publisher", "articles"),
        pl.col("x", "y").cast(float).round(4),
        group=pl.Series(map(groups.index, own)),
    )
    regions = (
        regions_of(outputs).select("x", "y", text="label") if outputs.has("landscape") else None
    )
    return JournalMap.model_validate(
        {
            "journals": rows.to_dicts(),
            "groups": groups,
            "regions": [] if regions is None else regions.to_dicts(),
        }
    )


def regions_of(outputs: Outputs) -> pl.DataFrame:
    return (
        read_parquet(outputs.artifact("landscape").folder / "regions.parquet")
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


def map_chart(journal_map: JournalMap) -> Chart:
    """Its series and labels are the still picture, for `export` and Prefect."""
    journals = pl.DataFrame(map(dict, journal_map.journals), infer_schema_length=None)
    smallest = float(np.clip(180 / np.sqrt(len(journals)), 3.5, 7))
    size = (pl.col("articles") / pl.col("articles").max()).sqrt()
    journals = journals.with_columns(size=(smallest * (1 + 2 * size)).round(1))
    largest = sorted(journal_map.journals, key=lambda each: (-each.articles, each.journal))
    names = journal_map.regions or [Label(x=j.x, y=j.y, text=j.journal) for j in largest]
    series = [
        Series(name=name, mark="points", x=own["x"], y=own["y"], sizes=own["size"], colour=colour)
        for number, group in enumerate(journal_map.groups)
        for name, colour, own in [(group.name, group.colour, journals.filter(group=number))]
    ]
    return Chart(
        name="journal-map",
        title="The journals, coloured by publisher",
        caption="The journal paper's Figure 4: t-SNE of each journal's mean embedding. Larger dots "
        "have more articles. More names appear as you zoom: with the buttons, a pinch, or Ctrl "
        "and the wheel.",
        shape="map",
        headline=True,
        map=journal_map,
        series=series[::-1],  # the grey ones lie beneath
        labels=_spaced(names, np.ptp(journals.select("x", "y").to_numpy(), axis=0)),
    )


def _spaced(names: Sequence[Label], extent: np.ndarray) -> list[Label]:
    """The first that leave each other room."""
    positions = np.array([(name.x, name.y) for name in names])
    free = np.ones(len(names), bool)
    labels: list[Label] = []
    while free.any() and len(labels) < _MOST_LABELS:
        first = int(free.argmax())
        labels.append(names[first].model_copy(update={"text": _cut(names[first].text)}))
        free &= (np.abs(positions - positions[first]) > _LABEL_ROOM * extent).any(axis=1)
    return labels


def _cut(name: str) -> str:
    return textwrap.shorten(name, 44, placeholder="…") if " " in name[:43] else name[:44]
