"""Gather every model's ranks under the user's ids and names, and summarise them."""

from collections.abc import Iterator

import polars as pl

from embedflow.engine.stage import Job
from embedflow.errors import Unsuitable
from embedflow.journals.metrics import chance, summarise
from embedflow.journals.ranks import RANKER_PREFIX, Ranks, read_rankings
from embedflow.journals.split import Split
from embedflow.tables import ROW_GROUP


def build(job: Job) -> None:
    rankers = [job.artifact(name) for name in job.inputs if name.startswith(RANKER_PREFIX)]
    if not rankers:
        raise Unsuitable(next(iter(job.left_out.values()), "No content model is in this run."))
    split = Split.of(job)
    names, tested = split.journals()["journal"], split.test_ids()
    rows, seconds = [], []

    def as_named() -> Iterator[pl.DataFrame]:
        for ranking in (each for ranker in rankers for each in read_rankings(ranker)):
            for part in ranking.as_table().iter_slices(ROW_GROUP):
                ids = tested["id"].gather(tested["article"].search_sorted(part["article"]))
                journals = [names.gather(part[c]).alias(c) for c in ("journal", "best_journal")]
                yield part.with_columns(ids, *journals)
            name = {"model": ranking.model, "field": ranking.field}
            rows.append(name | summarise(ranking.ranks) | {"memory_bytes": ranking.memory_bytes})
            seconds.append(ranking.seconds)

    Ranks.write(as_named(), job.out)
    job.facts.update(rows=rows, chance=chance(len(names)))
    job.notes["seconds"] = seconds
