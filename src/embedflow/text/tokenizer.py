"""Text to unstemmed words, as ids into a dictionary.

Texts are cut at spaces first, and the patterns then run once on each distinct chunk.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from embedflow.characters import GREEK_NAMES
from embedflow.corpus.columns import amend, map_distinct
from embedflow.text.ragged import Ragged
from embedflow.text.stems import BREAK, STOP_WORDS

TOKENIZERS = ("english-words", "english-words and character pairs")
TOKENIZER = TOKENIZERS[-1]
"""Stored with every model. Other tokens or stems for the same text call for another name."""

_BYTES_WORTH_ARROW = 300_000
"""Loading it takes longer than answering a question about one manuscript."""

# Chinese and Japanese are written without spaces.
_UNSPACED = "[\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0002ffff]+"
_LETTER = r"[\p{L}\p{N}&&\P{Greek}]"
_PUNCTUATION = r'[.,;:!?()\[\]—"“”]'
_TOKEN = "|".join(
    [
        r"[A-Za-z]{1,2}&[A-Za-z]{1,2}(?-u:\b)",  # R&D
        r"[Cc](?:\+\+|#)",
        r"[0-9]+(?:[.,][0-9]+)+",
        rf"{_LETTER}+(?:'{_LETTER}+)*",
        r"\p{Greek}{3,}|\p{Greek}",  # a Greek word, or a symbol
        rf"{_PUNCTUATION}+",
    ]
)
_UNDECOMPOSED = {"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ı": "i"}

# Function words that are also names. As names they stay in capitals, and so are not stop words.
_LETTER_NAMES = ["a", "i"]
_ACRONYMS = ["am", "an", "as", "can", "do", "he", "is", "it", "its", "me", "no", "or", "us", "who"]
_NAMES_IN_ANY_KEYWORD = ["i", "it", "no", "us", "who"]


@dataclass(frozen=True)
class Tokens:
    words: pl.Series
    """The dictionary, sorted."""
    ids: Ragged
    """A row for each text."""


def tokenize(
    texts: pl.Series | Sequence[str | None], name: str = TOKENIZER, *, keywords: bool = False
) -> Tokens:
    """Fold case and accents, spell out Greek letters, and put BREAK for punctuation."""
    texts = pl.Series(texts, dtype=pl.String).fill_null("")
    chunks, chunk_ids = chunked(texts)
    if name != TOKENIZERS[0]:
        chunks = amend(chunks, chunks.str.contains(_UNSPACED), lambda c: map_distinct(c, _in_pairs))
    spellings, spellings_of_chunk = chunked(_split(chunks).list.join(" "))
    expanded = spellings_of_chunk.take(chunk_ids.values)
    spelled = Ragged(expanded.values, expanded.offsets[chunk_ids.offsets])

    folded = _fold(spellings)
    may_be_name = folded.is_in(_LETTER_NAMES + _ACRONYMS)
    as_name = folded.filter(may_be_name).str.to_uppercase()
    words, (plain_ids, name_ids) = merged([folded, as_name])
    ids = plain_ids.take(spelled.values)
    places = np.flatnonzero(may_be_name.to_numpy().take(spelled.values))
    names = places[_is_name(places, spelled, spellings, folded, texts, keywords=keywords)]
    ids[names] = name_ids[np.searchsorted(may_be_name.arg_true(), spelled.values[names])]
    return Tokens(words, Ragged(ids, spelled.offsets))


def chunked(texts: pl.Series) -> tuple[pl.Series, Ragged]:
    """The distinct chunks in order of appearance, and each text's chunks as ids into them."""
    if texts.str.len_bytes().cast(pl.Int64).sum() > _BYTES_WORTH_ARROW:
        import pyarrow.compute as pc

        rows = pc.split_pattern(texts.to_arrow(compat_level=pl.CompatLevel.oldest()), " ")
        numbered = pc.dictionary_encode(rows.values)
        chunks = pl.Series(numbered.dictionary)
        ids = Ragged(numbered.indices.to_numpy(), rows.offsets.to_numpy().astype(np.int64))
        is_word = (chunks != "").to_numpy()
        renumbered = np.where(is_word, np.cumsum(is_word) - 1, -1).astype(np.int32)
        return chunks.filter(is_word), ids.mapped(renumbered)
    rows = [list(filter(None, text.split(" "))) for text in texts.to_list()]
    known: dict[str, int] = {}
    flat = np.array(
        [known.setdefault(chunk, len(known)) for row in rows for chunk in row], np.int32
    )
    lengths = np.array([len(row) for row in rows], np.int64)
    return pl.Series(list(known), dtype=pl.String), Ragged.from_lengths(flat, lengths)


def merged(dictionaries: Sequence[pl.Series]) -> tuple[pl.Series, list[np.ndarray]]:
    """One sorted dictionary of all the words, and where each given word is in it."""
    every = pl.concat([words.rename("word") for words in dictionaries], rechunk=True)
    order = every.arg_sort()
    in_order = every.gather(order)
    is_new = in_order.ne_missing(in_order.shift())
    places = np.empty(len(every), np.int32)
    places[order.to_numpy()] = np.cumsum(is_new.to_numpy()) - 1
    ends = np.cumsum([len(words) for words in dictionaries])
    return in_order.filter(is_new), np.split(places, ends[:-1])


def _in_pairs(chunk: str) -> str:
    def pairs(run: re.Match[str]) -> str:
        return f" {' '.join(run[0][i : i + 2] for i in range(max(len(run[0]) - 1, 1)))} "

    return re.sub(_UNSPACED, pairs, chunk)


def _split(chunks: pl.Series) -> pl.Series:
    return (
        chunks.str.replace_many(["™", "’", "ʼ"], [" ", "'", "'"])
        .str.normalize("NFKD")
        .str.replace_all(r"[\p{M}\u00ad]", "")
        .str.replace(r"-a([^\w-]|$)", "-A$1")  # chlorophyll-a
        .str.extract_all(_TOKEN)
    )


def _fold(spellings: pl.Series) -> pl.Series:
    return (
        spellings.str.to_lowercase()
        .str.strip_suffix("'s")
        .str.replace_many(_UNDECOMPOSED)
        .str.replace(rf"^{_PUNCTUATION}+", BREAK)
        .replace(GREEK_NAMES)
    )


def _is_name(
    places: np.ndarray,
    spelled: Ragged,
    spellings: pl.Series,
    folded: pl.Series,
    texts: pl.Series,
    *,
    keywords: bool,
) -> np.ndarray:
    """Tell "vitamin A" from "a vitamin", and "IT skills" from "it"."""
    spelling = spelled.values[places]
    text = np.searchsorted(spelled.offsets, places, side="right") - 1
    is_letter = folded.is_in(_LETTER_NAMES).to_numpy()[spelling]
    in_capitals = spellings.str.contains("^[A-Z]+$").to_numpy()[spelling]
    is_content = ~folded.is_in(STOP_WORDS).to_numpy()
    follows_content = (places > spelled.offsets[text]) & is_content[spelled.values[places - 1]]
    stands_out = in_capitals & texts.str.contains("[a-z]{3}").to_numpy()[text]
    if not keywords:
        return np.where(is_letter, in_capitals & follows_content, stands_out)
    # Databases change the case of keywords, but few of them hold a pronoun or an article.
    always = folded.is_in(_NAMES_IN_ANY_KEYWORD).to_numpy()[spelling] | (spelled.lengths[text] == 1)
    return always | np.where(is_letter, follows_content, stands_out)
