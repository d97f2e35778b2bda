"""How a finder does on articles that it has never seen."""

import numpy as np
import polars as pl

from embedflow.finder.model import Documents, Model
from embedflow.finder.slices import OUTSIDE, Labelled, numbers_among
from embedflow.journals.metrics import PER_ARTICLE
from embedflow.journals.ranking import rank_journals

INPUTS = ("title", "text", "references")
"""What a question may give: each has all that the one before has."""

_CALIBRATION_BINS = 15
_IS_INSIDER = pl.col("journal") != OUTSIDE


def as_input(documents: Documents, name: str) -> Documents:
    texts = documents.texts.cut(0 if name == "title" else None)
    return Documents(texts, documents.cited if name == "references" else None)


def outcomes(model: Model, documents: Documents, labelled: Labelled) -> pl.DataFrame:
    """Each article's rank and the finder's confidence, with the `size_prior` and without.

    An outsider's rank means nothing.
    """
    said, journal = model.predict(documents), numbers_among(model.journals.rows, labelled.journal)
    return pl.concat(
        rank_journals(logs, journal, said.has_terms).with_columns(
            pl.col("score").exp(),
            article=labelled.articles,
            confidence=np.exp(logs.max(axis=1)),
            another=said.another,
            matches=said.matches,
            size_prior=size_prior,
        )
        for size_prior in (True, False)
        for logs in [said.ranking(size_prior=size_prior)]
    )


def forecast_of(found: pl.DataFrame) -> dict[str, float]:
    """An article that is refused, or whose journal is no candidate, is a miss."""
    is_answered = _IS_INSIDER & pl.col("matches")
    scores = found.select(
        **{name: own.cast(float) * is_answered for name, own in PER_ARTICLE.items()}
    )
    answered = found.filter("matches")
    error = calibration_error(reliabilities(answered)["overall"]) if len(answered) else 0.0
    return {
        "n_test": len(found),
        **{column.name: round(float(column.to_numpy().mean()), 6) for column in scores},
        "calibration_error": round(error, 6),
    }


def reliabilities(outcomes: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """Stated against observed chances: of the best journal, and of another journal."""
    right = (pl.col("best_journal") == pl.col("journal")).fill_null(False)
    claims = {
        "overall": outcomes.select(pl.col("confidence") * (1 - pl.col("another")), right),
        "another_journal": outcomes.select("another", ~_IS_INSIDER),
    }
    return {name: reliability(*(c.to_numpy() for c in claim)) for name, claim in claims.items()}


def reliability(stated: np.ndarray, happened: np.ndarray) -> pl.DataFrame:
    """In bins of equally many articles."""
    bins = np.array_split(np.argsort(stated, kind="stable"), min(_CALIBRATION_BINS, len(stated)))
    rows = [(len(b), float(stated[b].mean()), float(happened[b].mean())) for b in bins]
    return pl.DataFrame(rows, ["articles", "stated", "observed"], orient="row")


def calibration_error(bins: pl.DataFrame) -> float:
    return float(np.average(np.abs(bins["stated"] - bins["observed"]), weights=bins["articles"]))
