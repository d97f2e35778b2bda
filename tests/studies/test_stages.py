from dataclasses import replace

import polars as pl
import pytest

from embedflow.engine.execution import Execution, run_in_process
from embedflow.settings.loading import load_settings
from embedflow.stages.graph import graph, new_request

QUICK = {"vectors.dimensions": 24, "vectors.epochs": 5, "studies.cost_articles": 40}
FURTHER = [s for s in graph(load_settings()) if s.build.startswith("embedflow.studies.")]
STUDIES = [stage.study for stage in FURTHER if stage.study not in (None, "figures")]


@pytest.fixture(scope="module")
def request_(small_corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("all")
    (folder / "pairs.txt").write_text(
        "coral reefs 9\nwheat barley 8\nCORALS maize 1\nwheat turtles 2\nwheat zeppelin 0\n"
    )
    settings = load_settings(overrides=QUICK | {"studies.own_pairs": folder / "pairs.txt"})
    return new_request([small_corpus], settings, ["journals", *STUDIES], folder / "workspace")


@pytest.fixture(scope="module")
def run(request_):
    return run_in_process(request_)


def scores(run):
    return {(row["model"], row["field"]): row["mrr"] for row in run.metrics}


def test_no_further_study_is_in_the_default_run(small_corpus, tmp_path):
    default = {
        stage.name for stage in Execution(new_request([small_corpus], workspace=tmp_path)).stages
    }
    assert "report" in default
    assert not default & {stage.name for stage in FURTHER}


@pytest.mark.needs("gensim")
def test_every_study_ran_and_is_then_cached(run, request_):
    assert run.left_out == {}
    assert not Execution(request_).has_work()


@pytest.mark.needs("gensim")
def test_word_similarity_stems_the_pairs_and_counts_those_covered(run):
    sets = pl.read_csv(run.out / "word_similarity.csv").rows_by_key("set", named=True, unique=True)
    assert sets["WordSim-353"]["pairs"] == 353
    assert (sets["Own pairs"]["covered"], sets["Own pairs"]["coverage"]) == (4, 0.8)
    assert sets["Own pairs"]["spearman"] > 0.5


def test_costs_cover_three_representations_of_both_fields(run):
    costs = pl.read_csv(run.out / "costs.csv")
    assert costs.select("field", "representation").n_unique() == 6
    memory = dict(costs.filter(field="title").select("representation", "memory_bytes").rows())
    assert memory["dense TF-IDF"] == 40 * 10_000 * 4
    assert memory["embedding"] == 40 * 24 * 4


@pytest.mark.needs("gensim")
def test_the_proposed_models_are_ranked_like_the_papers(run):
    chance = run.facts["metrics"]["chance"]["mrr"]
    for model in ("doc2vec", "embedding-cut-25", "embedding-centred"):
        assert scores(run)[model, "abstract"] > chance + 0.2
    assert len({row["n_test"] for row in run.metrics}) == 1
    sizes = [cut["words"] for cut in run.facts["rank cuts"]["cuts"]]
    assert sizes == sorted(set(sizes))


@pytest.mark.needs("gensim")
def test_doc2vec_gives_the_same_bytes_again(run, request_, tmp_path):
    again = run_in_process(replace(request_, workspace=tmp_path, until=["rank paragraphs"]))
    assert again.artifacts["rank paragraphs"] == run.artifacts["rank paragraphs"]


def test_the_longest_texts_score_as_the_whole_abstracts_do(run):
    curve = pl.read_csv(run.out / "text_lengths.csv")
    assert curve["tokens"][:4].to_list() == [1, 2, 4, 8]
    for column, model in (("tfidf_mrr", "tfidf-10k-10k"), ("embedding_mrr", "embedding")):
        assert curve[column][-1] == pytest.approx(scores(run)[model, "abstract"], abs=1e-5)
        assert curve[column][0] < curve[column][-1] - 0.1


def test_pairs_are_words_of_the_corpus_and_not_stems(run, small_corpus):
    text = pl.read_parquet(small_corpus).select(pl.concat_str("title", "abstract", separator=" "))
    written = set(text.to_series().str.to_lowercase().str.extract_all(r"\w+").explode())
    pairs = pl.read_csv(run.out / "word_pairs.csv")
    assert len(pairs) > 20
    assert {*pairs["first"], *pairs["second"]} <= written


def test_a_journals_first_competitor_shares_its_field(run):
    first = pl.read_csv(run.out / "competitors.csv").filter(place=1)
    is_ecology = pl.col("journal", "competitor").str.contains("Marine|Forest|Wildlife")
    fields = first.select(is_ecology)
    assert len(first) == 6
    assert fields["journal"].equals(fields["competitor"], check_names=False)
