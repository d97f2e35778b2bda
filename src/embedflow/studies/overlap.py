"""Each journal's competitors, and its overlap with them and within its publisher or portfolio."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from embedflow.corpus.articles import Selected
from embedflow.engine.stage import Job
from embedflow.errors import InputError
from embedflow.finder.filters import JournalFilter
from embedflow.finder.folder import FinderFolder
from embedflow.studies.trends import articles_with_topics, summed
from embedflow.topics.mixes import FEWEST_IN_A_MIX, assured, overlaps, standard_gains
from embedflow.topics.tables import OWN_PORTFOLIO, Topics, write_tables

_NAMED = 3
_RIVALS_POOLED = 10
_CLEAR_LEAD = 3
"""In standard errors."""
_PAIR = pl.Schema(
    {
        "first": pl.Int64(),
        "second": pl.Int64(),
        "overlap": pl.Float64(),
        "shared_topics": pl.List(pl.String),
        "competitor": pl.Boolean(),
    }
)
_PORTFOLIO = pl.Schema(
    {
        "portfolio": pl.String(),
        "journals": pl.Int64(),
        "articles": pl.Int64(),
        "overlap_within": pl.Float64(),
        "closest_pair": pl.List(pl.String),
        "closest_overlap": pl.Float64(),
        "overlap_with_competitors": pl.Float64(),
        "competitors": pl.List(pl.String),
        "leads_in": pl.List(pl.String),
        "lags_in": pl.List(pl.String),
    }
)


@dataclass(frozen=True)
class _Journals:
    """Those with enough articles to have a mix, by their rows here."""

    table: pl.DataFrame
    """journal, publisher, whether it is `in_portfolio`, its `articles` and its true `size`."""
    mixes: np.ndarray
    links: pl.DataFrame
    """first, second and share: the competitors."""
    topics: pl.Series

    def groups(self) -> Iterator[tuple[str, np.ndarray]]:
        """The user's portfolio, and each publisher of several journals."""
        if self.table["in_portfolio"].any():
            yield OWN_PORTFOLIO, np.flatnonzero(self.table["in_portfolio"])
        numbered = self.table.with_row_index().drop_nulls("publisher")
        for name, rows in numbered.group_by("publisher", maintain_order=True).agg("index").rows():
            if len(rows) > 1:
                yield name, np.array(rows)


def build(job: Job) -> None:
    most, competitors = job.settings.studies.competitors, _competitors(job)
    journals = _with_mixes(job, competitors)
    pairs, portfolios = _pairs(job, journals, most), list(job.stoppable(_portfolios(journals)))
    write_tables(
        job.out,
        competitors=competitors.filter(pl.col("place") <= most),
        overlap=pairs,
        portfolios=pl.DataFrame(portfolios, _PORTFOLIO).sort(
            pl.col("portfolio") == OWN_PORTFOLIO, "articles", descending=True, maintain_order=True
        ),
    )


def _competitors(job: Job) -> pl.DataFrame:
    """The finder's, which `scope` gives too."""
    finder = FinderFolder(job.artifact("finder").folder, "", {})
    name, publisher = (pl.lit(finder.journals[column]) for column in ("journal", "publisher"))
    return finder.competitors.select(
        journal=name.gather("journal"),
        place=pl.int_range(1, pl.len() + 1).over("journal"),
        competitor=name.gather("competitor"),
        publisher=publisher.gather("competitor"),
        share="share",
    )


def _with_mixes(job: Job, competitors: pl.DataFrame) -> _Journals:
    every, topics = Selected.of(job).journals(), Topics.of(job).table()["topic"]
    in_portfolio, notes = np.zeros(len(every), bool), list[str]()
    if "portfolio" in job.files:
        try:
            listed = JournalFilter(table=job.file("portfolio")).select(every)
        except InputError as error:
            raise InputError(f"studies.portfolio names no journal of the corpus. {error}") from None
        in_portfolio[listed.journals], notes = True, list(listed.notes)
    cells = summed(articles_with_topics(job).drop_nulls("journal"), "journal", "topic")
    cells = cells.filter(pl.sum("articles").over("journal") >= FEWEST_IN_A_MIX)
    kept, row = np.unique(cells["journal"].to_numpy(), return_inverse=True)
    mixes = np.zeros((len(kept), len(topics)))
    mixes[row, cells["topic"].to_numpy()] = cells["articles"].to_numpy()
    table = every.select("journal", "publisher", in_portfolio=in_portfolio)
    is_small = ~np.isin(np.arange(len(every)), kept)
    if small := every["journal"].filter(in_portfolio & is_small).to_list():
        notes.append(f"Not compared, with under {FEWEST_IN_A_MIX} articles: {'; '.join(small)}.")
    job.facts.update(journals=len(kept), notes=notes)

    table = table[kept].with_columns(
        articles=mixes.sum(axis=1).astype(int), size=np.bincount(row, cells["size"], len(kept))
    )
    return _Journals(table, mixes, links_among(table["journal"], competitors), topics)


def links_among(journals: pl.Series, competitors: pl.DataFrame) -> pl.DataFrame:
    """The competitors' place and share, with both ends as rows of `journals`: first and second."""
    rows = {name: row for row, name in enumerate(journals)}
    ends = pl.col("journal", "competitor").replace_strict(rows, default=None, return_dtype=pl.Int64)
    numbered = competitors.with_columns(ends)
    return numbered.select("place", "share", first="journal", second="competitor").drop_nulls()


def _nearest(mixes: np.ndarray, members: np.ndarray, most: int) -> Iterator[tuple[int, int, float]]:
    """Each member with those of the others that it overlaps most."""
    own = mixes[members]
    for place, journal in enumerate(members.tolist()):
        values = overlaps(own[place], own)
        order = np.argsort(-values, kind="stable")
        yield from ((journal, int(members[i]), values[i]) for i in order[order != place][:most])


def _pairs(job: Job, journals: _Journals, most: int) -> pl.DataFrame:
    mixes, topics = journals.mixes, journals.topics.to_list()
    competing = set(journals.links.filter(pl.col("place") <= most).select("first", "second").rows())
    siblings = {
        (first, second)
        for _, members in journals.groups()
        for first, second, overlap in job.stoppable(_nearest(mixes, members, most))
        if overlap > 0
    }
    rows = []
    for first, second in job.stoppable(sorted(competing | siblings)):
        both = mixes[first] * mixes[second]
        shared = [topics[t] for t in np.argsort(-both, kind="stable")[:_NAMED] if both[t]]
        overlap = float(overlaps(mixes[first], mixes[second]))
        rows.append((first, second, overlap, shared, (first, second) in competing))
    pairs = pl.DataFrame(rows, _PAIR, orient="row")
    pairs = pairs.sort("first", "overlap", "second", descending=[False, True, False])
    own, other = (journals.table[pairs[end]] for end in ("first", "second"))
    return pairs.select(
        own["journal"],
        own["publisher"],
        own["articles"],
        other["journal"].alias("other"),
        other["publisher"].alias("other_publisher"),
        other["articles"].alias("other_articles"),
        "overlap",
        "shared_topics",
        "competitor",
        same_publisher=(own["publisher"] == other["publisher"]).fill_null(False),
        same_portfolio=own["in_portfolio"] & other["in_portfolio"],
    )


def _portfolios(journals: _Journals) -> Iterator[dict[str, Any]]:
    mixes, names, n = journals.mixes, journals.table["journal"], journals.table["articles"]
    for name, members in journals.groups():
        row = {"portfolio": name, "journals": len(members), "articles": int(mixes[members].sum())}
        if closest := list(_nearest(mixes, members, 1)):
            first, second, overlap = max(
                closest, key=lambda p: assured(p[2], min(n[p[0]], n[p[1]]))
            )
            row |= {
                "overlap_within": np.mean([pair[2] for pair in closest]),
                "closest_pair": [names[first], names[second]],
                "closest_overlap": overlap,
            }
        yield row | _against_competitors(journals, members)


def _against_competitors(journals: _Journals, members: np.ndarray) -> dict[str, Any]:
    first, second, share = (c.to_numpy() for c in journals.links["first", "second", "share"])
    outward = np.isin(first, members) & ~np.isin(second, members)
    if not outward.any():
        return {}
    first, second, share = first[outward], second[outward], share[outward]
    mixes, sizes = journals.mixes, journals.table["size"].to_numpy()
    foremost = np.unique(first, return_index=True)[1]
    facing = [
        overlaps(mixes[a], mixes[b]) for a, b in zip(first[foremost], second[foremost], strict=True)
    ]
    drawn = np.bincount(second, share * sizes[first])
    rivals = np.argsort(-drawn, kind="stable")[: min(_RIVALS_POOLED, np.count_nonzero(drawn))]

    def pooled(rows: np.ndarray) -> np.ndarray:
        """As many articles as they have here, in the proportions in which they were published."""
        published = sizes[rows] / mixes[rows].sum(axis=1) @ mixes[rows]
        return published * mixes[rows].sum() / published.sum()

    leads = standard_gains(pooled(rivals), pooled(members)) if len(rivals) else np.zeros(0)
    found = {}
    for column, own in (("leads_in", leads), ("lags_in", -leads)):
        order = np.argsort(-own, kind="stable")[:_NAMED]
        found[column] = journals.topics.gather(order[own[order] >= _CLEAR_LEAD]).to_list()
    return found | {
        "overlap_with_competitors": np.mean(facing),
        "competitors": journals.table["journal"].gather(rivals).to_list(),
    }
