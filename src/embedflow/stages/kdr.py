"""The KDR of every keyword list, source by source, and then each list's place among its peers."""

from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import polars as pl

from embedflow.corpus.articles import Selected
from embedflow.engine.stage import Job
from embedflow.keywords.corpus import KeywordCorpus
from embedflow.keywords.kdr import Measure, Scoring, kdr_sums, score_lists
from embedflow.keywords.lexicon import padded_vectors
from embedflow.keywords.rwmd_kernel import relaxed_sums
from embedflow.keywords.scores import KdrScores
from embedflow.text.tokenizer import TOKENIZER


def build_source(job: Job) -> None:
    corpus, settings, source = KeywordCorpus.of(job), job.settings.kdr, job.arguments["source"]
    measure = Measure(settings.distance, settings.cost, settings.side)
    rare_words = job.artifact("rare words").folder
    score = partial(_score_block, corpus, rare_words, measure, settings.against, source)
    present = corpus.pointers().filter(source=source).head(1).collect().height
    for number, scores in enumerate(job.map(score, corpus.blocks if present else [])):
        if scores is not None:
            scores.write_parquet(job.out / f"part-{number:05}.parquet", compression="lz4")


def _score_block(
    corpus: KeywordCorpus, rare_words: Path, measure: Measure, field: str, source: str, block: slice
) -> pl.DataFrame | None:
    pointers = corpus.pointers(block).filter(source=source).collect()
    if pointers.is_empty():
        return None
    numbers = pointers["article"].to_numpy()
    scores = score_lists(
        corpus.lists(pointers),
        corpus.tokens.words(field, numbers),
        replace(corpus.lexicon(rare_words), unit=padded_vectors(rare_words)),
        measure,
        relaxed_sums if measure.distance == "rwmd" else kdr_sums,
    )
    articles = corpus.selected.articles().select("id", "year", "journal")[block].collect()
    own = articles[numbers - block.start]
    return pl.DataFrame(
        [
            own["id"],
            pointers["source"].cast(pl.String).rename("keyword_source"),
            pointers["origin"].cast(pl.String),
            *scores,
            *own.drop("id"),
            pointers["article"],
        ]
    )


def build(job: Job) -> None:
    sources = sorted(name for name in job.inputs if name.startswith("kdr "))
    parts = [path for name in sources for path in sorted(job.artifact(name).folder.glob("part-*"))]
    kdr, names = job.settings.kdr, Selected.of(job).journals()["journal"]
    job.facts["statistics"] = KdrScores.write(parts, names, kdr.min_coverage, job.out, job.advance)
    measure = kdr.distance, kdr.cost, kdr.side, kdr.against
    scoring = Scoring(*measure, kdr.compose_rare_words, kdr.min_coverage, TOKENIZER)
    job.facts["scoring"] = asdict(scoring)
