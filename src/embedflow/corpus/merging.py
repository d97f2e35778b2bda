"""One article from its copies, with the fuller of each field."""

import polars as pl

from embedflow.corpus.schema import TEXT_COLUMNS

_FIRST_GIVEN = ("id", "doi", "year", "journal_number", "journal", "issn", "publisher", "type")
_SIZES = {"title": "title_words", "abstract": "abstract_size", "full_text": "full_text_size"}


def merged_articles(records: pl.DataFrame) -> pl.DataFrame:
    """The fullest record of each `group`, filled in from the others.

    Its id is the user's, else the DOI, else a hash of the title.
    Each text gets a pointer, such as `title_shard` and `title_row`, to the copy that gives it.
    """
    pointers = {
        f"{text}_{part}": pl.when(pl.col(_SIZES[text]).is_not_null()).then(part)
        for text in TEXT_COLUMNS
        for part in ("shard", "row")
    }
    records = records.with_columns(**pointers, has_copies=pl.col("group").is_duplicated())
    size = pl.col("abstract_size")
    fullness = [size.is_not_null(), pl.col("keyword_count"), size]
    copies = records.filter("has_copies").sort(
        *fullness, -pl.col("precedence"), descending=True, nulls_last=True
    )
    longest = [
        pl.col(f"{text}_shard", f"{text}_row").get(pl.col(_SIZES[text]).fill_null(0).arg_max())
        for text in ("abstract", "full_text")
    ]
    filled = copies.group_by("group").agg(
        pl.col(*_FIRST_GIVEN, "title_shard", "title_row").drop_nulls().first(),
        pl.col("text_hash").get(pl.col("title_words").is_not_null().cast(pl.Int8).arg_max()),
        pl.col("retracted").any(),
        *longest,
    )
    fullest = copies.unique("group", keep="first").drop(set(filled.columns) - {"group"})
    merged = fullest.join(filled, on="group").select(records.columns)
    articles = pl.concat([records.filter(~pl.col("has_copies")), merged])
    return articles.with_columns(pl.coalesce("id", "doi", pl.format("record-{}", "text_hash")))


def merged_lists(
    lists: pl.DataFrame, records: pl.DataFrame, articles: pl.DataFrame
) -> pl.DataFrame:
    """Each article's longest list of each source; of index terms, one for each origin."""
    owners = articles.select("group", "has_copies", owner="place")
    holders = records.select("place", "group", "precedence").join(owners, on="group")
    owned = lists.join(holders, on="place")
    kind = ["owner", "source", pl.when(pl.col("source") == "index").then("origin").alias("kind")]
    rivals = owned.filter("has_copies").sort(-pl.col("size").cast(pl.Int64), "precedence", "list")
    kept = [owned.filter(~pl.col("has_copies")), rivals.filter(pl.struct(kind).is_first_distinct())]
    return pl.concat(kept).drop("place", "group", "precedence", "has_copies")


def unique_ids(ids: pl.Series) -> pl.Series:
    """A repeat gets "#2", "#3" and so on. It never takes an id that another was given."""
    table = pl.DataFrame({"id": ids, "given": ids}).with_row_index()
    while table["id"].is_duplicated().any():
        is_made = pl.col("id") != pl.col("given")
        turn = pl.int_range(1, pl.len() + 1).over("id", order_by=[is_made, "index"])
        table = table.with_columns(
            id=pl.when(turn > 1).then(pl.format("{}#{}", "id", turn)).otherwise("id")
        )
    return table["id"]
