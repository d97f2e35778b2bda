"""Train skip-gram vectors in synchronous rounds, with checkpoints."""

import time
from contextlib import closing
from pathlib import Path

import numpy as np

from embedflow.files import replaced
from embedflow.stages.job import Job
from embedflow.stages.vectors.rounds import Rounds, RoundsInMemory, RoundsOnDisk
from embedflow.stages.vectors.threads import Threads
from embedflow.stages.vectors.training import Training
from embedflow.wordvectors.huffman import Tree, huffman_tree
from embedflow.wordvectors.replicas import Lesson, blank_weights, expected_rows, first_weights
from embedflow.wordvectors.schedule import Slice, automatic_partitions, rounds_of

SECONDS_BETWEEN_CHECKPOINTS = 60
MOST_BYTES_OF_REPLICAS = 3 << 30
"""Beyond this, a round's replicas wait for the merge on disk."""


def build(job: Job) -> None:
    settings = job.settings.vectors
    training = Training(job)
    partitions = training.setting("partitions", automatic_partitions(training.tokens))
    schedule = rounds_of(training.tokens, training.epochs, partitions, settings.learning_rate)
    tree = huffman_tree(training.counts)
    lesson = Lesson(training.shuffled_text(), tree, settings.window, settings.seed)
    checkpoint = job.scratch / "checkpoint"
    done, weights = _starting_point(checkpoint, tree, settings.dimensions, settings.seed)
    job.notes["resumed_at_round"] = done

    with closing(Threads(job.threads, lambda: job.advance(done, len(schedule)))) as threads:
        rounds: Rounds
        if job.remote or not _fits_in_memory(training.counts, schedule[-1], weights):
            workers = job.workers if job.remote else threads
            rounds = RoundsOnDisk(lesson, weights, done, job.scratch, workers, threads.stop)
        else:
            rounds = RoundsInMemory(lesson, weights, threads)
        del weights
        saved = time.monotonic()
        for slices in schedule[done:]:
            rounds.run(slices)
            done += 1
            if time.monotonic() - saved >= SECONDS_BETWEEN_CHECKPOINTS:
                _save(checkpoint, done, rounds.weights())
                saved = time.monotonic()
            job.advance(done, len(schedule))
        weights = rounds.weights()
        del rounds
    job.facts.update(partitions=partitions, rounds=len(schedule))
    training.finish("numba", np.ascontiguousarray(weights[: tree.n_words, : settings.dimensions]))


def _fits_in_memory(counts: np.ndarray, slices: list[Slice], weights: np.ndarray) -> bool:
    rows = expected_rows(counts, slices[0].stop - slices[0].start)
    return len(slices) * rows * weights[0].nbytes <= MOST_BYTES_OF_REPLICAS


def _starting_point(path: Path, tree: Tree, dimensions: int, seed: int) -> tuple[int, np.ndarray]:
    """The rounds done, and the weights after them."""
    if path.exists():
        weights = blank_weights(len(tree.parents), dimensions)
        with path.open("rb") as file:
            done = int.from_bytes(file.read(8))
            if file.readinto(weights.data) == weights.nbytes:
                return done, weights
    return 0, first_weights(tree, dimensions, seed)


def _save(path: Path, done: int, weights: np.ndarray) -> None:
    with replaced(path) as temporary, temporary.open("wb") as file:
        file.write(done.to_bytes(8))
        file.write(weights.data)
