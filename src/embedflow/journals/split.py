"""The candidate journals, and the training and test sides."""

from pathlib import Path

import numpy as np
import polars as pl

from embedflow.arrays import blocks
from embedflow.corpus.articles import Selected
from embedflow.outputs import Output
from embedflow.tables import ROW_GROUP, parquet_writer, read_parquet, scan_parquet

_AUTO_MIN_ARTICLES = (150, 30, 10, 5)
_ENOUGH_JOURNALS = 20


def held_out(text_hashes: np.ndarray, seed: int, share: float) -> np.ndarray:
    """Each article's side follows from its own text, so adding others moves none."""
    salt = _mix(np.array([seed], np.uint64))
    sides = np.empty(len(text_hashes), bool)
    for block in blocks(len(sides)):
        sides[block] = _mix(text_hashes[block] ^ salt) / 2.0**64 < share
    return sides


def auto_min_articles(journal: np.ndarray, test: np.ndarray) -> int:
    """The highest step that keeps half of the articles and enough journals, else the lowest."""
    sizes = np.bincount(journal)
    for minimum in _AUTO_MIN_ARTICLES:
        kept = candidates(journal, test, minimum)
        if len(kept) >= _ENOUGH_JOURNALS and 2 * sizes[kept].sum() >= len(journal):
            return minimum
    return _AUTO_MIN_ARTICLES[-1]


def candidates(journal: np.ndarray, test: np.ndarray, min_articles: int) -> np.ndarray:
    """The journals that have enough articles, and some on each side."""
    sizes = np.bincount(journal)
    tested = np.bincount(journal[test], minlength=len(sizes))
    return np.flatnonzero((sizes >= min_articles) & (tested > 0) & (tested < sizes))


def _mix(values: np.ndarray) -> np.ndarray:
    """SplitMix64: every bit of the input moves every bit of the output."""
    values = values + np.uint64(0x9E3779B97F4A7C15)
    values = (values ^ (values >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> 27)) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> 31)


class Split(Output):
    """A journal's number here is its row of `journals()`."""

    stage = "split"

    @staticmethod
    def write(articles: pl.DataFrame, kept: np.ndarray, selected: Selected, folder: Path) -> None:
        """From the columns article, journal and test."""
        journals = selected.journals()[kept]
        journals.write_parquet(folder / "journals.parquet")
        is_candidate = np.isin(articles["journal"], kept)
        outsiders = articles.filter(~is_candidate).select("article", "test")
        outsiders.write_parquet(folder / "outsiders.parquet")
        sides = articles.filter(is_candidate)
        sides = sides.with_columns(journal=np.searchsorted(kept, sides["journal"]).astype(np.int32))
        sides.write_parquet(folder / "sides.parquet")
        side = pl.when("test").then(pl.lit("test")).otherwise(pl.lit("train"))
        with parquet_writer(folder / "split.parquet", "zstd") as write:
            for part in sides.iter_slices(ROW_GROUP):
                ids = selected.rows(["id"], part["article"])["id"]
                write(part.select(ids, journals["journal"].gather(part["journal"]), side=side))

    @property
    def n_journals(self) -> int:
        return self.facts["journals"]

    @property
    def min_articles(self) -> int:
        return self.facts["min_articles"]

    def journals(self) -> pl.DataFrame:
        """The candidates, with the columns of the corpus's table of journals."""
        return read_parquet(self.folder / "journals.parquet")

    def sides(self) -> pl.DataFrame:
        """article, journal and test, for the candidates' articles."""
        return read_parquet(self.folder / "sides.parquet")

    def outsiders(self) -> pl.DataFrame:
        """article and test, for those of the other journals."""
        return read_parquet(self.folder / "outsiders.parquet")

    def named(self) -> pl.LazyFrame:
        """`sides` as users see it: id, journal and side."""
        return scan_parquet(self.folder / "split.parquet")

    def test_ids(self) -> pl.DataFrame:
        """article and id."""
        ids = self.named().filter(side="test").select("id")
        return self.sides().filter("test").select("article").hstack(ids.collect())
