"""Which of a document's first paragraphs is its title."""

import re
from collections import Counter
from itertools import takewhile

from embedflow.corpus.documents import paragraphs as signs
from embedflow.corpus.documents.paragraphs import Paragraph, letters, unwrapped

_LONGEST_TITLE = 50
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


def title_among(front: list[Paragraph], stated: str) -> str | None:
    """`stated` is from the file's properties, and counts only if the text has it too."""
    usual = Counter(line.size for each in front for line in each.lines).most_common(1)
    size = (usual and usual[0][0]) or 1
    for number, paragraph in enumerate(front):
        if (rest := paragraph.after(signs.TITLE)) is not None:
            start = number if rest else number + 1
            if start < len(front) and front[start].n_words <= _LONGEST_TITLE:
                return _whole(unwrapped(rest) or front[start].text, front[start:], size)
    top = takewhile(lambda each: not each.opens_with(signs.OPENING), front)
    is_prose = [each.is_prose for each in top]
    end = next((n for n, is_text in enumerate(is_prose) if is_text and n > 2), len(is_prose))
    candidates = [n for n in range(end) if _may_be_title(front, n)]
    wholes = {n: _whole(front[n].text, front[n:], size) for n in candidates}

    def merit(number: int) -> float:
        text, look = wholes[number], front[number].look
        n_words = signs.word_count(text)
        return (
            10 * (look.role == "title")
            + 3 * (n_words > 3 and letters(text) == letters(stated))
            + 6 * min(look.size / size, 2.5)
            + (look.is_bold or look.role == "heading")
            - 2.5 * max(4 - n_words, 0)
            - 3 * signs.names_authors(text)
            - 3 * bool(signs.AFFILIATION.search(text))
            - 0.8 * min(candidates.index(number), 4)
        )

    return wholes[max(candidates, key=merit)] if candidates else None


def _may_be_title(front: list[Paragraph], number: int) -> bool:
    paragraph = front[number]
    labels = (signs.FRONT_MATTER, signs.DETAILS, signs.KEYWORDS, _NO_TITLE)
    if paragraph.look.role == "title" and not paragraph.opens_with(_NO_TITLE):
        return paragraph.n_words <= _LONGEST_TITLE
    before, after = front[max(number - 1, 0)], front[min(number + 1, len(front) - 1)]
    return (
        paragraph.n_words <= _LONGEST_TITLE
        and sum(map(str.isalpha, paragraph.text)) > max(5, len(paragraph.text) / 2)
        and not paragraph.opens_with(*labels)
        and "@" not in paragraph.text
        and not re.fullmatch(r"(?i)(?:running|short) \w+\W*", before.text)
        and not after.text.lower().startswith("journal homepage")
    )


def _whole(title: str, paragraphs: list[Paragraph], usual_size: float) -> str:
    """With the paragraphs after the first that go on with it."""
    ours = paragraphs[0].look
    for following in paragraphs[1:5]:
        theirs = following.look
        is_address = signs.AFFILIATION.search(following.text)
        if following.n_words > 25 or is_address or not _may_be_title([following], 0):
            break
        is_open = re.search(r"(?i)(?:[:—–]|\b(?:of|the|for|in|and|with|an?))$", title)
        is_alike = (ours.size, ours.is_bold) == (theirs.size, theirs.is_bold)
        is_lower = following.text[0].islower() and following.n_words > 1
        is_display = ours.is_printed and ours.size > 1.2 * usual_size and not theirs.is_spaced
        goes_on = ours.role == theirs.role == "title" or (is_alike and (is_lower or is_display))
        if not (is_open or (goes_on and not signs.names_authors(following.text, title))):
            break
        is_subtitle = theirs.size < ours.size and title[-1].isalnum() and not is_open
        title += f"{':' * is_subtitle} {following.text}"
    return title.rstrip(" *∗†‡§⋆✩☆★")
