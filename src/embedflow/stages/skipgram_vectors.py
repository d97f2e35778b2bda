"""Train skip-gram vectors in synchronous rounds, with checkpoints."""

from embedflow.engine.stage import Job
from embedflow.stages.vectors import Training
from embedflow.wordvectors.skipgram.huffman import huffman_tree
from embedflow.wordvectors.skipgram.replicas import SkipGram
from embedflow.wordvectors.skipgram.rounds import train
from embedflow.wordvectors.training import automatic_partitions, rounds_of


def build(job: Job) -> None:
    settings = job.settings.vectors
    training = Training(job)
    partitions = training.setting("partitions", automatic_partitions(training.tokens))
    schedule = rounds_of(training.tokens, training.epochs, partitions, settings.learning_rate)
    tree = huffman_tree(training.counts)
    skipgram = SkipGram(training.shuffled_text(), tree, settings.window, settings.seed)
    matrix, job.notes["resumed_at_round"] = train(
        skipgram,
        training.counts,
        settings.dimensions,
        schedule,
        job.scratch,
        job.threads,
        job.workers.map if job.remote else None,
        job.advance,
    )
    job.facts.update(partitions=partitions, rounds=len(schedule))
    training.finish("numba", matrix)
