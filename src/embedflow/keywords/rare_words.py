"""The keyword study's vectors: the trained ones at length 1, and composed ones for rare words."""

from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from embedflow.arrays import blocks, mapped, save_in_parts
from embedflow.keywords.composing import ContextMap, contexts, from_spelling, has_vector
from embedflow.keywords.corpus import KeywordCorpus
from embedflow.keywords.lexicon import ROW_MULTIPLE, specificity
from embedflow.numerics import unit_rows
from embedflow.parallel import Map
from embedflow.wordvectors.table import WordVectors

_PROBES = 2_000
"""How many of the rarest trained words teach the map from contexts to vectors."""
_ROWS_AT_ONCE, _SPELLED_AT_ONCE = 1_024, 16_384


def write_keyword_vectors(
    corpus: KeywordCorpus,
    field: str,
    vectors: WordVectors,
    whole: WordVectors | None,
    folder: Path,
    scratch: Path,
    map_: Map,
) -> int:
    """Gives how many words were composed: none without `whole`, the table that spells them."""
    trained = unit_rows(vectors.matrix)
    row_of = np.array(vectors.row_of_word, np.int32)
    uses = np.bincount(row_of + 1, corpus.tokens.vocabulary.word_counts, len(trained) + 1)[1:]
    weights = uses * specificity(uses / uses.sum())
    np.save(
        folder / "centre.npy",
        np.einsum("i,ij", weights / weights.sum(), trained).astype(np.float32),
    )
    keys, composed, found = pl.Series(dtype=pl.String), trained[:0], np.empty(0, int)
    if whole:
        keys, key_of = _rare_keys(corpus, vectors, map_)
        composed = _from_contexts(
            corpus, field, row_of, trained, _probes(uses), keys, key_of, folder, scratch, map_
        )
        missing = np.flatnonzero(~has_vector(composed))
        for block in blocks(len(missing), _SPELLED_AT_ONCE):
            composed[missing[block]] = from_spelling(keys.gather(missing[block]), whole)
        found = np.flatnonzero(has_vector(composed))
        rows = np.full(len(keys) + 1, -1, np.int32)
        rows[found] = len(trained) + np.arange(len(found))
        row_of = np.maximum(row_of, rows[key_of])
    _write_unit(folder / "unit.npy", trained, composed, found)
    np.save(folder / "row_of.npy", row_of)
    keys.gather(found).to_frame("key").write_parquet(folder / "composed.parquet")
    return len(found)


def _write_unit(path: Path, trained: np.ndarray, composed: np.ndarray, found: np.ndarray) -> None:
    n_trained, dimensions = trained.shape
    shape = n_trained + len(found), dimensions + -dimensions % ROW_MULTIPLE
    parts = chain(
        (trained[block] for block in blocks(n_trained, _ROWS_AT_ONCE)),
        (composed[found[block]] for block in blocks(len(found), _ROWS_AT_ONCE)),
    )
    padded = (np.pad(part, ((0, 0), (0, shape[1] - dimensions))) for part in parts)
    save_in_parts(path, padded, np.float32, shape)


def _rare_keys(
    corpus: KeywordCorpus, vectors: WordVectors, map_: Map
) -> tuple[pl.Series, np.ndarray]:
    """The keywords' stems (or words) that have no vector, and each word's place among them."""
    vocabulary = corpus.tokens.vocabulary
    stem_of = vocabulary.stem_of
    term_of = stem_of if vectors.stemmed else np.where(stem_of >= 0, np.arange(len(stem_of)), -1)
    names = vocabulary.stems if vectors.stemmed else vocabulary.words
    wanted = np.zeros(len(names) + 1, bool)
    for words in map_(partial(_keyword_words, corpus), corpus.blocks):
        wanted[term_of[words[vectors.row_of_word[words] < 0]]] = True
    wanted[-1] = False  # stop words
    key_of = np.where(wanted, np.cumsum(wanted) - 1, -1)[term_of]
    return names.filter(wanted[:-1]), key_of


def _keyword_words(corpus: KeywordCorpus, block: slice) -> np.ndarray:
    words = corpus.lists(corpus.pointers(block).collect()).keywords.values
    return np.flatnonzero(np.bincount(words))


def _from_contexts(
    corpus: KeywordCorpus,
    field: str,
    row_of: np.ndarray,
    trained: np.ndarray,
    probes: np.ndarray,
    keys: pl.Series,
    key_of: np.ndarray,
    folder: Path,
    scratch: Path,
    map_: Map,
) -> np.ndarray:
    """A row for each key; zero if no text uses it."""
    n_keys = len(keys)
    target_of_row = np.full(len(trained) + 1, -1)
    target_of_row[probes] = n_keys + np.arange(len(probes))
    tables = scratch / "targets.npy"
    target_of = np.maximum(key_of, target_of_row[row_of])
    np.save(tables, np.stack([target_of, row_of]).astype(np.int32))

    fields = sorted({"title", "abstract", field})
    sums = np.zeros((n_keys + len(probes), trained.shape[1]), np.float32)
    seen = np.zeros(len(sums), np.float32)
    count = partial(_count_contexts, corpus, fields, tables, (len(sums), len(trained)))
    for targets, counts in map_(count, corpus.blocks):
        sums[targets] += counts @ trained
        seen[targets] += counts.sum(axis=1)
    sums /= np.maximum(seen, 1)[:, None]

    composed, taught = sums[:n_keys], np.flatnonzero(seen[n_keys:])
    if len(taught) < 2:
        return np.zeros_like(composed)
    context_map = ContextMap.fit(sums[n_keys + taught], trained[probes[taught]])
    context_map.save(folder)
    in_texts = np.flatnonzero(seen[:n_keys])
    for block in blocks(len(in_texts), _ROWS_AT_ONCE):
        targets = in_texts[block]
        composed[targets] = context_map(keys.gather(targets), composed[targets])
    return composed


def _probes(uses: np.ndarray) -> np.ndarray:
    """The rows of the rarest words that are used often enough to have a settled context."""
    return np.flatnonzero(uses >= min(5, uses.max()))[-_PROBES:]


def _count_contexts(
    corpus: KeywordCorpus, fields: list[str], tables: Path, shape: tuple[int, int], block: slice
) -> tuple[np.ndarray, csr_array]:
    """The targets that the block uses, and how often each row of the vectors is near each."""
    target_of, row_of = mapped(tables)
    articles = np.arange(block.start, block.stop)
    pairs = [contexts(corpus.tokens.words(field, articles), target_of, row_of) for field in fields]
    targets, rows = np.concatenate(pairs, axis=1)
    counts = csr_array((np.ones(len(rows), np.float32), (targets, rows)), shape)
    used = np.flatnonzero(np.diff(counts.indptr))
    return used, counts[used]
