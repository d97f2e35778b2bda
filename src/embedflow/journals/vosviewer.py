"""The journal map in VOSviewer's map and network formats."""

from pathlib import Path

import polars as pl

from embedflow.spreadsheet import as_text

MAP_FILE, NETWORK_FILE = "vosviewer_map.txt", "vosviewer_network.txt"
THESAURUS_FILE = "vosviewer_thesaurus.txt"


def write_map(journals: pl.DataFrame, path: Path) -> None:
    """An item for each row: journal, x, y, articles and, if present, region. Ids count from 1."""
    clusters = [pl.col("region").alias("cluster")] if "region" in journals.columns else []
    journals.select(
        pl.int_range(1, pl.len() + 1).alias("id"),
        pl.Series("label", [_label(name) for name in journals["journal"]]),
        "x",
        "y",
        *clusters,
        pl.col("articles").alias("weight<Articles>"),
    ).write_csv(path, separator="\t", quote_style="never")


def write_network(links: pl.DataFrame, path: Path) -> None:
    """From rows of two row numbers of the map, `first` and `second`, and their `strength`."""
    ends = pl.col("first", "second") + 1
    (
        links.filter(pl.col("strength") >= 0.0001)
        .group_by(a=pl.min_horizontal(ends), b=pl.max_horizontal(ends), maintain_order=True)
        .agg(pl.max("strength"))  # VOSviewer would add up the two directions
        .write_csv(path, separator="\t", include_header=False, float_precision=4)
    )


def write_thesaurus(variants: pl.DataFrame, path: Path) -> None:
    """From the columns `label` and `replace by`."""
    quoted = {column.name: [_label(name) for name in column] for column in variants}
    pl.DataFrame(quoted, variants.schema).write_csv(path, separator="\t", quote_style="never")


def _label(name: str) -> str:
    """In quotes, as a comma or semicolon requires. The format has no escape for a quote."""
    return '"{}"'.format(as_text(" ".join(name.split()).replace('"', "'")))
