"""A manuscript's title, abstract, keywords and references, from its paragraphs."""

import re
from dataclasses import dataclass, field

from embedflow.corpus.documents.abstract import marked_abstract, unmarked_abstract
from embedflow.corpus.documents.bibliography import references_among
from embedflow.corpus.documents.keywords import keywords_among
from embedflow.corpus.documents.paragraphs import Paragraph
from embedflow.corpus.documents.title import title_among

NO_TITLE = "No title was found."
NO_ABSTRACT = "No abstract was found."
GUESSED_ABSTRACT = "No abstract is marked, so the first paragraph of text stands in for it."

_FRONT = 250
"""Paragraphs. Cover pages and a long list of authors fit in them."""
_FAREWELL = re.compile(r"(?i)(?:yours |(?:with )?(?:best|kind) )?(?:sincerely|regards|faithfully)")


@dataclass(frozen=True)
class Parts:
    title: str | None = None
    abstract: str | None = None
    keywords: str = ""
    references: list[str] = field(default_factory=list)
    doubts: tuple[str, ...] = ()
    """Each names the part that it is about."""


def parts_of(paragraphs: list[Paragraph], stated_title: str = "") -> Parts:
    body = [each for each in paragraphs if each.look.role != "note"]
    front = _without_cover_letter(body[:_FRONT])
    start, abstract = marked_abstract(front)
    title = title_among(front[:start] if start else front, stated_title)
    doubts = [] if title else [NO_TITLE]
    if not abstract:
        abstract, is_placed = unmarked_abstract(front)
        doubts += [] if is_placed else [GUESSED_ABSTRACT if abstract else NO_ABSTRACT]
    return Parts(title, abstract, keywords_among(body), references_among(paragraphs), tuple(doubts))


def _without_cover_letter(front: list[Paragraph]) -> list[Paragraph]:
    if not any(re.match(r"Dear |To the [Ee]ditors?\b", each.text) for each in front[:20]):
        return front
    end = next((n for n, each in enumerate(front[:60]) if each.opens_with(_FAREWELL)), -1)
    later = [each for each in front[end + 1 :] if each.look.page > front[end].look.page]
    return (later or front[end + 1 :]) if end >= 0 else front
