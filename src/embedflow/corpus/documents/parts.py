"""Finding a manuscript's title, abstract, keywords and references among its paragraphs."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, takewhile

from embedflow.corpus.documents import paragraphs as signs
from embedflow.corpus.documents.bibliography import references_among
from embedflow.corpus.documents.paragraphs import Paragraph

NO_TITLE = "No title was found."
NO_ABSTRACT = "No abstract was found."
GUESSED_ABSTRACT = "No abstract is marked, so the first paragraph of text stands in for it."

_FRONT = 250
"""Paragraphs. Cover pages and a long list of authors fit in them."""
_SHORTEST_ABSTRACT, _USUAL_ABSTRACT, _LONGEST_ABSTRACT = 12, 400, 900
_SHORTEST_PROSE = 40
_LONGEST_TITLE = 50
_MOST_KEYWORDS = 30
_NO_TITLE = re.compile(
    r"(?:(?:original|research|review|regular|full|short|brief|technical|working|discussion|open"
    r"|length|case|draft|revised|main|accepted|author|title|cover|blinded|article|paper|report"
    r"|communication|note|manuscript|access|page|preprint|letter|version|document)s?\W{0,3}){1,5}$"
    r"|(?:for |to be |manuscript |preprint |paper |draft |article )?(?:submi(?:tted|ssion)"
    r"|prepared|accepted|published|intended|to appear|under review) (?:to|for|in|as|at)\b"
    r"|(?:the |international |european |american |british )?journal (?:of|homepage)|proceedings of"
    r"|(?:article|manuscript|paper) (?:type|number|id|no)|(?:target )?journal ?:|dear |arxiv:"
    r"|for peer review|contents lists|available online|this (?:is|version|article|paper) "
    r"|.{0,80}(?:\bvol\.|\bvolume [0-9]|\bissn\b|\([12][0-9]{3}\),? [0-9]|manuscript no|www\.)"
    r"|(?:draft|version|date|typeset)\b.{0,40}[0-9]|\W{0,2}manuscript draft",
    re.IGNORECASE,
)
_NOTICE = re.compile(
    r"(?i)creative commons|all rights reserved|peer.review(?:ed)?\b.{0,60}(?:version|manuscript)"
    r"|correspondence concerning|contributed equally|conflicts? of interest|this is a (?:pre|pdf)"
    r"|(?:work|research|study) (?:was|is|has been) (?:\w+ )?(?:supported|funded)|we thank"
)


@dataclass(frozen=True)
class Parts:
    title: str | None = None
    abstract: str | None = None
    keywords: str | Sequence[str] = ()
    """A list, or the text that lists them."""
    references: list[str] = field(default_factory=list)
    doubts: tuple[str, ...] = ()
    """Each names the part that it is about."""


def parts_of(paragraphs: list[Paragraph], stated_title: str = "") -> Parts:
    """`stated_title` is from the file's properties, and counts only if the text has it too."""
    body = [each for each in paragraphs if each.look.role != "note"]
    front = _without_cover_letter(body[:_FRONT])
    start, abstract = _marked_abstract(front)
    title = _title(front[:start] if start else front, stated_title)
    doubts = [] if title else [NO_TITLE]
    if not abstract:
        abstract = _unmarked_abstract(front)
        doubts.append(GUESSED_ABSTRACT if abstract else NO_ABSTRACT)
    return Parts(title, abstract, _keywords(body), references_among(paragraphs), tuple(doubts))


def _without_cover_letter(front: list[Paragraph]) -> list[Paragraph]:
    if not any(re.match(r"Dear |To the [Ee]ditors?\b", each.text) for each in front[:20]):
        return front
    closing = re.compile(
        r"(?i)(?:yours |(?:with )?(?:best|kind) )?(?:sincerely|regards|faithfully)"
    )
    end = next((n for n, each in enumerate(front[:60]) if each.opens_with(closing)), -1)
    later = [each for each in front[end + 1 :] if each.look.page > front[end].look.page]
    return (later or front[end + 1 :]) if end >= 0 else front


def _title(front: list[Paragraph], stated: str) -> str | None:
    for number, paragraph in enumerate(front):
        rest = paragraph.after(signs.TITLE)
        named = [rest] if rest else [each.text for each in front[number + 1 : number + 2]]
        if rest is not None and named and len(named[0].split()) <= _LONGEST_TITLE:
            return _tidied_title(named[0])
    top = takewhile(lambda each: not each.opens_with(signs.OPENING), front)
    is_prose = [_is_prose(each) and not _NOTICE.search(each.text) for each in top]
    end = next((n for n, is_text in enumerate(is_prose) if is_text and n > 2), len(is_prose))
    candidates = [n for n in range(end) if _may_be_title(front, n)]
    if not candidates:
        return None
    sizes = Counter(each.look.size for each in front for _ in each.lines)
    usual = sizes.most_common(1)[0][0] or 1

    def merit(number: int) -> float:
        paragraph, look = front[number], front[number].look
        return (
            10 * (look.role == "title")
            + 3 * (paragraph.n_words > 3 and _letters(paragraph.text) == _letters(stated))
            + 6 * min(look.size / usual, 2.5)
            + (look.is_bold or look.role == "heading")
            - 2.5 * max(4 - paragraph.n_words, 0)
            - 3 * signs.names_authors(paragraph.text)
            - 0.8 * min(candidates.index(number), 4)
        )

    best = max(candidates, key=merit)
    title = front[best].text
    for following in front[best + 1 : best + 3]:
        if not _continues_title(title, front[best], following):
            break
        is_subtitle = following.look.size < front[best].look.size and title[-1].isalnum()
        title += f"{':' * is_subtitle} {following.text}"
    return _tidied_title(title)


def _may_be_title(front: list[Paragraph], number: int) -> bool:
    paragraph = front[number]
    labels = (signs.FRONT_MATTER, signs.DETAILS, signs.KEYWORDS, signs.ABSTRACT, _NO_TITLE)
    if paragraph.look.role == "title" and not paragraph.opens_with(_NO_TITLE):
        return paragraph.n_words <= _LONGEST_TITLE
    before, after = front[max(number - 1, 0)], front[min(number + 1, len(front) - 1)]
    return (
        paragraph.n_words <= _LONGEST_TITLE
        and sum(map(str.isalpha, paragraph.text)) > max(5, len(paragraph.text) / 2)
        and not paragraph.opens_with(*labels)
        and not signs.AFFILIATION.search(paragraph.text)
        and not re.fullmatch(r"(?i)(?:running|short) \w+\W*", before.text)
        and not after.text.lower().startswith("journal homepage")
    )


def _continues_title(title: str, first: Paragraph, following: Paragraph) -> bool:
    ours, theirs = first.look, following.look
    if following.n_words > 25 or not _may_be_title([following], 0):
        return False
    if ours.role == theirs.role == "title":
        return not signs.names_authors(following.text)
    is_open = re.search(r"(?i)(?:[:—–]|\b(?:of|the|for|in|and|with|an?))$", title)
    is_alike = (ours.size, ours.is_bold) == (theirs.size, theirs.is_bold)
    return bool(is_open or (is_alike and following.text[0].islower() and following.n_words > 1))


def _tidied_title(title: str) -> str:
    return re.sub(r"(?<=\w-)\n", "", title).replace("\n", " ").rstrip(" *∗†‡§⋆✩☆★")


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _marked_abstract(front: list[Paragraph]) -> tuple[int | None, str | None]:
    """With the number of the paragraph that it starts at."""
    for number, opening in _abstract_starts(front):
        text = _abstract_from(opening, front[number], front[number + 1 :], front[:number])
        if Paragraph([signs.Line(text)]).n_words >= _SHORTEST_ABSTRACT:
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
    opening = Paragraph([signs.Line(opening)]).text
    aspect = signs.ASPECT.match(opening)
    aspects = [aspect[0].lower()] if aspect else []
    texts = [opening[aspect.end() if aspect else 0 :]]
    last = first if texts[0] else None
    repeated = {_letters(each.text) for each in before if each.n_words > 3}
    for paragraph in following:
        n_words = sum(len(text.split()) for text in texts)
        rest = paragraph.after(signs.ASPECT)
        if _letters(paragraph.text) in repeated:
            if n_words:
                break
        elif rest is not None and _is_aspect(paragraph, rest, aspects, n_words):
            aspects.append(paragraph.text[:12].lower())
            texts.append(Paragraph([signs.Line(rest)]).text)
            last = paragraph if rest else None
        elif last is None:
            if paragraph.opens_with(signs.OPENING) or (
                aspects and paragraph.look.role == "heading"
            ):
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
    labels = (signs.KEYWORDS, signs.FRONT_MATTER, signs.DETAILS)
    is_text = paragraph.n_words >= 20 or (paragraph.ends_sentence and paragraph.n_words > 5)
    return is_text and not paragraph.opens_with(*labels)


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
    labels = (signs.KEYWORDS, signs.FRONT_MATTER, signs.DETAILS, signs.OPENING, signs.SUMMARY)
    if paragraph.opens_with(*labels, signs.ABSTRACT, signs.REFERENCES, signs.CAPTION):
        return True
    ours, theirs = last.look, paragraph.look
    if ours.role != theirs.role or not _is_alike(last, paragraph):
        return True
    if not last.ends_sentence and len(last.lines) > 1 and paragraph.text[0].islower():
        return False
    is_heading = paragraph.n_words < 15 and not paragraph.ends_sentence
    if is_heading or ours.is_bold != theirs.is_bold or _NOTICE.search(paragraph.text):
        return True
    if theirs.page > last.lines[-1].page and last.ends_sentence and n_words > 100:
        return True
    most = _LONGEST_ABSTRACT if is_structured or ours.role == "abstract" else _USUAL_ABSTRACT
    is_address = paragraph.n_words < 40 and signs.AFFILIATION.search(paragraph.text)
    return bool(is_address) or (n_words > 100 and n_words + paragraph.n_words > most)


def _is_prose(paragraph: Paragraph) -> bool:
    words = paragraph.text.split()
    return paragraph.n_words >= _SHORTEST_PROSE and sum(map(str.islower, words)) > 0.6 * len(words)


def _unmarked_abstract(front: list[Paragraph]) -> str | None:
    for number, paragraph in enumerate(front):
        is_aside = paragraph.opens_with(signs.FRONT_MATTER, signs.DETAILS, signs.KEYWORDS)
        if _is_prose(paragraph) and not is_aside and not _NOTICE.search(paragraph.text):
            rest = takewhile(lambda each: each.text[0].islower(), front[number + 1 : number + 3])
            words = " ".join(each.text for each in (paragraph, *rest)).split()
            return " ".join(words[:_LONGEST_ABSTRACT])
    return None


def _keywords(paragraphs: list[Paragraph]) -> str:
    for number, paragraph in enumerate(paragraphs):
        rest = paragraph.after(signs.KEYWORDS)
        is_styled = paragraph.look.role == "keywords"
        is_sentence = paragraph.text[0].islower() and ":" not in paragraph.text[:12]
        if (rest is None and not is_styled) or (
            is_sentence and paragraph.text[1:2] != " " and not is_styled
        ):
            continue
        following = paragraphs[number + 1 : number + 1 + _MOST_KEYWORDS]
        text = "\n".join(_keyword_lines(paragraph.wrapped if rest is None else rest, following))
        text = re.split(
            r"\b(?:JEL|PACS|MSC|Word count)\b[^:,;]{0,30}:|\.\s+(?=[A-Z]\w+ [a-z]+ [a-z]+ [a-z]+ )",
            text,
        )[0]
        if text.strip() and len(text.split()) < 5 * _MOST_KEYWORDS:
            return separated(text)
    return ""


def _keyword_lines(opening: str, following: list[Paragraph]) -> Iterator[str]:
    """A list may go on below its label, or have each keyword on a line of its own."""
    labels = (signs.FRONT_MATTER, signs.DETAILS, signs.OPENING, signs.ABSTRACT, signs.SUMMARY)
    listed = takewhile(lambda p: not p.opens_with(*labels) and p.look.role != "heading", following)
    text, look = opening, None
    if not text:
        for first in islice(listed, 1):
            text, look = first.wrapped, first.look
    yield text
    is_column = look and not re.search("[,;·•|]", text)
    for paragraph in listed:
        theirs = paragraph.look
        is_alike = look and (look.size, look.is_bold, look.page) == (
            theirs.size,
            theirs.is_bold,
            theirs.page,
        )
        is_item = is_column and is_alike and all(len(x.text.split()) < 7 for x in paragraph.lines)
        if not (is_item or (text.endswith((",", ";", "·")) and paragraph.n_words < 30)):
            return
        yield (text := paragraph.wrapped)


def separated(text: str) -> str:
    """Springer parts keywords by spaced stops, and astronomers by dashes around commas."""
    text = re.sub(r"\s(?:[–—]|--+|\.)\s|(?<=\w)(?:---|—)(?=\w)", "; ", text)
    if not re.search("[,;·•|]", text) and len(re.findall(r"[a-z]{2}\. [A-Z]", text)) > 1:
        return text.replace(". ", "; ")
    return text
