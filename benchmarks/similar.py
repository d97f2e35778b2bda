"""How often `similar` finds what an article cites, beside BM25; and how quickly.

    python -m benchmarks.similar CORPUS SCRATCH [--queries N]

The queries are articles that cite three or more others of the corpus. Both methods search all
other articles by the same stems of title and abstract, and neither sees a reference.
"""

import time
from argparse import ArgumentParser
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl

from embedflow.articles.search import STAGE, search_of
from embedflow.citations.cited import UNMATCHED
from embedflow.citations.references import References
from embedflow.corpus.articles import ShardTexts
from embedflow.engine.execution import run_in_process
from embedflow.intervals import mean_interval
from embedflow.stages.graph import new_request

TOP, LEAST_CITED, TIMED = 10, 3, 50


def queries_of(run, n_articles, most):
    """Each one's number, and those of the articles that it cites."""
    cited = References.of(run).cited(np.arange(n_articles))
    cited = cited.where(cited.article != UNMATCHED)
    citing = np.random.default_rng(0).permutation(np.flatnonzero(cited.lengths >= LEAST_CITED))
    return {a: set(cited.article[cited.offsets[a] : cited.offsets[a + 1]]) for a in citing[:most]}


def bm25(corpus, k1, b):
    """Lucene's formula. A query's stem counts as often as it occurs."""
    every, n_stems = np.arange(corpus.n_articles), len(corpus.vocabulary.stem_counts)
    title, abstract = (corpus.stems(name, every).counts(n_stems) for name in ("title", "abstract"))
    counts = title + abstract
    lengths, frequency = counts.sum(axis=1), np.bincount(counts.indices, minlength=n_stems)
    idf = np.log(1 + (len(every) - frequency + 0.5) / (frequency + 0.5))
    norms = np.repeat(k1 * (1 - b + b * lengths / lengths.mean()), np.diff(counts.indptr))
    weights = counts.copy()
    weights.data = idf[counts.indices] * counts.data / (counts.data + norms)
    postings = weights.T.tocsr()

    def nearest(article):
        scores = (counts[[article]] @ postings).toarray()[0]
        scores[article] = -1
        best = np.argpartition(-scores, TOP)[:TOP]
        return best[np.argsort(-scores[best])]

    return nearest


def hits_of(nearest, queries):
    """Queries × places: whether the article there is cited."""
    found = ([each in cited for each in nearest(article)] for article, cited in queries.items())
    return np.array([[*own, *[False] * (TOP - len(own))] for own in found])


def seconds_for_a_text(run, search, articles):
    texts = ShardTexts.of(run)
    pairs = [
        *zip(
            *(search.selected.texts(f, articles, texts) for f in ("title", "abstract")), strict=True
        )
    ]
    search.similar(*pairs[0])
    started = time.process_time()
    for pair in pairs:
        search.similar(*pair)
    return (time.process_time() - started) / len(pairs)


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--queries", type=int, default=1_000, help="the most to ask")
    given = parser.parse_args()
    until = [STAGE, "references"]
    run = run_in_process(
        new_request([given.corpus], only=["finder"], workspace=given.scratch, until=until)
    )
    search = search_of(run)
    n_articles = search.corpus.n_articles
    seconds = seconds_for_a_text(run, search, np.arange(min(TIMED, n_articles)))
    print(f"{n_articles:,} articles: {seconds:.3f} CPU seconds for a text.")
    if not (queries := queries_of(run, n_articles, given.queries)):
        return

    n_cited = np.array([len(cited) for cited in queries.values()])
    hits = {"embedflow": hits_of(lambda article: search.nearest_to(article, TOP)[0], queries)}
    for k1, b in product((1.2, 3.0), (0.75, 1.0)):
        hits[f"BM25, k1={k1}, b={b}"] = hits_of(bm25(search.corpus, k1, b), queries)
    recalls = {name: own.sum(axis=1) / n_cited for name, own in hits.items()}
    rows = []
    for name, own in hits.items():
        lead = mean_interval(recalls["embedflow"] - recalls[name])
        figures = {"recall@10": recalls[name].mean(), "any in 10": own.any(axis=1).mean()}
        rows.append({"method": name, **figures, "lead": lead.mean, "±": lead.high - lead.mean})
    print(f"{len(queries):,} queries.")
    with pl.Config(float_precision=3):
        print(pl.DataFrame(rows))


if __name__ == "__main__":
    main()
