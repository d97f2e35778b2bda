"""The journal paper's proposals for better content models, tried on this corpus."""

import polars as pl

from embedflow.intervals import Interval
from embedflow.journals.metrics import RANKED_FIELDS
from embedflow.phrases import listed
from embedflow.report.document import (
    Axis,
    Chart,
    Column,
    Finding,
    Guide,
    Part,
    Section,
    Series,
    Table,
    Text,
    joined,
    table,
)
from embedflow.report.results import Results, metric_rows, mrr_lead
from embedflow.report.wording import bounds, by_field, capitalised, difference, signed

_BASELINE = "embedding"
_VERDICTS = {
    1: "beat averaging",
    -1: "lose to averaging",
    0: "do not clearly differ from averaging",
}

Leads = dict[tuple[str, str], Interval]
"""The gain in MRR over the plain mean embedding, by model and field."""


def section(results: Results) -> Section | None:
    parts = {
        "rank paragraphs": _paragraphs,
        "rank citations": _citations,
        "rank cuts": _cutting,
        "text lengths": _lengths,
    }
    written = [part(results) for stage, part in parts.items() if stage in results]
    return joined("proposals", "Further content models", written)


def _leads(results: Results, models: list[str]) -> Leads:
    leads = {}
    for field in RANKED_FIELDS:
        present = {row["model"] for row in metric_rows(results, field)}
        for model in models:
            if {model, _BASELINE} <= present:
                leads[model, field] = mrr_lead(results, model, _BASELINE, field)
    return leads


def _lead_table(leads: Leads, name: str, title: str) -> Table:
    rows = [(*key, signed(lead.mean), bounds(lead)) for key, lead in leads.items()]
    return table(
        pl.DataFrame(rows, ["model", "field", "gain", "interval"], orient="row"),
        [
            Column("model", "Model"),
            Column("field", "Field"),
            Column("gain", "Gain in MRR", "s"),
            Column("interval", "95% paired interval", "s"),
        ],
        name=name,
        title=title,
        caption="Their own scores are in the table of content models.",
    )


def _judged(results: Results, model: str, subject: str, method: Text, name: str) -> Part:
    leads = _leads(results, [model])
    if not leads:
        return [method]
    verdict = by_field({field: lead.sign for (_, field), lead in leads.items()}, _VERDICTS)
    gains = [f"{difference(lead)}, on {field}s" for (_, field), lead in leads.items()]
    finding = Finding(
        claim=f"{subject} {verdict}.",
        evidence=f"They change the mean reciprocal rank by {'; '.join(gains)}.",
    )
    return [finding, method, _lead_table(leads, name, f"{subject} against the mean")]


def _paragraphs(results: Results) -> Part:
    method = Text(
        heading="Paragraph vectors",
        text="Doc2Vec learns a vector for each training title and abstract, instead of averaging "
        "word vectors. The vectors of the test articles are then inferred with the model held "
        "fixed. It is the model doc2vec in the table of content models.",
    )
    return _judged(results, "doc2vec", "Paragraph vectors", method, "paragraph-gains")


def _citations(results: Results) -> Part:
    facts = results.facts["rank citations"]
    method = Text(
        heading="A citation-aware embedding",
        text="A simplified linked document embedding: beside a text's mean word vector stands "
        f"one for the works that it cites. It uses {facts['works']:,} works that two or more "
        f"training articles cite, and {facts['linked']:.0%} of the test articles cite one of them. "
        "It is the model lde in the table of content models.",
    )
    return _judged(results, "lde", "Vectors that learn from citations", method, "citation-gains")


def _cutting(results: Results) -> Part:
    cuts = results.facts["rank cuts"]["cuts"]
    models = [cut["model"] for cut in cuts]
    leads = _leads(results, [*models, "embedding-centred"])
    fields = list(dict.fromkeys(field for _, field in leads))
    best = max(cuts, key=lambda cut: leads[cut["model"], fields[-1]].mean)
    gain, centring = (leads[model, fields[-1]] for model in (best["model"], "embedding-centred"))
    gain = gain.best_of(len(cuts))
    effect = {1: "helps", -1: "hurts", 0: "makes no clear difference"}[gain.sign]
    chart = Chart(
        name="cutting",
        title="Gain over the plain mean embedding",
        caption="Lines are 95% paired intervals.",
        x=Axis(label="Change in MRR"),
        series=[
            Series(
                name=f"{field.title()}s",
                mark="points",
                y=[model for model, of in leads if of == field],
                x=[lead.mean for (_, of), lead in leads.items() if of == field],
                low=[lead.low for (_, of), lead in leads.items() if of == field],
                high=[lead.high for (_, of), lead in leads.items() if of == field],
            )
            for field in fields
        ],
        guides=[Guide(axis="x", at=0, label="")],
    )
    return [
        Finding(
            claim=f"Cutting out the most generic words {effect} on {fields[-1]}s.",
            evidence=f"The best cut, of {best['share']:.0%} of all tokens, changes the mean "
            f"reciprocal rank by {difference(gain, len(cuts))}. Subtracting the centre from "
            f"every word changes it by {difference(centring)}.",
        ),
        Text(
            heading="Intelligent cutting",
            text="Generic words lie near the centre of the vector space, and pull long texts "
            "towards it. embedding-cut-N averages a text without the most central words, which "
            "make up N% of all tokens. embedding-centred keeps every word, less the centre.",
        ),
        chart,
        table(
            pl.DataFrame(cuts),
            [
                Column("model", "Model"),
                Column("words", "Words cut", ","),
                Column("examples", "The most frequent of those newly cut"),
            ],
            name="cut-words",
            title="What is cut",
        ),
    ]


def _lengths(results: Results) -> Part:
    curve = results.read("text lengths", "lengths.parquet")
    ahead, behind = curve.filter(pl.col("low") > 0), curve.filter(pl.col("high") < 0)
    # Where the curves cross within their noise, the point means nothing.
    crossover = results.facts["text lengths"]["crossover"] if len(ahead) and len(behind) else None
    caption = "Lengths are the mean number of tokens kept, stop words not counted."
    guides = [Guide(axis="x", at=crossover, label="")] if crossover else []
    tokens = Axis(label="Tokens in the text", log=True)
    scores = Chart(
        name="text-lengths",
        title="Accuracy by text length",
        caption=caption,
        x=tokens,
        y=Axis(label="MRR"),
        series=[
            Series(name=name, mark="line", x=curve["tokens"], y=curve[column])
            for name, column in (("tfidf-10k-10k", "tfidf_mrr"), (_BASELINE, "embedding_mrr"))
        ],
        guides=guides,
        headline=True,
    )
    lead = Series(
        name="TF-IDF's lead",
        mark="line",
        x=curve["tokens"],
        y=curve["tfidf_lead"],
        low=curve["low"],
        high=curve["high"],
    )
    leads = Chart(
        name="text-length-lead",
        title="TF-IDF's lead over embeddings",
        caption="With 95% paired intervals.",
        x=tokens,
        y=Axis(label="Difference in MRR"),
        series=[lead],
        guides=[Guide(axis="y", at=0, label=""), *guides],
    )
    method = Text(
        heading="The text length at which TF-IDF overtakes embeddings",
        text="The benchmark is repeated with every abstract, training and test alike, cut to its "
        "first tokens. The articles stay the same, so only their length differs.",
    )
    return [_length_finding(ahead, behind, crossover), method, scores, leads]


def _length_finding(ahead: pl.DataFrame, behind: pl.DataFrame, crossover: float | None) -> Finding:
    """From the lengths at which TF-IDF is clearly ahead, and clearly behind."""
    if crossover:
        claim = f"TF-IDF overtakes embeddings at about {crossover:.0f} tokens."
    elif len(ahead) and len(behind):
        claim = "TF-IDF does not stay ahead of embeddings as texts get longer."
    elif len(ahead):
        claim = "Embeddings do not clearly beat TF-IDF at any text length."
    elif len(behind):
        claim = "TF-IDF does not clearly beat embeddings at any text length."
    else:
        claim = "Neither TF-IDF nor embeddings clearly win at any text length."
    spans = [
        f"{leader} clearly ahead at {listed(f'{n:.0f}' for n in rows['tokens'])} tokens"
        for leader, rows in (("embeddings are", behind), ("TF-IDF is", ahead))
        if len(rows)
    ]
    evidence = "; ".join(spans) or "no 95% interval excludes zero"
    return Finding(claim=claim, evidence=f"{capitalised(evidence)}.")
