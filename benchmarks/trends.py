"""Whether the trends are real: `python -m benchmarks.trends FILE...`, each file one export.

after a cut  Topics are fitted and judged on the years up to a cut. Is a topic's plain share of the
             next four years above that of the last four, and of the last ten? Cuts lie four
             years apart.
shuffled     How often anything is found once the articles have swapped their years.
joined       Each file with the next, in different periods, and with years at random within each.
             Any trend is false. The peer compares plain shares by the same test.
"""

import sys
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from embedflow.corpus.articles import Selected
from embedflow.engine.execution import run_in_process
from embedflow.settings.model import Settings
from embedflow.stages.graph import new_request
from embedflow.studies.topics import MOST_FITTED, in_main_language
from embedflow.text.corpus import TokenCorpus
from embedflow.topics.coverage import Counts, Stretches, find_stretches
from embedflow.topics.drift import journal_drift
from embedflow.topics.growth import topic_growth
from embedflow.topics.model import auto_topics, fit_topics

WINDOW = Settings().studies.trend_years
AHEAD, FEWEST_ARTICLES, SHUFFLES = 4, 1000, 100
PERIODS = [((2011, 2015), (2016, 2020)), ((2011, 2017), (2014, 2020)), ((2011, 2020), (2018, 2020))]
YEAR = pl.col("year")


class Corpus:
    def __init__(self, files, workspace):
        run = run_in_process(new_request(files, workspace=workspace, until=["vocabulary"]))
        self.tokens, selected = TokenCorpus.of(run), Selected.of(run)
        table = selected.columns("id", "journal", "origin", "year").with_row_index("article")
        self.articles = table[in_main_language(self.tokens, selected)].drop_nulls("year")

    def with_topics(self, last_year=9999):
        """All articles, under the topics of those up to a year."""
        known = self.articles.filter(YEAR.le(last_year))["article"].cast(pl.Int64)
        fitted = np.sort(known.shuffle(0)[:MOST_FITTED])
        model = fit_topics(self.tokens, fitted, auto_topics(len(known)), 0, lambda *_: None)
        topic, _ = model.assign(self.tokens, self.articles["article"].cast(pl.Int64).to_numpy())
        return self.articles.with_columns(topic=topic).filter(pl.col("topic") >= 0)


def findings(articles, n_topics):
    """Each topic's direction, and how many journals drifted."""
    counts = Counts.of(articles, n_topics)
    stretches = find_stretches(counts)
    drift = journal_drift(counts, stretches, [""] * n_topics, WINDOW)
    return topic_growth(counts, stretches, WINDOW).direction, drift["drifted"].sum()


def plain_directions(articles, n_topics):
    counts = Counts.of(articles.with_columns(journal=0, origin=pl.lit("")), n_topics)
    unbroken = Stretches(*(np.zeros(t.shape, int) for t in (counts.by_source, counts.by_topic)), {})
    return topic_growth(counts, unbroken, WINDOW).direction


def after_cuts(corpus):
    """A row for each cut and topic: its direction, and its share after the cut over that before."""
    sizes = corpus.articles.group_by("year").len()
    last = sizes.filter(pl.col("len") >= pl.max("len") / 10)["year"].max()
    for cut in range(last - AHEAD, 0, -AHEAD):
        if corpus.articles.filter(YEAR.is_between(cut - WINDOW + 1, cut)).height < FEWEST_ARTICLES:
            break
        articles = corpus.with_topics(cut)
        n_topics = articles["topic"].max() + 1
        after, last_four, last_ten = (
            shares(articles.filter(YEAR.is_between(*years)), n_topics)
            for years in ((cut + 1, cut + AHEAD), (cut - AHEAD + 1, cut), (cut - WINDOW + 1, cut))
        )
        direction, _ = findings(articles.filter(YEAR.le(cut)), n_topics)
        yield pl.DataFrame(
            {"direction": direction, "ratio": after / last_four, "above": after > last_ten}
        )


def shares(articles, n_topics):
    counts = np.bincount(articles["topic"], minlength=n_topics) + 0.5
    return counts / counts.sum()


def shuffled(corpus):
    articles = corpus.with_topics()
    for seed in range(SHUFFLES):
        direction, drifted = findings(
            articles.with_columns(YEAR.shuffle(seed)), articles["topic"].max() + 1
        )
        yield {"trend": direction.any(), "drift": drifted > 0}


def joined(files, workspace):
    articles, rng = Corpus(files, workspace).with_topics(), np.random.default_rng(0)
    is_second = articles["id"].is_in(Corpus(files[1:], workspace).articles["id"].implode())
    n_topics = articles["topic"].max() + 1
    for periods in PERIODS:
        first, second = (rng.integers(a, b + 1, len(articles)) for a, b in periods)
        dated = articles.with_columns(year=np.where(is_second, second, first))
        direction, drifted = findings(dated, n_topics)
        yield {
            "topics": n_topics,
            "false trends": np.count_nonzero(direction),
            "by plain shares": np.count_nonzero(plain_directions(dated, n_topics)),
            "false drifts": int(drifted),
        }


def main(files):
    cuts, shuffles = [], []
    with TemporaryDirectory(prefix="embedflow-bench-") as folder:
        for file in files:
            corpus = Corpus([file], Path(folder))
            cuts += [rows.with_columns(file=pl.lit(file.stem)) for rows in after_cuts(corpus)]
            shuffles += shuffled(corpus)
        joins = [row for pair in pairwise(files) for row in joined(pair, Path(folder))]
    ratio = pl.col("ratio")
    figures = {"topics": pl.len(), "rose": (ratio > 1).sum(), "median ratio": ratio.median()}
    figures["above the last ten years"] = pl.sum("above")
    with pl.Config(tbl_formatting="MARKDOWN", tbl_hide_column_data_types=True, tbl_rows=-1):
        for keys in (["file", "direction"], ["direction"]):
            print(
                f"After {len(cuts)} cuts", pl.concat(cuts).group_by(keys).agg(**figures).sort(keys)
            )
        print(f"Of {len(shuffles)} shuffles", pl.DataFrame(shuffles).sum())
        print(f"In {len(joins)} joins", pl.DataFrame(joins).sum())


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]])
