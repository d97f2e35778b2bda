import gzip
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from embedflow.errors import InputError
from embedflow.settings.model import Settings
from embedflow.stages.graph import graph
from embedflow.store.workspace import Workspace
from embedflow.text.vocabulary import positions_in
from embedflow.wordvectors import formats
from embedflow.wordvectors.pretrained import convert
from embedflow.wordvectors.table import WordVectors

WORDS = ["cities", "running", "2020", "studies"]
MATRIX = np.float32([[1, -2.5, 0.125], [4e-5, 5, 6], [7, 8, 9], [0.5, 0, -1]])
GLOVE = b"cities 1 -2.5 0.125\nrunning 4e-05 5 6\n2020 7 8 9\nstudies 0.5 0 -1\n"
ROWS = [word.encode() + b" " + row.tobytes() for word, row in zip(WORDS, MATRIX, strict=True)]
BINARY = b"4 3\n" + b"".join(ROWS)
LAYOUTS = {
    "glove": GLOVE,
    "glove from Windows": b"\xef\xbb\xbf" + GLOVE.replace(b"\n", b"\r\n") + b"\r\n",
    "glove with a phrase": GLOVE + b". . . 1 2 3",
    "tabs": GLOVE.replace(b" ", b"\t"),
    "text": b"4 3\n" + GLOVE,
    "vec": b"4 3\n" + GLOVE.replace(b"\n", b" \n"),
    "binary": BINARY,
    "binary in lines": b"4 3\n" + b"\n".join(ROWS) + b"\n",
    "gzipped binary": gzip.compress(BINARY),
    "gzipped glove": gzip.compress(GLOVE),
}


def datapath(name):
    return pytest.importorskip("gensim.test.utils").datapath(name)


def load_facebook_vectors(path):
    return pytest.importorskip("gensim.models.fasttext").load_facebook_vectors(path)


@pytest.fixture
def converted(tmp_path):
    def read(content):
        (tmp_path / "vectors").write_bytes(content)
        return convert(tmp_path / "vectors", tmp_path / "matrix", lambda: None)

    return read


@pytest.mark.parametrize("floats_in_a_batch", [23, 1 << 20])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_table(converted, monkeypatch, layout, floats_in_a_batch):
    monkeypatch.setattr(formats, "_FLOATS_IN_A_BATCH", floats_in_a_batch)
    table = converted(LAYOUTS[layout])
    assert table.words.to_list() == WORDS
    assert np.array_equal(table.matrix, MATRIX)
    assert not table.stemmed


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is not word2vec"),
        (b"title,abstract\nOne,Two\n", "is not word2vec"),
        (b"\x80\x04\x95 a pickle", "is not word2vec"),
        (b"PK\x03\x04", "Unpack it"),
        (BINARY[:-3], "cut short"),
        (gzip.compress(GLOVE)[:-12], "ended before"),
        (b"5 3\n" + GLOVE, "promises 5 words, but it holds 4"),
        (GLOVE + b"short 1 2", "'short' has fewer than 3 numbers"),
        (GLOVE + b"long 1 2 3 4", "'long' has more than 3 numbers"),
        (GLOVE + b"odd 1 two 3", "'odd' is not all numbers"),
        (GLOVE + b"odd 1 nan 3", "'odd' is not all numbers"),
        (b"1 99999999\n", "the limit is 4,096"),
        (b"0 3\n", "holds no word"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_the_cause(converted, content, cause):
    with pytest.raises(InputError, match=cause):
        converted(content)


def test_a_cut_fasttext_model_is_refused(converted):
    with pytest.raises(InputError, match="cut short"):
        converted(Path(datapath("lee_fasttext_new.bin")).read_bytes()[:5000])


def test_words_are_spelled_as_the_tokenizer_spells_them(converted):
    spellings = ["the", "it", "cat's", "</s>", "DNA", "dna", "Café", "IT", "New_York", "β", "cats"]
    lines = [f"{word} {number + 1} 1" for number, word in enumerate(spellings)]
    table = converted("\n".join([*lines, "blank 0 0", "well-being 1 1"]).encode())
    assert dict(zip(table.words, table.matrix[:, 0], strict=True)) == {
        "dna": 5,
        "cafe": 7,
        "IT": 8,
        "beta": 10,
        "cats": 11,
    }


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("test_glove.txt", {"no_header": True}),
        ("lee_fasttext.vec", {}),
        ("euclidean_vectors.bin", {"binary": True}),
    ],
)
def test_real_files_read_as_gensim_reads_them(name, options):
    peer = pytest.importorskip("gensim.models").KeyedVectors
    theirs = peer.load_word2vec_format(datapath(name), **options)
    with formats.opened(Path(datapath(name))) as file:
        ((words, matrix),) = formats.read_batches(file)
    assert words == theirs.index_to_key
    np.testing.assert_allclose(matrix, theirs.vectors, rtol=1e-6)


def test_a_fasttext_model_gives_vectors_to_unseen_words(converted, tmp_path):
    theirs = load_facebook_vectors(datapath("lee_fasttext_new.bin"))
    converted(Path(datapath("lee_fasttext_new.bin")).read_bytes()).save(tmp_path)
    ours, unseen = WordVectors.load(tmp_path), ["unseenword", "кошка"]
    row, *others = ours.rows(pl.Series(["people", "the", *unseen]))
    assert others == [-1, -1, -1]
    vectors = [ours.matrix[row], *map(ours.subwords.vector, unseen)]
    np.testing.assert_allclose(vectors, theirs[["people", *unseen]], atol=1e-6)


@pytest.fixture
def pretrained(topics, tmp_path):
    words = ["absent", "running", "city", "cities", *reversed(np.ravel(topics))]
    path = tmp_path / "glove.txt"
    path.write_text("".join(f"{word} {number} 1\n" for number, word in enumerate(words)))
    return path


def test_pretrained_words_are_unstemmed_and_ordered_by_the_corpus(
    run_vectors, pretrained, topical_corpus, tmp_path
):
    artifact = run_vectors(file=pretrained, name="words")
    vectors = WordVectors.load(artifact.folder)
    rows = vectors.rows(pl.Series(["city", "cities", "absent"]))
    assert vectors.matrix[rows[:2], 0].tolist() == [2, 3]
    assert rows[2] == -1
    corpus = pl.read_parquet(topical_corpus)
    counts = Counter(" ".join([*corpus["title"], *corpus["abstract"]]).split())
    assert vectors.words.to_list() == sorted(vectors.words, key=counts.get, reverse=True)
    assert artifact.facts["coverage"] == 1
    whole = Workspace(tmp_path / "ws").runs.open("words").artifact(artifact.facts["pretrained"])
    table = WordVectors.load(whole.folder)
    assert table.matrix[table.rows(pl.Series(["running"]))].tolist() == [[1, 1]]


def test_a_result_file_is_recognised_as_stemmed(run_vectors, demo_corpus):
    trained = run_vectors(corpus=demo_corpus, epochs=1)
    again = run_vectors(corpus=demo_corpus, file=trained.folder / "vectors.bin")
    assert again.facts["stemmed"]
    for name in ("vectors.bin", "row_of_word.npy"):
        assert again.files[name] == trained.files[name]


def test_vectors_that_cover_little_are_refused(run_vectors, tmp_path):
    (tmp_path / "german.txt").write_text("stadt 1 2\nhaus 3 4\ncity 5 6\n")
    with pytest.raises(InputError, match=r"vectors.file cover 3%.*stadt, haus.*but lack .0x"):
        run_vectors(file=tmp_path / "german.txt")


@pytest.mark.parametrize(
    ("stage", "key"), [("vectors", "run"), ("keyword vectors", "run_for_keywords")]
)
def test_pinned_vectors_stay_the_same_on_another_corpus(
    run_vectors, topical_corpus, tmp_path, stage, key
):
    first = WordVectors.load(run_vectors(name="first").folder)
    later = tmp_path / "later.parquet"
    articles = pl.read_parquet(topical_corpus).tail(60)
    articles.with_columns(pl.col("title") + " novelty").write_parquet(later)
    pinned = WordVectors.load(run_vectors(corpus=later, stage=stage, **{key: "first"}).folder)
    assert np.array_equal(pinned.matrix[positions_in(pinned.words, first.words)], first.matrix)
    assert {word[0] for word in pinned.words[:26]} == {"c", "z"}
    assert pinned.rows(pl.Series(["novelty"])) == [-1]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, {"vectors": "numba"}),
        ({"for_keywords": "fasttext"}, {"vectors": "numba", "keyword vectors": "fasttext"}),
        ({"for_keywords": "fasttext", "engine": "fasttext"}, {"vectors": "fasttext"}),
        ({"for_keywords": "fasttext", "run": "a"}, {"vectors": None, "keyword vectors": None}),
        (
            {"file_for_keywords": "a"},
            {"vectors": "numba", "pretrained keyword vectors": None, "keyword vectors": None},
        ),
    ],
)
def test_the_keyword_study_can_have_its_own_vectors(settings, expected):
    declared = [s for s in graph(Settings(vectors=settings)) if s.name.endswith("vectors")]
    assert {stage.name: stage.arguments.get("engine") for stage in declared} == expected


@pytest.mark.parametrize("name", ["model.bin", "model.bin.gz", "model"])
@pytest.mark.parametrize("pack", [gzip.compress, bytes])
def test_a_fasttext_model_is_the_same_however_packed_or_named(converted, tmp_path, name, pack):
    content = Path(datapath("lee_fasttext_new.bin")).read_bytes()
    (tmp_path / name).write_bytes(pack(content))
    found = convert(tmp_path / name, tmp_path / "other", lambda: None)
    plain = convert(Path(datapath("lee_fasttext_new.bin")), tmp_path / "plain", lambda: None)
    assert np.array_equal(found.matrix, plain.matrix)
    assert np.array_equal(found.subwords.matrix, plain.subwords.matrix)


@pytest.mark.parametrize("number", [np.nan, np.inf, 1e30])
def test_vectors_without_a_finite_length_are_refused(converted, number):
    model = datapath("lee_fasttext_new.bin")
    last_bucket = load_facebook_vectors(model).vectors_ngrams[-1]
    spoilt = np.full_like(last_bucket, number)
    for content in (
        Path(model).read_bytes().replace(last_bucket.tobytes(), spoilt.tobytes()),
        BINARY[:-4] + spoilt[0].tobytes(),
        GLOVE + f"moss 1 2 {number}".encode(),
    ):
        with pytest.raises(InputError, match="not all numbers"):
            converted(content)


def test_a_gzip_file_with_a_wrong_checksum_is_refused(converted):
    with pytest.raises(InputError, match="CRC"):
        converted(gzip.compress(GLOVE)[:-8] + bytes(8))
