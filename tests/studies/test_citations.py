import numpy as np
import polars as pl
import pytest

from embedflow.citations.cited import UNMATCHED, Cited
from embedflow.corpus.articles import Selected
from embedflow.corpus.demo import generate
from embedflow.engine.execution import run_in_process
from embedflow.errors import InputError
from embedflow.journals.ranks import Ranks
from embedflow.journals.split import Split
from embedflow.settings.loading import load_settings
from embedflow.stages.graph import new_request
from embedflow.studies.citations import links
from embedflow.text.corpus import TokenCorpus
from embedflow.text.ragged import offsets_of
from embedflow.wordvectors.table import WordVectors

# With more dimensions than works the SVD is a rotation, so the formula below needs none.
SETTINGS = load_settings(overrides={"vectors.dimensions": 24, "vectors.epochs": 2})
WORKS = 20


def run_on(articles, folder):
    articles.write_parquet(folder / "articles.parquet")
    only = ["citations"]
    return run_in_process(new_request([folder / "articles.parquet"], SETTINGS, only, folder / "ws"))


def unit(rows):
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-12)


def test_only_works_that_two_training_texts_cite_link_them():
    # Work 0 is unknown. The references 70 and 71 are both to article 5. The last text is tested.
    texts = [[9, 70, 0, 8, 8], [9, 71, 0], [9, 6], [6, 6, 70, 9]]
    work = np.concatenate(texts).astype(np.uint64)
    article = np.where(work >= 70, 5, UNMATCHED)
    offsets = offsets_of(np.array([len(text) for text in texts]))
    work = np.where(work > 0, work + 1000, work)
    cited = Cited(offsets, article, article, work, work, work, work)
    works, counts = links(cited, np.array([True, True, True, False]))
    assert counts.tolist() == [3, 2]
    assert [sorted(works[text]) for text in range(4)] == [[0, 1], [0, 1], [0], [0, 1]]


def test_the_ranks_are_those_of_the_formula(tmp_path):
    articles, rng = generate(300, journals=4), np.random.default_rng(0)
    journal = articles["journal"].rank("dense").to_numpy() - 1
    cites = rng.random((300, WORKS)) < np.where(np.arange(WORKS) % 4 == journal[:, None], 0.4, 0.1)
    cites[::10] = False
    names = np.array(
        [f"Smith A, {1950 + n}, ACTA OBSCURA, V{n + 1}, P{7 * n + 1}" for n in range(WORKS)]
    )
    run = run_on(
        articles.with_columns(references=pl.Series([names[row].tolist() for row in cites])),
        tmp_path,
    )

    sides = Split.of(run).sides()
    ids = Selected.of(run).rows(["id"], sides["article"])["id"]
    cites = cites[[articles["id"].index_of(id_) for id_ in ids]]
    is_test, journal = sides["test"].to_numpy(), sides["journal"].to_numpy()
    idf = np.log(((~is_test).sum() + 1) / (cites[~is_test].sum(axis=0) + 1))
    vectors = WordVectors.load(run.artifact("vectors").folder)
    titles = (
        TokenCorpus.of(run).words("title", sides["article"].to_numpy()).mapped(vectors.row_of_word)
    )
    words = np.array([vectors.matrix[titles[row]].mean(axis=0) for row in range(len(titles))])
    features = np.hstack([unit(words), unit(cites * idf)])
    centroids = np.array([features[~is_test & (journal == j)].mean(axis=0) for j in range(4)])
    cosines = unit(features[is_test]) @ unit(centroids).T
    own = cosines[np.arange(len(cosines)), journal[is_test]]

    found = Ranks.of(run).of_model("lde", "title").collect()
    np.testing.assert_allclose(found["score"], own, atol=1e-4)
    assert found["rank"].to_list() == (cosines >= own[:, None]).sum(axis=1).tolist()
    assert run.facts["rank citations"]["linked"] == pytest.approx(cites[is_test].any(axis=1).mean())
    assert "Vectors that learn from citations" in (run.out / "report.html").read_text("utf-8")


def test_a_corpus_without_references_is_told_how_to_get_them(tmp_path):
    with pytest.raises(InputError, match="Export the records with their cited references"):
        run_on(generate(120, journals=3).drop("references"), tmp_path)
