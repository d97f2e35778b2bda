"""Which records are copies of one article, and the one article that they make.

Neither a DOI nor a title proves that two records are copies.
"""

from collections import deque
from difflib import SequenceMatcher
from typing import NamedTuple

import polars as pl

from embedflow.corpus.articles import ShardTexts
from embedflow.corpus.fingerprints import bare_titles, letters_of
from embedflow.corpus.schema import pointer_columns
from embedflow.fields import FIELDS, POINTED_COLUMNS, ArticleField
from embedflow.numerics import DisjointSets

# A record is compared with this many before it, among those sorted by likeness under one key.
_WINDOW = 16
_LIKE_TITLES = 0.85
_COMPARED_LETTERS = 200
_PART_LABEL = r"(?i)\b(?:[0-9]+|[ivx]{1,4})\b|\bpart (?:[a-h]|one|two|three)\b"
ABSTRACT_MARKS = ("abstract_start", "abstract_end", "opening", "closing", "names_source")

KEYS = {
    "doi": pl.col("doi"),
    "database_id": pl.when(pl.col("origin") != "other").then(pl.col("origin") + pl.col("id")),
    "text_hash": pl.col("text_hash"),
    "abstract_start": pl.col("abstract_start"),
}
"""Copies of an article share one of these at least."""


class _Record(NamedTuple):
    number: int
    doi: str | None
    database_id: str | None
    origin: str
    id_scheme: str | None
    year: int | None
    journal_number: int | None
    text_hash: int
    stock_title: bool | None
    """None without a title."""
    abstract_start: int | None
    abstract_end: int | None
    title: str | None
    """Loaded only where records share an identifier but not a title."""
    labels: str | None


def with_precedence(records: pl.DataFrame, texts: ShardTexts) -> pl.DataFrame:
    """Number the records by their content, to break every tie between them.

    The journal comes last, so that correcting it leaves the texts in their order.
    """
    known = ["text_hash", "id", "doi", "year", "origin", "abstract_size", "keyword_count"]
    last = [
        "revised",
        "language",
        "source_kind",
        "type",
        "retracted",
        "journal",
        "issn",
        "publisher",
        "placed",
    ]
    # Texts are read only where the fingerprints leave a tie.
    tied = records.select(pl.when(pl.len().over(known) > 1).then("shard"), "row")
    contents = texts.content_hashes(*tied.get_columns())
    order = records.select(pl.arg_sort_by(*known, contents, *last, "place", nulls_last=True))
    return records.with_columns(precedence=order.to_series().arg_sort().cast(pl.Int32))


def article_groups(records: pl.DataFrame, texts: ShardTexts) -> pl.Series:
    """For each record, the place of one of its article's copies."""
    records = records.with_columns(number="place", id_scheme=_id_scheme(pl.col("id")), **KEYS)
    groups = DisjointSets[int]()
    dois: dict[int, str] = {}
    for key in KEYS:
        if key == "abstract_start" and not records["stock_title"].has_nulls():
            continue  # it only finds the copies that lack a title
        recent: deque[_Record] = deque(maxlen=_WINDOW)
        block = None
        for value, *fields in _sharing(records, key, texts).iter_rows(buffer_size=8192):
            if value != block:
                block = value
                recent.clear()
            record = _Record(*fields)
            for other in reversed(recent):
                if _joined(other, record, groups, dois):
                    break
            recent.append(record)
    numbers = records["number"]
    roots = {number: groups.root(number) for number in list(groups.parents)}
    return (numbers.replace(roots) if roots else numbers).alias("group")


def _id_scheme(ids: pl.Expr) -> pl.Expr:
    """What ids of one kind share: "WOS:", the letter before a number, or else their punctuation.

    One database gives an article other ids in other exports, so only ids of a kind can contradict.
    """
    number = ids.str.extract(r"^([A-Za-z]?)[0-9]+$") + "0"
    return pl.coalesce(ids.str.extract("^([^:]*:)"), number, ids.str.replace_all(r"\w", ""))


def _sharing(records: pl.DataFrame, key: str, texts: ShardTexts) -> pl.DataFrame:
    """The records that share their value of the key, with likely copies next to each other."""
    shared = records.filter(pl.col(key).is_not_null() & pl.col(key).hash().is_duplicated())
    titles = pl.repeat(None, shared.height, dtype=pl.String, eager=True)
    if key in ("doi", "database_id"):
        differs = pl.col("text_hash").n_unique().over(key) > 1
        pointers = shared.select(pl.when(differs).then("shard"), "row")
        titles = bare_titles(texts.texts("title", *pointers.get_columns()))
    labels = titles.str.to_lowercase().str.extract_all(_PART_LABEL).list.join(" ")
    # `abstract_start` is Polars' hash, whose order may change with its version.
    start = pl.col("abstract_start")
    same_start = pl.when(start.is_not_null()).then(pl.min("precedence").over(start))
    block = same_start if key == "abstract_start" else pl.col(key)
    return (
        shared.with_columns(title=letters_of(titles), labels=labels)
        .sort(
            block.alias("block"),
            *("text_hash", "year", "journal_number", same_start.alias("start")),
            *("doi", "precedence"),
        )
        .select(pl.col(key).alias("key"), *_Record._fields)
    )


def _joined(a: _Record, b: _Record, groups: DisjointSets[int], dois: dict[int, str]) -> bool:
    first, second = groups.root(a.number), groups.root(b.number)
    if first == second:
        return True
    # A copy without a DOI must not tie together two articles that have one each.
    known = {dois.get(first), dois.get(second), a.doi, b.doi} - {None}
    if len(known) > 1 or not _are_copies(a, b):
        return False
    groups.join(first, second)
    if doi := next(iter(known), None):
        dois[first] = doi
    return True


def _are_copies(a: _Record, b: _Record) -> bool:
    both_have_abstracts = a.abstract_start is not None and b.abstract_start is not None
    ends_alike = (a.abstract_start == b.abstract_start) + (a.abstract_end == b.abstract_end)
    same_abstract = both_have_abstracts and ends_alike > 0
    other_abstract = both_have_abstracts and not same_abstract
    same_list = (a.origin, a.id_scheme) == (b.origin, b.id_scheme)
    listed_twice = same_list and _differ(a.database_id, b.database_id)
    untitled = a.stock_title is None or b.stock_title is None
    if (a.doi and a.doi == b.doi) or (a.database_id and a.database_id == b.database_id):
        if untitled or (a.text_hash == b.text_hash and a.stock_title):
            return not other_abstract
        if a.text_hash == b.text_hash:
            return True
        # Databases may translate a title, but chapters may share their book's abstract too.
        translated = same_abstract and a.origin != b.origin
        return not (other_abstract or listed_twice) and _alike(a, b, translated=translated)
    if untitled:
        return same_abstract and ends_alike == 2 and not _differ(a.year, b.year)
    if a.text_hash != b.text_hash or other_abstract or _differ(a.year, b.year):
        return False
    if same_abstract:
        return not (a.stock_title and _differ(a.journal_number, b.journal_number))
    contradicted = listed_twice or _differ(a.journal_number, b.journal_number)
    return a.year == b.year and not a.stock_title and not contradicted


def _alike(a: _Record, b: _Record, *, translated: bool) -> bool:
    """Whether two titles under one identifier are spellings of one, not chapters of a book."""
    if not (a.title and b.title):
        return False
    short, long = sorted((a.title, b.title), key=len)
    # "Part 1" is not "Part 2", but one database may write "H 2 O" where another has "H2O".
    labels = [set((record.labels or "").split()) for record in (a, b)]
    if labels[0] - labels[1] and labels[1] - labels[0]:
        return False
    if translated or (long.startswith(short) and not (a.stock_title or b.stock_title)):
        return True
    matcher = SequenceMatcher(None, short[:_COMPARED_LETTERS], long[:_COMPARED_LETTERS], False)
    return matcher.quick_ratio() >= _LIKE_TITLES and matcher.ratio() >= _LIKE_TITLES


def _differ(a: object, b: object) -> bool:
    return a is not None and b is not None and a != b


def merged_articles(records: pl.DataFrame) -> pl.DataFrame:
    """The fullest record of each `group`, filled in from the others.

    Its id is the user's, else the DOI, else a hash of the title.
    Each text gets a pointer, such as `title_shard` and `title_row`, to the copy that gives it.
    """
    pointers = {
        column: pl.when(pl.col(f"{text}_size").is_not_null()).then(part)
        for text in POINTED_COLUMNS
        for column, part in zip(pointer_columns(text), ("shard", "row"), strict=True)
    }
    records = records.with_columns(**pointers, has_copies=pl.col("group").is_duplicated())
    size = pl.col("abstract_size")
    fullness = [size.is_not_null(), pl.col("keyword_count"), size]
    copies = records.filter("has_copies").sort(
        *fullness, -pl.col("precedence"), descending=True, nulls_last=True
    )
    filled = copies.group_by("group").agg(
        *(_merged(field) for field in FIELDS if field.merge in ("first", "any", "longest")),
        pl.col("journal_number").drop_nulls().first(),
        pl.col(ABSTRACT_MARKS).get(size.fill_null(0).arg_max()),
        pl.col("text_hash").get(pl.col("title_size").is_not_null().cast(pl.Int8).arg_max()),
    )
    fullest = copies.unique("group", keep="first").drop(set(filled.columns) - {"group"})
    merged = fullest.join(filled, on="group").select(records.columns)
    articles = pl.concat([records.filter(~pl.col("has_copies")), merged])
    return articles.with_columns(pl.coalesce("id", "doi", pl.format("record-{}", "text_hash")))


def _merged(field: ArticleField) -> pl.Expr:
    """Over the copies of one article, the fullest first."""
    values = pl.col(pointer_columns(field.name) if field.stays_in_shard else field.name)
    if field.merge == "longest":
        return values.get(pl.col(f"{field.name}_size").fill_null(0).arg_max())
    return values.any() if field.merge == "any" else values.drop_nulls().first()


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


def twins(articles: pl.DataFrame) -> pl.Series:
    """For articles that share their abstract, the least of their text hashes; else null.

    They may be copies under different titles, and so must stay on one side of a split.
    """
    mark = pl.struct("abstract_start", "abstract_end").hash()
    shared = pl.col("abstract_start").is_not_null() & mark.is_duplicated()
    return articles.select(twin=pl.when(shared).then(pl.min("text_hash").over(mark))).to_series()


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
