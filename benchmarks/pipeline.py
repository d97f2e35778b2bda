"""Whole commands as users type them, beside the plain script where that is at hand."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from benchmarks.harness import Bench, Comparison, Measured, measure_command

_SMALL = 700


def compare(bench: Bench) -> Iterator[Comparison]:
    assignments = [f"--set={key}={value}" for key, value in bench.overrides.items()]
    # A home of its own, so that the first run is truly the first.
    environment = os.environ | {"EMBEDFLOW_HOME": str(bench.scratch / "home")}
    environment.pop("NUMBA_CACHE_DIR", None)

    def run(corpus: Path, workspace: str, *more: str) -> Measured:
        command = "-m", "embedflow", "run", corpus, "--workspace", bench.scratch / workspace
        return measure_command(*command, *more, env=environment)

    def studies(workspace: str, *more: str) -> Measured:
        return run(bench.corpus, workspace, "--only=journals,keywords", *assignments, *more)

    small = _sample(bench)
    first_use, small_run = run(small, "first"), run(small, "small")
    yield Comparison(f"{_SMALL} articles, with the finder", small_run, "its first use", first_use)

    whole = studies("whole")
    if script := _plain_script(bench):
        plain = measure_command(script, bench.corpus, bench.scratch / "plain", _minimum(bench))
        yield Comparison("both studies", whole, "the plain script", plain, _accuracy(bench))
        default = run(bench.corpus, "default", *assignments)
        yield Comparison("the default run, with the finder", default, "the plain script", plain)
        yield from _steps(bench)
    for work, more in {
        "nothing changed": [],
        "`kdr.cost` changed": ["--set=kdr.cost=cosine"],
        "one more TF-IDF grid point": ["--set=tfidf.grid=5k/5k,10k/5k,10k/10k,20k/20k"],
    }.items():
        yield Comparison(f"rerun, {work}", studies("whole", *more), "the whole run", whole)
    usage = measure_command("-m", "embedflow", "--help")
    yield Comparison("`--help`", usage, "bare Python", measure_command("-c", "pass"))


def _steps(bench: Bench) -> Iterator[Comparison]:
    seconds = json.loads((bench.scratch / "plain" / "seconds.json").read_text())
    rank_stages = "split", "rank tfidf", "rank embeddings", "metrics"
    for work, step, stages in [
        ("tokenize, keywords and the vocabulary included", "tokenize", ("tokenize", "vocabulary")),
        ("vectors", "vectors", ("vectors",)),
        ("features, centroids and ranks", "rank", rank_stages),
        ("map", "map", ("map",)),
        ("KDR, composing rare words included", "kdr", ("rare words", "kdr")),
    ]:
        yield Comparison(work, bench.stage(*stages), "that script's step", Measured(seconds[step]))


def _accuracy(bench: Bench) -> str:
    plain = pl.read_csv(bench.scratch / "plain" / "metrics.csv")
    both = pl.DataFrame(bench.run.metrics).join(plain, on=["model", "field"])
    return f"MRR differs by at most {(both['mrr'] - both['mrr_right']).abs().max():.3f}"


def _plain_script(bench: Bench) -> Path | None:
    """It reads only a folder of Parquet files."""
    if bench.shared and any(bench.corpus.glob("*.parquet")):
        return bench.shared / "reference" / "plain_pipeline.py"
    return None


def _minimum(bench: Bench) -> int:
    return bench.run.facts["split"]["min_articles"]


def _sample(bench: Bench) -> Path:
    """The first articles of the corpus's first sizeable shard, as one export would hold them."""
    shards = (
        part.folder / "part-00000.parquet"
        for part in bench.run.parts("ingest")
        if part.facts["records"]
    )
    largest = max(shards, key=lambda path: path.stat().st_size)
    columns = "id", "title", "abstract", "journal", "year", "author_keywords", "index_keywords"
    pl.read_parquet(largest, columns=columns).head(_SMALL).write_parquet(
        bench.scratch / "small.parquet"
    )
    return bench.scratch / "small.parquet"
