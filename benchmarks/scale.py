"""Time, memory and disk on a generated corpus and a tenth of it: `python -m benchmarks.scale`."""

import argparse
import shutil
from collections import Counter
from pathlib import Path

import polars as pl
import psutil

from benchmarks.generated import write_corpus
from benchmarks.harness import app_seconds, measure_command
from embedflow.engine.workers import PeakMemory
from embedflow.store.runs import RunRecord
from embedflow.store.workspace import Workspace

_STUDIES = "journals,keywords"


class DriverMemory(PeakMemory):
    """What the process that runs the flow holds of its own, without mapped files."""

    def bytes_of(self, process: psutil.Process) -> int:
        memory = process.memory_info()
        return (memory.rss - memory.shared) * ("embedflow.flows.flow_process" in process.cmdline())


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scale", description=__doc__)
    parser.add_argument("folder", type=Path, help="for the corpora, which are kept, and the runs")
    parser.add_argument("--articles", type=int, default=2_100_000)
    parser.add_argument("--journals", type=int, default=3_700)
    parser.add_argument("--finder", action="store_true", help="time it instead, after the tokens")
    arguments = parser.parse_args()
    folder, journals = arguments.folder, arguments.journals
    if arguments.finder:
        corpus, workspace = _corpus(folder, arguments.articles, journals), folder / "finder"
        shutil.rmtree(workspace, ignore_errors=True)
        for only in ("frequencies", "finder"):
            _run(workspace, only, corpus)
        seconds = app_seconds(workspace, pl.read_parquet(min(corpus.iterdir())))
        print(f"An answer in the app: {seconds:.3f} s (95th percentile)")
        return
    seconds = []
    for articles in (arguments.articles // 10, arguments.articles):
        corpus, workspace = _corpus(folder, articles, journals), folder / f"workspace-{articles}"
        shutil.rmtree(workspace, ignore_errors=True)
        seconds.append(_run(workspace, _STUDIES, corpus))
    print(f"Ten times the articles took {seconds[1] / seconds[0]:.1f} times as long.")
    # The study of frequencies needs only the tokens, so nothing is trained again.
    _run(workspace, "frequencies", corpus, _corpus(folder, articles // 100, journals, seed=1))


def _corpus(folder: Path, articles: int, journals: int, seed: int = 0) -> Path:
    corpus = folder / f"corpus-{articles}-{journals}"
    return corpus if corpus.exists() else write_corpus(corpus, articles, journals, seed)


def _run(workspace: Path, only: str, *corpora: Path) -> float:
    options = "--only", only, "--workspace", workspace, "--set", "split.min_articles=30"
    with DriverMemory() as driver:
        measured = measure_command("-m", "embedflow", "run", *corpora, *options)
    run = Workspace(workspace).runs.open()
    disk = sum(part.size for stage in run.artifacts for part in run.parts(stage))
    print(
        f"{run.facts['select']['articles']:,} articles, {run.facts['select']['journals']:,} "
        f"journals, {run.facts['vocabulary']['tokens']:,} tokens, "
        f"{run.facts['vocabulary']['stems']:,} stems, {only}: {measured.seconds:.0f} s, "
        f"{measured.peak_mb:,} MB of memory ({driver.megabytes:,} MB in the driver), "
        f"{disk / 1e6:,.0f} MB in the store, "
        f"a report of {(run.out / 'report.html').stat().st_size / 1e6:.1f} MB",
        *_steps(run),
        sep="\n  ",
        flush=True,
    )
    return measured.seconds


def _steps(run: RunRecord) -> list[str]:
    """For each stage that ran, its steps and their summed seconds."""
    steps, seconds = Counter[str](), Counter[str]()
    for step in (step for step in run.stages if step["state"] == "ran"):
        stage = step["stage"].partition(" articles-")[0]
        steps[stage] += 1
        seconds[stage] += step["seconds"]
    return [f"{stage}: {count} ran, {seconds[stage]:.1f} s" for stage, count in steps.items()]


if __name__ == "__main__":
    main()
