"""The Keyword Distance Ratio by kind of keyword list: Table 1 and Figures 1 and 2."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from embedflow.intervals import Interval, mean_interval
from embedflow.keywords.scores import KdrScores
from embedflow.phrases import counted, listed
from embedflow.report.document import (
    PALETTE,
    Axis,
    Block,
    Chart,
    Column,
    Finding,
    Guide,
    Section,
    Table,
    Text,
    histogram,
    table,
)
from embedflow.report.results import Results
from embedflow.report.wording import bounds, capitalised, difference, signed

_INDEX_TERMS = {
    "scopus": "Scopus index keywords",
    "wos": "Web of Science Keywords Plus",
    "pubmed": "PubMed MeSH terms",
    "openalex": "OpenAlex index terms",
}

_FEWEST_CHARTED = 30
_PARTS = {"numerator_": "numerator", "denominator_": "denominator", "": "KDR"}
_FIGURES = {"mean": "mean", "median": "median", "sd": "SD", "min": "min.", "max": "max."}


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
    rows = KdrScores.of(results.outputs).statistics
    return [Kind(row["keyword_source"], row["origin"], row) for row in rows]


def lists_of(
    results: Results, kind: Kind, *columns: str | pl.Expr, reliable: bool = False
) -> pl.DataFrame:
    lists = KdrScores.of(results.outputs).scan().filter(kind.matches)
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


def section(results: Results) -> Section | None:
    if "kdr" not in results:
        return None
    scored = [kind for kind in kinds(results) if kind.figures["scored"]]
    blocks: list[Block] = [_method(results), *_coverage(results)]
    if not scored:
        return Section(name="keywords", title="Keyword distance ratio", blocks=blocks)
    paired = paired_differences(results)
    findings = [_typical(results, scored[0]), *_contrast(paired)]
    blocks += [_statistics(scored), *_distributions(results, scored), *_paired_table(paired)]
    return Section(
        name="keywords", title="Keyword distance ratio", findings=findings, blocks=blocks
    )


def _text(results: Results) -> str:
    return results.settings.kdr.against.replace("_", " ")


def _method(results: Results) -> Text:
    chosen, text = results.settings.kdr, _text(results)
    sides = {
        "both": "the larger of its two sides",
        "keyword": "from the keyword's side only",
        "document": f"from the {text}'s side only",
    }
    distance = f"relaxed word mover's distance ({sides[chosen.side]})"
    if chosen.distance == "wmd":
        distance = "exact word mover's distance"
    cost = {"euclidean": "Euclidean", "cosine": "cosine"}[chosen.cost]
    return Text(
        text=f"Good keywords are near the {text} and far from each other. The keyword distance "
        "ratio (KDR) is the mean distance between an article's keywords over their mean distance "
        f"to its {text}. Below 1 they are nearer to each other than to the {text}, and above 1 "
        f"the reverse. Distances are the {distance}, with the {cost} cost between "
        "word vectors. Values depend on the vectors, so compare them only within this report."
    )


def _coverage(results: Results) -> list[Text]:
    every = kinds(results)
    n_lists, n_scored, n_losing = (
        sum(kind.figures[name] for kind in every)
        for name in ("lists", "scored", "losing_a_keyword")
    )
    doubts = KdrScores.of(results.outputs).scan().group_by("doubt").len().drop_nulls().collect()
    text = f"Of {counted(n_lists, 'keyword list')}, {n_scored:,} have a KDR."
    if composed := results.facts["rare words"]["composed"]:
        text += f" {counted(composed, 'rare word')} got a vector from context or spelling."
    text += f" {n_losing / n_lists:.1%} of the lists lose a keyword that has no vector."
    if len(doubts):
        causes = doubts.sort("len", "doubt", descending=True).rows()
        text += " Left out of the comparisons and percentiles: "
        text += "; ".join(f"{doubt} ({n:,})" for doubt, n in causes) + "."
    return [Text(text=text, caution=2 * doubts["len"].sum() > n_lists)]


def _typical(results: Results, kind: Kind) -> Finding:
    values, text = lists_of(results, kind, "kdr")["kdr"].drop_nulls().to_numpy(), _text(results)
    low, median, high = np.quantile(values, [0.05, 0.5, 0.95])
    if abs(median - 1) <= 0.05:
        claim = f"are about as far from each other as from the {text}"
    else:
        claim = f"are {'nearer to' if median < 1 else 'farther from'} each other than they are "
        claim += f"{'to' if median < 1 else 'from'} the {text}"
    return Finding(
        claim=f"{capitalised(kind.name)} {claim}.",
        evidence=f"Their median keyword distance ratio is {median:.3f} over "
        f"{counted(len(values), 'list')}, and nine in ten lie between {low:.2f} and {high:.2f}.",
    )


def _contrast(paired: dict[str, Interval]) -> list[Finding]:
    if not paired:
        return []
    signs = {interval.sign for interval in paired.values()}
    slightly = "slightly " if all(abs(one.mean) < 0.05 for one in paired.values()) else ""
    if signs == {0}:
        claim = "Index terms and author keywords cannot be told apart by their distance ratio."
    elif {-1, 1} <= signs and slightly:
        claim = "Index terms have nearly the same distance ratio as the authors' own keywords."
    elif {-1, 1} <= signs:
        claim = (
            "Whether index terms have a higher ratio than author keywords depends on the database."
        )
    else:
        some, direction = (
            "Some index" if 0 in signs else "Index",
            "higher" if 1 in signs else "lower",
        )
        claim = f"{some} terms have a {slightly}{direction} ratio than the authors' own keywords."
    parts = [
        f"{name} ({difference(one)}; {counted(one.n, 'article')})" for name, one in paired.items()
    ]
    evidence = f"The keyword distance ratio's difference within articles, for {listed(parts)}."
    return [Finding(claim=claim, evidence=evidence)]


def _statistics(scored: list[Kind]) -> Table:
    rows: list[dict[str, Any]] = [
        {
            "kind": "" if prefix != "numerator_" else capitalised(kind.name),
            "lists": "" if prefix != "numerator_" else f"{kind.figures['scored']:,}",
            "part": part,
            **{name: kind.figures[prefix + name] for name in _FIGURES},
        }
        for kind in scored
        for prefix, part in _PARTS.items()
    ]
    columns = [Column("kind", "keywords"), Column("lists", "lists", "s"), Column("part", "value")]
    return table(
        pl.DataFrame(rows, infer_schema_length=None),
        [*columns, *(Column(name, label, ",.3f") for name, label in _FIGURES.items())],
        name="kdr-statistics",
        title="The KDR and its parts",
        caption="The numerator sums the distances between pairs of keywords and the denominator "
        "those to the text, so both grow with the number of keywords. The KDR corrects for that.",
    )


def _distributions(results: Results, scored: list[Kind]) -> list[Chart]:
    charted = [k for k in scored if k is scored[0] or k.figures["scored"] >= _FEWEST_CHARTED]
    values = [lists_of(results, kind, "kdr")["kdr"].drop_nulls().to_numpy() for kind in charted]
    low, high = np.quantile(np.concatenate(values), [0.002, 0.999])
    bins = int(np.clip(np.sqrt(len(values[0])) * 1.5, 10, 60))
    edges = np.linspace(low - 0.01, high + 0.01, bins + 1)
    return [
        Chart(
            name=f"kdr-{kind.slug}",
            title=f"KDR of {kind.name}",
            caption=f"{counted(len(own), 'list')}. Outliers are counted in the outer bars.",
            x=Axis(label="keyword distance ratio"),
            y=Axis(label="share of lists", percent=True),
            series=[histogram(kind.name, own, edges, PALETTE[place % len(PALETTE)])],
            guides=[Guide(axis="x", at=1, label="")] if edges[0] < 1 < edges[-1] else [],
            headline=place == 0,
        )
        for place, (kind, own) in enumerate(zip(charted, values, strict=True))
    ]


def _paired_table(paired: dict[str, Interval]) -> list[Table]:
    if not paired:
        return []
    rows = [
        (capitalised(name), one.n, signed(one.mean), bounds(one)) for name, one in paired.items()
    ]
    labels = {"keywords": "", "articles": ",", "difference in KDR": "s", "95% interval": "s"}
    return [
        table(
            pl.DataFrame(rows, list(labels), orient="row"),
            [Column(label, label, pattern) for label, pattern in labels.items()],
            name="kdr-paired",
            title="Index terms against author keywords",
            caption="The index terms' KDR minus the author keywords', on the articles that have "
            "a reliable list of both. Each database indexes in its own way, so none are pooled.",
        )
    ]
