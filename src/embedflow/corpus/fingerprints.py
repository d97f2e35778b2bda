"""The few dozen bytes by which a record is compared with others, in place of its text."""

from hashlib import blake2b

import numpy as np
import polars as pl

from embedflow.characters import GREEK_NAMES
from embedflow.corpus.columns import amend
from embedflow.corpus.passages import edge_marks
from embedflow.fields import FIELDS, KEYWORD_COLUMNS, TEXT_COLUMNS

_ASCII_MARKS = bytes(code for code in range(1, 128) if not chr(code).isalnum())
_TRANSLATION = r"\.? \[[^\[\]]+ [^\[\]]+ [^\[\]]+\]\.?$"
_NOT_TRANSLATION = r"(?i)\[(?:part|vol|chapter|no)\b[^\[]*$"
_RETRACTION_LABEL = r"(?i)^(?:retracted|withdrawn)(?: article)?: | \(retracted article[^()]*\)"
# Any number of articles have these titles, so that sharing one is no evidence.
_STOCK_TITLE = (
    r"(?i)^\W*(?:(?:an? |the |guest |editor'?s?'? )*(?:letters?|notes?|message|reply|response"
    r"|introduction|preface|foreword|editorial|list|table|call|books?|news)"
    r"(?: (?:to|from|of|for|and|in|the|this|special|issue|section|editors?(?:.in.chief)?|authors?"
    r"|president|contents|contributors|reviewers|papers|reviews?|received|views|brief|board))*"
    r"|in this issue|about the authors?)\W*$"
)
_ABSTRACT_END = 80
CONTENT_COLUMNS = (*TEXT_COLUMNS, *KEYWORD_COLUMNS.values(), "merged_keywords", "references")


def letters_of(texts: pl.Series) -> pl.Series:
    """Lower-case letters and digits alone, without accents and with Greek spelled out."""

    def folded(some: pl.Series) -> pl.Series:
        plain = some.str.normalize("NFKD").str.to_lowercase().str.replace_many(GREEK_NAMES)
        return plain.str.replace_all(r"[^\p{L}\p{N}&]+", "")

    texts = amend(texts, texts.str.len_bytes() != texts.str.len_chars(), folded)
    # One pass over the joined column is five times as quick as a replacement in each text.
    joined = texts.fill_null("").str.replace_all("\0", "", literal=True).str.join("\0").item()
    letters = joined.encode().lower().replace(b"&", b"and").translate(None, _ASCII_MARKS).decode()
    keys = pl.Series([letters]).str.split("\0").item().head(len(texts)).alias(texts.name)
    return keys.set(texts.is_null(), None)


def bare_titles(titles: pl.Series) -> pl.Series:
    """Without a retraction label, or the translation in brackets that Scopus appends."""

    def bare(some: pl.Series) -> pl.Series:
        some = some.str.replace_all(_RETRACTION_LABEL, "")
        return some.zip_with(
            some.str.contains(_NOT_TRANSLATION), some.str.replace(_TRANSLATION, "")
        )

    return amend(titles, titles.str.contains(r"\]\.?$|(?i-u:retracted|withdrawn)"), bare)


def text_hashes(keys: pl.Series) -> pl.Series:
    """The same on every machine and in every version, so that no article changes its side."""
    digests = b"".join([blake2b(key.encode(), digest_size=8).digest() for key in keys.to_list()])
    return pl.Series(np.frombuffer(digests, ">u8").astype(np.uint64))


def content_hashes(records: pl.DataFrame) -> pl.Series:
    """Of each record's texts, keywords and references."""
    field = pl.element().struct.field
    merged = pl.concat_str(
        field("source"), field("origin"), field("keywords").list.join("\x1f"), ignore_nulls=True
    )
    parts = (
        pl.col(TEXT_COLUMNS),
        pl.col(*KEYWORD_COLUMNS.values()).list.join("\x1f"),
        pl.col("merged_keywords").list.eval(merged).list.join("\x1e"),
    )
    content = pl.concat_str((part.fill_null("") for part in parts), separator="\x1e")
    content += pl.col("references").list.join("\x1f").fill_null("")
    return text_hashes(records.select(content).to_series())


def abstract_ends(abstracts: pl.Series) -> pl.DataFrame:
    """A hash of each, as either may differ between databases: a heading left in, or a cut."""
    start = letters_of(abstracts.str.head(2 * _ABSTRACT_END)).str.head(_ABSTRACT_END)
    end = letters_of(abstracts.str.tail(2 * _ABSTRACT_END)).str.tail(_ABSTRACT_END)
    given = pl.when(abstracts.is_not_null())
    return pl.select(abstract_start=given.then(start.hash()), abstract_end=given.then(end.hash()))


def fingerprints(articles: pl.DataFrame) -> pl.DataFrame:
    titles, abstracts = bare_titles(articles["title"]), articles["abstract"]
    untitled = titles.is_null()
    keys = letters_of(amend(titles, untitled, lambda _: abstracts.filter(untitled)))
    words = titles.str.count_matches(" ", literal=True) + 1
    return articles.select(
        "file",
        "record",
        "format",
        *(
            field.name
            for field in FIELDS
            if not field.stays_in_shard and field.merge != "by source"
        ),
        pl.col(TEXT_COLUMNS).str.len_bytes().name.suffix("_size"),
        pl.col("references").list.len().alias("references_size"),
        *abstract_ends(abstracts),
        *edge_marks(articles),
        text_hash=text_hashes(keys),
        title_words=words,
        stock_title=titles.str.contains(_STOCK_TITLE) | (words < 3) & (keys.str.len_bytes() < 25),
        keyword_count=pl.sum_horizontal(pl.col(*KEYWORD_COLUMNS.values()).list.len()),
    )
