"""The report's sections, in order, and what stands above them."""

from collections.abc import Callable

from embedflow.phrases import counted
from embedflow.report.document import Document, Section
from embedflow.report.results import Results
from embedflow.report.sections import (
    corpus,
    costs,
    finder,
    journal_map,
    journals,
    keywords,
    keywords_audit,
    overlap,
    proposals,
    trends,
    words,
)

# Each gives None when the run lacks its study.
SECTIONS: tuple[Callable[[Results], Section | None], ...] = (
    finder.section,  # the forecast leads
    corpus.section,
    journals.section,
    journal_map.section,
    trends.section,
    overlap.section,
    keywords.section,
    keywords_audit.section,
    costs.section,
    proposals.section,
    words.section,
)


def compose(results: Results) -> Document:
    facts = results.facts["select"]
    in_journals = f" in {counted(facts['journals'], 'journal')}" if facts["journals"] else ""
    years = corpus.article_counts(results, "year")["year"]
    span = " to ".join(map(str, dict.fromkeys([*years[:1], *years[-1:]])))
    sections = (write(results) for write in SECTIONS)
    return Document(
        title=f"{counted(facts['articles'], 'article')}{in_journals}",
        subtitle=f"What their text shows{f', for publications of {span}' if span else ''}",
        cautions=[*_synthetic(results), *results.left_out],
        sections=[section for section in sections if section],
    )


def _synthetic(results: Results) -> list[str]:
    generated = (
        corpus.article_counts(results, "origin").filter(origin="synthetic")["articles"].sum()
    )
    if not generated:
        return []
    extent = "This" if generated == results.facts["select"]["articles"] else "Part of this"
    return [
        f"{extent} corpus is synthetic. Its articles, journals and publishers are generated, so "
        "the findings show what a report looks like and say nothing about real research."
    ]
