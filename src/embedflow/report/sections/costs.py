"""What it costs to compare articles with each other: Table 4."""

import polars as pl

from embedflow.report.document import Column, Finding, Section, Text, table
from embedflow.report.results import Results

_NOTICEABLE = 1.25


def section(results: Results) -> Section | None:
    if "costs" not in results:
        return None
    is_embedding = pl.col("representation") == "embedding"
    seconds = pl.col("seconds", "seconds_pair_by_pair")
    costs = results.read("costs", "costs.parquet").with_columns(
        (seconds / seconds.filter(is_embedding).first().over("field")).name.suffix("_ratio"),
        milliseconds=pl.col("seconds") * 1000,
        megabytes=pl.col("memory_bytes") / 1e6,
    )
    sparse = costs.filter(representation="sparse TF-IDF").row(-1, named=True)
    ratio, looped = sparse["seconds_ratio"], sparse["seconds_pair_by_pair_ratio"]
    faster = (
        "embeddings than with sparse TF-IDF" if ratio > 1 else "sparse TF-IDF than with embeddings"
    )
    factor = max(ratio, 1 / ratio)
    finding = Finding(
        claim=f"Comparing {sparse['field']}s is {factor:.1f} times faster with {faster}."
        if factor >= _NOTICEABLE
        else f"Sparse TF-IDF and embeddings compare {sparse['field']}s about equally fast.",
        evidence=f"All pairs of {sparse['articles']:,} take {sparse['milliseconds']:,.2f} ms as "
        f"sparse TF-IDF and {sparse['milliseconds'] / ratio:,.2f} ms as embeddings. Meijer et al. "
        f"found a ratio of 184. In a Python loop, a pair at a time, it is {looped:,.0f}.",
    )
    method = Text(
        text="The dot products of all pairs of some random articles, as tfidf-10k-10k features "
        "and as mean embeddings. Each representation gets one library call that fills the same "
        "table of 32-bit floats, from features already in memory, on one thread. Times are the "
        "best of three, in processor time, on the machine that ran this stage."
    )
    timings = table(
        costs,
        [
            Column("field", "Field"),
            Column("representation", "Representation"),
            Column("megabytes", "Memory (MB)", ",.2f"),
            Column("milliseconds", "At once (ms)", ",.2f"),
            Column("seconds_ratio", "Ratio to embedding", ",.2f"),
            Column("seconds_pair_by_pair", "Pair by pair (s)", ",.2f"),
            Column("seconds_pair_by_pair_ratio", "Ratio, pair by pair", ",.1f"),
        ],
        name="pair-times",
        title="Time to multiply all pairs",
        caption="The journal paper's Table 4. The pair-by-pair times are scaled up from the pairs "
        "of 30 articles.",
    )
    return Section(name="costs", title="Costs", findings=[finding], blocks=[method, timings])
