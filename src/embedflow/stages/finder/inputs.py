"""What both of the finder's fits are given."""

import numpy as np
import polars as pl

from embedflow.finder.function_words import with_foreign_marked
from embedflow.finder.terms import Texts
from embedflow.finder.training import OUTSIDE, Labelled, Trainer
from embedflow.settings.finder import FinderSettings
from embedflow.store.artifact import Artifact
from embedflow.tables import read_parquet
from embedflow.text.corpus import TokenCorpus


def trainer_on(corpus: TokenCorpus, n_journals: int, settings: FinderSettings) -> Trainer:
    stem_of = with_foreign_marked(corpus.vocabulary.stem_of, corpus.vocabulary.words)

    def read(articles: np.ndarray) -> Texts:
        return Texts(corpus.words("title", articles), corpus.words("abstract", articles), stem_of)

    return Trainer(read, n_journals, settings.epochs, settings.max_articles)


def sides_of(split: Artifact) -> pl.DataFrame:
    """The split, with the articles of the journals that it leaves out as well."""
    sides = read_parquet(split.folder / "sides.parquet")
    outsiders = read_parquet(split.folder / "outsiders.parquet")
    both = pl.concat([sides, outsiders], how="diagonal")
    return both.with_columns(pl.col("journal").fill_null(OUTSIDE)).sort("article")


def labelled_of(table: pl.DataFrame) -> Labelled:
    return Labelled(table["article"].to_numpy(), table["journal"].to_numpy(writable=True))
