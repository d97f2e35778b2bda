"""Time embedflow beside its peers: `python -m benchmarks [CORPUS] [--only AREA,...]`."""

import argparse
import os
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.generated import write_corpus
from benchmarks.harness import Bench, Comparison, Measured
from embedflow.engine.workers import usable_cores
from embedflow.settings.loading import parse_assignments

AREAS = ("pipeline", "stages", "vectors", "keywords", "reading", "finder")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("corpus", nargs="?", type=Path, help="default: a generated one")
    parser.add_argument("--only", default=",".join(AREAS), help="of %(default)s")
    parser.add_argument("--set", action="append", default=[], metavar="SECTION.KEY=VALUE")
    arguments = parser.parse_args()
    areas = arguments.only.split(",")
    if unknown := set(areas) - set(AREAS):
        parser.error(f"there is no area {unknown.pop()}")
    shared = Path(os.environ.get("EMBEDFLOW_SHARED", "../shared")).absolute()
    with TemporaryDirectory(prefix="embedflow-bench-") as folder:
        scratch = Path(folder)
        corpus = arguments.corpus or write_corpus(scratch / "corpus", articles=30_000, journals=150)
        bench = Bench(
            corpus.absolute(),
            scratch,
            shared if shared.is_dir() else None,
            {"split.min_articles": 30} | parse_assignments(arguments.set),
            ("journals", "keywords", *(["finder"] if "finder" in areas else [])),
        )
        print(f"{corpus.name}, on {usable_cores()} cores\n")
        print("| work | embedflow | peer | its time | ratio | note |\n|---|---|---|---|---|---|")
        for area in areas:
            for comparison in import_module(f"benchmarks.{area}").compare(bench):
                print(_row(comparison), flush=True)


def _row(c: Comparison) -> str:
    cells = c.work, _shown(c.ours), c.peer, _shown(c.theirs), f"{c.ratio:.1f}×", c.note
    return f"| {' | '.join(cells)} |"


def _shown(measured: Measured) -> str:
    memory = f", {measured.peak_mb:,} MB" if measured.peak_mb else ""
    return f"{measured.seconds:.2f} s{memory}"


main()
