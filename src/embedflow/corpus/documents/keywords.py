"""The text with which a document lists its keywords. `corpus/keywords.py` splits it."""

import re
from collections.abc import Iterator
from itertools import pairwise, takewhile

from embedflow.corpus.documents import paragraphs as signs
from embedflow.corpus.documents.paragraphs import Paragraph

_MOST_KEYWORDS = 30
_FRONT = 40
"""Paragraphs, within which a label needs no colon."""
_WHAT_FOLLOWS = re.compile(
    r"\b(?:JEL|PACS|MSC|Word count)\b[^:,;]{0,30}:|\.\s+(?=[A-Z]\w+ [a-z]+ [a-z]+ [a-z]+ [a-z]+ )"
)
_BARRED = re.compile(r"(?:[^|@:.]{2,60} \| ){2,9}[^|@:.]{2,60}")
"""As PNAS prints them, with no label."""


def keywords_among(paragraphs: list[Paragraph]) -> str:
    for number, paragraph in enumerate(paragraphs):
        rest = paragraph.after(signs.KEYWORDS)
        if paragraph.look.role != "keywords" and (
            rest is None or _is_text(paragraph, number, rest)
        ):
            continue
        following = paragraphs[number + 1 : number + 1 + _MOST_KEYWORDS]
        text = "\n".join(_lines(paragraph.wrapped if rest is None else rest, following))
        text = _WHAT_FOLLOWS.split(text)[0]
        if text.strip() and len(text.split()) < 5 * _MOST_KEYWORDS:
            return separated(text)
    barred = (b.text for a, b in pairwise(paragraphs[:20]) if a.is_prose)
    return next(filter(_BARRED.fullmatch, barred), "")


def _is_text(paragraph: Paragraph, number: int, rest: str) -> bool:
    """A paper about keywords, or a review's table of searches, uses the word too."""
    if re.match(r"[a-z]{3}[^:]{9}|\w+d-[a-z]", paragraph.text):
        return True
    is_label = not rest or ":" in paragraph.text[:25]
    return number > _FRONT and (paragraph.look.role == "table" or not is_label)


def _lines(opening: str, following: list[Paragraph]) -> Iterator[str]:
    """A list may go on below its label, or have each keyword on a line of its own."""
    labels = (signs.FRONT_MATTER, signs.DETAILS, signs.OPENING, signs.ABSTRACT, signs.SUMMARY)
    listed = takewhile(lambda p: not p.opens_with(*labels) and p.look.role != "heading", following)
    first = None if opening else next(listed, None)
    yield (text := first.wrapped if first else opening)
    is_column = not re.search("[,;·•|]", text)
    for paragraph in listed:
        is_short = all(len(line.text.split()) < 7 for line in paragraph.lines)
        is_item = first and is_column and is_short and _face(paragraph) == _face(first)
        if not (is_item or (text.endswith((",", ";", "·")) and paragraph.n_words < 30)):
            return
        yield (text := paragraph.wrapped)


def _face(paragraph: Paragraph) -> tuple[float, bool, int]:
    return paragraph.look.size, paragraph.look.is_bold, paragraph.look.page


def separated(text: str) -> str:
    """Springer parts keywords by spaced stops, and astronomers by dashes around commas."""
    text = re.sub(r"\s(?:[–—]|--+|\.)\s|(?<=\w)(?:---|—)(?=\w)", "; ", text)
    if not re.search("[,;·•|]", text) and len(re.findall(r"[a-z]{3}\. \w", text)) > 1:
        return text.replace(". ", "; ")
    return text
