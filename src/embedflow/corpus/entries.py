"""References that come in parts, as BibTeX, RIS, JSON or XML, each written as one line of text."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from typing import Any

BIBTEX = r"@[A-Za-z]{2,20}[ \t]{0,9}[{(]"
RIS = r"TY {1,2}- "

_PARTS = {
    "author": ("author", "authors", "au", "a1", "editor"),
    "year": ("year", "py", "y1", "date", "da"),
    "title": ("article-title", "title", "ti", "t1", "chapter-title"),
    "journal": ("journal-title", "journal", "journaltitle", "venue", "jf", "jo", "ja", "t2", "j2"),
    "book": ("booktitle", "volume-title", "bt", "series-title"),
    "volume": ("volume", "vl"),
    "page": ("first-page", "fpage", "pages", "sp"),
    "doi": ("doi", "do"),
    "pmid": ("pmid",),
    "issn": ("issn", "sn"),
    "link": ("url", "ur", "id", "lens_id"),
    "text": ("unstructured", "citation", "text", "raw"),
}
"""What BibTeX, RIS, Crossref and JATS call each part."""
_NAMES = frozenset(name for names in _PARTS.values() for name in names)
_FIELD = re.compile(r"(?<![\w-])([A-Za-z][\w-]{0,40})\s{0,80}=\s{0,80}")
_MARKS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328"
_ACCENTS = dict(zip("`'^~=u.\"rHvck", _MARKS, strict=True))
_ACCENTED = re.compile(r"\\(?:([`'^~=.\"]) ?|([urHvck])(?: |(?=\{)))\{?\\?([A-Za-z])\}?")
_LETTERS = {"o": "ø", "O": "Ø", "l": "ł", "L": "Ł", "ss": "ß", "aa": "å", "AA": "Å", "ae": "æ"}


def written(entry: Mapping[str, Any]) -> str:
    """As `Author (year). “Title.” Journal, volume, page. doi:…`, or the entry's own text."""
    given = {key.lower(): _text(value) for key, value in entry.items() if key.lower() in _NAMES}
    part = {name: next(filter(None, map(given.get, names)), "") for name, names in _PARTS.items()}
    text = part["text"].removesuffix(" PMID:") or _described(part)
    link = "" if text and "doi.org/" not in part["link"] else part["link"]
    issn = part["issn"] if re.match(r"[0-9]{4}-?[0-9]{3}[0-9Xx]\b", part["issn"]) else ""
    labelled = {"ISSN ": issn, "PMID: ": part["pmid"], "doi:": part["doi"]}
    more = [label + value for label, value in labelled.items() if value.lower() not in text.lower()]
    return " ".join(filter(None, [text, *more, "" if part["doi"] else link]))


def _described(part: dict[str, str]) -> str:
    year = re.search("[0-9]{4}", part["year"])
    title = re.sub('[“”"]', "'", part["title"]).rstrip(".")
    source = part["journal"] or part["book"]
    if not (title or source or part["author"]):
        return ""
    opening = f"{_surname_first(part['author'])} ({year[0] if year else 'n.d.'}).".lstrip()
    if part["journal"]:
        page = re.split("[-–]", part["page"])[0].strip()
        place = ", ".join(filter(None, [source, part["volume"], page and f"p. {page}"]))
    else:
        place, title = (f"In: {source}", title) if source and title else (source or title, "")
    return " ".join(filter(None, [opening, title and f"“{title}.”", place and f"{place}."]))


def _surname_first(authors: str) -> str:
    first, *others = re.split(" and |; ", authors, maxsplit=1)
    words = first.split()
    if "," not in first and len(words) > 1 and not re.fullmatch(r"(?:[A-Z][.-]*){1,4}", words[-1]):
        start = next((n for n, word in enumerate(words) if n and word.islower()), len(words) - 1)
        first = f"{' '.join(words[start:])}, {' '.join(words[:start])}"
    return first.rstrip(", ") + ", et al." * bool(others)


def _text(value: Any) -> str:
    if isinstance(value, list):
        return "; ".join(_text(item) for item in value[:2] if not isinstance(item, list))
    if isinstance(value, dict):
        value = value.get("family") or value.get("name")
    return "" if value is None else " ".join(str(value).split())


def bibtex_entries(text: str) -> Iterator[str]:
    abbreviations: dict[str, str] = {}
    for entry in re.split(f"(?={BIBTEX})", text)[1:]:
        kind = entry[1:9].lower()
        if kind.startswith("string"):
            abbreviations |= _bibtex_fields(entry, abbreviations)
        elif not kind.startswith(("comment", "preamble")):
            yield written(_bibtex_fields(entry, abbreviations))


def _bibtex_fields(entry: str, abbreviations: dict[str, str]) -> dict[str, str]:
    fields: dict[str, str] = {}
    end = 0
    while field := _FIELD.search(entry, end):
        start, name = field.end(), field[1].lower()
        end = _value_end(entry, start)
        value = entry[start:end].strip()
        value = abbreviations.get(value.lower(), value[1:-1] if value[:1] in '{"' else value)
        # Braces around a whole name say that it is an organisation's.
        is_body = name == "author" and re.fullmatch(r"\{[^{}]*\}", value)
        fields.setdefault(name, without_tex(value) + (", " if is_body else ""))
    return fields


def _value_end(entry: str, start: int) -> int:
    depth, quoted = 0, False
    for mark in re.compile(r'\\.|[{}",]').finditer(entry, start):
        depth += (mark[0] == "{") - (mark[0] == "}")
        quoted ^= mark[0] == '"' and not depth
        if depth < 0 or (mark[0] == "," and not depth and not quoted):
            return mark.start()
    return len(entry)


def without_tex(text: str) -> str:
    if "\\" in text:
        text = _ACCENTED.sub(lambda found: found[3] + _ACCENTS[found[1] or found[2]], text)
        text = re.sub(r"\\(?:bibinfo|bibfield|begin|end|href) ?\{[^{}]{0,200}\}", "", text)
        text = re.sub(r"\\([A-Za-z]+) ?", lambda found: _LETTERS.get(found[1], ""), text)
        text = unicodedata.normalize("NFC", text.replace("\\", ""))
    return re.sub("[{}]", "", text).replace("~", " ").replace("``", "“").replace("''", "”")


def ris_entries(text: str) -> Iterator[str]:
    for entry in re.split(RIS, text)[1:]:
        _, *cells = re.split(r"(?<=\s)([A-Z][A-Z0-9])  ?-(?=\s|$)", entry)
        tagged = list(zip(cells[::2], cells[1::2], strict=True))
        fields = dict(reversed(tagged))
        fields["AU"] = "; ".join(value.strip() for tag, value in tagged if tag in ("AU", "A1"))
        if entry.lstrip().startswith(("CHAP", "CONF", "CPAPER", "BOOK")):
            container = fields.pop("T2", "")
            fields.setdefault("BT", "" if entry.lstrip().startswith("BOOK") else container)
        yield written(fields)
