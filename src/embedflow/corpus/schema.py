"""The article schema, which every reader produces and every stage reads."""

import polars as pl

from embedflow.fields import FIELDS, KEYWORD_COLUMNS

SHARD_RECORDS = 8192
KEYWORD_LIST = pl.Struct({"source": pl.String, "origin": pl.String, "keywords": pl.List(pl.String)})

_TYPES = {
    "text": pl.String(),
    "number": pl.Int32(),
    "flag": pl.Boolean(),
    "list": pl.List(pl.String),
    "lists": pl.List(KEYWORD_LIST),
}
ARTICLE = pl.Schema({field.name: _TYPES[field.type] for field in FIELDS})

SKIPPED = pl.Schema({"record": pl.Int64(), "reason": pl.String()})
"""A reason is its kind, then any particulars after a colon."""
DELETION = "deletion notice: PMID "
"""The reason for an entry of PubMed's list of deleted records, which its id follows."""


def pointer_columns(text: str) -> tuple[str, str]:
    """Those that say in which shard and row an article's text is."""
    return f"{text}_shard", f"{text}_row"


def keyword_lists(part: pl.DataFrame) -> pl.DataFrame:
    """Each non-empty keyword list of the records, as row, source, origin and keywords."""
    rows = part.with_columns(row=pl.int_range(pl.len(), dtype=pl.Int32))
    is_merged = pl.col("merged_keywords").is_not_null()
    single = rows.select("row", "origin", *KEYWORD_COLUMNS.values(), is_merged=is_merged)
    lists = [
        single.filter(~pl.col("is_merged"), pl.col(column).list.len() > 0).select(
            "row", source=pl.lit(source), origin="origin", keywords=column
        )
        for source, column in KEYWORD_COLUMNS.items()
    ]
    merged = rows.select("row", "merged_keywords").filter(is_merged)
    lists.append(merged.explode("merged_keywords", empty_as_null=False).unnest("merged_keywords"))
    return pl.concat(lists)
