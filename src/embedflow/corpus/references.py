"""A list of references, pasted or in a file's cell, split into one text for each.

Every repeat in a pattern that Python runs is bounded or possessive, so time grows with the text.
"""

import json
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

import polars as pl

from embedflow.characters import whole_characters
from embedflow.corpus.cleaning import LIST_SEPARATOR, composed
from embedflow.corpus.columns import amend
from embedflow.corpus.entries import BIBTEX, RIS, bibtex_entries, ris_entries, without_tex, written
from embedflow.errors import InputError

MOST_CHARACTERS = 2_000_000
MOST_REFERENCES = 5_000
"""Both are for one manuscript."""

PARTICLES = "van|von|der|den|de|del|della|di|da|dos|das|do|du|la|le|el|al|ten|ter|te|af|zu|st|mc"
"""The words that may begin a surname."""

_WIDEST_PAGE = 140
_LISTS = pl.List(pl.String)
_CAPITAL, _LETTER = "[A-ZÀ-ÞĀ-ſΑ-ΩА-Я]", "[A-Za-zÀ-ſΑ-ωА-я'’-]"
_SURNAME = rf"(?:(?:{PARTICLES}|d['’]) ?){{0,2}}{_CAPITAL}{_LETTER}{{1,30}}"
_SURNAMES = rf"{_SURNAME}(?: {_SURNAME}){{0,2}}"
_INITIALS = rf"(?:{_CAPITAL}\.[ -]?){{1,4}}"
_AUTHOR = (
    rf"{_SURNAMES}(?:,? {_INITIALS}| [A-Z]{{1,3}}(?:[,.:]| \(| and | &| et al)"
    rf"|, {_SURNAME}(?: {_CAPITAL}\.?| {_SURNAME}){{0,2}}(?:\. |, and |,? et al|, {_CAPITAL}))"
    rf"|{_INITIALS}{_SURNAMES}(?:,| and | &| et al)"
    rf"|{_CAPITAL}[^.,()0-9]{{1,80}}(?:\([A-Z]{{2,9}}\))?[.,]? "
    r"\(?(?:(?:19|20)[0-9]{2}[a-z]?|n\.d\.)(?:\)|\. )"
    r"|[^,.;()0-9]{1,60}(?: [A-Z.]{1,6})?\.?, (?:[0-9]{4}, [A-Z0-9]|[A-Z][A-Z0-9 &-]{5,30}$)"
    r"|\[Anonymous\]|[-—–_]{3}"
)
_YEAR = re.compile(r"(?<![0-9/])(?:1[5-9]|20)[0-9]{2}(?![0-9])|n\.d\.|(?i:in press|forthcoming)")
_ID = (
    r"(?:(?i:doi:? ?|(?:https?://)?(?:dx\.|www\.)?doi\.org/)?10\.[0-9]{4,9}/|https?://|WOS:|2-s2"
    r"|(?i:pmid):? ?[0-9]|W[0-9]{4}|[0-9]{3}-[0-9]{3}-|[0-9]{5,9}(?:$|[\s,;|]))"
)
_HEADING = re.compile(
    r"[\W\d]{0,9}(?:references?(?: list| cited| and notes)?|bibliograph(?:y|ie)|literature?"
    r"(?: cited)?|(?:works|literature) cited|cited (?:literature|references)|bibliograf[ií]a"
    r"|referencias|références|literaturverzeichnis|参考文献)(?:[*_: \t]{0,9}(?:\n|$)|: | (?=\[?1))",
    flags=re.IGNORECASE,
)
_NUMBERINGS = (r"\[(#)\]\.? ?", r"\((#)\) ?", r"(#)\.(?![0-9]) ?", r"(#)\) ?", r"(#) (?=[^\d\s])")
_NUMBER = r"(?:\[[0-9]{1,4}\]|\(?[0-9]{1,3}[.)]) ?[^0-9]"
_BULLET = re.compile(r"^[ \t]{0,9}[-*•·▪–] +", flags=re.MULTILINE)
_LINE_NUMBER = re.compile(r"^ {0,9}([0-9]{1,4})(?: +|$)(.*)", flags=re.MULTILINE)
_STRUCTURED = rf"{BIBTEX}[^=]{{0,200}}=|{RIS}|\\bibitem"
_is_author, _is_id = re.compile(_AUTHOR).match, re.compile(_ID).match


def typed_references(given: str | Sequence[str]) -> list[str]:
    """One manuscript's list, as one text or as a text for each reference."""
    items = [given] if isinstance(given, str) else list(given)
    texts = list(map(whole_characters, items))
    if (size := sum(map(len, texts))) > MOST_CHARACTERS:
        raise InputError(
            f"The references have {size:,} characters, and at most {MOST_CHARACTERS:,} are read. "
            "Give only the manuscript's own list."
        )
    if not any(texts):
        return []
    lists = reference_lists(pl.Series(texts if len(texts) == 1 else [texts])).to_list()[0] or []
    if len(lists) > MOST_REFERENCES:
        raise InputError(
            f"There are {len(lists):,} references, and at most {MOST_REFERENCES:,} are read. "
            "Give only the manuscript's own list."
        )
    return lists


def reference_lists(cells: pl.Series) -> pl.Series:
    """For each text or list of texts, its references; null where there are none."""
    if cells.dtype == pl.List:
        lists = cells.cast(_LISTS)
    else:
        lists = cells.cast(pl.String).str.split(LIST_SEPARATOR)
    items = (
        lists.to_frame("text")
        .with_row_index("cell")
        .explode("text", empty_as_null=False)
        .with_columns(pl.col("text").str.strip_chars(" \t\r\n\0\xa0;"))
        # A short number is how many references there are.
        .filter(~pl.col("text").str.contains(r"^(?:[0-9]{0,4}(?:\.0)?|nan|None|N/?A|\[\])$"))
    )
    items = items.with_columns(composed(items["text"]))
    text = pl.col("text").str
    is_whole = pl.col("cell").is_unique() & ~text.contains(r"^[^;\n]*, V[0-9]+, P[^;\n]*$")
    is_structured = text.contains(rf"^(?:{_STRUCTURED})")
    items = items.with_columns(unsplit=is_whole | is_structured).with_row_index("item")
    if items["unsplit"].any():
        split = _split(items.filter("unsplit"))
        items = pl.concat([items.filter(~pl.col("unsplit")).select(split.columns), split])
        items = items.sort("item", maintain_order=True)
    texts = items["text"]
    is_untidy = texts.str.contains(r"[\n\t\r]")
    texts = amend(texts, is_untidy, lambda some: some.str.replace_all(r"\s+", " "))
    found = items.select("cell", texts).group_by("cell", maintain_order=True).agg("text")
    places = pl.repeat(None, len(cells), dtype=pl.UInt32, eager=True)
    return found["text"].gather(places.scatter(found["cell"], pl.int_range(len(found), eager=True)))


def _split(lists: pl.DataFrame) -> pl.DataFrame:
    """Databases put semicolons between references, and their millions are split by the column."""
    text = pl.col("text").str
    is_line = ~text.contains(rf"[\n\r]|{_STRUCTURED}|^(?:\[[\"'{{]|(?i:references?:? )?{_NUMBER})")
    listed = _at_semicolons(lists.filter(is_line & text.contains("; ", literal=True)))
    ends_itself = pl.col("text").str.contains(r"[0-9]\. [A-Z].*[0-9]\. [A-Z]")
    count = pl.len().over("item")
    listed = listed.filter(count > 1, 2 * ends_itself.sum().over("item") < count)
    rest = lists.join(listed, on="item", how="anti", maintain_order="left")
    split = pl.Series("text", [_references_in(text) for text in rest["text"]], dtype=_LISTS)
    rest = rest.select("item", "cell", split).explode("text", empty_as_null=False)
    return pl.concat([listed, rest])


def _at_semicolons(lists: pl.DataFrame) -> pl.DataFrame:
    """Some stand between authors, in a title or before a volume."""
    pieces = lists.select("item", "cell", pl.col("text").str.split("; "))
    pieces = pieces.explode("text", empty_as_null=False).filter(pl.col("text") != "")
    text = pl.col("text").str
    name = rf"^{_SURNAMES}(?:,? {_INITIALS}| [A-Z]{{1,3}}|, {_CAPITAL}[a-z]+(?: {_INITIALS})?)$"
    is_name = text.contains(name) | text.contains(r"^(?i:et al)\.?$")
    # ACS style has the next reference's first author after the pages.
    is_name |= text.contains(rf"[0-9]\. {_SURNAMES}, {_INITIALS}$")
    opens = text.contains(rf"^(?:{_AUTHOR}|{_ID}|[0-9]{{4}}, |\([0-9]{{4}}\)|[\[*])")
    closes = text.contains(r"[0-9)\]]$|^[^,]*, [0-9]{4}, |^\[Anonymous|^[^a-z]*$")
    continues = text.contains(r"^(?:[0-9]+ ?[(:.,]|[0-9]+$|[a-z]+ [a-z])")
    starts = ~is_name.shift() & (opens | closes.shift() & ~continues)
    pieces = pieces.with_columns(start=starts | pl.col("item").is_first_distinct())
    if pieces["start"].all():
        return pieces.drop("start")
    references = pieces.group_by(pl.col("start").cum_sum(), maintain_order=True)
    joined = references.agg(pl.col("item", "cell").first(), "text")
    return joined.select("item", "cell", pl.col("text").list.join("; "))


def _references_in(text: str) -> list[str]:
    text = re.sub("[\u00ad\u200b-\u200f\ufeff]", "", "\n".join(text.splitlines()))
    text = re.sub("[\x00-\x09\x0b-\x1f\xa0\u2000-\u200a\u202f]", " ", text)
    tidied = (" ".join(reference.split()).rstrip(";") for reference in _found(text))
    return [reference for reference in tidied if any(map(str.isalnum, reference))]


def _found(text: str) -> Iterable[str]:
    if re.search(rf"{BIBTEX}[^=]{{0,200}}=", text):
        return bibtex_entries(text)
    if re.search(RIS, text):
        return ris_entries(text)
    if "\\bibitem" in text:
        items = re.split(r"\\bibitem\s?(?:\[[^\]]{0,999}\])?[%\s]{0,9}\{[^{}]{0,200}\}", text)
        return [without_tex(re.sub(r"\{thebibliography\}|(?<!\\)%.*", "", i)) for i in items[1:]]
    if items := _as_written_by_a_program(text):
        return items
    if heading := _HEADING.match(text):
        text = text[heading.end() :]
    text = _without_line_numbers(_BULLET.sub("", text).strip("\n"))
    words = re.split(rf"(?<![Dd][Oo][Ii]:)(?<!PMID:)[\s|,;]{{1,9}}(?={_ID})", text.strip())
    if all(_is_id(word) and len(word.split()) <= 1 + (":" in word[:5]) for word in words):
        return [word.strip(",; \n") for word in words]
    if numbered := _numbered(text.strip()):
        return numbered
    if "\n" not in text and len(parts := text.split(" | ")) > max(2, len(_YEAR.findall(text)) / 2):
        return parts
    lines = [line.rstrip() for line in text.split("\n")]
    return [part for reference in _by_lines(lines) for part in _run_together(reference, lines)]


def _as_written_by_a_program(text: str) -> list[str]:
    """A list that JSON or pandas wrote into a cell."""
    if not (text.startswith(('["', "['", "[{")) and text.endswith("]")):
        return []
    try:
        return [
            written(i) if isinstance(i, dict) else whole_characters(i) for i in json.loads(text)
        ]
    except (ValueError, RecursionError):
        return [a or b for a, b in re.findall(r"""'((?:[^'\\]|\\.)*+)'|"([^"]*+)\"""", text)]


def _without_line_numbers(text: str) -> str:
    """A draft's lines are numbered, and many more of them than references lack a year."""
    numbered = _LINE_NUMBER.findall(text)
    numbers = [int(number) for number, _ in numbered]
    counting = sum(b == a + 1 for a, b in pairwise(numbers))
    dated = sum(bool(_YEAR.search(rest)) for _, rest in numbered)
    if counting < max(5, 0.7 * text.count("\n")) or dated > 0.8 * len(numbered):
        return text
    return _LINE_NUMBER.sub(r"\2", text)


def _numbered(text: str) -> list[str]:
    """Only a number that continues the count starts a reference."""
    for numbering in _NUMBERINGS:
        mark = numbering.replace("#", "[0-9]{1,4}")
        first = re.match(mark, text)
        if not first or int(first[1]) >= 1500:
            continue
        at_lines = _counted(text, rf"(?m)^ {{0,20}}{mark}", int(first[1]), gap=3)
        within = rf"(?<!\S)(?<![Vv]ol\. )(?<![Nn]o\. )(?<!p\. )(?<![,:] ){mark}(?=\s?[^\d\s(])"
        anywhere = _counted(text, within, int(first[1]), gap=1)
        return list(map(_unwrapped, at_lines if 2 * len(at_lines) > len(anywhere) else anywhere))
    return []


def _counted(text: str, mark: str, first: int, gap: int) -> list[list[str]]:
    marks: list[re.Match[str]] = []
    last = first - 1
    for found in re.finditer(mark, text):
        # A page's number may end up at the start of a line, but no name comes after it.
        is_next = int(found[1]) == last + 1 and text[found.end() : found.end() + 1] != "\n"
        if is_next or (last <= int(found[1]) <= last + gap > last + 1 and _opens(text, found)):
            marks.append(found)
            last = int(found[1])
    ends = [*(found.start() for found in marks[1:]), len(text)]
    return [text[found.end() : end].split("\n") for found, end in zip(marks, ends, strict=False)]


def _opens(text: str, mark: re.Match[str]) -> bool:
    start = text[mark.end() : mark.end() + 200].lstrip()
    return bool(_is_author(start) or _is_id(start))


def _by_lines(lines: list[str]) -> list[str]:
    filled = [line for line in lines if line]
    indented = sum(line.startswith(" ") for line in filled)
    hangs = 4 * indented >= len(filled) > indented and not filled[0].startswith(" ")
    most = 0.75 * len(filled)
    dated = sum(bool(_YEAR.search(line)) for line in filled)
    is_wrapped = sum(bool(_is_author(line.lstrip())) for line in filled) < most and (
        dated < most or max(map(len, filled)) < _WIDEST_PAGE
    )
    references: list[list[str]] = []
    paragraphs: list[list[str]] = []
    is_dated = has_id = False
    for before, line in zip(["", *lines], lines, strict=False):
        if not (text := line.strip()):
            continue
        is_author = _is_author(text)
        if not references or hangs:
            starts = not references or text == line
        elif _is_id(text):
            starts = not before or (has_id and not before.lower().endswith(("doi:", "doi", "/")))
        elif not before or not is_wrapped:
            follows_an_end = before.endswith(".") and _YEAR.search(text)
            starts = bool(is_author or follows_an_end or not text[0].islower())
            starts = starts and not before.endswith(",")
        else:
            has_ended = re.search(r"(?:[0-9)\]]\.?|[a-z]{2}\.|[A-Z]{2}\.?|/)$", before[-9:])
            has_ended = has_ended or _is_id(before.rpartition(" ")[2])
            starts = bool(is_author and (is_dated or has_id) and has_ended)
            starts = starts and not _awaits_its_title(" ".join(references[-1][:9]))
        if starts:
            references.append([])
            is_dated = has_id = False
        if not before:
            paragraphs.append([])
        references[-1].append(text)
        paragraphs[-1].append(text)
        is_dated = is_dated or bool(_YEAR.search(text))
        has_id = has_id or bool(re.search(r"10\.[0-9]{4,9}/|://", text) or _is_id(text))
    are_spaced = len(paragraphs) > 1 and len(paragraphs) <= len(references) < 1.5 * len(paragraphs)
    return list(map(_unwrapped, paragraphs if are_spaced else references))


def _awaits_its_title(opening: str) -> bool:
    """Whether all there is so far is the authors and the year."""
    year = re.search(r"(?:\(|[.A-Z],? )[0-9]{4}[a-z]?\)?[.,]?$", opening[-12:])
    return bool(year and not re.search(' [a-z]{4}|[“"0-9]', opening[: -len(year[0])]))


def _unwrapped(lines: list[str]) -> str:
    parts: list[str] = []
    for line in filter(None, map(str.strip, lines)):
        last = parts[-1].rpartition(" ")[2] if parts else ""
        in_link = re.search(r"://|^(?i:doi:)?10\.[0-9]{4}", last) and last.endswith((*"/-._(",))
        is_cut = (in_link and not line[0].isupper()) or re.search(r"\w[-–]$", last[-2:])
        if not in_link and re.search("[a-z]-$", last[-2:]) and line[0].islower():
            parts[-1] = parts[-1][:-1]
        parts += [line] if is_cut or not parts else [" ", line]
    return "".join(parts)


def _run_together(text: str, lines: list[str]) -> list[str]:
    """Cut where an author follows the end of a dated reference, if the list has lost its lines."""
    if len(lines) > 3 and len(text) < 1000:
        return [text]
    starts, year = [0], _YEAR.search(text)
    for gap in re.finditer(r"(?<=[\w.)\]/]) (?=\S)", text):
        if not year or year.end() > gap.start():
            continue
        before = text[max(starts[-1], gap.start() - 200) : gap.start()]
        last = before.rpartition(" ")[2]
        has_ended = re.search(r"(?:[0-9)\]]|[a-z]{3}|[A-Z]{2})\.$", last[-4:]) or _is_id(last)
        if not has_ended or not _is_author(text, gap.end()):
            continue
        following = _YEAR.search(text, gap.end(), gap.end() + 1500)
        is_early = _awaits_its_title(before)
        # The year of a journal's name that only looks like an author is followed by a volume.
        is_name = following and re.match(r"[;,:]| [A-Z][a-z]{2}\b[ ;]", text[following.end() :][:6])
        if following and not is_early and not (is_name and following.start() - gap.end() < 40):
            starts.append(gap.end())
            year = following
    return [text[start:end] for start, end in zip(starts, [*starts[1:], len(text)], strict=True)]
