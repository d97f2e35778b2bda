"""The sums of the KDR by RWMD, compiled for whole corpora. `kdr_sums` is its plain form."""

import numpy as np

from embedflow.jit import kernel
from embedflow.keywords.kdr import Measure
from embedflow.text.ragged import Ragged

# Every freedom but that of assuming no infinities: minima start from infinity.
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp", "nnan"}


def relaxed_sums(
    unit: np.ndarray, keywords: Ragged, offsets: np.ndarray, documents: Ragged, measure: Measure
) -> np.ndarray:
    """As `kdr_sums`, for RWMD alone."""
    unit = np.ascontiguousarray(unit).view()
    unit.flags.writeable = False  # one compiled signature, whether or not the file is mapped
    sums = _all_lists(
        unit,
        np.require(keywords.values, np.int32, ["C", "W"]),
        keywords.offsets.astype(np.int64),
        offsets.astype(np.int64),
        np.require(documents.values, np.int32, ["C", "W"]),
        documents.offsets.astype(np.int64),
        measure.cost == "euclidean",
        measure.side != "document",
        measure.side != "keyword",
    )
    # The costs are float32. Later digits differ between fresh machine code and the cache's.
    return sums.astype(np.float32).astype(np.float64)


@kernel()
def _all_lists(
    unit: np.ndarray,
    tokens: np.ndarray,
    keyword_offsets: np.ndarray,
    list_offsets: np.ndarray,
    document_tokens: np.ndarray,
    document_offsets: np.ndarray,
    euclidean: bool,
    move_keyword: bool,
    move_document: bool,
) -> np.ndarray:
    sums = np.zeros((len(list_offsets) - 1, 3))
    slot_of = np.full(len(unit), -1, np.int32)
    words = np.empty(len(unit), np.int32)
    for row in range(len(sums)):
        bounds = keyword_offsets[list_offsets[row] : list_offsets[row + 1] + 1]
        document = document_tokens[document_offsets[row] : document_offsets[row + 1]]
        if len(bounds) < 3 or len(document) == 0:
            continue
        # The list's distinct words come first, so one block of costs serves both sums.
        n_own = _give_slots(tokens[bounds[0] : bounds[-1]], slot_of, words, 0)
        n_all = _give_slots(document, slot_of, words, n_own)
        costs = _costs(unit, words[:n_all], n_own, euclidean)
        weights = np.zeros(n_all, np.float32)
        for token in document:
            weights[slot_of[token]] += 1
        weights /= len(document)
        slots = slot_of[tokens[bounds[0] : bounds[-1]]]
        sums[row] = _one_list(
            costs, weights, slots, bounds - bounds[0], move_keyword, move_document
        )
        for word in words[:n_all]:
            slot_of[word] = -1
    return sums


@kernel()
def _give_slots(tokens: np.ndarray, slot_of: np.ndarray, words: np.ndarray, taken: int) -> int:
    for token in tokens:
        if slot_of[token] < 0:
            slot_of[token] = taken
            words[taken] = token
            taken += 1
    return taken


@kernel(fastmath=_FAST_MATH)
def _costs(unit: np.ndarray, words: np.ndarray, n_own: int, euclidean: bool) -> np.ndarray:
    """Costs from the first `n_own` words to all, in blocks of 2 by 4 that stay in registers.

    Differences are squared rather than dot products subtracted from 2, so that equal vectors are
    at exactly 0 and near ones keep their precision in float32.
    """
    last = len(words) - 1
    costs = np.empty((n_own + 1, len(words) + 3), np.float32)
    for j in range(0, len(words), 4):
        b0, b1 = unit[words[j]], unit[words[min(j + 1, last)]]
        b2, b3 = unit[words[min(j + 2, last)]], unit[words[min(j + 3, last)]]
        for i in range(0, n_own, 2):
            a0, a1 = unit[words[i]], unit[words[min(i + 1, last)]]
            s00 = s01 = s02 = s03 = s10 = s11 = s12 = s13 = np.float32(0)
            for d in range(unit.shape[1]):
                s00 += (a0[d] - b0[d]) * (a0[d] - b0[d])
                s01 += (a0[d] - b1[d]) * (a0[d] - b1[d])
                s02 += (a0[d] - b2[d]) * (a0[d] - b2[d])
                s03 += (a0[d] - b3[d]) * (a0[d] - b3[d])
                s10 += (a1[d] - b0[d]) * (a1[d] - b0[d])
                s11 += (a1[d] - b1[d]) * (a1[d] - b1[d])
                s12 += (a1[d] - b2[d]) * (a1[d] - b2[d])
                s13 += (a1[d] - b3[d]) * (a1[d] - b3[d])
            costs[i, j], costs[i, j + 1], costs[i, j + 2], costs[i, j + 3] = s00, s01, s02, s03
            i1 = i + 1
            costs[i1, j], costs[i1, j + 1], costs[i1, j + 2], costs[i1, j + 3] = s10, s11, s12, s13
    for i in range(n_own):
        row = costs[i]
        for j in range(len(words)):
            row[j] = np.sqrt(row[j]) if euclidean else row[j] * np.float32(0.5)
    return costs


@kernel(fastmath=_FAST_MATH)
def _one_list(
    costs: np.ndarray,
    weights: np.ndarray,
    slots: np.ndarray,
    bounds: np.ndarray,
    move_keyword: bool,
    move_document: bool,
) -> tuple[float, float, float]:
    n = len(bounds) - 1
    one_sided = np.zeros((n, n))
    nearest = np.empty(len(weights), np.float32)
    denominator = reach = 0.0
    for b in range(n):
        own = slots[bounds[b] : bounds[b + 1]]
        nearest[:] = np.inf
        to_document = 0.0
        for slot in own:
            row = costs[slot]
            for j in range(len(nearest)):
                nearest[j] = min(nearest[j], row[j])
            if weights[slot] == 0:
                to_document += _least_in_document(row, weights) / len(own)
        from_document = np.float32(0)
        if move_document:
            for j in range(len(nearest)):
                from_document += nearest[j] * weights[j]
        denominator += max(to_document if move_keyword else 0.0, float(from_document))
        reach += to_document
        for a in range(n):
            for place in range(bounds[a], bounds[a + 1]):
                one_sided[a, b] += nearest[slots[place]]
            one_sided[a, b] /= bounds[a + 1] - bounds[a]
    numerator = 0.0
    for a in range(n):
        for b in range(a):
            there, back = one_sided[a, b], one_sided[b, a]
            numerator += max(there, back) if move_keyword and move_document else (there + back) / 2
    return numerator, denominator, reach


@kernel(fastmath=_FAST_MATH)
def _least_in_document(costs: np.ndarray, weights: np.ndarray) -> float:
    # Floats of one sign are ordered as their bits are, and a minimum of integers vectorises.
    bits, beyond = costs.view(np.int32), np.int32(np.iinfo(np.int32).max)
    least = beyond
    for j in range(len(weights)):
        least = min(least, bits[j] if weights[j] > 0 else beyond)
    return float(np.int32(least).view(np.float32))
