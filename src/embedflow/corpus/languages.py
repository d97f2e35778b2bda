"""The language of a record, as a code of ISO 639."""

import re
from threading import Lock

import polars as pl

from embedflow.corpus.columns import amend, map_distinct

_ENGLISH = r"(?i-u:\b(?:the|of|and|with|for|from|this|that|we|is|are|was|were|by)\b)"
_FOREIGN = (
    r"(?i-u:\b(?:d[aeiou]s?|de[lnr]|e[lmnt]|l[aeo]s?|une?|um|uma|und|die|para|por|sur|van|dan|y)\b)"
    r"|[\p{L}&&[^\p{Latin}\p{Greek}]]|\p{Greek}{4}"
)
_CHARACTERS_READ = 300
_classifying = Lock()  # else each thread would load the model, which takes most of a second


def language_codes(cells: pl.Series) -> pl.Series:
    """From names or codes, such as "German", "ger" and "pt-BR". Of several, the first."""
    return map_distinct(cells, language_code)


def language_code(cell: str) -> str | None:
    name = re.split(r"[;,|\x1f(_-]", cell.strip())[0].strip().lower()
    if name in ("en", "eng", "english"):
        return "en"
    from iso639 import Lang, is_language

    known = next(filter(is_language, (name, name.title())), None)
    language = Lang(known) if known else None
    return (language.pt1 or language.pt3) if language and language.scope() != "Special" else None


def language_name(code: str) -> str:
    from iso639 import Lang, is_language

    return Lang(code).name if is_language(code) else code


def look_english(texts: pl.Series) -> pl.Series:
    """By function words, which settle most texts at a fraction of a classifier's cost."""
    heads = texts.str.head(_CHARACTERS_READ)

    def counted(_: pl.Series) -> pl.Series:
        some = heads.filter(doubtful)
        # One "de" or "et" in a long text is a name's or a citation's.
        allowance = some.str.len_chars() // (_CHARACTERS_READ // 2)
        return some.str.count_matches(_ENGLISH) + allowance >= some.str.count_matches(_FOREIGN)

    doubtful = ~heads.str.contains(" the ", literal=True)
    return amend(~doubtful, doubtful, counted)


def detected(texts: pl.Series) -> pl.Series:
    """A short text with no function word of any language passes for English."""
    codes = pl.select(pl.when(texts.is_not_null()).then(pl.lit("en"))).to_series()
    doubtful = ~look_english(texts)
    return amend(codes, doubtful, lambda _: map_distinct(texts.filter(doubtful), _classified))


def _classified(text: str) -> str | None:
    import py3langid

    with _classifying:
        code = py3langid.classify(text[: 2 * _CHARACTERS_READ].lower())[0]
    return None if code == "zxx" else code  # no language at all
