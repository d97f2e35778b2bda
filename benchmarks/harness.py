"""What every benchmark is given, and what it reports."""

import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import httpx
import numpy as np
import polars as pl

from embedflow.corpus.demo import generate
from embedflow.engine.execution import run_in_process
from embedflow.engine.outcome import Observer
from embedflow.engine.workers import PeakMemory
from embedflow.flows.caller import BackgroundStages
from embedflow.settings.loading import load_settings
from embedflow.stages.graph import new_request
from embedflow.store.runs import RunRecord

_QUESTIONS = 200


@dataclass(frozen=True)
class Measured:
    seconds: float
    peak_mb: int | None = None
    result: Any = None


@dataclass(frozen=True)
class Comparison:
    """The same work done by embedflow and by a peer."""

    work: str
    ours: Measured
    peer: str
    theirs: Measured
    note: str = ""
    """Such as the quality that each reached, or the sample that the peer's time is scaled from."""

    @property
    def ratio(self) -> float:
        return self.theirs.seconds / self.ours.seconds


@dataclass(frozen=True)
class Bench:
    corpus: Path
    scratch: Path
    shared: Path | None
    """The folder of reference material, where there is one."""
    overrides: dict[str, Any]
    """The settings that differ from the defaults."""
    studies: tuple[str, ...] = ("journals", "keywords")

    @property
    def run(self) -> RunRecord:
        """A finished run on the corpus."""
        return self._staged[0]

    def stage(self, *prefixes: str) -> Measured:
        """The stages whose names begin so, each timed alone on the local cluster."""
        found = [each for name, each in self._staged[1].items() if name.startswith(prefixes)]
        return Measured(sum(each.seconds for each in found), max(each.peak_mb for each in found))

    @cached_property
    def _staged(self) -> tuple[RunRecord, dict[str, Measured]]:
        self._compile_kernels()
        settings = load_settings(overrides=self.overrides)
        request = new_request([self.corpus], settings, self.studies, self.scratch / "staged")
        with closing(BackgroundStages(request, Observer())) as work:
            execution = work.execution
            times = {
                s.name: measure(partial(execution.run_stage, s.name)) for s in execution.stages
            }
            return execution.finish(), times

    def _compile_kernels(self) -> None:
        corpus = self.scratch / "warm-up.parquet"
        generate(articles=700, journals=6).write_parquet(corpus)
        run_in_process(new_request([corpus], only=self.studies, workspace=self.scratch / "warm-up"))


def measure(work: Callable[[], Any]) -> Measured:
    """Wall-clock time, and the peak memory of this process and its children."""
    with PeakMemory() as memory:
        started = time.perf_counter()
        result = work()
        seconds = time.perf_counter() - started
    return Measured(seconds, memory.megabytes, result)


def measure_command(*arguments: object, **options: Any) -> Measured:
    """Run `python ARGUMENTS`. The peak is over all of its processes, without this one."""
    command = [sys.executable, *map(str, arguments)]
    with TemporaryFile("w+") as output:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=output, **options)
        with PeakMemory(process.pid) as memory:
            process.wait()
            seconds = time.perf_counter() - started
        output.seek(0)
        if process.returncode:
            raise RuntimeError(f"{' '.join(command)} failed:\n{output.read()}")
        return Measured(seconds, memory.megabytes, output.read())


def app_seconds(workspace: Path, texts: pl.DataFrame) -> float:
    """The 95th percentile of the time that the app takes to recommend for one of the texts."""
    questions = texts.select("title", "abstract").head(_QUESTIONS).fill_null("").to_dicts()
    command = [sys.executable, "-m", "embedflow", "app", "--port=0", "--workspace", str(workspace)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as app:
        try:
            (url,) = (word for word in app.stdout.readline().split() if "://" in word)
            with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
                answers = [client.post("/api/recommend", json=each) for each in questions]
        finally:
            app.terminate()
    return float(np.quantile([a.raise_for_status().elapsed.total_seconds() for a in answers], 0.95))
