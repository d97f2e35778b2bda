"""Forecasts beside the next year, and refusals: `python -m benchmarks.forecast FILE...`.

Each Parquet file is one field. Its finder has the default settings and the articles before the
file's last full year. It is asked about that year's, and about a sample of each other file.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks.later import asked, finder_on, own_journals, print_row, quality
from embedflow.finder.outcomes import calibration_error, reliability

_FULL_YEAR = 0.7
"""Of the year before."""
_OF_EACH_OTHER = 200


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.forecast", description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--earlier", type=int, default=0, help="years to go back, for choices")
    arguments = parser.parse_args()
    fields = {path.stem: pl.read_parquet(path).drop_nulls("journal") for path in arguments.files}
    print_row(
        *("file", "year", "articles", "forecast hit@10", "hit@10", "calibration error"),
        *("another journal: stated", "observed", "under the 10th percentile of scope"),
        *("refused", "other fields refused", "least of a field"),
        is_header=True,
    )
    for name, articles in fields.items():
        year = _last_full_year(articles) - arguments.earlier
        later = articles.filter(year=year)
        with TemporaryDirectory() as folder:
            finder = finder_on(articles.filter(pl.col("year") < year), Path(folder))
            texts, own = later.select("title", "abstract"), own_journals(finder, later)
            found = asked(finder, texts, own)
            fits = finder.scope(None, texts.with_columns(journal=own).drop_nulls("journal"))
            refused = [
                np.mean([not answer.good_match for answer in finder.recommend_all(some, top=1)])
                for other in fields.keys() - {name}
                for some in [
                    fields[other].select("title", "abstract").sample(_OF_EACH_OTHER, seed=0)
                ]
            ] or [np.nan]
            (forecast,) = (row for row in finder.forecast.rows if row["input"] == "text")
        answered = found.drop_nulls("chance")
        bins = reliability(answered["chance"].to_numpy(), answered["rank"].eq_missing(1).to_numpy())
        print_row(
            *(name, year, len(later), forecast["hit_at_10"], quality(found["rank"])[1]),
            *(calibration_error(bins), answered["another"].mean(), answered["is_another"].mean()),
            np.mean([fit.percentile < 10 for fit in fits if fit.percentile is not None]),
            *(1 - len(answered) / len(found), np.mean(refused), min(refused)),
        )


def _last_full_year(articles: pl.DataFrame) -> int:
    counts = articles["year"].drop_nulls().value_counts().sort("year")
    is_full = (pl.col("count") >= _FULL_YEAR * pl.col("count").shift()).fill_null(False)
    return counts.filter(is_full)["year"].max()


if __name__ == "__main__":
    main()
