"""What the finder says of articles that it was not fitted on."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from embedflow.finder.fit import OUTSIDE, Fold, FoldScoring, Labelled
from embedflow.finder.model import Model
from embedflow.finder.softmax import Scorer
from embedflow.finder.terms import Texts
from embedflow.journals.ranking import rank_journals

_CALIBRATION_BINS = 15
_RIVALS_PER_ARTICLE = 20
_COMPETITORS = 50
_MOST_COMPARED = 200_000


def outcomes(
    model: Model, scoring: FoldScoring, test: Labelled, *, title_only: bool = False
) -> pl.DataFrame:
    """Each article's rank and the finder's confidence, with the `size_prior` and without.

    An outsider's rank means nothing.
    """

    def of_batch(_: Scorer, texts: Texts, labelled: Labelled) -> pl.DataFrame:
        said = model.predict(texts)
        return pl.concat(
            rank_journals(logs, labelled.journal, said.has_terms).with_columns(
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

    cut = [0 if title_only else None]
    return pl.concat(scoring.map(of_batch, [Fold(model.scorer, test)], cut), rechunk=True)


def reliabilities(outcomes: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """Stated against observed chances: of the best journal, given a candidate or not."""
    right = (pl.col("best_journal") == pl.col("journal")).fill_null(False)
    is_outsider = pl.col("journal") == OUTSIDE
    claims = {
        "among_candidates": outcomes.filter(~is_outsider).select("confidence", right),
        "overall": outcomes.select(pl.col("confidence") * (1 - pl.col("another")), right),
        "another_journal": outcomes.select("another", is_outsider),
    }
    return {name: reliability(*(c.to_numpy() for c in claim)) for name, claim in claims.items()}


def reliability(stated: np.ndarray, happened: np.ndarray) -> pl.DataFrame:
    """In bins of equally many articles."""
    bins = np.array_split(np.argsort(stated, kind="stable"), min(_CALIBRATION_BINS, len(stated)))
    rows = [(len(b), float(stated[b].mean()), float(happened[b].mean())) for b in bins]
    return pl.DataFrame(rows, ["articles", "stated", "observed"], orient="row")


def calibration_error(bins: pl.DataFrame) -> float:
    return float(np.average(np.abs(bins["stated"] - bins["observed"]), weights=bins["articles"]))


def fits_and_competitors(
    model: Model, scoring: FoldScoring, folds: Sequence[Fold]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """How well each journal's own articles fit it, and where else they would go."""
    own = [Fold(fold.scorer, fold.held_out.insiders.capped(_MOST_COMPARED)) for fold in folds]
    work = partial(_fits_and_rivals, model)
    fits, rivals = map(pl.concat, zip(*scoring.map(work, own), strict=True))
    title_fits = pl.concat(fit for fit, _ in scoring.map(work, own, [0]))
    competitors = (
        rivals.filter(pl.col("journal") != pl.col("competitor"))
        .group_by("journal", "competitor")
        .agg(pl.col("millionths").sum())
        .join(fits.group_by("journal").len(), on="journal")
        .select("journal", "competitor", share=pl.col("millionths") / 1e6 / pl.col("len"))
        .sort("journal", "share", "competitor", descending=[False, True, False])
        .filter(pl.int_range(pl.len()).over("journal") < _COMPETITORS)
    )
    both = [fits.with_columns(title_only=False), title_fits.with_columns(title_only=True)]
    return pl.concat(both).drop_nulls().sort("journal", "title_only", "fit"), competitors.rechunk()


def _fits_and_rivals(
    model: Model, scorer: Scorer, texts: Texts, labelled: Labelled
) -> tuple[pl.DataFrame, pl.DataFrame]:
    said = replace(model, scorer=scorer).predict(texts)
    fits = np.where(texts.lengths > 0, said.fit(labelled.journal), np.nan)
    n = min(_RIVALS_PER_ARTICLE, said.log_probabilities.shape[1])
    best = np.argpartition(-said.log_probabilities, n - 1, axis=1)[:, :n]
    chances = np.exp(np.take_along_axis(said.log_probabilities, best, axis=1))
    rivals = {
        "journal": labelled.journal.repeat(n),
        "competitor": best.ravel().astype(np.int32),
        # Whole numbers have the same sum in any order.
        "millionths": (1e6 * chances.ravel()).astype(np.int64),
    }
    own = pl.DataFrame({"journal": labelled.journal, "fit": fits}, nan_to_null=True)
    return own, pl.DataFrame(rivals)
