import pickle

import numpy as np
import polars as pl
import pytest
from pydantic import ValidationError

from embedflow.engine.workers import InProcess
from embedflow.errors import Cancelled, InputError
from embedflow.parallel import Threads
from embedflow.settings.model import VectorSettings
from embedflow.text.ragged import Ragged
from embedflow.wordvectors import training
from embedflow.wordvectors.skipgram.rounds import RoundsInMemory, RoundsOnDisk
from embedflow.wordvectors.table import WordVectors
from embedflow.wordvectors.training import (
    automatic_min_count_and_epochs,
    automatic_partitions,
    rounds_of,
)


class Unreliable(InProcess):
    """Like an outside cluster that runs tasks twice, and in any order."""

    remote = True

    def map(self, function, items):
        copy = pickle.loads(pickle.dumps(function))
        results = [copy(item) for item in reversed(items)][::-1]
        copy(items[0])
        return iter(results)


def share_with_nearest_in_topic(vectors, topics):
    rows = vectors.rows(pl.Series([word for words in topics for word in words]))
    unit = vectors.matrix[rows] / np.linalg.norm(vectors.matrix[rows], axis=1, keepdims=True)
    nearest = (unit @ unit.T - 2 * np.eye(len(rows))).argmax(axis=1)
    return np.mean(nearest // 25 == np.arange(len(rows)) // 25)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"partitions": 1},
        {"partitions": 16},
        {"engine": "gensim"},
        {"engine": "gensim", "architecture": "cbow", "negative": 5, "epochs": 8},
        {"engine": "fasttext"},
    ],
    ids=str,
)
def test_every_engine_learns_the_topics(run_vectors, topics, settings):
    if "engine" in settings:
        pytest.importorskip("gensim")
    vectors = WordVectors.load(run_vectors(**settings).folder)
    assert share_with_nearest_in_topic(vectors, topics) > 0.95
    assert vectors.matrix.shape == (101, 20)
    assert vectors.rows(pl.Series(["cities", "city", "the", "unseen"])).tolist() == [0, 0, -1, -1]
    assert (vectors.subwords is not None) == (settings.get("engine") == "fasttext")


def test_the_same_bytes_on_any_threads_or_workers(run_vectors, monkeypatch):
    def digest(workspace, workers, **settings):
        artifact = run_vectors(workspace=workspace, workers=workers, partitions=3, **settings)
        return artifact.files["vectors.bin"]["digest"]

    expected = digest("one", InProcess(1))
    assert digest("four", InProcess(4)) == expected
    assert digest("one", InProcess(1), seed=1) != expected
    monkeypatch.setattr("embedflow.wordvectors.skipgram.rounds._BYTES_IN_A_PART", 10_000)
    assert digest("remote", Unreliable()) == expected
    monkeypatch.setattr("embedflow.wordvectors.skipgram.rounds.MOST_BYTES_OF_REPLICAS", 0)
    monkeypatch.delattr(RoundsInMemory, "run")
    assert digest("spilled", InProcess(2)) == expected


@pytest.mark.parametrize(
    ("rounds", "workers"), [(RoundsInMemory, InProcess()), (RoundsOnDisk, Unreliable())]
)
def test_a_stopped_training_resumes_with_the_same_result(run_vectors, monkeypatch, rounds, workers):
    whole, run_round = run_vectors(workspace="whole"), rounds.run

    def stop_in_round_five(self, slices):
        run_round(self, slices)
        if slices[0].round == 5:
            raise Cancelled

    with monkeypatch.context() as patch:
        patch.setattr("embedflow.wordvectors.skipgram.rounds.SECONDS_BETWEEN_CHECKPOINTS", 0)
        patch.setattr(rounds, "run", stop_in_round_five)
        with pytest.raises(Cancelled):
            run_vectors(workers=workers)
    resumed = run_vectors(workers=workers)
    assert resumed.notes["resumed_at_round"] == 5
    assert resumed.files == whole.files


def test_giving_up_tells_running_kernels_to_stop():
    def check():
        raise Cancelled

    def kernel(_):
        while not threads.stop[0]:
            pass

    with pytest.raises(Cancelled), Threads(2, check) as threads:
        list(threads.map(kernel, range(100)))
    assert threads.stop[0]


@pytest.mark.needs("gensim")
def test_gensim_reads_the_result_file(run_vectors):
    from gensim.models import KeyedVectors

    folder = run_vectors().folder
    theirs = KeyedVectors.load_word2vec_format(folder / "vectors.bin", binary=True)
    ours = WordVectors.load(folder)
    assert theirs.index_to_key == ours.words.to_list()
    assert np.array_equal(theirs.vectors, ours.matrix)


def test_only_automatic_settings_are_reported_as_chosen(run_vectors):
    assert run_vectors(partitions=2, epochs="auto").facts["chosen"] == {
        "vectors.min_count": 2,
        "vectors.epochs": 20,
    }


def test_a_minimum_count_keeps_the_frequent_stems(run_vectors):
    everything, frequent = run_vectors(), run_vectors(min_count=100)
    words = WordVectors.load(frequent.folder).words
    assert words.equals(WordVectors.load(everything.folder).words.head(len(words)))
    assert frequent.facts["coverage"] < everything.facts["coverage"] == 1
    with pytest.raises(InputError, match="Fewer than two words occur 9999 times"):
        run_vectors(min_count=9999)


def test_a_training_that_diverges_is_refused(run_vectors):
    with pytest.raises(InputError, match="diverged"):
        run_vectors(learning_rate=1, window=30)


def test_long_texts_are_cut_without_losing_a_token(run_vectors, monkeypatch):
    write, blocks = training.ShuffledText.write, []

    def watched(folder, given):
        blocks.extend(given)
        return write(folder, blocks)

    monkeypatch.setattr(training, "LONGEST_PIECE", 16)
    monkeypatch.setattr(training.ShuffledText, "write", watched)
    tokens = run_vectors().facts["tokens"]
    assert blocks[0].lengths.tolist() == [16, 16, 6] * 240
    assert len(blocks[0].values) == tokens


@pytest.mark.parametrize(("epochs", "partitions"), [(1, 1), (3, 7), (200, 2)])
def test_each_epoch_reads_each_article_once(tmp_path, epochs, partitions):
    sizes = [(0, 500), (500, 500), (500, 1003)]
    blocks = [Ragged(np.arange(*ends), np.arange(ends[1] - ends[0] + 1)) for ends in sizes]
    text, random = training.ShuffledText.write(tmp_path, blocks), np.random.default_rng(0)
    slices = [each for round_ in rounds_of(1003, epochs, partitions, 0.025) for each in round_]
    read = [text.stretch(each.start, each.stop, random).values for each in slices]
    assert np.bincount(np.concatenate(read)).tolist() == [epochs] * 1003
    assert 0.3 < np.mean(read[-1] < 500) < 0.7
    assert (slices[0].first_rate, slices[-1].last_rate) == (0.025, 0.0001)


def test_automatic_settings_move_in_steps_to_the_papers():
    sizes = [0, 100_000, 500_000, 2_000_000, 9_999_999, 10_000_000, 5_600_000_000]
    min_counts, epochs = zip(*map(automatic_min_count_and_epochs, sizes), strict=True)
    assert min_counts == (2, 2, 3, 5, 10, 25, 25)
    assert epochs == (20, 20, 10, 5, 3, 1, 1)
    partitions = [automatic_partitions(size) for size in sizes]
    assert partitions == sorted(partitions)
    assert partitions[0] < partitions[-1]


@pytest.mark.parametrize(
    "settings", [{"negative": 5}, {"architecture": "cbow"}, {"file": "a", "run": "b"}]
)
def test_settings_that_conflict_are_refused(settings):
    with pytest.raises(ValidationError, match="vectors"):
        VectorSettings(**settings)
