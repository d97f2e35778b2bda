"""Score the word vectors against people's ratings of word pairs."""

import polars as pl

from embedflow.engine.stage import Job
from embedflow.optional import is_installed
from embedflow.spreadsheet import write_csv
from embedflow.wordvectors.similarity import default_pairs_path, pair_cosines, read_pairs, score
from embedflow.wordvectors.table import WordVectors


def build(job: Job) -> None:
    vectors = WordVectors.load(job.artifact("vectors").folder)
    rows, cosines = [], []
    shipped = {"WordSim-353": default_pairs_path()} if is_installed("gensim") else {}
    for name, path in (shipped | dict(job.files)).items():
        pairs = read_pairs(path)
        scored = score(vectors, pairs)
        cosines.append(
            pairs.with_row_index("pair")
            .with_columns(set=pl.lit(name), cosine=pair_cosines(vectors, pairs))
            .drop_nans("cosine")
        )
        rows.append((name, scored.pairs, scored.covered, scored.coverage, scored.spearman))
    schema = {"set": str, "pairs": int, "covered": int, "coverage": float, "spearman": float}
    table = pl.DataFrame(rows, schema, orient="row")
    table.write_parquet(job.out / "similarity.parquet")
    pl.concat(cosines).write_parquet(job.out / "cosines.parquet")
    write_csv(table, job.out / "word_similarity.csv")
