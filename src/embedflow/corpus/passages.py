"""Passages at an abstract's ends that give its journal away, found from the corpus itself.

A list of patterns always misses a notice. But a notice recurs, or it names its own source.
"""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import polars as pl

End = Literal["opening", "closing"]

FEWEST_RECURRENCES = 5
_FEWEST_ANYWHERE, _LONG_PASSAGE = 50, 70
"""So many abstracts make a notice of a passage of so many letters, whatever their journals."""
_IN_ONE_JOURNAL, _OF_ITS_JOURNALS = 0.6, 0.1
_FEWEST_LETTERS = 8
_OF_ITS_JOURNALS_IF_PLAIN = 0.3
_MOST_SENTENCES = {"opening": 4, "closing": 8}
_REACH = {"opening": 300, "closing": 700}
"""Characters."""
_MARKED, _NAMED_WITHIN = 36, 400
_LONGEST_NAMING = 220
"""A longer sentence is several that were not told apart, the authors' own among them."""
_SOURCES = ("journal", "publisher")
_CUTS: dict[End, str] = {"closing": "cut_tail", "opening": "cut_head"}

_STOP = r"""[.!?\]][)"”]* """
_START = r"[\p{Lu}©(\[]"
_SENTENCE = {
    "opening": rf"^(.*?(?:{_STOP}|。|[a-z]{{3}}\.|[0-9]{{4}}\.))(?:{_START}|\p{{Han}})",
    "closing": rf"^.*(?:{_STOP}|。)((?:{_START}|\p{{Han}}).*)$",
}
_BETWEEN_SENTENCES = re.compile(rf"{_STOP}(?=[A-Z©(\[])")
_FIRST_STOP = re.compile(rf"(?:[a-z]{{3}}\.|[0-9]{{4}}\.(?![0-9])) ?|{_STOP}(?=[A-Z©(\[])")
"""Scopus leaves no space after a notice, and the text may go on with "miRNA" or "5-FU"."""
_NOTICE_WORD = re.compile(
    r"©|\(c\) ?[0-9]|^(?:first |originally )?published\b|\b(?:copyright|permission|rights reserved"
    r"|reprint|licen[cs]e|property of|cite (?:as|this)|doi\b|http|www\.|courtesy of"
    r"|(?:is|was) (?:published|provided|supplied|distributed) by|available (?:at|from|online)"
    r"|subscri(?:ber|ption)|(?:read|find out|learn) more|readers (?:can|may)|brought to you)",
    re.IGNORECASE,
)
_UNLIKE_PROSE = (
    rf"(?i:{_NOTICE_WORD.pattern}|\b(?:abstract|article|editor|journal|publish|translat))"
    r"|^[(\[]|^\P{Ll}+$|[^.。 ] *$| \p{Lu}\p{Ll}+ \p{Lu}|(?: by| from) (?:the )?\p{Lu}"
)
"""Words of publishing, brackets, capitals, no full stop, or somebody's name."""
_GOES_ON = re.compile(r"\w| [A-Z][a-z]+ [a-z]| \(\w*[A-Z]\)")
"""As after "Public Health" in "Public Health England says"."""
_FEW_WORDS = {"opening": 3, "closing": 10}
"""Besides the name. A longer sentence with no word of a notice is the authors' own."""
_REMOVED = pl.Schema({"passage": pl.String(), "end": pl.String(), "reason": pl.String()})


def edge_marks(articles: pl.DataFrame) -> list[pl.Series]:
    """A few bytes that show, without the text, which abstracts may hold such a passage."""
    abstract = pl.col("abstract")
    opening = abstract.str.head(_MARKED).str.replace(r"[.!?\]。].*", "")
    closing = abstract.str.tail(_MARKED).str.replace(rf"^.*(?:{_STOP}|。[^ ])", "")
    ends = abstract.str.head(_NAMED_WITHIN // 2) + abstract.str.tail(_NAMED_WITHIN)
    named = (pl.col("ends").str.contains(_short(name), literal=True) for name in _SOURCES)
    marks = articles.with_columns(ends=ends.str.to_lowercase()).select(
        opening=opening.str.replace_all("[0-9]+", "").str.head(_MARKED // 2 + 4).hash(),
        closing=closing.str.replace_all("[0-9]+", "").str.tail(_MARKED // 2).hash(),
        names_source=pl.any_horizontal(named).fill_null(False),
    )
    return marks.get_columns()


def _short(name: str) -> pl.Expr:
    """As a text would write it."""
    return (
        pl.col(name).str.to_lowercase().str.replace_all(r"^the | \(.*|,? (?:ltd|inc|b\.?v)\.?$", "")
    )


def _key(texts: pl.Expr) -> pl.Expr:
    """Without digits, since a notice has each year's."""
    return texts.str.to_lowercase().str.replace_all(r"\P{L}+", "")


def may_have_passage(articles: pl.DataFrame) -> pl.Series:
    recurs = (pl.len().over(end) >= FEWEST_RECURRENCES for end in ("opening", "closing"))
    suspect = pl.any_horizontal(*recurs, "names_source") & pl.col("abstract_start").is_not_null()
    return articles.select(suspect).to_series()


@dataclass(frozen=True)
class Removal:
    cuts: pl.DataFrame
    """`cut_head` and `cut_tail`, in characters, for each of the articles."""
    abstracts: pl.Series
    """What is left."""
    removed: pl.DataFrame
    """Each passage with its end, the reason, and how many `abstracts` had it."""


def find_passages(articles: pl.DataFrame, journal_sizes: pl.DataFrame) -> Removal:
    """From each suspect's abstract, journal_number, journal, publisher and names_source.

    `journal_sizes` has each `journal_number` and its `size`. Some of each abstract always stays.
    """
    left = articles.join(
        journal_sizes, on="journal_number", how="left", nulls_equal=True, maintain_order="left"
    ).with_columns(
        text="abstract", identity=pl.col("abstract").hash(), **{n: _short(n) for n in _SOURCES}
    )
    left, cuts, removed = left.with_row_index("row"), {}, [_REMOVED.to_frame()]
    for end, column in _CUTS.items():
        before, going = left["text"].str.len_chars(), left
        for turn in range(_MOST_SENTENCES[end]):
            found = _notices(going, end)
            if not turn:
                others = going.filter("names_source").join(found, on="row", how="anti")
                found = pl.concat([found, _own_names(others, end)])
            if found.is_empty():
                break
            removed.append(found.select("passage", end=pl.lit(end), reason="reason"))
            going = _without(left.join(found, on="row"), end)
            left = left.update(going.select("row", "text"), on="row", maintain_order="left")
        cuts[column] = (before - left["text"].str.len_chars()).cast(pl.Int32)
    tally = (
        pl.concat(removed)
        .group_by("end", "reason", key=_key(pl.col("passage")))
        .agg(pl.col("passage").str.strip_chars().min(), abstracts=pl.len())
        .sort("abstracts", "passage", "end", "reason", descending=[True, False, False, False])
    )
    return Removal(pl.DataFrame(cuts), left["text"], tally.select(*_REMOVED, "abstracts"))


def _without(articles: pl.DataFrame, end: End) -> pl.DataFrame:
    text, length = pl.col("text").str, pl.col("passage").str.len_chars().cast(pl.Int64)
    rest = text.head(-length).str.strip_chars_end() if end == "closing" else text.slice(length)
    return articles.with_columns(text=rest).drop("passage", "reason")


def _notices(articles: pl.DataFrame, end: End) -> pl.DataFrame:
    """Row, passage and reason, where the outermost sentence recurs as only a notice does.

    "Implications for practice are discussed" recurs too, but thinly and in any journal. A series
    of articles may share a sentence, so plain prose must be in much of a journal to go.
    """
    text = pl.col("text").str
    near = text.tail(_REACH[end]) if end == "closing" else text.head(_REACH[end])
    edges = (
        articles.with_columns(passage=near.str.extract(_SENTENCE[end]))
        .with_columns(key=_key(pl.col("passage")))
        .filter(pl.col("key").str.len_bytes() >= _FEWEST_LETTERS)
    )
    n, in_a_journal = pl.sum("len"), pl.col("len").filter(pl.col("journal_number").is_not_null())
    share = n / pl.sum("size")
    is_notice = pl.all_horizontal(
        n >= FEWEST_RECURRENCES,
        pl.col("passage").str.contains(_UNLIKE_PROSE).any() | (share >= _OF_ITS_JOURNALS_IF_PLAIN),
        (in_a_journal.max().fill_null(0) >= _IN_ONE_JOURNAL * n)
        | ((share >= _OF_ITS_JOURNALS) & (n >= 2 * pl.len()))
        | ((n >= _FEWEST_ANYWHERE) & (pl.first("key").str.len_chars() >= _LONG_PASSAGE)),
    )
    notices = (
        edges.group_by("key", "journal_number")
        .agg(pl.first("size"), pl.min("passage"), len=pl.n_unique("identity"))
        .group_by("key")
        .agg(is_notice=is_notice)
        .filter("is_notice")
    )
    return edges.join(notices, on="key").select("row", "passage", reason=pl.lit("it recurs"))


def _own_names(articles: pl.DataFrame, end: End) -> pl.DataFrame:
    rows = [
        (row, passage, "it names the journal or publisher")
        for row, text, *names in articles.select("row", "text", *_SOURCES).rows()
        if (passage := _naming(text, list(filter(None, names)), end))
    ]
    schema = {"row": articles["row"].dtype, "passage": pl.String(), "reason": pl.String()}
    return pl.DataFrame(rows, schema, orient="row")


def _naming(text: str, names: list[str], end: End) -> str | None:
    """The first sentence, or the last few, if they name the source as a notice does."""
    if end == "opening":
        stop = _FIRST_STOP.search(text, endpos=_REACH[end])
        first, rest = (text[: stop.end()], text[stop.end() :]) if stop else ("", "")
        return first if rest and any(_names(first, name, rest, end) for name in names) else None
    starts = [found.end() for found in _BETWEEN_SENTENCES.finditer(text)]
    sentences = list(pairwise([*starts, len(text)]))
    for start, until in sentences[-3:]:
        sentence, is_near = text[start:until], len(text) - start < _REACH[end]
        is_plain = until == len(text) or _NOTICE_WORD.search(text, until)
        if (
            is_near
            and is_plain
            and any(_names(sentence, name, text[:start], end) for name in names)
        ):
            return text[start:]
    return None


def _names(sentence: str, name: str, rest: str, end: End) -> bool:
    """A journal may be called after its subject, as "Smart Cities" and "Cancer" are."""
    start = sentence.lower().find(name)
    is_unfit = len(sentence) > _LONGEST_NAMING or sentence.isupper()
    if start < 0 or is_unfit or sentence[start - 1 : start].isalnum():
        return False
    stop = start + len(name)
    before, written, after = sentence[:start], sentence[start:stop], sentence[stop:]
    if _GOES_ON.match(after):
        return False
    words = re.findall(r"\w{4,}", written) or [written]
    if not all(word[0].isupper() for word in words):
        return False
    others = before + after
    if _NOTICE_WORD.search(others):
        return len(words) > 1 or (start > 0 and written not in rest)
    n_others = len(re.findall(r"[^\W\d_]{2,}", others))
    is_subject = len(words) == 1 or any(word[:5].lower() in rest.lower() for word in words)
    return n_others <= (1 if is_subject else _FEW_WORDS[end])
