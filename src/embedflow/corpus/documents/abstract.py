"""Where a document's abstract starts and ends."""

import re
from collections.abc import Iterator
from itertools import islice, takewhile

from embedflow.corpus.documents import paragraphs as signs
from embedflow.corpus.documents.paragraphs import Paragraph, letters, unwrapped

_SHORTEST_ABSTRACT, _USUAL_ABSTRACT, _LONGEST_ABSTRACT = 12, 400, 900
"""Words."""
_MOST_STARTS = 10
_LABELS = (signs.KEYWORDS, signs.FRONT_MATTER, signs.DETAILS)


def marked_abstract(front: list[Paragraph]) -> tuple[int | None, str | None]:
    """With the number of the paragraph that it starts at."""
    for number, opening in islice(_abstract_starts(front), _MOST_STARTS):
        text = _abstract_from(opening, front[number], front[number + 1 :], front[:number])
        if signs.word_count(text) >= _SHORTEST_ABSTRACT:
            return number, text
    return None, None


def _abstract_starts(front: list[Paragraph]) -> Iterator[tuple[int, str]]:
    """The likeliest first, each with the part of the abstract that is in that paragraph."""
    numbered = list(enumerate(front))
    for number, each in numbered:
        rest = each.after(signs.ABSTRACT)
        is_title = rest and each.lines[0].text[8:9] == " " and each.n_words < 25 and number < 3
        if rest is not None and not is_title and not re.match(r"(?i)word|[0-9]+(?: words|$)", rest):
            yield number, rest
    yield from ((n, each.text) for n, each in numbered if each.look.role == "abstract")
    for number, each in numbered:
        if (rest := each.after(signs.SUMMARY)) is not None:
            yield number, rest
        elif (
            each.after(signs.ASPECT)
            and sum(later.opens_with(signs.ASPECT) for later in front[number : number + 5]) > 2
        ):
            yield number, each.text
        elif each.after(signs.OPENING) == "":
            break


def _abstract_from(
    opening: str, first: Paragraph, following: list[Paragraph], before: list[Paragraph]
) -> str:
    opening = unwrapped(opening)
    aspect = signs.ASPECT.match(opening)
    aspects = [aspect[0].lower()] if aspect else []
    texts = [opening[aspect.end() if aspect else 0 :]]
    last = first if texts[0] else None
    repeated = {letters(each.text) for each in before if each.n_words > 3}
    for paragraph in following:
        n_words = sum(len(text.split()) for text in texts)
        rest = paragraph.after(signs.ASPECT)
        if letters(paragraph.text) in repeated:
            if n_words:
                break
        elif rest is not None and _is_aspect(paragraph, rest, aspects, n_words):
            aspects.append(paragraph.text[:12].lower())
            texts.append(unwrapped(rest))
            last = paragraph if rest else None
        elif last is None:
            is_heading = paragraph.look.role == "heading" or paragraph.opens_with(*_LABELS)
            if paragraph.opens_with(signs.OPENING) or (aspects and is_heading):
                break
            # What stands beside an abstract may come between it and its heading.
            if aspects or _starts_abstract(paragraph):
                texts.append(paragraph.text)
                last = paragraph
        elif not last.ends_sentence and len(last.lines) > 1 and not _is_alike(last, paragraph):
            if paragraph.look.size >= last.look.size or paragraph.opens_with(signs.KEYWORDS):
                break  # anything smaller is a footnote, within a sentence that goes on overleaf
        elif _ends_abstract(last, paragraph, n_words, is_structured=bool(aspects)):
            break
        else:
            texts.append(paragraph.text)
            last = paragraph
    text = " ".join(filter(None, texts))
    return re.split(r"(?<=[.)]) (?:Key ?[Ww]ords?|KEY ?WORDS|Index Terms) ?[:—]", text)[0]


def _starts_abstract(paragraph: Paragraph) -> bool:
    is_text = paragraph.n_words >= 20 or (paragraph.ends_sentence and paragraph.n_words > 5)
    is_list = len(paragraph.lines) > 2 and paragraph.n_words < 4 * len(paragraph.lines)
    return is_text and not is_list and not paragraph.opens_with(*_LABELS)


def _is_aspect(paragraph: Paragraph, rest: str, seen: list[str], n_words: int) -> bool:
    if not n_words:
        return True
    if paragraph.opens_with(signs.OPENING) and (not rest or len(seen) != 1):
        return False
    has_ended = any("conclusion" in aspect for aspect in seen)
    is_new = paragraph.text[:12].lower() not in seen and n_words < _LONGEST_ABSTRACT
    return is_new and bool(rest or (seen and not has_ended)) and paragraph.n_words < 250


def _is_alike(one: Paragraph, other: Paragraph) -> bool:
    return abs(one.look.size - other.look.size) <= 0.06 * one.look.size


def _ends_abstract(
    last: Paragraph, paragraph: Paragraph, n_words: int, *, is_structured: bool
) -> bool:
    others = (signs.OPENING, signs.SUMMARY, signs.ABSTRACT, signs.REFERENCES, signs.CAPTION)
    if paragraph.opens_with(*_LABELS, *others):
        return True
    ours, theirs = last.look, paragraph.look
    if ours.role != theirs.role or not _is_alike(last, paragraph):
        return True
    is_heading = paragraph.n_words < 15 and not paragraph.ends_sentence
    is_cut = ours.is_printed and not last.ends_sentence and not paragraph.lines[0].is_spaced
    if (is_cut and not is_heading) or (not last.ends_sentence and paragraph.text[0].islower()):
        return False
    if is_heading or ours.is_bold != theirs.is_bold or signs.NOTICE.search(paragraph.text):
        return True
    if theirs.page > last.lines[-1].page and last.ends_sentence and n_words > 100:
        return True
    most = _LONGEST_ABSTRACT if is_structured or ours.role == "abstract" else _USUAL_ABSTRACT
    is_address = paragraph.n_words < 40 and signs.AFFILIATION.search(paragraph.text)
    return bool(is_address) or (n_words > 100 and n_words + paragraph.n_words > most)


def unmarked_abstract(front: list[Paragraph]) -> tuple[str | None, bool]:
    """And whether it stands where an abstract does: before the keywords or the introduction."""
    after = (signs.KEYWORDS, signs.OPENING)
    end = next((n for n, each in enumerate(front) if each.opens_with(*after)), 0)
    prose = [n for n, each in enumerate(front) if each.is_prose]
    above = [n for n in prose if n < end]
    if above and front[end].opens_with(signs.KEYWORDS):
        start = above.pop()
        while above and above[-1] == start - 1 and _is_alike(front[start - 1], front[start]):
            start = above.pop()
    elif prose:
        start = prose[0]
    else:
        return None, False
    first, following = front[start], front[start + 1 :]
    is_placed = start < end < start + 8
    if not is_placed:
        following = list(takewhile(lambda each: each.text[0].islower(), following))
    words = _abstract_from(first.text, first, following, []).split()
    return " ".join(words[:_LONGEST_ABSTRACT]), is_placed
