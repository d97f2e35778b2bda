"""Tokenizing, TF-IDF ranking and the map, beside scikit-learn."""

from collections.abc import Iterator

import numpy as np
import polars as pl
import scipy.sparse as sp
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.manifold import TSNE, trustworthiness
from sklearn.metrics.pairwise import cosine_similarity

from benchmarks.harness import Bench, Comparison, measure
from embedflow.text.corpus import TokenCorpus


def compare(bench: Bench) -> Iterator[Comparison]:
    yield _tokenizing(bench)
    yield _ranking(bench)
    yield _mapping(bench)


def _tokenizing(bench: Bench) -> Comparison:
    shards = [path for part in bench.run.parts("ingest") for path in part.folder.glob("part-*")]
    texts = pl.read_parquet(shards, columns=["title", "abstract"]).unpivot()["value"].drop_nulls()
    peer = measure(lambda: CountVectorizer(stop_words="english").fit_transform(texts).nnz)
    ours = bench.stage("tokenize", "vocabulary")
    return Comparison("tokenize", ours, "CountVectorizer", peer, "the peer does not stem")


def _ranking(bench: Bench) -> Comparison:
    run = bench.run
    corpus = TokenCorpus(run.artifact("vocabulary").folder)
    sides = pl.read_parquet(run.artifact("split").folder / "sides.parquet")
    articles, journal, test = (sides[name].to_numpy() for name in ("article", "journal", "test"))
    n_stems = len(corpus.vocabulary.stems)
    counts = [corpus.stems(f, articles).counts(n_stems)[:, :10_000] for f in ("title", "abstract")]

    def rank_both_fields() -> None:
        for field in counts:
            features = TfidfTransformer(norm=None).fit(field[~test]).transform(field)
            cells = np.ones((~test).sum(), np.float32), (journal[~test], range((~test).sum()))
            scores = cosine_similarity(features[test], sp.csr_array(cells) @ features[~test])
            (scores > scores[np.arange(len(scores)), journal[test], None]).sum(axis=1)

    ours, peer = bench.stage("rank tfidf-10k-10k"), measure(rank_both_fields)
    return Comparison("rank by TF-IDF", ours, "scikit-learn", peer, "the peer is given the counts")


def _mapping(bench: Bench) -> Comparison:
    ours = pl.read_parquet(bench.run.artifact("map").folder / "journal_map.parquet")
    centroids = np.load(bench.run.artifact("rank embeddings").folder / "centroids.npy")
    centroids = centroids[ours["candidate"]]
    tsne = TSNE(init="pca", perplexity=min(30, (len(ours) - 1) / 3), random_state=0)
    peer = measure(lambda: tsne.fit_transform(centroids))
    kept = [trustworthiness(centroids, places) for places in (ours["x", "y"], peer.result)]
    note = "trustworthiness {:.3f} against {:.3f}".format(*kept)
    return Comparison("map", bench.stage("map"), "scikit-learn's t-SNE", peer, note)
