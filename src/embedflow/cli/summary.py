"""What a finished run found, in a few lines."""

from pathlib import Path
from typing import Any

from embedflow.cli.tables import print_table, shown
from embedflow.report.wording import left_out_notes
from embedflow.settings.model import Settings
from embedflow.stages.graph import graph, titles
from embedflow.store.runs import RunRecord

_FEW_TEST_ARTICLES = 50
_TOPICS_NAMED = 3


def print_summary(run: RunRecord) -> None:
    _print_corpus(run)
    _print_forecast(run)
    if run.metrics:
        _print_metrics(run)
    if statistics := run.facts.get("kdr", {}).get("statistics"):
        print("\nKeyword Distance Ratio")
        columns = ("keyword_source", "origin", "scored", "mean", "median", "sd")
        print_table(
            ["keywords", "origin", "lists", "mean", "median", "SD"],
            ([row[column] for column in columns] for row in statistics),
        )
    if trends := run.facts.get("trends"):
        _print_trends(run.facts["topics"]["topics"], trends)
    if run.left_out:
        print("", *map(shown, left_out_notes(run.left_out, titles(graph(Settings())))), sep="\n")
    ran = sum(step["state"] == "ran" for step in run.stages)
    print(f"\nRun {run.id}: {ran} steps ran, {len(run.stages) - ran} were cached.")
    print(f"Results: {_short(run.out)}")
    if "report.html" in run.results:
        print(f"Report:  {_short(run.out / 'report.html')}")
    for notice in run.notices:
        print(f"Note: {shown(notice)}")


def _print_corpus(run: RunRecord) -> None:
    if not (corpus := run.facts.get("select")):
        return
    skipped = corpus["records"] - corpus["articles"]
    print(
        f"{corpus['records']:,} records: {corpus['articles']:,} articles in "
        f"{corpus['journals']:,} journals" + (f", {skipped:,} in skipped.csv." if skipped else ".")
    )
    for file in run.inputs:
        if file["passed_over"]:
            print(shown(f"Passed over {Path(file['path']).name}: {file['passed_over']}"))
    for advice in corpus.get("advice", []):
        print(shown(advice))
    if run.chosen:
        print("Chosen for this corpus:", ", ".join(f"{k}={v}" for k, v in run.chosen.items()))


def _print_forecast(run: RunRecord) -> None:
    if not (finder := run.facts.get("finder")):
        return
    forecast = run.facts.get("forecast", {})
    print(f"\nThe journal finder. {forecast.get('claim', '')}".rstrip())
    if rows := forecast.get("rows"):
        columns = ("input", "n_test", "hit_at_1", "hit_at_10", "mrr", "calibration_error")
        headings = ["input", "articles", "hit@1", "hit@10", "MRR", "calibration error"]
        print_table(headings, ([row[column] for column in columns] for row in rows))
        print(forecast["basis"])
    for note in (*finder.get("notes", []), *run.facts.get("journal facts", {}).get("notes", [])):
        print(shown(note))


def _print_trends(n_topics: int, trends: dict[str, Any]) -> None:
    print(f"\n{n_topics:,} topics, of which {trends['tested']:,} can be followed over the years.")
    for label, key in (("Growing", "growing"), ("Fading", "fading"), ("Without a home", "gaps")):
        named, more = trends[key][:_TOPICS_NAMED], len(trends[key]) - _TOPICS_NAMED
        names = "; ".join([*named, f"and {more:,} more"] if more > 0 else named)
        print(shown(f"{label}: {names or 'none found'}."))


def _print_metrics(run: RunRecord) -> None:
    split = run.facts["split"]
    print(
        f"\nThe models compared: the own journal's rank among {split['journals']:,}, "
        f"for {split['test']:,} test articles"
    )
    rows: list[dict[str, Any]] = sorted(run.metrics, key=lambda row: row["field"] != "title")
    rows.append({"model": "chance", "field": ""} | run.facts["metrics"]["chance"])
    print_table(
        ["model", "field", "median rank", "hit@1", "hit@10", "MRR"],
        (
            [
                r["model"],
                r["field"],
                f"{r['median_rank']:11g}",
                r["hit_at_1"],
                r["hit_at_10"],
                r["mrr"],
            ]
            for r in rows
        ),
    )
    if split["test"] < _FEW_TEST_ARTICLES:
        print("With so few test articles these figures mean little. Export more records.")


def _short(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
