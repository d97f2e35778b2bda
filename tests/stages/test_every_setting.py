"""Each setting, changed alone, reruns the stages that read it and nothing beside or above them."""

import shutil
from copy import copy
from pathlib import Path

import pytest

from embedflow.engine.request import selected_stages
from embedflow.settings.loading import load_settings
from embedflow.settings.model import Settings, flattened
from embedflow.stages.graph import graph

A_FILE = Path(__file__)  # a plan only takes its digest
EVERY_STUDY = {"only": ["all"], "until": ["report", "journal facts"]}
KDR = "kdr author, kdr index, kdr undivided"
GENSIM = {"vectors.engine": "gensim"}

FIRST_TO_RERUN = {
    "corpus.columns": ({"title": "abstract"}, "ingest"),
    "corpus.encoding": ("cp1250", "ingest"),
    "corpus.skip_unreadable": (True, "ingest"),
    "corpus.leave_out_types": (["letter"], "select"),
    "corpus.languages": (["en"], "select"),
    "corpus.keep_retracted": (True, "select"),
    "corpus.exclude": (A_FILE, "select"),
    "corpus.journals": (A_FILE, "select"),
    "journals.facts": ([A_FILE], "journal facts"),
    "vectors.engine": ("gensim", "vectors"),
    "vectors.file": (A_FILE, "pretrained vectors"),
    "vectors.run": ("current", "vectors"),
    "vectors.for_keywords": ("fasttext", "keyword vectors"),
    "vectors.file_for_keywords": (A_FILE, "pretrained keyword vectors"),
    "vectors.run_for_keywords": ("current", "keyword vectors"),
    "vectors.dimensions": (8, "vectors, rank paragraphs"),
    "vectors.window": (3, "vectors"),
    "vectors.min_count": (3, "vectors"),
    "vectors.epochs": (1, "vectors"),
    "vectors.learning_rate": (0.05, "vectors"),
    "vectors.partitions": (3, "vectors"),
    "vectors.seed": (1, "vectors"),
    "split.min_articles": (6, "split, finder"),
    "split.test_share": (0.3, "split"),
    "split.seed": (1, "split"),
    "split.test_from_year": (2022, "split"),
    "split.first_year": (2016, "split, finder"),
    "split.last_year": (2023, "split, finder"),
    "tfidf.grid": (["1k/1k", "200/100"], "rank tfidf-200-100"),
    "journals.vectors": ([A_FILE], f"rank own-{A_FILE.stem}"),
    "map.perplexity": (1, "map"),
    "kdr.distance": ("wmd", KDR),
    "kdr.cost": ("cosine", KDR),
    "kdr.side": ("keyword", KDR),
    "kdr.against": ("full_text", "rare words"),
    "kdr.compose_rare_words": (False, "rare words"),
    "kdr.min_coverage": (0.5, "kdr"),
    "kdr.audited_lists": (5, "keyword attention"),
    "kdr.off_topic_rate": (0.1, "keyword threshold"),
    "finder.size_prior": (False, "rank finder, forecast"),
    "finder.suggest_ended": (True, "finder"),
    "finder.epochs": (1, "finder trial, finder"),
    "finder.max_articles": (5000, "finder trial, finder"),
    "studies.wordsim353": (A_FILE, "word similarity"),
    "studies.men": (A_FILE, "word similarity"),
    "studies.rare_word": (A_FILE, "word similarity"),
    "studies.own_pairs": (A_FILE, "word similarity"),
    "studies.cost_articles": (50, "costs"),
    "studies.paragraph_epochs": (2, "rank paragraphs"),
    "studies.cuts": ([5], "rank cuts"),
    "studies.word_pairs": (9, "word pairs"),
    "studies.regions": (2, "landscape"),
    "studies.topics": (3, "topics"),
    "studies.trend_years": (5, "trends"),
    "studies.portfolio": (A_FILE, "overlap"),
    "studies.competitors": (1, "overlap"),
    "studies.seed": (1, "costs, rank paragraphs, rank citations, topics"),
}
GENSIM_ONLY = {"vectors.architecture": "cbow", "vectors.negative": 5}
RERUN_NOTHING = {
    "studies.vary": ["split.seed=1,2"],
    "studies.design": "one-at-a-time",
    "cluster.workers": 3,
    "cluster.address": "127.0.0.1:8786",
    "cluster.patience": 5,
    "service.inputs": ["exports"],
    "service.api_url": "http://127.0.0.1:4200/api",
    "refresh.cron": "0 3 * * *",
    "refresh.timezone": "Europe/Amsterdam",
    "refresh.pin_vectors": "current",
    "refresh.max_article_drop": 0.5,
    "refresh.max_coverage_drop": 0.5,
    "refresh.max_mrr_drop": 0.5,
    "openalex.fields": ["archaeology"],
    "openalex.per_journal": 50,
    "openalex.seed": 1,
    "openalex.issns": ["0138-9130"],
    "openalex.years": "2020",
    "openalex.search": "rivers",
    "openalex.filter": "has_abstract:true",
    "openalex.limit": 5,
    "openalex.folder": "fetched",
    "openalex.url": "http://127.0.0.1:1",
}


@pytest.fixture(scope="module")
def project(lasting_project):
    lasting_project.run(only=["journals", "keywords"])
    lasting_project.run(**EVERY_STUDY)
    return lasting_project


@pytest.fixture
def own_copy(project, tmp_path):
    """For a test that runs stages, which the others would then find cached."""
    copied = copy(project)
    copied.workspace = shutil.copytree(project.workspace, tmp_path / "workspace")
    return copied


def stages_in(state, steps):
    return {
        "ingest" if s.stage.startswith("ingest") else s.stage for s in steps if s.state == state
    }


def test_the_tables_have_every_setting():
    listed = [*FIRST_TO_RERUN, *GENSIM_ONLY, *RERUN_NOTHING]
    assert sorted(listed) == sorted(flattened(Settings().model_dump()))


@pytest.mark.parametrize("key", FIRST_TO_RERUN)
def test_a_setting_reruns_what_depends_on_it(project, key):
    value, first = FIRST_TO_RERUN[key]
    if any(stage.unavailable for stage in graph(load_settings(overrides={key: value}))):
        pytest.skip("the table is that of an installation with gensim and pyemd")
    steps = project.plan({key: value}, **EVERY_STUDY)
    assert stages_in("will run", steps) == set(first.split(", "))
    below = set(first.split(", "))
    for stage in selected_stages(project.request({key: value}, **EVERY_STUDY)):
        if below & set(stage.upstream):
            below.add(stage.name)
    assert stages_in("will run", steps) | stages_in("may run", steps) == below


@pytest.mark.parametrize("key", RERUN_NOTHING)
def test_a_setting_that_shapes_no_result_reruns_nothing(project, key):
    assert not any(s.is_pending for s in project.plan({key: RERUN_NOTHING[key]}, **EVERY_STUDY))


@pytest.mark.parametrize("key", GENSIM_ONLY)
@pytest.mark.needs("gensim")
def test_gensims_own_settings_rerun_its_vectors(own_copy, key):
    project = own_copy
    project.run(GENSIM, until=["vectors"])
    ran = project.ran(GENSIM | {key: GENSIM_ONLY[key]}, until=["vectors"])
    assert list(ran) == ["vectors"]
    assert ran["vectors"].startswith(key)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"kdr.cost": "cosine"}, f"{KDR}, kdr, keyword attention, report"),
        ({"tfidf.grid": ["1k/1k", "300/100"]}, "rank tfidf-300-100, metrics, report"),
        ({"split.seed": 7}, "split, rank tfidf-1k-1k, rank embeddings, metrics, map, report"),
    ],
)
def test_what_really_runs(own_copy, settings, expected):
    assert set(own_copy.ran(settings, only=["journals", "keywords"])) == set(expected.split(", "))
