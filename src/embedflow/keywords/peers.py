"""A list's KDR as a percentile among comparable lists."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from embedflow.arrays import mapped, save_in_parts
from embedflow.tables import read_parquet

MIN_PEERS = 30
MIN_TEXT_WORDS = 30
MIN_TEXT_COVERAGE = 0.75

PEER_COLUMNS = ("keyword_source", "origin", "journal", "n_keywords", "text_words", "kdr")
LEVELS = (
    "articles of the same journal, of similar length and with about as many {} keywords",
    "articles of similar length and with about as many {} keywords",
    "articles with about as many {} keywords",
    "articles with {} keywords",
)

_COUNT_BANDS = [3, 4, 5, 6, 8, 11, 16, 24]
_LENGTH_BANDS = 35 * 1.5 ** np.arange(15)
# A list is one integer, so that sorting groups its peers: kind, count, length, journal, KDR.
_KDR_BITS, _JOURNAL_BITS, _BAND_BITS = 22, 22, 4
_KDR_STEP = 1e-4


def doubt(min_coverage: float) -> pl.Expr:
    """Why a row of `score_lists` supports no verdict; null for a reliable row."""
    return (
        pl.when(pl.col("kdr").is_null())
        .then("reason")
        .when(pl.col("coverage") < min_coverage - 1e-9)
        .then(pl.lit("too many of the keywords' words have no vector"))
        .when(pl.col("text_coverage") < MIN_TEXT_COVERAGE)
        .then(pl.lit("too many of the text's words have no vector"))
        .when(pl.col("text_words") < MIN_TEXT_WORDS)
        .then(pl.lit("the text is too short"))
        .alias("doubt")
    )


def kind() -> pl.Expr:
    """Only lists of one kind are compared. Each database indexes in its own way."""
    source = pl.col("keyword_source").cast(pl.String)
    with_origin = pl.concat_str(source, pl.col("origin"), separator=" ", ignore_nulls=True)
    return pl.when(source == "author").then(source).otherwise(with_origin).alias("kind")


def described(placed: dict[str, Any]) -> str:
    """The peers of a row of `Peers.place`, in words."""
    kind_name = " ".join(placed["kind"].split(" ", 1)[::-1])
    return f"{placed['n_peers']:,} {LEVELS[placed['peer_level']].format(kind_name)}"


@dataclass(frozen=True)
class Peers:
    """Made from tables with the `PEER_COLUMNS`. Those to be placed also have `doubt`."""

    kinds: list[str]
    keys: np.ndarray
    """A sorted row for each of `LEVELS`."""

    @classmethod
    def write(cls, reliable: Iterable[pl.DataFrame], folder: Path) -> "Peers":
        kinds: list[str] = []
        parts = []
        for lists in reliable:
            own = lists.select(kind())["kind"]
            kinds += sorted(set(own.unique()) - set(kinds))
            parts.append(_finest_keys(lists, own, kinds))
        finest = np.concatenate(parts)
        del parts
        levels = (np.sort(keys) for keys in _at_each_level(finest))
        save_in_parts(folder / "peer_keys.npy", levels, np.int64, (len(LEVELS), len(finest)))
        pl.Series("kind", kinds, pl.String).to_frame().write_parquet(folder / "peer_kinds.parquet")
        return cls.load(folder)

    @classmethod
    def load(cls, folder: Path) -> "Peers":
        kinds = read_parquet(folder / "peer_kinds.parquet")["kind"].to_list()
        return cls(kinds, mapped(folder / "peer_keys.npy"))

    def place(self, lists: pl.DataFrame) -> pl.DataFrame:
        """The mid-rank percentile of each list, at the first level that has enough peers."""
        percentile, n_peers, level = np.full((3, len(lists)), np.nan)
        waiting = np.flatnonzero(lists["doubt"].is_null().to_numpy())
        has_journal = lists["journal"].is_not_null().to_numpy()
        kinds = lists.select(self._nearest_kind())["kind"]
        for number, asked in enumerate(_at_each_level(_finest_keys(lists, kinds, self.kinds))):
            waiting = waiting[np.argsort(asked[waiting])]  # sorted questions hit the cache
            own = asked[waiting]
            group = own >> _KDR_BITS << _KDR_BITS
            first, below, through, last = (
                np.searchsorted(self.keys[number], bound)
                for bound in (group, own, own + 1, group + (1 << _KDR_BITS))
            )
            enough = (last - first >= MIN_PEERS) & (has_journal[waiting] | (number > 0))
            rows, size = waiting[enough], (last - first)[enough]
            percentile[rows] = 100 * ((below + through) / 2 - first)[enough] / size
            n_peers[rows], level[rows] = size, number
            waiting = waiting[~enough]
        placed = {"percentile": percentile, "n_peers": n_peers, "peer_level": level, "kind": kinds}
        return pl.DataFrame(placed, nan_to_null=True).cast(
            {"n_peers": pl.Int32, "peer_level": pl.Int8}
        )

    def _nearest_kind(self) -> pl.Expr:
        """Some formats do not say that keywords are the authors', so the two can stand in."""
        stand_in = next((name for name in self.kinds if not name.startswith("index")), None)
        is_own = kind().is_in(self.kinds) | (pl.col("keyword_source") == "index")
        return pl.when(is_own).then(kind()).otherwise(pl.lit(stand_in, pl.String))


def _finest_keys(lists: pl.DataFrame, kinds: pl.Series, known: list[str]) -> np.ndarray:
    numbers = kinds.cast(pl.Enum(known), strict=False).to_physical().cast(pl.Int64)
    key = numbers.fill_null(len(known)).to_numpy()
    steps = np.rint(lists["kdr"].fill_null(0).to_numpy() / _KDR_STEP)
    kdr = np.minimum(steps, (1 << _KDR_BITS) - 1).astype(np.int64)
    finer = [
        (np.searchsorted(_COUNT_BANDS, lists["n_keywords"].to_numpy(), "right"), _BAND_BITS),
        (np.searchsorted(_LENGTH_BANDS, lists["text_words"].to_numpy(), "right"), _BAND_BITS),
        (lists["journal"].fill_null(-1).to_numpy() + 1, _JOURNAL_BITS),
    ]
    for values, bits in finer:
        key = key << bits | values
    return key << _KDR_BITS | kdr


def _at_each_level(keys: np.ndarray) -> Iterator[np.ndarray]:
    """Without the journal, then without the length too, then without the count too."""
    for dropped in np.cumsum([0, _JOURNAL_BITS, _BAND_BITS, _BAND_BITS]):
        coarser = keys >> (_KDR_BITS + dropped) << _KDR_BITS
        coarser |= keys & ((1 << _KDR_BITS) - 1)
        yield coarser
