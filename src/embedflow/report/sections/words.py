"""The corpus's words: how frequent they are, how good their vectors, and which belong together."""

from embedflow.phrases import listed
from embedflow.report.document import (
    GREY,
    Axis,
    Chart,
    Column,
    Finding,
    Part,
    Section,
    Series,
    Text,
    joined,
    table,
)
from embedflow.report.results import Results

_STRAIGHT = 0.9  # the R² from which a curve counts as a line


def section(results: Results) -> Section | None:
    parts = {"frequencies": _frequencies, "word similarity": _similarity, "word pairs": _pairs}
    return joined("words", "Words", [part(results) for s, part in parts.items() if s in results])


def _frequencies(results: Results) -> Part:
    law, counts = results.facts["frequencies"], results.read("frequencies", "frequencies.parquet")
    is_pareto = law["r_squared"] >= _STRAIGHT and law["top_fifth_share"] >= 0.75
    return [
        Finding(
            claim=f"Word frequencies are {'' if is_pareto else 'not '}Pareto-like.",
            evidence=f"The most frequent fifth of the stems make up {law['top_fifth_share']:.0%} "
            f"of all tokens. A power law with exponent {law['exponent']:.2f} fits with "
            f"R² = {law['r_squared']:.2f}.",
        ),
        Text(
            heading="Token frequencies",
            text="In ordinary English a few words make up most of the text, and counts fall "
            f"along a nearly straight line on logarithmic axes. Pareto-like here means an R² of "
            f"{_STRAIGHT} or more, with three quarters of the tokens in the top fifth of the "
            "stems. Stop words are not counted, which flattens the start of the curve.",
        ),
        Chart(
            name="token-frequencies",
            title="How often each stem occurs",
            x=Axis(label="Frequency rank", log=True),
            y=Axis(label="Occurrences", log=True),
            series=[
                Series(
                    name="Corpus",
                    mark="line",
                    x=counts["rank"],
                    y=counts["count"],
                    hover=counts["word"],
                ),
                Series(
                    name="Power law",
                    mark="dashes",
                    x=counts["rank"],
                    y=counts["fitted"],
                    colour=GREY,
                ),
            ],
            headline=True,
        ),
    ]


def _similarity(results: Results) -> Part:
    sets = results.read("word similarity", "similarity.parquet")
    scored = sets.drop_nulls("spearman")
    each = [
        f"{row['spearman']:.2f} on {row['set']} ({row['covered']:,} of {row['pairs']:,} pairs)"
        for row in scored.iter_rows(named=True)
    ]
    if each:
        mean = scored["spearman"].to_numpy().mean()
        finding = Finding(
            claim=f"The word vectors correlate {mean:.2f} with people's ratings of word pairs.",
            evidence=f"Spearman's correlation is {listed(each)}. Meijer et al.'s average is 0.51.",
        )
    else:
        finding = Finding(
            claim="Too few rated word pairs occur in this corpus to score its vectors.",
            evidence=f"{sets['covered'].sum():,} of {sets['pairs'].sum():,} pairs have vectors.",
        )
    return [
        finding,
        Text(
            heading="Word similarity",
            text="People rated how related the words of each pair are. Good vectors put the pairs "
            "in the same order. These are everyday words, so a small or narrow corpus covers few "
            "of them, and its score says little.",
        ),
        table(
            sets,
            [
                Column("set", "Set"),
                Column("pairs", "Pairs", ","),
                Column("covered", "With both vectors", ","),
                Column("coverage", "Share covered", ".0%"),
                Column("spearman", "Spearman's correlation", ".3f"),
            ],
            name="word-similarity",
            title="Agreement with rated word pairs",
        ),
    ]


def _pairs(results: Results) -> Part:
    return [
        Text(
            heading="Related word pairs",
            text=f"Among the {results.facts['word pairs']['words']:,} most frequent words that "
            "are not rare in titles, these are each other's nearest neighbours. Spellings of one "
            "word are left out. The pairs come from the vectors, so people must check them before "
            "they can serve to test other vectors.",
        ),
        table(
            results.read("word pairs", "pairs.parquet"),
            [
                Column("first", "Word"),
                Column("second", "Related word"),
                Column("cosine", "Cosine", ".2f"),
            ],
            name="word-pairs",
            title="The domain's word pairs",
        ),
    ]
