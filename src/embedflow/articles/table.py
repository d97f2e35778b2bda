"""A run's articles as one table: cleaned, merged, and as the models read them."""

import polars as pl

from embedflow.corpus.articles import Selected, ShardTexts
from embedflow.corpus.schema import pointer_columns
from embedflow.fields import KEYWORD_COLUMNS, POINTED_COLUMNS

_FIRST = ("id", "title", "abstract", "journal", "year", "publisher", "issn", "doi")
_LAST = ("origin", "language", "references", "full_text")


def article_table(selected: Selected, texts: ShardTexts) -> pl.DataFrame:
    """`publisher` and `issn` are the journal's. A run of format 1 lacks some columns."""
    table = selected.articles().collect()
    table = table.with_columns(
        texts.texts(name, *table.select(pointer_columns(name)))
        for name in POINTED_COLUMNS
        if pointer_columns(name)[0] in table.columns
    )
    if "cut_head" in table.columns:
        head, tail = (pl.col(name).cast(pl.Int64) for name in ("cut_head", "cut_tail"))
        kept = (pl.col("abstract").str.len_chars() - head - tail).clip(0)
        table = table.with_columns(pl.col("abstract").str.slice(head, kept).str.strip_chars())
    journals = selected.journals().select(
        "journal", "publisher", issn=pl.col("issns").list.join("; ")
    )
    table = table.with_columns(column.gather(table["journal"]) for column in journals)

    lists = selected.keyword_lists().collect()
    lists = lists.with_columns(texts.keywords(lists["shard"], lists["list"]))
    table = table.with_columns(article=pl.int_range(pl.len()).cast(lists["article"].dtype))
    for source, column in KEYWORD_COLUMNS.items():
        # An article that two databases have indexed has the terms of both.
        own = lists.filter(source=source).explode("keywords", empty_as_null=False)
        joined = own.group_by("article").agg(pl.col("keywords").alias(column))
        table = table.join(joined, on="article", how="left", maintain_order="left")
    names = (*_FIRST, *KEYWORD_COLUMNS.values(), *_LAST)
    return table.select(name for name in names if name in table.columns)
