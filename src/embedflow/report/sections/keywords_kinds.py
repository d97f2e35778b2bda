"""The kinds of keyword list that the report keeps apart."""

import re
from dataclasses import dataclass
from typing import Any

import polars as pl

from embedflow.report.results import Results
from embedflow.studies.intervals import Interval, mean_interval

_INDEX_TERMS = {
    "scopus": "Scopus index keywords",
    "wos": "Web of Science Keywords Plus",
    "pubmed": "PubMed MeSH terms",
    "openalex": "OpenAlex index terms",
}


@dataclass(frozen=True)
class Kind:
    source: str
    origin: str | None
    figures: dict[str, Any]

    @property
    def name(self) -> str:
        if self.source == "index" and self.origin in _INDEX_TERMS:
            return _INDEX_TERMS[self.origin]
        noun = "index terms" if self.source == "index" else f"{self.source} keywords"
        return f"{noun} ({self.origin})" if self.origin else noun

    @property
    def slug(self) -> str:
        return re.sub(r"[^a-z0-9]+", "-", f"{self.source} {self.origin or ''}".lower()).strip("-")

    @property
    def matches(self) -> pl.Expr:
        same_origin = self.source == "author" or pl.col("origin").eq_missing(self.origin)
        return (pl.col("keyword_source") == self.source) & same_origin


def kinds(results: Results) -> list[Kind]:
    """Author keywords first, then the others from the most lists down."""
    rows = results.facts["kdr"]["statistics"]
    return [Kind(row["keyword_source"], row["origin"], row) for row in rows]


def lists_of(
    results: Results, kind: Kind, *columns: str | pl.Expr, reliable: bool = False
) -> pl.DataFrame:
    lists = results.scan("kdr", "kdr.parquet").filter(kind.matches)
    return (
        (lists.filter(pl.col("doubt").is_null()) if reliable else lists).select(columns).collect()
    )


def paired_differences(results: Results) -> dict[str, Interval]:
    """For each kind of index terms, their KDR minus that of the same article's author keywords."""
    authors, *others = kinds(results)
    if authors.source != "author":
        return {}
    own = lists_of(results, authors, "article", "kdr", reliable=True)
    own = own.unique("article", keep="first", maintain_order=True)
    paired = {}
    for kind in (kind for kind in others if kind.source == "index"):
        theirs = lists_of(results, kind, "article", "kdr", reliable=True)
        both = theirs.join(own, on="article", suffix="_author", maintain_order="left")
        if len(both):
            paired[kind.name] = mean_interval((both["kdr"] - both["kdr_author"]).to_numpy())
    return paired
