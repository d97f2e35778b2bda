"""What was read, what was skipped, and the settings that were chosen."""

from typing import Any

import polars as pl

from embedflow.corpus.articles import Selected
from embedflow.fields import FIELDS
from embedflow.phrases import counted, listed
from embedflow.report.document import (
    Axis,
    Block,
    Chart,
    Column,
    Finding,
    Section,
    Series,
    Table,
    Text,
    Tiles,
    table,
)
from embedflow.report.results import Results
from embedflow.report.wording import capitalised

_LARGEST_JOURNALS = 10
_RARE = [field.name for field in FIELDS if field.coverage == "if any"]
_MEANINGS = {
    "vectors.engine": "Trainer of the word vectors",
    "vectors.dimensions": "Length of a word vector",
    "vectors.window": "Context words on each side",
    "vectors.min_count": "Fewest occurrences for a word to get a vector",
    "vectors.epochs": "Training passes over the corpus",
    "vectors.partitions": "Replicas trained side by side",
    "split.min_articles": "Fewest articles for a journal to take part",
    "split.test_share": "Share of articles held out",
    "split.seed": "Seed of the split",
    "split.test_from_year": "First year of the test articles",
    "split.first_year": "First year that takes part",
    "split.last_year": "Last year that takes part",
    "studies.topics": "Topics of the articles",
    "studies.regions": "Regions of the map",
}


def section(results: Results) -> Section:
    facts = results.facts["select"]
    figures = {
        "records read": facts["records"],
        "articles kept": facts["articles"],
        "journals": facts["journals"],
        "content tokens": results.facts["vocabulary"]["tokens"],
        "distinct stems": results.facts["vocabulary"]["stems"],
    }
    blocks: list[Block | None] = [
        Tiles(figures={label: f"{figure:,}" for label, figure in figures.items()}),
        _sources(results),
        *(Text(text=advice, caution=True) for advice in facts["advice"]),
        _coverage(facts["coverage"]),
        _years(results),
        _skipped(facts["skipped"]),
        _largest_journals(results),
        *_settings(results),
    ]
    return Section(
        name="corpus",
        title="Corpus",
        findings=[] if facts["articles"] >= 0.8 * facts["records"] else [_loss(facts)],
        blocks=[block for block in blocks if block],
    )


def article_counts(results: Results, column: str) -> pl.DataFrame:
    """The number of `articles` with each value of the column, by value."""
    articles = Selected.of(results.outputs).articles()
    return articles.group_by(column).len("articles").drop_nulls().sort(column).collect()


def _loss(facts: Any) -> Finding:
    reason, count = max(facts["skipped"].items(), key=lambda item: item[1])
    return Finding(
        claim=f"{1 - facts['articles'] / facts['records']:.0%} of the records were skipped.",
        evidence=f"The commonest reason, for {count:,} of them, is “{reason}”.",
    )


def _sources(results: Results) -> Text:
    def tally(counts: dict[str, int]) -> str:
        largest = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
        rest = [f"{len(largest) - 8:,} more"] if len(largest) > 8 else []
        return listed([*(f"{name} ({count:,})" for name, count in largest[:8]), *rest])

    text = f"Records by format: {tally(results.facts['select']['formats'])}."
    if origins := dict(article_counts(results, "origin").rows()):
        text += f" Articles by origin: {tally(origins)}."
    if len(languages := results.facts["select"]["languages"]) > 1:
        text += f" By language: {tally(languages)}."
    return Text(
        text=text + ("" if results.facts["select"]["skipped"] else " No record was skipped.")
    )


def _coverage(coverage: dict[str, float]) -> Chart:
    shares = {field: share for field, share in coverage.items() if share or field not in _RARE}
    names = [
        field.upper() if field in ("doi", "issn") else capitalised(field.replace("_", " "))
        for field in shares
    ]
    return Chart(
        name="field-coverage",
        title="Articles that have each field",
        x=Axis(percent=True),
        series=[Series(name="Articles", mark="bars", x=list(shares.values()), y=names)],
    )


def _years(results: Results) -> Chart | None:
    years = article_counts(results, "year")
    if len(years) < 2:
        return None
    return Chart(
        name="articles-by-year",
        title="Articles by year",
        y=Axis(label="Articles"),
        series=[Series(name="Articles", mark="bars", x=years["year"], y=years["articles"])],
    )


def _skipped(counts: dict[str, int]) -> Table | None:
    if not counts:
        return None
    reasons = pl.DataFrame({"reason": map(capitalised, counts), "records": counts.values()})
    return table(
        reasons.sort("records", "reason", descending=[True, False]),
        [Column("reason", "Reason"), Column("records", "Records", ",")],
        name="skipped-records",
        title=f"{counted(sum(counts.values()), 'record')} skipped",
        caption="skipped.csv names each one, with its file.",
    )


def _largest_journals(results: Results) -> Table | None:
    journals = Selected.of(results.outputs).journals()
    if journals.is_empty():
        return None
    return table(
        journals.sort("articles", "journal", descending=[True, False]).head(_LARGEST_JOURNALS),
        [
            Column("journal", "Journal"),
            Column("publisher", "Publisher"),
            Column("articles", "Articles", ","),
        ],
        name="largest-journals",
        title="The largest journals",
        caption="journals.csv lists them all, with the spellings that were merged.",
    )


def _settings(results: Results) -> list[Block]:
    chosen = {k: v for facts in results.facts.values() for k, v in facts.get("chosen", {}).items()}
    values, notes = {}, []
    if vectors := results.facts.get("vectors"):
        values["vectors.dimensions"] = vectors["dimensions"]
        if vectors["source"] == "trained":
            given = results.settings.vectors
            values["vectors.engine"], values["vectors.window"] = given.engine, given.window
            values["vectors.min_count"], values["vectors.epochs"] = given.min_count, given.epochs
        else:
            notes.append(Text(text="The word vectors were given, and not trained in this run."))
    if "split" in results:
        split = {f"split.{key}": value for key, value in results.settings.split}
        if split["split.test_from_year"]:
            del split["split.test_share"], split["split.seed"]
        values |= {key: value for key, value in split.items() if value is not None}
    rows = [
        (_MEANINGS.get(key, ""), key, str(value), "chosen for this corpus" if key in chosen else "")
        for key, value in sorted((values | chosen).items())
    ]
    columns = [Column(label, label) for label in ("Meaning", "Setting", "Value", "Note")]
    frame = pl.DataFrame(rows, [column.source for column in columns], orient="row")
    return [table(frame, columns, name="settings", title="Main settings"), *notes] if rows else []
