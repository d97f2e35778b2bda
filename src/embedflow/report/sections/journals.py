"""How well each content model finds an article's journal: Table 3 and Figures 1 to 3."""

import math
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
import polars as pl

from embedflow.intervals import mean_interval
from embedflow.journals.metrics import RANKED_FIELDS
from embedflow.journals.ranks import Ranks
from embedflow.journals.split import Split
from embedflow.phrases import counted, listed
from embedflow.report.document import (
    GREY,
    Axis,
    Block,
    Chart,
    Column,
    Finding,
    Section,
    Series,
    Table,
    Text,
    table,
)
from embedflow.report.results import Results, how_held_out, metric_rows, mrr_lead, ranks_of
from embedflow.report.wording import by_field, capitalised, difference

Row = dict[str, Any]
_FEW_TEST_ARTICLES = 200
_METRICS: tuple[tuple[str, str, str, Literal["min", "max"]], ...] = (
    ("hit_at_1", "hit@1", ".1%", "max"),
    ("hit_at_10", "hit@10", ".1%", "max"),
    ("median_rank", "median rank", ",g", "min"),
    ("mrr", "MRR", ".3f", "max"),
)
_PAPERS_EMBEDDINGS = {
    "embedding": "is the mean of a text's word vectors",
    "embedding-tfidf": "weights that mean by TF-IDF",
    "embedding-10k": "keeps only the 10,000 most frequent words",
    "embedding-5k": "keeps 5,000",
    "embedding-1k-6k": "keeps those from rank 1,001 to 6,000",
}


def section(results: Results) -> Section | None:
    rows = {field: found for field in RANKED_FIELDS if (found := metric_rows(results, field))}
    if not rows:
        return None
    blocks: list[Block] = [*_method(results), _accuracy_table(results, rows)]
    blocks += [_rank_bars(results, field, found) for field, found in rows.items()]
    blocks += [_cumulative_ranks(results, field, found) for field, found in rows.items()]
    findings = [_accuracy(results, rows), *_contest(results, rows), *_own(results, rows)]
    return Section(name="journals", title="Content models", findings=findings, blocks=blocks)


def _best(rows: list[Row]) -> Row:
    return max(rows, key=lambda row: row["mrr"])


def _tfidf(rows: list[Row]) -> list[Row]:
    return [row for row in rows if row["model"].startswith("tfidf")]


def _accuracy(results: Results, rows: dict[str, list[Row]]) -> Finding:
    every = [row for found in rows.values() for row in found]
    best = _best(every)
    journals, chance = Split.of(results.outputs).n_journals, Ranks.of(results.outputs).chance
    ranks = ranks_of(results, best["model"], best["field"]).to_numpy()
    is_first = best["hit_at_1"] >= 0.4 or journals <= 30
    metric, place = ("hit_at_1", "first") if is_first else ("hit_at_10", "in the first ten")
    claim = (
        f"Similarity of the {best['field']} alone puts the right journal {place} "
        f"{best[metric]:.0%} of the time."
    )
    if mean_interval(1 / ranks - chance["mrr"]).best_of(len(every)).sign <= 0:
        claim = "No content model is clearly better than chance at finding an article's journal."
    drawn = how_held_out(results)
    return Finding(
        claim=claim,
        evidence=f"Among {journals:,} journals, the best model ({best['model']}) puts it {place} "
        f"for {best[metric]:.1%} of {counted(best['n_test'], best['field'])} {drawn}, and chance "
        f"for {chance[metric]:.1%}. This test compares models, and is no forecast.",
    )


def _contest(results: Results, rows: dict[str, list[Row]]) -> list[Finding]:
    """The paper's main question, put to the best model of each kind."""
    signs, evidence = {}, []
    for field, found in rows.items():
        pooled = [row for row in found if row["model"] in _PAPERS_EMBEDDINGS]
        if pooled and _tfidf(found):
            tfidf, embedding = _best(_tfidf(found)), _best(pooled)
            pairs = len(_tfidf(found)) * len(pooled)
            lead = mrr_lead(results, tfidf["model"], embedding["model"], field).best_of(pairs)
            signs[field] = lead.sign
            evidence.append(
                f"{tfidf['mrr']:.3f} against {embedding['mrr']:.3f} "
                f"on {field}s ({difference(lead, pairs)})"
            )
    if not signs:
        return []
    verdicts = {
        1: "TF-IDF wins",
        -1: "embeddings win",
        0: "TF-IDF and embeddings do not clearly differ",
    }
    if any(signs.values()):
        verdicts[0] = "neither clearly wins"
    as_in_paper = ", as Meijer et al. found" if signs == {"title": -1, "abstract": 1} else ""
    return [
        Finding(
            claim=f"{capitalised(by_field(signs, verdicts))}{as_in_paper}.",
            evidence="TF-IDF counts a text's words, and an embedding averages their vectors. The "
            f"mean of 1 / rank for the best of each: {listed(evidence)}.",
        )
    ]


def _own(results: Results, rows: dict[str, list[Row]]) -> Iterator[Finding]:
    """The same question, put to the user's own article vectors."""
    verdicts = {1: "beats", -1: "loses to", 0: "does not clearly differ from"}
    for field, found in rows.items():
        for own in (row for row in found if row["model"].startswith("own-") and _tfidf(found)):
            name, tfidf, pairs = own["model"], _best(_tfidf(found)), len(_tfidf(found))
            lead = mrr_lead(results, name, tfidf["model"], field).best_of(pairs)
            evidence = (
                f"The mean of 1 / rank is {own['mrr']:.3f}, against {tfidf['mrr']:.3f} for "
                f"{tfidf['model']} ({difference(lead, pairs)})."
            )
            if lacking := results.facts[f"rank {name}"]["lacking"][field]:
                evidence += (
                    f" Counted as misses: {counted(lacking, 'test article')} with no vector."
                )
            yield Finding(
                claim=f"Your model {name} {verdicts[lead.sign]} TF-IDF on {field}s.",
                evidence=evidence,
            )


def _method(results: Results) -> list[Text]:
    split = results.facts["split"]
    held_out = how_held_out(results)
    texts = [
        Text(
            text=f"{split['journals']:,} journals have at least {split['min_articles']:,} "
            f"articles and take part. Each is represented by the mean of its training articles "
            f"({split['train']:,} in all). For each of {counted(split['test'], 'test article')}, "
            f"{held_out}, all journals are sorted by cosine similarity. A good model ranks the "
            "article's own journal near the top. This is the benchmark of the journal paper, which "
            "the foot of this page cites."
        )
    ]
    if split["test"] < _FEW_TEST_ARTICLES:
        warning = "With so few test articles, small differences between models mean little."
        texts.append(Text(text=warning, caution=True))
    if (words := results.facts.get("vectors", {}).get("words", math.inf)) < 2000:
        texts.append(
            Text(
                text=f"Only {words:,} words have vectors, so the models that limit the vocabulary "
                "change little, and embedding-1k-6k has few words or none."
            )
        )
    return texts


def _accuracy_table(results: Results, rows: dict[str, list[Row]]) -> Table:
    models: dict[str, Row] = {}
    chance: Row = {"model": "chance"}
    columns = [Column("model", "Model")]
    for field, found in rows.items():
        for metric, label, pattern, best in _METRICS:
            source = f"{field} {metric}"
            columns.append(Column(source, f"{field.title()} {label}", pattern, best))
            chance[source] = float(Ranks.of(results.outputs).chance[metric])
            for row in found:
                models.setdefault(row["model"], {"model": row["model"]})[source] = row[metric]
        for row in found:
            entry = models[row["model"]]
            entry["memory"] = entry.get("memory", 0) + row["memory_bytes"] / 1e6
    meanings = [f"{name} {text}" for name, text in _PAPERS_EMBEDDINGS.items() if name in models]
    return table(
        pl.DataFrame([*models.values(), chance]),
        [*columns, Column("memory", "Memory (MB)", ",.1f")],
        name="accuracy",
        title="Accuracy and memory of each model",
        caption="The journal paper's Table 3. Hit@k is the share of test articles whose journal "
        "is among the first k; MRR is the mean of 1 / rank. Memory is that of the test articles' "
        "features. tfidf-V-B hashes the V most frequent words into B buckets"
        + "".join(f"; {meaning}" for meaning in meanings)
        + ". metrics.csv adds each model's time.",
    )


def _rank_bars(results: Results, field: str, rows: list[Row]) -> Chart:
    rows = _tfidf(rows) + [row for row in rows if row["model"] in _PAPERS_EMBEDDINGS] or rows
    models = [row["model"] for row in rows]
    return Chart(
        name=f"ranks-{field}s",
        title=f"Rank of the right journal, from {field}s",
        caption=f"The journal paper's Figure {RANKED_FIELDS.index(field) + 1}. Shorter is "
        f"better; chance is {results.facts['metrics']['chance']['mean_rank']:,g}.",
        x=Axis(label="Rank"),
        series=[
            Series(name=name, mark="bars", x=[row[metric] for row in rows], y=models)
            for name, metric in (("Median", "median_rank"), ("Mean", "mean_rank"))
        ],
    )


def _cumulative_ranks(results: Results, field: str, rows: list[Row]) -> Chart:
    journals = Split.of(results.outputs).n_journals
    steps = np.unique(np.geomspace(1, journals, 90).round())
    shown = [row["model"] for row in rows if row["model"] in ("embedding", "embedding-tfidf")]
    if _tfidf(rows) or not shown:
        shown.insert(0, (_tfidf(rows) or rows)[-1]["model"])
    series = []
    for model in shown:
        ranks = np.sort(ranks_of(results, model, field).to_numpy())
        shares = np.searchsorted(ranks, steps, side="right") / len(ranks)
        # The two embeddings nearly coincide, and a solid line would hide the other.
        mark: Literal["dashes", "line"] = "dashes" if model == "embedding-tfidf" else "line"
        series.append(Series(name=model, mark=mark, x=steps, y=shares))
    series.append(Series(name="chance", mark="dashes", x=steps, y=steps / journals, colour=GREY))
    return Chart(
        name=f"cumulative-ranks-{field}s",
        title=f"Articles whose journal is within a rank, from {field}s",
        caption="The journal paper's Figure 3. Higher is better.",
        x=Axis(label="Rank", log=True),
        y=Axis(label="Test articles", percent=True),
        series=series,
        headline=field == "abstract",
    )
