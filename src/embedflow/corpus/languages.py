"""The language of a record, as a code of ISO 639."""

import re
from collections import defaultdict
from collections.abc import Sequence
from threading import Lock

import polars as pl

from embedflow.corpus.columns import amend, map_distinct

_ENGLISH = r"(?i-u:\b(?:the|of|and|with|for|from|this|that|we|is|are|was|were|by)\b)"
_FOREIGN = (
    r"(?i-u:\b(?:d[aeiou]s?|de[lnr]|e[lmnt]|l[aeo]s?|une?|um|uma|und|die|para|por|sur|van|dan|y)\b)"
    r"|[\p{L}&&[^\p{Latin}\p{Greek}]]|\p{Greek}{4}"
)
_CHARACTERS_READ = 300
# A shorter piece tells no language. Scopus puts a title's translation in brackets.
_SENTENCE = r"(?s).{20,}?(?:[.!?]\S?\s+|[a-z]{2}[.!?]|[。\n]|\s\[)\s*|.+"
_WORDS_PER_FUNCTION_WORD = 15
"""Other languages have a few of English's, as Dutch has "is" and "we"."""
_LEAST_PART = 0.1
"""Of a text's characters. Less is a quotation or a name, and no translation."""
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


def without_translations(texts: pl.Series, languages: Sequence[str]) -> pl.Series:
    """Of a text in several languages, the sentences in the first of these that it has."""

    def original(text: str) -> str:
        parts = _by_language(text)
        own = (parts.get(language, "") for language in languages)
        found = next((part for part in own if len(part) >= _LEAST_PART * len(text)), text)
        return found.strip(" []") if len(text) - len(found) >= _LEAST_PART * len(text) else text

    return map_distinct(texts, original)


def _by_language(text: str) -> dict[str | None, str]:
    sentences = pl.Series([text]).str.extract_all(_SENTENCE).item()
    allowance = sentences.str.count_matches(" ") // _WORDS_PER_FUNCTION_WORD
    doubtful = sentences.str.count_matches(_ENGLISH) <= (
        sentences.str.count_matches(_FOREIGN) + allowance
    )
    if len(sentences) < 2 or sentences.filter(doubtful).str.len_chars().sum() < (
        _LEAST_PART * len(text)
    ):
        return {}  # and the classifier is not loaded
    parts: dict[str | None, list[str]] = defaultdict(list)
    for sentence, is_doubtful in zip(sentences, doubtful, strict=True):
        parts[_classified(sentence) if is_doubtful else "en"].append(sentence)
    return {language: "".join(own) for language, own in parts.items()}


def _classified(text: str) -> str | None:
    import py3langid

    with _classifying:
        code = py3langid.classify(text[: 2 * _CHARACTERS_READ].lower())[0]
    return None if code == "zxx" else code  # no language at all
