"""The lines of plain text or Markdown, wrapped or with a paragraph on each."""

import re
from collections.abc import Iterator

from embedflow.corpus.documents.paragraphs import Line

_WIDEST_PAGE = 140
_HEADING = re.compile(r"#{1,6} +")


def plain_lines(text: str) -> Iterator[Line]:
    lines = text.replace("\ufeff", "").splitlines()
    lengths = sorted(len(line) for line in lines if line.strip()) or [0]
    width = lengths[len(lengths) * 9 // 10]
    before = ""
    for line in lines:
        if not any(map(str.isalnum, line)):
            before = ""
            continue
        heading = _HEADING.match(line)
        words = line[heading.end() if heading else 0 :].replace("**", "").strip()
        is_short = len(before) + len(words.partition(" ")[0]) < 0.75 * width
        has_ended = width > _WIDEST_PAGE or is_short
        yield Line(
            words,
            starts=not before or has_ended or bool(heading),
            role="heading" if heading else "",
            is_indented=line[0].isspace(),
            is_spaced=not before,
        )
        before = "" if heading else line.rstrip()
