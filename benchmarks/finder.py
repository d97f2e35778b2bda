"""The finder against LinearSVC and Omikuji, on the run's own split.

The peers are given their features ready-made, and are timed for fitting and ranking alone.
"""

import os
import subprocess
import sys
import timeit
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import httpx
import numpy as np
import omikuji
import polars as pl
from scipy.sparse import csr_array, vstack
from sklearn.datasets import dump_svmlight_file
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from benchmarks.harness import Bench, Comparison, Measured, measure
from embedflow.arrays import blocks
from embedflow.corpus.manuscripts import read_manuscripts
from embedflow.engine.workers import usable_cores
from embedflow.finder.finder import finder_of
from embedflow.finder.fit import Labelled, Trainer
from embedflow.finder.terms import ALONE, Terms, fit_terms
from embedflow.journals.metrics import journal_hit_at_10, summarise
from embedflow.journals.ranking import rank_journals
from embedflow.settings.model import FinderSettings
from embedflow.stages.finder import labelled_of, sides_of, trainer_on
from embedflow.text.corpus import TokenCorpus

Scoring = Callable[[csr_array], np.ndarray]

_LIKE_FOR_LIKE = "Omikuji on the finder's terms"
_COMMAND = [sys.executable, "-m", "embedflow"]
_BATCH = 10_000
_ONE_BY_ONE = 200


def compare(bench: Bench) -> Iterator[Comparison]:
    run, split = bench.run, bench.run.artifact("split")
    corpus = TokenCorpus(run.artifact("vocabulary").folder)
    settings = FinderSettings(**run.settings["finder"])
    trainer = trainer_on(corpus, split.facts["journals"], settings)
    sides = sides_of(split)
    train = labelled_of(sides.filter(~pl.col("test"))).insiders
    test = labelled_of(sides.filter("test")).insiders

    ours = bench.stage("finder trial", "rank finder")
    ranks = pl.read_parquet(run.artifact("rank finder").folder / "ranks.parquet")
    terms = fit_terms(trainer.read(train.articles[rows]) for rows in blocks(len(train)))
    every_term = [_matrix(trainer, terms, side) for side in (train, test)]
    stems = [normalize(side[:, terms.is_stem & (terms.tails == ALONE)]) for side in every_term]
    data = bench.scratch / "omikuji.txt"

    # LinearSVC's weights are dense: over word pairs they would take more than 10 GB.
    peers = {
        "Omikuji on stems": (_omikuji(data, trainer.n_journals), stems),
        _LIKE_FOR_LIKE: (_omikuji(data, trainer.n_journals), every_term),
        "LinearSVC on stems": (_linear_svc, stems),
    }
    ranking_seconds = {}
    for peer, (prepare, (known, unseen)) in peers.items():
        fit = measure(prepare(known, train.journal))
        rank = measure(partial(_rank, fit.result, unseen, test))
        theirs = Measured(fit.seconds + rank.seconds, fit.peak_mb)
        qualities = f"{_quality(ranks)} against {_quality(rank.result)}"
        note = f"hit@1, hit@10, MRR, hit@10 by journal: {qualities}"
        yield Comparison("finder: fit and rank", ours, peer, theirs, note)
        ranking_seconds[peer] = rank.seconds
    whole = bench.stage("rank finder", "finder")
    yield Comparison("finder: test, refit and index", whole, peer, theirs, "the peer fits once")
    yield _answering(bench, len(test), ranking_seconds[_LIKE_FOR_LIKE])


def _answering(bench: Bench, n_ranked: int, peer_seconds: float) -> Comparison:
    texts = read_manuscripts([bench.corpus])[0].select("title", "abstract")
    texts = texts.sample(min(_BATCH, len(texts)), seed=0)
    finder, workspace = finder_of(bench.run), bench.run.layout.root
    questions = [
        {k: text or "" for k, text in row.items()} for row in texts.head(_ONE_BY_ONE).to_dicts()
    ]
    finder.recommend(**questions[0])
    batch = measure(lambda: sum(1 for _ in finder.recommend_all(texts)))

    command = [*_COMMAND, "recommend", "--workspace", str(workspace)]
    command += [f"--{field}={text}" for field, text in questions[0].items()]
    ask = partial(subprocess.run, command, check=True, capture_output=True)
    note = (
        f"{len(texts) / batch.seconds:,.0f} a second from raw text; one with evidence takes "
        f"{np.median(timeit.repeat(ask, number=1, repeat=5)):.2f} s from the command line, and "
        f"{1000 * _app_seconds(workspace, questions):.0f} ms from the app (95th percentile)"
    )
    theirs = Measured(peer_seconds * len(texts) / n_ranked)
    return Comparison(f"recommend for {len(texts):,}", batch, _LIKE_FOR_LIKE, theirs, note)


def _app_seconds(workspace: Path, questions: list[dict[str, str]]) -> float:
    command = [*_COMMAND, "app", "--port=0", "--workspace", str(workspace)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as app:
        try:
            (url,) = (word for word in app.stdout.readline().split() if "://" in word)
            with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
                answers = [client.post("/api/recommend", json=each) for each in questions]
        finally:
            app.terminate()
    return float(np.quantile([a.raise_for_status().elapsed.total_seconds() for a in answers], 0.95))


def _matrix(trainer: Trainer, terms: Terms, side: Labelled) -> csr_array:
    weighed = (terms.weigh(trainer.read(side.articles[rows]))[0] for rows in blocks(len(side)))
    parts = [
        csr_array((values, columns, offsets.astype(np.int32)), (len(offsets) - 1, len(terms.idf)))
        for offsets, columns, values in weighed
    ]
    return vstack(parts, format="csr").sorted_indices()


def _rank(score: Scoring, features: csr_array, test: Labelled) -> pl.DataFrame:
    known = np.diff(features.indptr) > 0
    return pl.concat(
        rank_journals(score(features[rows]), test.journal[rows], known[rows])
        for rows in blocks(len(test))
    )


def _linear_svc(features: csr_array, journal: np.ndarray) -> Callable[[], Scoring]:
    return lambda: LinearSVC(random_state=0).fit(features, journal).decision_function


def _omikuji(
    path: Path, n_journals: int
) -> Callable[[csr_array, np.ndarray], Callable[[], Scoring]]:
    def prepare(features: csr_array, journal: np.ndarray) -> Callable[[], Scoring]:
        with path.open("wb") as file:
            file.write(f"{len(journal)} {features.shape[1]} {n_journals}\n".encode())
            dump_svmlight_file(features, journal, file)
        return fit

    def fit() -> Scoring:
        with _silenced(1), _silenced(2):
            model = omikuji.Model.train_on_data(str(path), n_threads=usable_cores())
        return partial(score, model)

    def score(model: omikuji.Model, features: csr_array) -> np.ndarray:
        scores = np.zeros((features.shape[0], n_journals), np.float32)
        for row, cells in enumerate(map(slice, features.indptr, features.indptr[1:])):
            pairs = zip(
                features.indices[cells].tolist(), features.data[cells].tolist(), strict=True
            )
            found = dict(model.predict(list(pairs), top_k=n_journals))
            scores[row, list(found)] = list(found.values())
        return scores

    return prepare


@contextmanager
def _silenced(descriptor: int) -> Iterator[None]:
    """Omikuji writes its log and progress bars past Python's streams, into the table."""
    with os.fdopen(os.dup(descriptor), "wb") as kept, Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), descriptor)
        try:
            yield
        finally:
            os.dup2(kept.fileno(), descriptor)


def _quality(ranks: pl.DataFrame) -> str:
    figures = summarise(ranks)
    values = (figures["hit_at_1"], figures["hit_at_10"], figures["mrr"], journal_hit_at_10(ranks))
    return ", ".join(f"{value:.3f}" for value in values)
