"""What to tell a user whose export lacks a field."""

import polars as pl

from embedflow.corpus.identifiers import NO_JOURNALS

_LOST_WITHOUT = {
    "title": "the rankings by title leave them out",
    "abstract": "the keyword study and the rankings by abstract leave them out",
    "journal": "the journal study and the finder leave them out",
    "keywords": "the keyword study leaves them out",
}
_NO_JOURNAL = {
    "repository": "a repository or database",
    "ebook platform": "an ebook platform",
    "cut name": "a name cut short with “…”, which could be any of several journals",
}
_WOS_CONTENT = "In the export dialog set Record Content to Full Record."
_STEPS = {
    "Scopus": {
        "title": "In the export dialog tick Document title, under Citation information.",
        "journal": "In the export dialog tick Source title, under Citation information.",
        "abstract": "In the export dialog tick Abstract, under Abstract & keywords.",
        "keywords": "In the export dialog tick Author keywords and Indexed keywords, under "
        "Abstract & keywords.",
    },
    "Web of Science": dict.fromkeys(_LOST_WITHOUT, _WOS_CONTENT),
    "PubMed": {
        "abstract": "Under Save choose the format PubMed; its CSV has no abstracts.",
        "keywords": "Under Save choose the format PubMed; the newest records have no MeSH yet.",
    },
    "Embase": {
        "title": "In the export dialog tick Title.",
        "journal": "In the export dialog tick Source title.",
        "abstract": "In the export dialog tick Abstract.",
        "keywords": "In the export dialog tick Author keywords and the Emtree index terms.",
    },
    "Lens": {
        "title": "Under Export Fields tick Title.",
        "journal": "Under Export Fields tick Source Title.",
        "abstract": "Under Export Fields tick Abstract.",
        "keywords": "Under Export Fields tick Keywords and MeSH Terms.",
    },
    "OpenAlex JSON": dict.fromkeys(
        _LOST_WITHOUT, "OpenAlex has none for them, or the download left that field out."
    ),
    "OpenAlex": dict.fromkeys(
        _LOST_WITHOUT, "Add that column to the export, or use `embedflow fetch openalex`."
    ),
    "Dimensions": dict.fromkeys(_LOST_WITHOUT, "Under Export results choose Export full record."),
    "IEEE Xplore": dict.fromkeys(_LOST_WITHOUT, "Export on the Results tab, not Citations."),
    "Zotero": dict.fromkeys(_LOST_WITHOUT, "Zotero exports only what its items were saved with."),
    "EndNote": dict.fromkeys(_LOST_WITHOUT, "EndNote exports only what its items were saved with."),
    "Crossref": dict.fromkeys(_LOST_WITHOUT, "Crossref has only what publishers deposit."),
}
_DATABASES = {"scopus": "Scopus", "wos": "Web of Science", "embase": "Embase"}
_TAGGED = ("RIS", "BibTeX")


def how_to_get(format_name: str, field: str) -> str:
    for database, steps in _STEPS.items():
        if format_name.startswith(database):
            return steps.get(field, "")
    if format_name in _TAGGED:
        return "Export again with the full record, or with abstract and keywords ticked."
    column = "author_keywords" if field == "keywords" else field
    return f"If a column holds it, name that with --set corpus.columns.{column}=NAME."


def fields_by_file(articles: pl.DataFrame, with_keywords: pl.Series) -> pl.DataFrame:
    """How many of the articles from each file and format lack each field."""
    lacks = {
        "title": pl.col("title_row").is_null(),
        "abstract": pl.col("abstract_row").is_null(),
        "journal": pl.col("journal_number").is_null(),
        "keywords": ~pl.col("place").is_in(with_keywords.implode()),
    }
    lacks |= {kind: lacks["journal"] & (pl.col("source_kind") == kind) for kind in NO_JOURNALS}
    return articles.group_by("file", "format").agg(
        pl.len(), pl.min("origin"), **{name: test.sum() for name, test in lacks.items()}
    )


def missing_fields(fields: pl.DataFrame) -> list[str]:
    """For each field that a whole file lacks: how many articles do in all, and how to get it."""
    files = fields.group_by("file", "format").agg(
        pl.sum("len", *_LOST_WITHOUT, *NO_JOURNALS), pl.min("origin")
    )
    messages = []
    for field, loss in _LOST_WITHOUT.items():
        lacking, causes = files.filter(pl.col(field) == pl.col("len")), []
        if field == "journal":
            counts = {kind: files[kind].sum() for kind in NO_JOURNALS}
            causes = [f"For {n:,} the source is {_NO_JOURNAL[k]}." for k, n in counts.items() if n]
            lacking = lacking.filter(pl.sum_horizontal(NO_JOURNALS) == 0)
        formats = lacking.group_by("format").agg(pl.sum("len"), pl.min("origin")).sort("format")
        for name, count, origin in formats.rows():
            steps = how_to_get(_DATABASES.get(origin, name) if name in _TAGGED else name, field)
            causes.append(f"{name} files with none account for {count:,}. {steps}".strip())
        if causes:
            total = files[field].sum()
            subject = f"{total:,} article{' has' if total == 1 else 's have'}"
            messages.append(" ".join([f"{subject} no {field}, so {loss}.", *causes]))
    return messages
