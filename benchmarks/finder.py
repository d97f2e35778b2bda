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

import numpy as np
import omikuji
import polars as pl
from scipy.sparse import csr_array, hstack, vstack
from sklearn.datasets import dump_svmlight_file
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from benchmarks.harness import Bench, Comparison, Measured, app_seconds, measure
from embedflow.arrays import blocks
from embedflow.citations.references import References
from embedflow.corpus.manuscripts import manuscript_table
from embedflow.engine.workers import usable_cores
from embedflow.finder.citing import CitedTerms
from embedflow.finder.finder import finder_of
from embedflow.finder.fit import Articles
from embedflow.finder.slices import Labelled
from embedflow.finder.terms import ALONE, Countable, Terms, fit_terms
from embedflow.journals.metrics import journal_hit_at_10, summarise
from embedflow.journals.ranking import rank_journals
from embedflow.journals.ranks import Ranks
from embedflow.journals.split import Split
from embedflow.stages.finder import labelled_of
from embedflow.text.corpus import TokenCorpus

Scoring = Callable[[csr_array], np.ndarray]
Reading = Callable[[np.ndarray], Countable]

_LIKE_FOR_LIKE = "Omikuji on the finder's terms"
_BATCH = 10_000


def compare(bench: Bench) -> Iterator[Comparison]:
    run, split, references = bench.run, Split.of(bench.run), References.of(bench.run)
    sides = split.sides().with_columns(year=0)
    train, test = (labelled_of(sides.filter(test=side)).insiders for side in (False, True))
    terms, every_term = _features(Articles(TokenCorpus.of(run), None).texts, train, test)
    stems = [normalize(side[:, terms.is_stem & (terms.tails == ALONE)]) for side in every_term]
    tree = _omikuji(bench.scratch / "omikuji.txt", split.n_journals)

    # LinearSVC's weights are dense: over word pairs they would take more than 10 GB.
    peers = {
        "Omikuji on stems": ("finder", tree, stems),
        _LIKE_FOR_LIKE: ("finder", tree, every_term),
        "LinearSVC on stems": ("finder", _linear_svc, stems),
    }
    if references.facts["articles"]:
        cited = _features(lambda some: CitedTerms(references.cited(some)), train, test)[1]
        for peer, (_, prepare, text) in list(peers.items()):
            both = [hstack(side, format="csr") for side in zip(text, cited, strict=True)]
            peers[f"{peer}, and references"] = "finder-references", prepare, both
    ours, ranking_seconds = bench.stage("finder trial", "rank finder"), {}
    for peer, (model, prepare, (known, unseen)) in peers.items():
        fit = measure(prepare(known, train.journal))
        rank = measure(partial(_rank, fit.result, unseen, test))
        theirs = Measured(fit.seconds + rank.seconds, fit.peak_mb)
        ranks = Ranks.of(run).of_model(model, "both").collect()
        qualities = f"{_quality(ranks)} against {_quality(rank.result)}"
        note = f"hit@1, hit@10, MRR, hit@10 by journal: {qualities}"
        yield Comparison(f"{model}: fit and rank", ours, peer, theirs, note)
        ranking_seconds[peer] = rank.seconds
    yield _answering(bench, len(test), ranking_seconds[_LIKE_FOR_LIKE])


def _answering(bench: Bench, n_ranked: int, peer_seconds: float) -> Comparison:
    texts = manuscript_table([bench.corpus], {}).select("title", "abstract").drop_nulls()
    texts = texts.sample(min(_BATCH, len(texts)), seed=0)
    finder, workspace = finder_of(bench.run), bench.run.layout.root
    title, abstract = texts.row(0)
    finder.recommend(title, abstract)
    batch = measure(lambda: sum(1 for _ in finder.recommend_all(texts)))

    command = [sys.executable, "-m", "embedflow", "recommend", "--workspace", str(workspace)]
    command += [f"--title={title}", f"--abstract={abstract}"]
    ask = partial(subprocess.run, command, check=True, capture_output=True)
    note = (
        f"{len(texts) / batch.seconds:,.0f} a second from raw text; one with evidence takes "
        f"{np.median(timeit.repeat(ask, number=1, repeat=5)):.2f} s from the command line, and "
        f"{1000 * app_seconds(workspace, texts):.0f} ms from the app (95th percentile)"
    )
    theirs = Measured(peer_seconds * len(texts) / n_ranked)
    return Comparison(f"recommend for {len(texts):,}", batch, _LIKE_FOR_LIKE, theirs, note)


def _features(read: Reading, train: Labelled, test: Labelled) -> tuple[Terms, list[csr_array]]:
    terms = fit_terms(read(train.articles[rows]) for rows in blocks(len(train)))

    def matrix(articles: np.ndarray) -> csr_array:
        offsets, columns, values = terms.weigh(read(articles))[0]
        shape = len(articles), len(terms.idf)
        return csr_array((values, columns, offsets.astype(np.int32)), shape)

    return terms, [
        vstack([matrix(side.articles[rows]) for rows in blocks(len(side))]).sorted_indices()
        for side in (train, test)
    ]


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
