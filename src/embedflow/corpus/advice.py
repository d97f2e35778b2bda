"""What to tell a user whose export lacks a field."""

import polars as pl

_LOST_WITHOUT = {
    "title": "the rankings by title leave them out",
    "abstract": "the keyword study and the rankings by abstract leave them out",
    "journal": "the journal study and the finder leave them out",
    "keywords": "the keyword study leaves them out",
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


def fields_by_file(records: pl.DataFrame) -> pl.DataFrame:
    """Whether any record of each file and format has each field."""
    has = {
        "title": pl.col("title_words").is_not_null(),
        "abstract": pl.col("abstract_size").is_not_null(),
        "journal": pl.col("journal").is_not_null() | pl.col("issn").is_not_null(),
        "keywords": pl.col("keyword_count") > 0,
    }
    return records.group_by("file", "format").agg(
        pl.len(), pl.col("origin").first(), **{field: test.any() for field, test in has.items()}
    )


def missing_fields(fields: pl.DataFrame) -> list[str]:
    """A message for each format and field that whole files lack. Takes `fields_by_file`."""
    files = fields.group_by("file", "format").agg(
        pl.sum("len"), pl.first("origin"), pl.col(*_LOST_WITHOUT).any()
    )
    messages = []
    for field, loss in _LOST_WITHOUT.items():
        lacking = (
            files.filter(~pl.col(field)).group_by("format").agg(pl.sum("len"), pl.min("origin"))
        )
        for name, count, origin in lacking.sort("format").rows():
            steps = how_to_get(_DATABASES.get(origin, name) if name in _TAGGED else name, field)
            subject = f"{count:,} {name} record{' has' if count == 1 else 's have'}"
            messages.append(f"{subject} no {field}, so {loss}. {steps}".strip())
    return messages
