"""A PDF's lines, without running heads, page and line numbers, stamps and broken words."""

import math
import re
import threading
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from ctypes import c_double, c_int, create_string_buffer
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import pypdfium2
from pypdfium2 import raw

from embedflow.corpus.documents.paragraphs import Line, ends_sentence
from embedflow.corpus.readers.source import Unreadable

MOST_PAGES = 500
MOST_CHARACTERS = 3_000_000

_WORD = re.compile(r"[^\s\x00-\x1f\ufffe]+[\x02\ufffe]?")
_BOLD = re.compile(rb"(?i)bold|black|demi|medi|heavy|bx|cmb|[.-]B(?:I|d)?(?:\+|$)|T[BX]$")
_ACCENTS = {
    "´": "\u0301",
    "`": "\u0300",
    "¨": "\u0308",
    "ˆ": "\u0302",
    "˜": "\u0303",
    "ˇ": "\u030c",
}
_ACCENTED = re.compile(f"([{''.join(_ACCENTS)}]) ?([A-Za-zı])")
_PDFIUM = threading.Lock()
"""It is not safe in two threads at once, as the app would call it."""


@dataclass(frozen=True, slots=True)
class _Span:
    """A word, or a row of them."""

    text: str
    left: float
    right: float
    y: float
    """Of the baseline, upwards."""
    size: float
    is_bold: bool


def pdf_lines(path: Path) -> tuple[list[Line], str]:
    """With the title in the file's properties."""
    pages, title = _read(path)
    letters = "".join(word.text for page in pages for word in page)
    # A scan may have a library's stamp on each page.
    if len({word.text for page in pages for word in page}) < min(10 * len(pages), 40):
        raise Unreadable(
            "the PDF has no text to read: it is a scan, or pictures of pages. Give the Word or "
            "LaTeX file, or paste the title and abstract"
        )
    if sum(map(str.isalpha, letters)) < 0.3 * len(letters) and not re.search("[a-z]{5}", letters):
        raise Unreadable(
            "the PDF's fonts do not say which letters they show. Give the Word or LaTeX file, or "
            "paste the title and abstract"
        )
    rows = _without_running_heads([list(_rows(page)) for page in _without_line_numbers(pages)])
    return _mended([line for number in range(len(rows)) for line in _lines(rows, number)]), title


def _read(path: Path) -> tuple[list[list[_Span]], str]:
    try:
        with _PDFIUM, path.open("rb") as file, pypdfium2.PdfDocument(file) as document:
            if len(document) > MOST_PAGES:
                raise Unreadable(
                    f"it has {len(document):,} pages, and at most {MOST_PAGES} are read. Give the "
                    "manuscript alone"
                )
            pages, size = [], 0
            for page in document:
                text = page.get_textpage()
                if (size := size + text.count_chars()) > MOST_CHARACTERS:
                    raise Unreadable(f"it has over {MOST_CHARACTERS:,} characters of text")
                pages.append(_words(text.raw, text.count_chars()))
                page.close()
            return pages, document.get_metadata_value("Title")
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Unreadable("the PDF is encrypted. Save a copy without its password") from error
        raise Unreadable("the PDF is damaged or cut short. Save or download it again") from error


def _words(page: Any, length: int) -> list[_Span]:
    """Those that run the way that most do, in the file's order."""
    codes = (raw.FPDFText_GetUnicode(page, place) for place in range(length))
    text = "".join(chr(code) if code < 0x110000 else " " for code in codes)
    x, y, matrix = c_double(), c_double(), raw.FS_MATRIX()
    font, flags = create_string_buffer(128), c_int()
    by_angle = defaultdict(list)
    for found in _WORD.finditer(text):
        # The first letter may be a raised mark, or a large capital before small ones.
        first, last = found.start(), found.end() - 1
        middle = (first + last) // 2 if not found[0].isupper() else first
        raw.FPDFText_GetMatrix(page, middle, matrix)
        angle = math.atan2(matrix.b, matrix.a)
        cos, sin = math.cos(angle), math.sin(angle)
        size = abs(raw.FPDFText_GetFontSize(page, middle) * (matrix.d * cos - matrix.c * sin))
        raw.FPDFText_GetFontInfo(page, middle, font, len(font), flags)
        places = []
        for place in (first, middle, last):
            raw.FPDFText_GetCharOrigin(page, place, x, y)
            places.append((x.value * cos + y.value * sin, y.value * cos - x.value * sin))
        if math.isfinite(size + sum(map(sum, places))):
            left, right, is_bold = places[0][0], places[2][0] + size / 2, _BOLD.search(font.value)
            word = _Span(found[0], left, right, places[1][1], round(size, 1), bool(is_bold))
            by_angle[round(angle, 1)].append(word)
    return max(by_angle.values(), key=len, default=[])


def _without_line_numbers(pages: list[list[_Span]]) -> list[list[_Span]]:
    """They count on down one edge of most pages, which a list's numbers do not."""

    def edges(word: _Span) -> list[tuple[str, int]]:
        is_number = word.text.isdecimal() and len(word.text) < 6
        return [("left", round(word.left)), ("right", round(word.right))] if is_number else []

    counting: Counter[tuple[str, int]] = Counter()
    numbered_pages = 0
    for page in pages:
        columns = defaultdict(list)
        for word in sorted((word for word in page if edges(word)), key=lambda word: -word.y):
            for edge in edges(word):
                columns[edge].append(int(word.text))
        steps = {edge: [b - a for a, b in pairwise(column)] for edge, column in columns.items()}
        own = [e for e, s in steps.items() if max(s.count(1), s.count(5)) >= max(3, 0.7 * len(s))]
        counting.update(own)
        numbered_pages += bool(own)
    if 2 * numbered_pages < len(pages):
        return pages
    # Nothing but numbers stands in a margin.
    crossed = Counter(
        (side, x)
        for page in pages[:20]
        for word in page
        if not edges(word)
        for side, x in list(counting)[:40]
        if word.left < x + (1 if side == "left" else -1) < word.right
    )
    margins = {
        (side, x + shift)
        for (side, x), count in counting.items()
        if crossed[side, x] <= 3 * count
        for shift in (-1, 0, 1)
    }
    return [[word for word in page if margins.isdisjoint(edges(word))] for page in pages]


def _rows(words: list[_Span]) -> Iterator[_Span]:
    row: list[_Span] = []
    largest = None
    for word in words:
        if largest:
            size, gap = max(largest.size, word.size), word.left - row[-1].right
            # A root or a sum hangs from above the line that it is on.
            reach = 0.6 if word.text[0].isalnum() and largest.text[0].isalnum() else 0.95
            if abs(word.y - largest.y) > reach * size or not -2 * size < gap < 6 * size:
                yield _row(row)
                row, largest = [], None
        row.append(word)
        largest = word if largest is None or word.size > largest.size else largest
    if row:
        yield _row(row)


def _row(words: list[_Span]) -> _Span:
    sizes: Counter[float] = Counter()
    for word in words:
        sizes[word.size] += len(word.text)
    size = sizes.most_common(1)[0][0]
    text = " ".join(word.text for word in words)
    if text.isupper():
        size = max(sizes) if max(sizes) < 1.4 * size else size
    bold = sum(len(word.text) for word in words if word.is_bold)
    y = min(words, key=lambda word: abs(word.size - size)).y
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    text = re.sub("[\ufb00-\ufb06]", lambda found: unicodedata.normalize("NFKC", found[0]), text)
    text = _ACCENTED.sub(lambda found: found[2].replace("ı", "i") + _ACCENTS[found[1]], text)
    text = unicodedata.normalize("NFC", re.sub("[\x02\ufffe\xad]", "-", text))
    return _Span(text, words[0].left, words[-1].right, y, size, bold > 0.8 * sizes.total())


def _without_running_heads(pages: list[list[_Span]]) -> list[list[_Span]]:
    def key(row: _Span) -> tuple[str, int]:
        return re.sub(r"[\d\W]", "", row.text), round(row.y / 4)

    outer = []
    for page in pages:
        by_height = sorted(page, key=lambda row: row.y)
        outer.append({*by_height[:4], *by_height[-4:]})
    seen = Counter(each for rows in outer for each in set(map(key, rows)))
    often = max(min(3, len(pages)), 2, len(pages) // 5)
    return [
        [row for row in page if row not in own or seen[key(row)] < often]
        for page, own in zip(pages, outer, strict=True)
    ]


def _lines(pages: list[list[_Span]], number: int) -> Iterator[Line]:
    rows = pages[number]
    for place, row in enumerate(rows):
        near = [
            other
            for other in rows[max(place - 12, 0) : place + 12]
            if abs(other.size - row.size) < 0.06 * row.size
            and abs(other.left - row.left) < 5 * row.size
        ] or [row]
        margin = min(other.left for other in [row, *near] if other is row or len(other.text) > 10)
        is_indented = row.left - margin > 0.5 * row.size
        starts = is_spaced = True
        if place:
            before = rows[place - 1]
            steps = [a.y - b.y for a, b in pairwise(near) if a.y - b.y > 0.8 * row.size]
            pitch, step = min([*steps, 2.6 * row.size]), before.y - row.y
            is_spaced = step > 1.15 * pitch + 0.5
            room = max(other.right for other in near) - before.right
            is_short = room > (len(row.text.partition(" ")[0]) + 4) * row.size / 2
            is_set_in = row.left - before.left > 0.5 * row.size
            is_elsewhere = step < 0.5 * row.size
            has_ended = ends_sentence(before.text)
            starts = is_spaced or is_elsewhere or (has_ended and (is_short or is_set_in))
        is_spaced = is_spaced and (place > 0 or not row.text[0].islower())
        yield Line(
            row.text,
            starts,
            row.size,
            row.is_bold,
            "",
            number,
            is_indented,
            is_spaced,
            is_printed=True,
        )


def _mended(lines: list[Line]) -> list[Line]:
    """A hyphen that ends a line stays if the document has that compound, or both of its words."""
    whole = (re.sub(r"\w{1,40}-$", "", line.text) for line in lines)
    words = Counter(re.findall(r"\w+(?:-\w+)?", " ".join(whole).lower()))
    for line, following in pairwise(lines):
        head = re.search(r"([^\W\d]+)-$", line.text[-40:])
        tail = re.match(r"[^\W\d]+", following.text)
        if not head or not tail or following.size != line.size:
            continue
        start, end = head[1].lower(), tail[0].lower()
        if tail[0][0].isupper() and not (head[1] + tail[0]).isupper():
            continue
        are_words = min(len(start), len(end)) > 3 and words[start] and words[end] > 1
        is_compound = not words[start + end] and (words[f"{start}-{end}"] or are_words)
        is_compound = is_compound or "/" in line.text.rpartition(" ")[2]  # in a link
        rest, _, following.text = following.text.partition(" ")
        line.text = (line.text if is_compound else line.text[:-1]) + rest
        following.starts = False
    return lines
