"""Files of word vectors: word2vec text and binary, GloVe, and fastText's .vec, plain or gzipped."""

import gzip
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import BinaryIO, cast

import numpy as np
import polars as pl

from embedflow.arrays import blocks
from embedflow.errors import InputError

Batch = tuple[list[str], np.ndarray]

MOST_DIMENSIONS = 4096
_LONGEST_WORD = 4096
_LONGEST_LINE = _LONGEST_WORD + 32 * MOST_DIMENSIONS
_FLOATS_IN_A_BATCH = 4 << 20
_HEADER = re.compile(rb"\s*(\d{1,12})[ \t]+(\d{1,12})\s*")
_ENDS_IN_A_NUMBER = re.compile(rb"[ \t][-+.\deE]{0,40}\d\s{0,9}\Z")
_FORMATS = "word2vec text or binary, GloVe, or fastText .vec or .bin"


def write_word2vec(path: Path, words: pl.Series, matrix: np.ndarray) -> None:
    with path.open("wb") as file:
        file.write(b"%d %d\n" % matrix.shape)
        for block in blocks(len(words), 1024):
            rows = zip(words[block], matrix[block], strict=True)
            file.write(b"".join(b"%b %b\n" % (word.encode(), row.data) for word, row in rows))


def opened(path: Path) -> BinaryIO:
    with path.open("rb") as file:
        start = file.read(4)
    if start == b"PK\x03\x04":
        raise InputError(f"{path} is a zip archive. Unpack it, and name one file of vectors.")
    return cast(BinaryIO, gzip.open(path) if start[:2] == b"\x1f\x8b" else path.open("rb"))


def read_batches(file: BinaryIO) -> Iterator[Batch]:
    """The words and their vectors, in the file's order. Raises ValueError with the cause."""
    first = file.readline(_LONGEST_LINE).removeprefix(b"\xef\xbb\xbf")
    if header := _HEADER.fullmatch(first):
        promised, dimensions = int(header[1]), int(header[2])
        start = file.tell()
        second = file.readline(_LONGEST_LINE)
        file.seek(start)
        is_text = _ENDS_IN_A_NUMBER.search(second) and len(second.split()) > dimensions
    elif _ENDS_IN_A_NUMBER.search(first):
        promised, dimensions, is_text = None, len(first.split()) - 1, True
        file.seek(file.tell() - len(first))
    else:
        raise ValueError(f"it is not {_FORMATS}")
    if not 1 <= dimensions <= MOST_DIMENSIONS:
        raise ValueError(f"it has {dimensions:,} dimensions, and the limit is {MOST_DIMENSIONS:,}")
    found = 0
    for words, vectors in (_text_batches if is_text else _binary_batches)(file, dimensions):
        found += len(words)
        yield words, vectors
    if promised is not None and found != promised:
        raise ValueError(f"its header promises {promised:,} words, but it holds {found:,}")


def _text_batches(file: BinaryIO, dimensions: int) -> Iterator[Batch]:
    lines = iter(lambda: file.readline(_LONGEST_LINE), b"")
    schema = dict.fromkeys(map(str, range(dimensions)), pl.Float32)
    while batch := list(islice(lines, _FLOATS_IN_A_BATCH // (dimensions + 20))):
        words, numbers = [], []
        for line in filter(None, (line.rstrip().replace(b"\t", b" ") for line in batch)):
            # Some of GloVe's words hold spaces.
            surplus = line.count(b" ") - dimensions
            *word_parts, rest = line.split(b" ", max(surplus, 0) + 1)
            if surplus < 0 or (surplus and _ENDS_IN_A_NUMBER.match(b" " + word_parts[-1])):
                word, amount = _decoded(line.split()[0][:50]), "fewer" if surplus < 0 else "more"
                raise ValueError(f"the line of {word!r} has {amount} than {dimensions} numbers")
            words.append(_decoded(b" ".join(word_parts)))
            numbers.append(rest)
        if words:
            text = io.BytesIO(b"\n".join(numbers))
            table = pl.read_csv(
                text,
                has_header=False,
                separator=" ",
                quote_char=None,
                schema=schema,
                ignore_errors=True,
            )
            yield words, table.to_numpy(order="c")


def _binary_batches(file: BinaryIO, dimensions: int) -> Iterator[Batch]:
    size, data = 4 * dimensions, b""
    while more := file.read(4 * _FLOATS_IN_A_BATCH):
        data += more
        words, vectors, at = [], [], 0
        while 0 <= (space := data.find(b" ", at, at + _LONGEST_WORD)) < len(data) - size:
            words.append(_decoded(data[at:space].lstrip(b"\n")))
            at = space + 1 + size
            vectors.append(data[space + 1 : at])
        data = data[at:]
        if len(data) > _LONGEST_WORD + size:
            break
        yield words, np.frombuffer(b"".join(vectors), "<f4").reshape(-1, dimensions)
    if data.strip():
        raise ValueError(f"it is cut short, or its vectors do not have {dimensions} numbers")


def _decoded(word: bytes) -> str:
    """word2vec cuts long words in the middle of a character."""
    return word.decode(errors="replace")
