"""Vectors that were trained elsewhere: from their file to a table that fits a corpus."""

import gzip
import struct
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import polars as pl

from embedflow.arrays import blocks
from embedflow.errors import InputError
from embedflow.optional import require
from embedflow.text.stems import STOP_WORDS, stems_of
from embedflow.text.tokenizer import tokenize
from embedflow.text.vocabulary import Vocabulary, positions_in
from embedflow.wordvectors.formats import Batch, opened, read_batches
from embedflow.wordvectors.table import Subwords, WordVectors, finite_rows

_FASTTEXT_MAGIC = struct.pack("<i", 793712314)
# Stemming again leaves nearly all stems alone, and about half of a language's common words.
_UNCHANGED_IF_STEMMED = 0.85


def convert(path: Path, scratch: Path, check: Callable[[], None]) -> WordVectors:
    """The table's matrix is mapped from the file `scratch`. `check` may raise to give up."""
    try:
        with opened(path) as file:
            is_fasttext = file.read(4) == _FASTTEXT_MAGIC
            file.seek(0)
            if not is_fasttext:
                return _collected(read_batches(file), None, scratch, check)
            require("gensim", f"Reading the fastText model {path.name}")
            if isinstance(file, gzip.GzipFile) or path.suffix != ".bin":
                # gensim goes by the name, and may take compressed bytes for numbers.
                plain = scratch.with_name(f"{scratch.name}.bin")
                with plain.open("wb") as copy:
                    while chunk := file.read(1 << 24):
                        check()
                        copy.write(chunk)
                return _collected(*_read_fasttext(plain), scratch, check)
            return _collected(*_read_fasttext(path), scratch, check)
    except (ValueError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path} cannot be read as word vectors: {error}.") from None


def _read_fasttext(path: Path) -> tuple[Iterable[Batch], Subwords | None]:
    from gensim.models.fasttext import load_facebook_vectors

    try:
        with np.errstate(all="ignore"):
            model = load_facebook_vectors(str(path))
    except (AssertionError, struct.error, NotImplementedError) as error:
        raise ValueError(f"it is cut short, or no unsupervised fastText model ({error})") from None
    batches = ((model.index_to_key[rows], model.vectors[rows]) for rows in blocks(len(model)))
    if not (model.bucket and model.max_n):
        return batches, None
    return batches, Subwords(model.vectors_ngrams, model.min_n, model.max_n)


def _collected(
    batches: Iterable[Batch], subwords: Subwords | None, scratch: Path, check: Callable[[], None]
) -> WordVectors:
    """Of the spellings of one word the first is kept: such files go by falling frequency."""
    if subwords and not finite_rows(subwords.matrix).all():
        raise ValueError("some of its vectors are not all numbers, or are too large")
    kept: dict[str, None] = {}
    stemmed = None
    with scratch.open("wb") as matrix:
        for words, vectors in batches:
            check()
            if not (finite := finite_rows(vectors)).all():
                word = words[finite.argmin()]
                raise ValueError(f"the vector of {word!r} is not all numbers, or is too large")
            spellings = pl.Series(words, dtype=pl.String)
            stemmed = _are_stems(spellings) if stemmed is None else stemmed
            keys = words if stemmed else _as_tokens(spellings).to_list()
            rows = []
            for row in np.flatnonzero(vectors.any(axis=1)).tolist():
                if (key := keys[row]) and key not in kept:
                    kept[key] = None
                    rows.append(row)
            matrix.write(vectors[rows].data)
    if not kept:
        raise ValueError("it holds no word that a text could contain")
    mapped = np.memmap(scratch, np.float32, "r").reshape(len(kept), -1)
    return WordVectors(pl.Series(list(kept)), mapped, bool(stemmed), subwords=subwords)


def _are_stems(spellings: pl.Series) -> bool:
    """Whether these are the keys of stemmed vectors, such as an earlier run's `vectors.bin`."""
    words = spellings.filter(spellings.str.contains("^[a-z]{4,}$")).head(5000)
    return int((stems_of(words) == words).sum()) > _UNCHANGED_IF_STEMMED * len(words)


def _as_tokens(spellings: pl.Series) -> pl.Series:
    """The one token that each spelling makes; null for phrases, possessives and stop words."""
    tokens = tokenize(spellings, keywords=True)
    first = pl.Series(np.append(tokens.ids.values, 0)[tokens.ids.offsets[:-1]])
    single = pl.Series(tokens.ids.lengths == 1)
    table = pl.DataFrame(
        {"spelling": spellings, "token": tokens.words.gather(first.set(~single, None))}
    )
    spelling, token = pl.col("spelling"), pl.col("token")
    is_function_word = token.str.to_lowercase().is_in(STOP_WORDS)
    is_name = (token == spelling) & ~token.is_in(STOP_WORDS)  # IT, WHO
    is_whole = ~spelling.str.contains(r"^\W|[^\w+#]$|_|['’]s$")
    return table.select(pl.when(is_whole & (is_name | ~is_function_word)).then(token)).to_series()


def adopted(source: WordVectors, vocabulary: Vocabulary, *, whole: bool) -> WordVectors:
    """The vectors unchanged, ordered by the corpus's frequencies.

    Rows that the corpus never uses, and subwords, are kept only if `whole`.
    """
    if source.stemmed:
        source_rows = np.append(positions_in(source.words, vocabulary.stems), -1)[
            vocabulary.stem_of
        ]
    else:
        source_rows = np.where(
            vocabulary.stem_of >= 0, positions_in(source.words, vocabulary.words), -1
        )
    known = source_rows >= 0
    counts = np.bincount(source_rows[known], vocabulary.word_counts[known], len(source.words))
    rows = np.arange(len(counts)) if whole else np.unique(source_rows[known])
    rows = rows[np.argsort(-counts[rows], kind="stable")]
    renumbered = np.full(len(counts) + 1, -1, np.int32)
    renumbered[rows] = np.arange(len(rows))
    return WordVectors(
        source.words.gather(rows),
        source.matrix[rows],
        source.stemmed,
        renumbered[source_rows],
        source.subwords if whole else None,
    )
