"""Where a document's list of references starts and ends. `corpus/references.py` splits it."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from embedflow.corpus.documents import paragraphs as signs
from embedflow.corpus.documents.paragraphs import Line, Paragraph
from embedflow.corpus.references import typed_references

_MOST_STARTS = 12
_FEWEST_UNHEADED = 4
_LONGEST_REFERENCE = 1500
_WORDS_WITHOUT_A_DATE = 250
"""After so many, the list has ended."""
_DATED = re.compile(
    r"(?<![0-9])(?:1[6-9]|20)[0-9]{2}(?![0-9])|n\.d\.|://|www\.|\b10\.[0-9]{4}"
    r"|(?i:in press|forthcoming|submitted|in prep|no date)"
)
_RECEIVED = re.compile(r"\(?(?:Manuscript r|R)eceived:? .{0,20}[0-9]")
_FIRST = re.compile(r"(?:\[1\]|\(1\)|1[.)]?) ?[A-ZÀ-Þ]")
_CITES = re.compile(
    r"\b[A-Z]\.|\b[A-Z][a-z]+,? [A-Z]{1,3}[,. ]|^\W{0,3}[A-Z][\w'’-]+, [A-Z]|, [“\"]"
)


def references_among(paragraphs: list[Paragraph], *, are_all: bool = False) -> list[str]:
    """With `are_all`, a document that has no heading for them holds nothing else."""
    body = [each for each in paragraphs if each.look.role != "note"]
    lists = [_listed(part) for part in islice(_after_headings(body), _MOST_STARTS)]
    lists = [each for each in lists if _dated_share(each) >= 0.5]
    if lists:
        # A table of contents has the heading too, and a supplement may have a list of its own.
        return next(each for each in lists if 3 * len(each) >= max(map(len, lists)))
    if are_all:
        return _split([line for each in body for line in each.lines])
    lists = [_listed(body[start:]) for start in _unheaded_starts(body)]
    lists = [each for each in lists if len(each) >= _FEWEST_UNHEADED and _dated_share(each) > 0.7]
    notes = [each.text for each in paragraphs if each.look.role == "note" and _is_reference(each)]
    return max([*lists, typed_references(notes) if len(notes) > 1 else []], key=len)


def _dated_share(references: list[str]) -> float:
    return sum(bool(_DATED.search(each)) for each in references) / max(len(references), 1)


def _is_reference(paragraph: Paragraph) -> bool:
    text = paragraph.text
    return len(text) < _LONGEST_REFERENCE and bool(_DATED.search(text) and _CITES.search(text[:60]))


def _after_headings(body: list[Paragraph]) -> Iterator[list[Paragraph]]:
    """Last come those in tables, where the word is more often a column's name."""
    for number, paragraph in sorted(enumerate(body), key=lambda each: each[1].look.role == "table"):
        rest = paragraph.after(signs.REFERENCES)
        if rest is None or (not rest and paragraph.text.islower()):
            continue
        following = body[number + 1 : number + 6]
        if rest or any(_DATED.search(each.text) for each in following):
            own = [Line(text, size=paragraph.look.size) for text in rest.splitlines()]
            yield [*([Paragraph(own)] if own else []), *body[number + 1 :]]


def _unheaded_starts(body: list[Paragraph]) -> list[int]:
    """At the style of a reference, at the number 1, and at the longest run of the like."""
    styled = [n for n, each in enumerate(body) if each.look.role == "references"][:1]
    first = [n for n, p in enumerate(body) if p.opens_with(_FIRST) and _CITES.search(p.text[:60])]
    runs: Counter[int] = Counter()
    start, misses = 0, 2
    for number, paragraph in enumerate(body):
        if _is_reference(paragraph):
            start, misses = number if misses > 1 else start, 0
            runs[start] += 1
        else:
            misses += 1
    longest = [start for start, length in runs.most_common(1) if length >= _FEWEST_UNHEADED]
    return styled or [*first[-_MOST_STARTS:], *longest]


def _listed(following: list[Paragraph]) -> list[str]:
    """The references that these paragraphs begin with."""
    dated = [each.look for each in following[:12] if _DATED.search(each.text)]
    if not dated:
        return []
    look = dated[0]
    size = Counter(each.size for each in dated[:5]).most_common(1)[0][0]
    lines: list[Line] = []
    waiting: list[Line] = []
    is_interrupted = False
    for paragraph in following:
        if lines and _ends_list(paragraph, look, size):
            break
        is_table = paragraph.look.role == "table" != look.role
        # On a printed page, figures and footnotes come between references.
        is_other = paragraph.look.is_printed and abs(paragraph.look.size - size) > 0.06 * size
        is_interrupted &= is_other or not _resumes(paragraph)
        is_interrupted |= paragraph.opens_with(signs.CAPTION, _RECEIVED)
        if is_table or is_other or is_interrupted or paragraph.after(signs.REFERENCES) == "":
            continue
        waiting += paragraph.lines
        if _DATED.search(paragraph.text):
            lines, waiting = lines + waiting, []
        elif sum(len(line.text.split()) for line in waiting) > _WORDS_WITHOUT_A_DATE:
            break
    lines += waiting[:1] if waiting and waiting[0].is_indented else []
    return [each[:_LONGEST_REFERENCE] for each in _split(lines) if len(each) > 8]


def _resumes(paragraph: Paragraph) -> bool:
    return any(_CITES.search(line.text[:40]) for line in paragraph.lines[:4]) and bool(
        _DATED.search(paragraph.text)
    )


def _ends_list(paragraph: Paragraph, listed: Line, size: float) -> bool:
    look = paragraph.look
    if look.role == "references":
        return False
    is_short = paragraph.n_words < 15 and not _DATED.search(paragraph.text)
    is_label = is_short or look.is_bold or re.match(r"[^.:,0-9]{5,40}[:.] ", paragraph.text)
    if paragraph.opens_with(signs.BACK_MATTER) and is_label and not paragraph.text[0].islower():
        return True
    if paragraph.opens_with(signs.CAPTION, signs.REFERENCES):
        return not look.is_printed
    stands_out = look.size > 1.12 * size or (look.is_bold and not listed.is_bold)
    is_heading = is_short and stands_out and re.search("[A-Za-z]{4}", paragraph.text)
    return look.role in ("heading", "title") or bool(is_heading and look.size >= size)


def _split(lines: list[Line]) -> list[str]:
    hangs = 4 * sum(line.is_indented for line in lines) >= len(lines)
    texts = (
        " " * line.is_indented + line.text if hangs else "\n" * line.is_spaced + line.text
        for line in lines
    )
    return typed_references("\n".join(texts))
