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

from embedflow.corpus.advice import fields_by_file, missing_fields
from embedflow.corpus.catalog import Catalog, Survey, in_batch, survey
from embedflow.corpus.columns import repeated
from embedflow.corpus.duplicates import (
    ABSTRACT_MARKS,
    KEYS,
    article_groups,
    merged_articles,
    merged_lists,
    twins,
    unique_ids,
    with_precedence,
)
from embedflow.corpus.fingerprints import abstract_ends
from embedflow.corpus.identifiers import type_name
from embedflow.corpus.journals import journal_table, journal_usages
from embedflow.corpus.languages import language_code
from embedflow.corpus.passages import find_passages, may_have_passage
from embedflow.corpus.schema import pointer_columns
from embedflow.errors import InputError
from embedflow.fields import FIELDS

_ORDER = ("text_hash", "precedence")
_EDGES = ("text_hash", "journal_number", *pointer_columns("abstract"), *ABSTRACT_MARKS)


@dataclass(frozen=True)
class Rules:
    leave_out_types: Sequence[str] = ()
    languages: Sequence[str] = ()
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
    removed: pl.DataFrame
    """The passages that are cut from abstracts."""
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

    usages, id_hashes, keys, left_out, filled = [], [], [], [], Counter[str]()
    edges, lacking, languages = [], [], Counter[str]()
    for chosen in map(choose, catalog.batches):
        usages.append(journal_usages(chosen.articles))
        id_hashes.append(chosen.articles["id"].hash())
        keys.append(chosen.articles.select(_ORDER))
        edges.append(chosen.articles.select(_EDGES))
        lacking.append(fields_by_file(chosen.articles, chosen.lists["owner"]))
        languages.update(dict(chosen.articles["language"].drop_nulls().value_counts().rows()))
        left_out.append(chosen.left_out)
        filled.update(_filled_fields(chosen))
    n_articles = sum(map(len, id_hashes))
    if not n_articles:
        reasons = ", ".join(pl.concat(left_out)["reason"].unique().sort())
        raise InputError(f"Every record was left out ({reasons}).")
    numbers = _numbers(pl.concat(keys))
    keys.clear()
    cuts, removed = _cuts(pl.concat(edges), catalog)
    edges.clear()
    journals = journal_table(pl.concat(usages))
    renamed = _renamed((choose(batch).articles for batch in catalog.batches), repeated(id_hashes))
    skipped = pl.concat([catalog.skipped, _explained(pl.concat(left_out), renamed)])

    def batches() -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
        rows = journals.select("journal_number", journal_row=pl.int_range(pl.len(), dtype=pl.Int32))
        first = 0
        for articles, lists, _ in map(choose, catalog.batches):
            own = slice(first, first := first + len(articles))
            articles = articles.join(rows, on="journal_number", how="left", maintain_order="left")
            articles = articles.update(renamed, on="place").with_columns(
                *cuts[own], article=numbers[own]
            )
            owners = articles["article"].gather(articles["place"].search_sorted(lists["owner"]))
            yield articles, lists.with_columns(owners)

    causes = skipped["reason"].str.split(":").list.first().value_counts().sort("reason")
    facts: dict[str, Any] = {
        "records": sum(catalog.formats.values()),
        "articles": n_articles,
        "journals": journals.height,
        "skipped": dict(causes.rows()),
        "formats": catalog.formats,
        "coverage": {field: count / n_articles for field, count in filled.items()},
        "languages": dict(sorted(languages.items(), key=lambda item: (-item[1], item[0]))),
        "advice": [*missing_fields(pl.concat(lacking)), *known.advice, *catalog.notes],
    }
    if n_cut := len(cuts.filter(pl.col("cut_head") + pl.col("cut_tail") > 0)):
        facts["advice"].append(
            f"{n_cut:,} abstract{'s' * (n_cut > 1)} lost an opening or closing passage that would "
            f"give the journal away. The commonest is “{removed['passage'][0][:120]}”"
        )
    skipped = skipped.sort("file", "record")
    return Selection(journals.drop("journal_number"), skipped, removed, facts, batches)


def _cuts(articles: pl.DataFrame, catalog: Catalog) -> tuple[pl.DataFrame, pl.DataFrame]:
    """`cut_head`, `cut_tail` and `twin` of each article, and the passages that are cut."""
    suspects = articles.with_row_index("number").filter(may_have_passage(articles))
    pointers = suspects[pointer_columns("abstract")]
    texts = catalog.texts.columns(["abstract", "journal", "publisher"], *pointers)
    sizes = articles.group_by("journal_number").agg(size=pl.count("abstract_start"))
    removal = find_passages(suspects.select("journal_number", "names_source").hstack(texts), sizes)
    none = pl.zeros(len(articles), pl.Int32, eager=True)
    cuts = pl.DataFrame({c.name: none.clone().scatter(suspects["number"], c) for c in removal.cuts})
    is_cut = removal.cuts.sum_horizontal() > 0
    ends = abstract_ends(removal.abstracts.filter(is_cut))
    numbers = suspects["number"].filter(is_cut)
    articles = articles.with_columns(articles[c.name].clone().scatter(numbers, c) for c in ends)
    return cuts.with_columns(twins(articles)), removal.removed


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
    reasons = _reasons(rules, catalog.deleted)
    suspects, their_lists = [], []
    for batch in catalog.batches:
        suspects.append(known.labelled(read(batch)).filter("may_be_copy"))
        their_lists.append(catalog.lists(batch).join(suspects[-1], on="place", how="semi"))
    merged = _choose(_grouped(pl.concat(suspects), catalog, rules), pl.concat(their_lists), reasons)

    def choose(batch: range) -> _Chosen:
        alone = known.labelled(read(batch)).filter(~pl.col("may_be_copy"))
        # No other record has the text hash of one of these, so there is no tie to break.
        alone = alone.with_columns(precedence=pl.lit(0, pl.Int32), group="place")
        own = _choose(alone, catalog.lists(batch), reasons)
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


def _choose(records: pl.DataFrame, lists: pl.DataFrame, reasons: pl.Expr) -> _Chosen:
    records = records.with_columns(reason=reasons)
    kept = records.filter(pl.col("reason").is_null())
    articles = merged_articles(kept)
    owners = articles.filter("has_copies").select("group", owner="place", owner_id="id")
    left_out = (
        records.select("file", "record", "place", "group", "reason")
        .join(owners, on="group", how="left")
        .filter(pl.col("reason").is_not_null() | (pl.col("owner") != pl.col("place")))
    )
    return _Chosen(articles, merged_lists(lists, kept, articles), left_out)


def _reasons(rules: Rules, deleted: pl.Series) -> pl.Expr:
    """What one database knows against an article, such as its retraction, holds for all copies."""

    def in_any_copy(flag: str) -> pl.Expr:
        return pl.col("group").is_in(pl.col("group").filter(flag).implode())

    types = [type_name(name) or name for name in rules.leave_out_types]
    languages = [language_code(name) for name in rules.languages]
    if None in languages:
        unknown = rules.languages[languages.index(None)]
        raise InputError(f"corpus.languages has {unknown!r}. Write a name or a code, such as en.")
    is_foreign = ~pl.col("language").is_in(languages) if languages else pl.lit(False)
    revised, has_id = pl.col("revised"), KEYS["database_id"].is_not_null()
    return (
        pl.when(has_id, revised < revised.max().over("origin", "id"))
        .then(pl.lit("replaced by a later version"))
        .when(pl.col("id").is_in(deleted.implode()), origin="pubmed")
        .then(pl.format("deleted from PubMed: PMID {}", "id"))
        .when(in_any_copy("listed"))
        .then(pl.lit("on the exclusion list"))
        .when(pl.col("type").is_in(pl.Series(types, dtype=pl.String).implode()))
        .then("type")
        .when(in_any_copy("retracted") & (not rules.keep_retracted))
        .then(pl.lit("retracted"))
        .when(is_foreign)
        .then(pl.format("in another language: {}", "language"))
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
            column = pointer_columns(field.name)[0] if field.stays_in_shard else field.name
            counts[field.name] = articles[column].count()
    return counts
