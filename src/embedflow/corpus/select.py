"""The corpus: which records count, as which articles, in which journals.

Only the records that share a key with another are in memory together. The rest pass in batches.
Nothing but a record's content decides: not its file, its row or its file's format.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from embedflow.corpus.catalog import Catalog, Survey, in_batch, survey
from embedflow.corpus.columns import repeated
from embedflow.corpus.duplicates import (
    article_groups,
    merged_articles,
    merged_lists,
    unique_ids,
    with_precedence,
)
from embedflow.corpus.identifiers import type_name
from embedflow.corpus.journals import journal_kinds, journal_table
from embedflow.corpus.schema import pointer_columns
from embedflow.errors import InputError
from embedflow.fields import FIELDS

_ORDER = ("text_hash", "precedence")


@dataclass(frozen=True)
class Rules:
    leave_out_types: Sequence[str] = ()
    keep_retracted: bool = True
    exclusions: Path | None = None
    journals: Path | None = None
    merge_within_file: bool = True


class _Chosen(NamedTuple):
    articles: pl.DataFrame
    lists: pl.DataFrame
    """`owner` is the place of each one's article."""
    left_out: pl.DataFrame
    """file, record and reason; or for a copy, the place of its article as `owner`."""


@dataclass(frozen=True)
class Selection:
    journals: pl.DataFrame
    skipped: pl.DataFrame
    facts: dict[str, Any]
    batches: Callable[[], Iterator[tuple[pl.DataFrame, pl.DataFrame]]]
    """The articles and their keyword lists, in the order of the records.

    Articles are merged fingerprints with pointers to their texts. `article` numbers them in the
    order of their content. `journal_row` is a row of `journals`.
    """


def select(catalog: Catalog, rules: Rules) -> Selection:
    # Most corpora are one batch, which is then read and chosen just once.
    read = lru_cache(1)(catalog.records)
    known = survey(map(read, catalog.batches), rules.exclusions, rules.journals)
    choose = lru_cache(1)(_chooser(catalog, read, known, rules))

    kinds, id_hashes, keys, left_out, filled = [], [], [], [], Counter[str]()
    for chosen in map(choose, catalog.batches):
        kinds.append(journal_kinds(chosen.articles))
        id_hashes.append(chosen.articles["id"].hash())
        keys.append(chosen.articles.select(_ORDER))
        left_out.append(chosen.left_out)
        filled.update(_filled_fields(chosen))
    n_articles = sum(map(len, id_hashes))
    if not n_articles:
        reasons = ", ".join(pl.concat(left_out)["reason"].unique().sort())
        raise InputError(f"Every record was left out ({reasons}).")
    numbers = _numbers(pl.concat(keys))
    keys.clear()
    journals = journal_table(pl.concat(kinds))
    renamed = _renamed((choose(batch).articles for batch in catalog.batches), repeated(id_hashes))
    skipped = pl.concat([catalog.skipped, _explained(pl.concat(left_out), renamed)])

    def batches() -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
        rows = journals.select("journal_number", journal_row=pl.int_range(pl.len(), dtype=pl.Int32))
        first = 0
        for articles, lists, _ in map(choose, catalog.batches):
            own = numbers[first : (first := first + len(articles))]
            articles = articles.join(rows, on="journal_number", how="left", maintain_order="left")
            articles = articles.update(renamed, on="place").with_columns(article=own)
            owners = articles["article"].gather(articles["place"].search_sorted(lists["owner"]))
            yield articles, lists.with_columns(owners)

    causes = skipped["reason"].str.split(":").list.first().value_counts().sort("reason")
    facts = {
        "records": sum(catalog.formats.values()),
        "articles": n_articles,
        "journals": journals.height,
        "skipped": dict(causes.rows()),
        "formats": catalog.formats,
        "coverage": {field: count / n_articles for field, count in filled.items()},
        "advice": known.advice,
    }
    return Selection(
        journals.drop("journal_number"), skipped.sort("file", "record"), facts, batches
    )


def _numbers(keys: pl.DataFrame) -> np.ndarray:
    """The position that each row would have, were they sorted."""
    order = np.lexsort([keys[column].to_numpy() for column in reversed(_ORDER)])
    numbers = np.empty(len(order), np.int32)
    numbers[order] = np.arange(len(order), dtype=np.int32)
    return numbers


def _chooser(
    catalog: Catalog, read: Callable[[range], pl.DataFrame], known: Survey, rules: Rules
) -> Callable[[range], _Chosen]:
    """Merge the copies of the whole corpus. Each article then goes with its fullest record."""
    suspects, their_lists = [], []
    for batch in catalog.batches:
        suspects.append(known.labelled(read(batch)).filter("may_be_copy"))
        their_lists.append(catalog.lists(batch).join(suspects[-1], on="place", how="semi"))
    merged = _choose(_grouped(pl.concat(suspects), catalog, rules), pl.concat(their_lists), rules)

    def choose(batch: range) -> _Chosen:
        alone = known.labelled(read(batch)).filter(~pl.col("may_be_copy"))
        # No other record has the text hash of one of these, so there is no tie to break.
        alone = alone.with_columns(precedence=pl.lit(0, pl.Int32), group="place")
        own = _choose(alone, catalog.lists(batch), rules)
        articles = pl.concat([own.articles, merged.articles.filter(in_batch(batch))])
        lists = pl.concat([own.lists, merged.lists.filter(in_batch(batch, "owner"))])
        left_out = pl.concat([own.left_out, merged.left_out.filter(in_batch(batch))])
        lists = lists.sort("owner", "source", "origin", "list")
        return _Chosen(articles.sort("place"), lists, left_out)

    return choose


def _grouped(records: pl.DataFrame, catalog: Catalog, rules: Rules) -> pl.DataFrame:
    records = with_precedence(records, catalog.texts)
    records = records.with_columns(article_groups(records, catalog.texts))
    if rules.merge_within_file:
        return records
    is_mixed = pl.struct("file", "origin").n_unique().over("group") > 1
    return records.with_columns(group=pl.when(is_mixed).then("group").otherwise("place"))


def _choose(records: pl.DataFrame, lists: pl.DataFrame, rules: Rules) -> _Chosen:
    records = _with_reasons(records, rules)
    kept = records.filter(pl.col("reason").is_null())
    articles = merged_articles(kept)
    owners = articles.filter("has_copies").select("group", owner="place", owner_id="id")
    left_out = (
        records.select("file", "record", "place", "group", "reason")
        .join(owners, on="group", how="left")
        .filter(pl.col("reason").is_not_null() | (pl.col("owner") != pl.col("place")))
    )
    return _Chosen(articles, merged_lists(lists, kept, articles), left_out)


def _with_reasons(records: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """What one database knows against an article, such as its retraction, holds for all copies."""

    def in_any_copy(flag: str) -> pl.Expr:
        return pl.col("group").is_in(pl.col("group").filter(flag).implode())

    types = [type_name(name) or name for name in rules.leave_out_types]
    return records.with_columns(
        reason=pl.when(in_any_copy("listed"))
        .then(pl.lit("on the exclusion list"))
        .when(pl.col("type").is_in(pl.Series(types, dtype=pl.String).implode()))
        .then("type")
        .when(in_any_copy("retracted") & (not rules.keep_retracted))
        .then(pl.lit("retracted"))
    )


def _renamed(batches: Iterable[pl.DataFrame], repeated_hashes: pl.Series) -> pl.DataFrame:
    """The place and the unique id of each article whose id another has or may be given."""
    if repeated_hashes.is_empty():
        return pl.DataFrame(schema={"place": pl.Int64, "id": pl.String})
    ids = pl.col("id")
    may_clash = ids.hash().is_in(repeated_hashes.implode()) | ids.str.contains("#", literal=True)
    clashing = pl.concat(some.select("place", "id", *_ORDER).filter(may_clash) for some in batches)
    clashing = clashing.sort(_ORDER)
    return clashing.select("place", unique_ids(clashing["id"]))


def _explained(left_out: pl.DataFrame, renamed: pl.DataFrame) -> pl.DataFrame:
    owned = left_out.update(renamed.select(owner="place", owner_id="id"), on="owner")
    duplicate = "duplicate: merged into " + pl.col("owner_id")
    return owned.select("file", "record", reason=pl.coalesce("reason", duplicate))


def _filled_fields(chosen: _Chosen) -> dict[str, int]:
    """How many of the articles have each field."""
    articles, counts = chosen.articles.with_columns(journal="journal_number"), {}
    for field in (field for field in FIELDS if field.coverage != "never"):
        if field.source:
            counts[field.name] = chosen.lists.filter(source=field.source)["owner"].n_unique()
        else:
            column = pointer_columns(field.name)[0] if field.tokenized else field.name
            counts[field.name] = articles[column].count()
    return counts
