"""An article's fields. Its schema, cleaning, merging, tokenizing and coverage follow from this.

`corpus/readers/layouts.toml` says what each database calls them.
"""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class ArticleField:
    name: str
    type: Literal["text", "number", "flag", "list", "lists"] = "text"
    cleaner: str = "first"
    """The method of `Cells` that makes it from a file's columns."""
    merge: Literal["first", "any", "longest", "fullest", "by source"] = "first"
    """Between copies: the first that is given, true if any is, the longest, that of the fullest
    record, or the longest list of each source."""
    tokenized: bool = False
    stored: bool = False
    """Whether later stages find it in the table of selected articles."""
    coverage: Literal["always", "if any", "never"] = "always"
    """When the share of the articles that have it is shown."""
    source: str | None = None
    """Who chose these keywords."""

    @property
    def stays_in_shard(self) -> bool:
        """It is too large to copy, so articles point at it."""
        return self.tokenized or self.merge == "longest"


FIELDS = (
    ArticleField("id", cleaner="identifier", stored=True, coverage="never"),
    ArticleField("title", cleaner="title", tokenized=True),
    ArticleField("abstract", cleaner="abstract", merge="longest", tokenized=True),
    ArticleField("journal", cleaner="of_journal", stored=True),
    ArticleField("source_kind", cleaner="source_kind", coverage="never"),
    ArticleField("issn", cleaner="issns"),
    ArticleField("year", "number", "year", stored=True),
    ArticleField("publisher", cleaner="publisher"),
    ArticleField("doi", cleaner="doi", stored=True),
    ArticleField("type", cleaner="document_type", coverage="if any"),
    ArticleField("language", cleaner="language", stored=True, coverage="never"),
    ArticleField("author_keywords", "list", "keywords", "by source", source="author"),
    ArticleField("index_keywords", "list", "keywords", "by source", source="index"),
    ArticleField(
        "undivided_keywords", "list", "keywords", "by source", coverage="if any", source="undivided"
    ),
    ArticleField("origin", cleaner="origin", merge="fullest", stored=True, coverage="never"),
    ArticleField("retracted", "flag", "retraction", "any", coverage="never"),
    # Sorts the versions of a record that a database has revised.
    ArticleField("revised", cleaner="revision", coverage="never"),
    # Null except in merged records, where it holds every list with its origin.
    ArticleField("merged_keywords", "lists", "keyword_lists", "by source", coverage="never"),
    ArticleField("full_text", cleaner="whole", merge="longest", tokenized=True, coverage="if any"),
    ArticleField("references", "list", "references", "longest", coverage="if any"),
)
KEYWORD_COLUMNS = {field.source: field.name for field in FIELDS if field.source}
TEXT_COLUMNS = tuple(field.name for field in FIELDS if field.tokenized)
POINTED_COLUMNS = tuple(field.name for field in FIELDS if field.stays_in_shard)
