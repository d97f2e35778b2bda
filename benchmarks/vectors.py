"""The trainer beside gensim. `python -m benchmarks.vectors` times it on a large vocabulary."""

import argparse
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from gensim.models import KeyedVectors

from benchmarks.harness import Bench, Comparison, measure
from embedflow.engine.execution import run_in_process
from embedflow.engine.workers import usable_cores
from embedflow.parallel import Threads
from embedflow.settings.loading import load_settings
from embedflow.stages.gensim_vectors import untrained_model
from embedflow.stages.graph import new_request
from embedflow.store.runs import RunRecord
from embedflow.text.corpus import TokenCorpus
from embedflow.text.ragged import Ragged
from embedflow.wordvectors.pretrained import convert
from embedflow.wordvectors.similarity import default_pairs_path, read_pairs, score
from embedflow.wordvectors.skipgram.huffman import huffman_tree
from embedflow.wordvectors.skipgram.replicas import SkipGram, first_weights
from embedflow.wordvectors.skipgram.rounds import RoundsInMemory, RoundsOnDisk
from embedflow.wordvectors.table import WordVectors
from embedflow.wordvectors.training import (
    ShuffledText,
    Slice,
    article_blocks,
    automatic_partitions,
    rounds_of,
    shuffled_block,
)

_PAPERS_TOKENS = 5_600_000_000
_TOKENS_IN_AN_ARTICLE = 128


def compare(bench: Bench) -> Iterator[Comparison]:
    yield _training(bench)
    yield _reading(bench)


def _training(bench: Bench) -> Comparison:
    """The whole stage against gensim's training alone, on the same tokens and settings."""
    run, facts = bench.run, bench.run.facts["vectors"]
    corpus = TokenCorpus(run.artifact("vocabulary").folder)
    stems = corpus.vocabulary.stems.head(facts["words"])
    shuffle = partial(shuffled_block, corpus, len(stems), 0)
    text = ShuffledText.write(bench.scratch, map(shuffle, article_blocks(corpus.n_articles)))
    articles, spelled = text.stretch(0, 1, np.random.default_rng(0)), stems.to_numpy()
    path = bench.scratch / "corpus.txt"
    with path.open("w", encoding="utf-8") as file:
        file.writelines(" ".join(spelled[articles[row]]) + "\n" for row in range(len(articles)))

    counts = corpus.vocabulary.stem_counts[: len(stems)]
    settings = load_settings(overrides=bench.overrides).vectors
    model = untrained_model(stems, counts, settings, usable_cores(), subwords=False)
    amount = {"total_words": facts["tokens"], "epochs": facts["epochs"]}
    peer = measure(lambda: model.train(corpus_file=str(path), **amount))

    model.wv.save_word2vec_format(bench.scratch / "gensim.bin", binary=True)
    settings = load_settings(
        overrides=bench.overrides | {"vectors.file": bench.scratch / "gensim.bin"}
    )
    workspace = bench.scratch / "staged"
    theirs = run_in_process(
        new_request([bench.corpus], settings, ["journals"], workspace, promote=False)
    )
    ours = bench.stage("vectors")
    speeds = (facts["tokens"] * facts["epochs"] / each.seconds for each in (ours, peer))
    mrr, similarity = zip(_quality(bench, run), _quality(bench, theirs), strict=True)
    note = (
        "{:,.0f} against {:,.0f} tokens/s; abstract MRR {:.3f} against {:.3f}; "
        "word similarity {:.3f} against {:.3f}"
    ).format(*speeds, *mrr, *similarity)
    return Comparison("train vectors", ours, "gensim `corpus_file`", peer, note)


def _quality(bench: Bench, run: RunRecord) -> tuple[float, float]:
    """The mean embedding's MRR on abstracts, and the mean score of the word-similarity sets."""
    (row,) = (r for r in run.metrics if (r["model"], r["field"]) == ("embedding", "abstract"))
    paths = (bench.shared / "wordsim").glob("*.t??") if bench.shared else [default_pairs_path()]
    vectors = WordVectors.load(run.artifact("vectors").folder)
    scores = pl.Series([score(vectors, read_pairs(path)).spearman for path in paths], dtype=float)
    return row["mrr"], scores.mean() or np.nan


def _reading(bench: Bench) -> Comparison:
    path, n_words = bench.scratch / "vectors.vec", 50_000
    numbers = np.random.default_rng(0).normal(0, 0.1, (n_words, 300))
    words = pl.select(word=pl.format("word{}", pl.int_range(n_words)))
    table = words.hstack(pl.DataFrame(numbers))
    table.write_csv(path, separator=" ", include_header=False, float_precision=4)
    ours = measure(lambda: convert(path, bench.scratch / "matrix", lambda: None))
    peer = measure(lambda: KeyedVectors.load_word2vec_format(path, no_header=True))
    return Comparison("read a GloVe file", ours, "gensim", peer, f"{n_words:,} words")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.vectors", description=__doc__)
    parser.add_argument("--words", type=int, default=640_000)
    parser.add_argument("--rounds", type=int, default=16, help="timed, after one that is not")
    arguments = parser.parse_args()
    # Zipf's law in two regimes, as large corpora show it. Tokens are drawn independently, which
    # is harder on the caches than real text is.
    ranks = np.arange(1, arguments.words + 1)
    shares = 1 / ((ranks + 20) * (1 + ranks / 8000) ** 0.8)
    shares /= shares.sum()
    tree = huffman_tree(np.ceil(shares * _PAPERS_TOKENS))
    papers = rounds_of(_PAPERS_TOKENS, 1, automatic_partitions(_PAPERS_TOKENS), 0.025)
    articles = _PAPERS_TOKENS // len(papers) // len(papers[0]) // _TOKENS_IN_AN_ARTICLE
    cores, random = usable_cores(), np.random.default_rng(0)
    n_slices = (arguments.rounds + 1) * cores
    tokens = random.choice(len(shares), n_slices * articles * _TOKENS_IN_AN_ARTICLE, p=shares)
    cuts = np.linspace(0, 1, n_slices + 1)
    slices = [Slice(*divmod(n, cores), *cuts[n : n + 2], 0.025, 0.025) for n in range(n_slices)]
    timed_tokens = len(tokens) * arguments.rounds / (arguments.rounds + 1)

    with TemporaryDirectory() as name, Threads(cores, lambda: None) as threads:
        block = Ragged(tokens, np.arange(0, len(tokens) + 1, _TOKENS_IN_AN_ARTICLE))
        skipgram = SkipGram(ShuffledText.write(Path(name), [block]), tree, 5, 0)
        places = {
            "in memory": partial(RoundsInMemory, threads=threads),
            "through files": partial(
                RoundsOnDisk,
                first_round=0,
                folder=Path(name),
                map_=threads.map,
                stop=np.zeros(1, bool),
            ),
        }
        for place, start in places.items():
            rounds = start(skipgram, first_weights(tree, 300, 0))
            rounds.run(slices[:cores])
            busy = time.process_time()
            later = (slices[at : at + cores] for at in range(cores, n_slices, cores))
            took = measure(partial(list, map(rounds.run, later)))
            busy = time.process_time() - busy
            del rounds
            print(
                f"{arguments.words:,} words, {place}: {timed_tokens / took.seconds:,.0f} tokens/s "
                f"on {cores} cores, {timed_tokens / busy:,.0f} per CPU second, {took.peak_mb:,} MB"
            )


if __name__ == "__main__":
    main()
