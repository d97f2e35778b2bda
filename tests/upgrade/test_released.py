"""What each released version stored opens here, and answers as it did."""

import json
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

import embedflow
from embedflow.cli.main import main
from embedflow.engine.execution import run_in_process
from embedflow.finder import reranker
from embedflow.optional import is_installed
from embedflow.settings.loading import load_settings
from embedflow.stages.graph import new_request
from embedflow.text.stems import stems_of
from embedflow.text.tokenizer import TOKENIZERS, tokenize

ARCHIVES = sorted(Path(__file__).parent.glob("*.tar.xz"))


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name.partition(".")[0])
def released(request, tmp_path, monkeypatch):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return json.loads(Path("answers.json").read_text())


@pytest.fixture
def command(capsys):
    def run(*words):
        assert main(words) == 0
        return capsys.readouterr().out

    return run


def assert_holds(now, then, place="answer"):
    """Later versions may say more, but nothing else."""
    if isinstance(then, dict):
        for key, value in then.items():
            if key == "better_homes":  # those without a real chance are no longer offered
                value = [home for home in value if home["probability"] >= 0.02]
            assert_holds(now[key], value, f"{place}.{key}")
    elif isinstance(then, list):
        assert len(now) == len(then), place
        for number, pair in enumerate(zip(now, then, strict=True)):
            assert_holds(*pair, f"{place}[{number}]")
    else:
        assert now == (pytest.approx(then, abs=2e-4) if isinstance(then, float) else then), place


def assert_answers(released, command):
    for words, answer in released:
        assert_holds(json.loads(command(*words, "--json")), answer, " ".join(words))


def test_it_answers_verifies_and_survives_gc_and_a_new_run(released, command):
    assert_answers(released, command)
    assert "kept" in command("runs")
    assert "vectors.dimensions" in command("runs", "show", "kept")
    command("export", "--out=exported")
    assert list(Path("exported").glob("*.csv"))
    run = embedflow.open_run("kept")
    tables = run.metrics, run.ranks, run.split, run.journals, run.journal_map, run.kdr, run.stages
    assert all(map(len, tables))
    if is_installed("gensim"):
        assert run.vectors().vector_size == 16

    chosen = load_settings(overrides={"vectors.run": "kept", "tfidf.grid": ["1k/1k"]})
    run_in_process(new_request(["articles.parquet"], chosen, ["journals"], out=Path("results")))
    assert Path("results/kdr.parquet").exists()
    assert "vectors.run" in command("runs", "diff", "kept")
    assert "Removed 1 runs" in command("gc", "--keep-last=0", "--keep-days=0", "--yes")
    assert "match their digests" in command("verify")
    command("runs", "rollback")
    assert_answers(released, command)


def test_a_question_needs_no_writable_home(released):
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment["EMBEDFLOW_HOME"] = "answers.json/home"  # not even root can make this folder
    words, answer = released[0]
    said = subprocess.check_output(
        [sys.executable, "-m", "embedflow", *words, "--json"], env=environment
    )
    assert_holds(json.loads(said), answer)


def test_signals_that_change_places_in_the_code_change_no_answer(released, command, monkeypatch):
    computed = reranker.signals_of
    monkeypatch.setattr(
        reranker, "signals_of", lambda *given: dict(reversed(computed(*given).items()))
    )
    assert_answers(released[:1], command)


def test_a_signal_that_this_version_lacks_is_refused_by_name(released, capsys, monkeypatch):
    computed = reranker.signals_of
    monkeypatch.setattr(
        reranker, "signals_of", lambda *given: dict(list(computed(*given).items())[1:])
    )
    assert main(released[0][0]) == 2
    assert "The stored model uses the signal" in capsys.readouterr().err


@pytest.mark.parametrize("name", TOKENIZERS)
def test_each_tokenizer_of_stored_models_keeps_its_tokens(name):
    """If this fails, the new tokenizer needs a name of its own, and the old one must stay."""
    unspaced = {
        "english-words": ["苔藓覆盖"],
        "english-words and character pairs": ["苔藓", "藓覆", "覆盖"],
    }
    assert tokenize(["苔藓覆盖。"], name).words.to_list() == sorted(unspaced[name])
    tokens = tokenize(
        ["The US funded naïve R&D on vitamin A: TNFα, C++ and 0.05 β-blockers."], name
    )
    words = tokens.words.gather(tokens.ids.values)
    assert " ".join(words) == (
        "the US funded naive r&d on vitamin A . tnf alpha . c++ and 0.05 beta blockers ."
    )
    assert " ".join(stems_of(words).drop_nulls()) == (
        "US fund naiv r&d vitamin A tnf alpha c++ 0.05 beta blocker"
    )
