"""What a refresh changed, and whether it is good enough to become the current run.

A corpus that grows gets more journals to tell apart, and records from other databases, so its
overall figures fall though nothing is wrong. So the articles that both runs have are compared
with themselves. The added ones may well differ, and must only be half as good as the others.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import polars as pl

from embedflow.corpus.articles import Selected, ShardTexts
from embedflow.corpus.schema import pointer_columns
from embedflow.errors import InputError
from embedflow.fields import KEYWORD_COLUMNS, TEXT_COLUMNS
from embedflow.intervals import mean_interval
from embedflow.journals.ranks import Ranks
from embedflow.journals.split import Split
from embedflow.settings.model import RefreshSettings
from embedflow.store.runs import RunRecord

_KEY = "text_hash"
"""Follows from an article's title. An id alone may be a row number, or differ between exports."""
_FIELDS = (*TEXT_COLUMNS, "journal", "year", "doi", *KEYWORD_COLUMNS.values())
_IN_EVERY_DATABASE = ("title", "abstract", "journal")
_TEXTS_READ = 2000
_AN_EXPORT = 50
"""So many added articles are judged by themselves: a month's are a small part of a corpus."""

Verdict = Literal["promoted", "held back", "unchanged"]


@dataclass(frozen=True)
class Change:
    figure: str
    before: Any
    after: Any
    objection: str | None = None


@dataclass(frozen=True)
class Refreshed:
    verdict: Verdict
    run: RunRecord
    changes: list[Change] = field(default_factory=list)

    @property
    def message(self) -> str:
        if self.verdict == "promoted":
            return f"Run {self.run.id} is now current. `embedflow runs rollback` undoes that."
        if self.verdict == "unchanged":
            return f"Nothing has changed since run {self.run.id}."
        objections = " ".join(change.objection for change in self.changes if change.objection)
        return (
            f"Run {self.run.id} is held back. {objections} To make it current all the same: "
            f"embedflow runs promote {self.run.id}"
        )


def changes_between(
    current: RunRecord | None, new: RunRecord, limits: RefreshSettings
) -> list[Change]:
    after = _figures(new)
    if current is None:
        return [Change(name, None, value) for name, value in after.items()]
    before = _figures(current)
    changes = [
        Change(name, before.get(name), value, _lost_count(name, before, after, limits))
        for name, value in after.items()
    ]
    changes += _lost_stages(current, new)
    try:
        old = _Corpus.of(current)
        now = _Corpus.of(new).paired_with(old)
        changes += _fields(old, now, limits)
        changes += _abstracts(old, now, limits)
        changes += _journals(old, now, limits)
        changes += _accuracy(old, now, limits)
    except InputError as error:
        objection = f"Its articles cannot be compared with the current run's. {error}"
        changes.append(Change("stored articles", None, None, objection))
    return changes


def _figures(run: RunRecord) -> dict[str, Any]:
    found = run.figures
    figures: dict[str, Any] = {"articles": found.articles, "journals": found.journals}
    if found.candidates:
        figures["candidate journals"] = found.candidates
    figures |= {f"auto {key}": value for key, value in run.chosen.items()}
    figures |= {f"share with {name}": share for name, share in found.coverage.items()}
    return figures | {name: row["mrr"] for name, row in _best_models(run).items()}


def _best_models(run: RunRecord) -> dict[str, dict[str, Any]]:
    return {
        "MRR of the finder" if field == "both" else f"MRR on {field}s": row
        for field, row in run.figures.best_models.items()
    }


def _lost_count(
    name: str, before: dict[str, Any], after: dict[str, Any], limits: RefreshSettings
) -> str | None:
    if name == "articles":
        drop = 1 - after[name] / before[name]
        return _fall(name, before[name], after[name], drop, limits, "max_article_drop")
    if not name.startswith("share with") or name not in before:
        return None
    # Added records that lack the field lower its share, but take it from no article.
    undiluted = after[name] * max(after["articles"] / before["articles"], 1)
    drop = before[name] - undiluted
    return _fall(name, before[name], after[name], drop, limits, "max_coverage_drop")


def _fall(
    name: str, before: float, after: float, drop: float, limits: RefreshSettings, key: str
) -> str | None:
    limit = getattr(limits, key)
    # Rounded, so that a drop of exactly the limit passes. It is NaN with too few articles to tell.
    if not round(drop, 9) > limit:
        return None
    shown = "," if name == "articles" else ".3f"
    return f"The {name} fell from {before:{shown}} to {after:{shown}} (refresh.{key} is {limit})."


def _lost_stages(current: RunRecord, new: RunRecord) -> Iterator[Change]:
    told = set()
    for stage, reason in new.left_out.items():
        if current.has(stage) and reason not in told:
            told.add(reason)
            yield Change(stage, "done", "left out", f"The stage {stage} is now left out: {reason}")


@dataclass(frozen=True)
class _Corpus:
    run: RunRecord
    articles: pl.DataFrame
    """In the order of their keys. Those that share a title cannot be paired, and are left out."""

    @classmethod
    def of(cls, run: RunRecord) -> "_Corpus":
        selected = Selected.of(run)
        articles = selected.articles().with_row_index("article").collect()
        lists = selected.keyword_lists().select("article", "source").collect()
        has = {text: pl.col(f"{text}_row").is_not_null() for text in TEXT_COLUMNS}
        has |= {name: pl.col(name).is_not_null() for name in ("journal", "year", "doi")}
        for source, name in KEYWORD_COLUMNS.items():
            owners = lists.filter(source=source)["article"].cast(articles["article"].dtype)
            has[name] = pl.col("article").is_in(owners.implode())
        articles = articles.with_columns(**{f"has {name}": has[name] for name in _FIELDS})
        return cls(run, articles.filter(pl.col(_KEY).is_unique()).sort(_KEY))

    def paired_with(self, old: "_Corpus") -> "_Corpus":
        """An article whose title changed takes the key that its id had."""
        gone = old.articles.filter(~old.is_in(self)).select("id", _KEY)
        retitled = gone.join(self.articles.filter(~self.is_in(old)), on="id", how="semi")
        return replace(self, articles=self.articles.update(retitled, on="id").sort(_KEY))

    def is_in(self, other: "_Corpus") -> pl.Expr:
        return pl.col(_KEY).is_in(other.articles[_KEY].implode())

    def texts(self, articles: pl.DataFrame) -> pl.DataFrame:
        stored = ShardTexts.of(self.run)
        return pl.DataFrame(
            stored.texts(name, *articles[pointer_columns(name)]) for name in ("title", "abstract")
        )

    def ranks(self, row: dict[str, Any]) -> pl.DataFrame:
        """The key and the rank of each test article, under the model of a row of the metrics."""
        ranks = Ranks.of(self.run).of_model(row["model"], row["field"]).select("id", "rank")
        return self.articles.select("id", _KEY).join(ranks.collect(), on="id").sort(_KEY)

    @property
    def n_candidates(self) -> int:
        return Split.of(self.run).n_journals


def _fields(old: _Corpus, now: _Corpus, limits: RefreshSettings) -> Iterator[Change]:
    before, after = old.articles.filter(old.is_in(now)), now.articles.filter(now.is_in(old))
    added = now.articles.filter(~now.is_in(old))
    for name in _FIELDS:
        has, figure = f"has {name}", f"share with {name}"
        yield from _lost_by_kept(figure, before[has], after[has], limits)
        # Some databases never give the other fields, so each is compared with itself.
        kind = pl.lit("") if name in _IN_EVERY_DATABASE else pl.col("origin").fill_null("")
        usual = old.articles.group_by(kind=kind).agg(usual=pl.mean(has))
        known = added.with_columns(kind=kind).join(usual, on="kind")
        # Indexing lags, so the newest records may well lack keywords.
        weight = (
            _weight(known, now) if name in _IN_EVERY_DATABASE else len(known) / len(now.articles)
        )
        yield from _lacking_in_added(figure, known["usual"], known[has], weight, limits)


def _abstracts(old: _Corpus, now: _Corpus, limits: RefreshSettings) -> Iterator[Change]:
    """Abstracts that are cut, or in the wrong rows, in a sample."""
    was, has = (c.articles.filter("has title", "has abstract") for c in (old, now))
    kept = has.join(was, on=_KEY, how="semi", maintain_order="left").head(_TEXTS_READ)
    added = has.filter(~now.is_in(old))
    usual = old.texts(was.head(_TEXTS_READ))
    if usual.is_empty():
        return
    least_length = float(np.median(usual["abstract"].str.len_chars())) / 2
    samples = (
        usual,
        old.texts(was.join(kept, on=_KEY, how="semi", maintain_order="left")),
        now.texts(kept),
        now.texts(added.head(_TEXTS_READ)),
    )
    usual, before, after, fresh = (_soundness(texts, least_length) for texts in samples)
    weight = _weight(added, now)
    for figure in usual.columns:
        yield from _lost_by_kept(figure, before[figure], after[figure], limits)
        yield from _lacking_in_added(figure, usual[figure], fresh[figure], weight, limits)


def _soundness(texts: pl.DataFrame, least_length: float) -> pl.DataFrame:
    title, abstract = (
        pl.col(name).str.to_lowercase().str.extract_all(r"\w{4,5}") for name in texts.columns
    )
    # The rows are in the order of their hashes, so the neighbours are strangers.
    own, *others = (title.list.set_intersection(abstract.shift(n)).list.len() for n in (0, 1, -1))
    is_long = pl.col("abstract").str.len_chars() >= least_length
    fits = (own > pl.max_horizontal(others)).fill_null(True)
    return texts.select(
        is_long.alias("share of abstracts of full length"),
        fits.alias("share of abstracts that fit their title"),
    )


def _journals(old: _Corpus, now: _Corpus, limits: RefreshSettings) -> Iterator[Change]:
    """A journal may be renamed, or merged with another: its articles then move together."""
    before, after = (c.articles.select(_KEY, "journal").drop_nulls() for c in (old, now))
    moves = before.join(after, on=_KEY).group_by("journal", "journal_right").len()
    if len(moves):
        together = moves.group_by("journal").agg(pl.max("len"))["len"].sum()
        share = float(together) / float(moves["len"].sum())
        name = "share of kept articles that stay with their journal"
        if objection := _fall(name, 1.0, share, 1 - share, limits, "max_coverage_drop"):
            yield Change(name, 1.0, share, objection)


def _lost_by_kept(
    figure: str, before: pl.Series, after: pl.Series, limits: RefreshSettings
) -> Iterator[Change]:
    if len(after):
        name, was, now = f"{figure} among the kept articles", _mean(before), _mean(after)
        if objection := _fall(name, was, now, was - now, limits, "max_coverage_drop"):
            yield Change(name, was, now, objection)


def _weight(added: pl.DataFrame, now: _Corpus) -> float:
    return 1 if len(added) >= _AN_EXPORT else len(added) / len(now.articles)


def _lacking_in_added(
    figure: str, usual: pl.Series, added: pl.Series, weight: float, limits: RefreshSettings
) -> Iterator[Change]:
    """`weight` is the share of the corpus that the added articles count as."""
    found = mean_interval(added.to_numpy())
    if len(added) and found.high < (was := _mean(usual)) / 2:
        name, drop = f"{figure} among the added articles", (was - found.mean) * weight
        if objection := _fall(name, was, found.mean, drop, limits, "max_coverage_drop"):
            yield Change(name, was, found.mean, objection)


def _accuracy(old: _Corpus, now: _Corpus, limits: RefreshSettings) -> Iterator[Change]:
    earlier = _best_models(old.run)
    for figure, row in _best_models(now.run).items():
        if figure not in earlier:
            continue
        before, after = old.ranks(earlier[figure]), now.ranks(row)
        # Only a longer list is cut down. One that got shorter lost its smallest journals, which
        # are weak rivals: cutting the old list at random would flatter the old run.
        sizes = now.n_candidates, min(old.n_candidates, now.n_candidates)
        after = after.with_columns(score=reciprocal_ranks(after["rank"].to_numpy(), *sizes))
        before = before.with_columns(score=1 / pl.col("rank"))

        pairs = before.join(after, on=_KEY, maintain_order="left")
        if len(pairs):
            name = f"{figure}, like for like"
            was, score = _mean(pairs["score"]), _mean(pairs["score_right"])
            drop = mean_interval((pairs["score"] - pairs["score_right"]).to_numpy()).low
            yield Change(name, was, score, _fall(name, was, score, drop, limits, "max_mrr_drop"))

        added = after.filter(~now.is_in(old)) if len(pairs) else after
        lead = mean_interval(_lead(added, now))
        if len(before) and lead.high < _lead(before, old).mean() / 2:
            name = f"{figure} among the added articles"
            was, score = _mean(before["score"]), _mean(added["score"])
            if objection := _fall(name, was, score, was - score, limits, "max_mrr_drop"):
                yield Change(name, was, score, f"{objection} Are their journals right?")


def reciprocal_ranks(ranks: np.ndarray, n_journals: int, n_kept: int) -> np.ndarray:
    """The expected 1 / rank among `n_kept` journals: the right one, and others drawn at random.

    So a random order scores just what it would with `n_kept` candidates.
    """
    if n_kept == n_journals:
        return 1 / ranks
    places = np.arange(1, n_journals + 1)
    # The chance that a draw of `n_kept` from all journals misses each of the first so many.
    missed = np.cumprod(np.maximum(1 - n_kept / places[::-1], 0))
    return np.interp(ranks, places, n_journals * (1 - missed) / (n_kept * places))


def _lead(ranks: pl.DataFrame, corpus: _Corpus) -> np.ndarray:
    """The share of the rivals that each article's journal beats, less the half due to chance."""
    return 0.5 - (ranks["rank"].to_numpy() - 1) / (corpus.n_candidates - 1)


def _mean(values: pl.Series) -> float:
    return float(values.to_numpy().mean())
