import json
import subprocess
import sys

import pytest

from embedflow.cli.main import main


@pytest.fixture
def ask(demo_run, capsys):
    def ask(*words, status=0):
        assert main([*map(str, words), "--workspace", str(demo_run.layout.root)]) == status
        return capsys.readouterr()

    return ask


def test_recommend_prints_journals_with_evidence(ask, finder, unseen):
    title = unseen["title"][0]
    best = finder.recommend(title).journals[0]
    out = ask("recommend", "--title", f"{title}\x1b[2J", "--top", 2).out
    for expected in (best.journal, best.terms[0], best.similar_articles[0].url, finder.run):
        assert expected in out
    assert "  3." not in out
    assert "\x1b" not in out
    assert "No good match" in ask("recommend", "--title", "").out


def test_json_has_an_answer_for_every_record_of_a_file(ask, finder, unseen, tmp_path):
    first, second = unseen["title"][:2]
    path = tmp_path / "submissions.csv"
    path.write_text(f"ID;Title;Abstract\na;{first};\nb;;\nc;{second};\n", encoding="utf-8")
    publisher = finder.journals["publisher"][0]
    printed = ask("recommend", path, "--json", "--publisher", publisher.upper(), "--no-evidence")
    a, blank, c = json.loads(printed.out)
    assert (a["id"], blank["good_match"], c["title"], c["run"]) == ("a", False, second, finder.run)
    assert "submissions.csv, record 2" in printed.err
    assert {each["publisher"] for each in a["journals"]} == {publisher}
    shares = [each["probability_among_candidates"] for each in a["journals"]]
    assert sum(shares) == pytest.approx(1, abs=1e-4)


def test_the_setting_that_an_error_names_can_be_given(ask, unseen, tmp_path):
    path = tmp_path / "submissions.csv"
    path.write_text(f"No;Überschrift\n1;{unseen['title'][0]}\n", encoding="utf-8")
    for verb in (["recommend"], ["scope", "--journal", unseen["journal"][0]], ["keywords"]):
        assert "--set corpus.columns.title=NAME" in ask(*verb, path, status=2).err
        printed = ask(*verb, path, "--json", "--set", "corpus.columns.title=Überschrift")
        assert json.loads(printed.out)[0]["title"] == unseen["title"][0]
    assert "not split.seed" in ask("recommend", path, "--set", "split.seed=1", status=2).err


def test_scope_lists_fits_or_competitors(ask, finder, unseen):
    journal, title = unseen["journal"][0], unseen["title"][0]
    (fit,) = json.loads(ask("scope", "--journal", journal, "--title", title, "--json").out)
    assert fit["percentile"] == finder.scope(journal, unseen.select("title").head(1))[0].percentile
    assert f"Misfits for {journal}" in ask("scope", "--journal", journal, "--title", title).out
    assert finder.competitors(journal)[0].journal in ask("scope", "--journal", journal).out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["recommend"], "Give one of these"),
        (["recommend", "--title", "t", "--top", 0], "1 journal or more"),
        (["recommend", "absent.csv"], "absent.csv"),
        (["scope", "--journal", "Nowhere"], "not among the finder's 12 journals"),
        (["app", "--port", 70000], "Cannot listen"),
    ],
)
def test_mistakes_exit_with_a_message(ask, words, message):
    assert message in ask(*words, status=2).err


def test_typed_text_is_not_mixed_with_a_table(ask, unseen, tmp_path):
    unseen.select("title").write_csv(path := tmp_path / "a.csv")
    assert "not both" in ask("recommend", path, "--title", "t", status=2).err


def test_an_export_answers_without_a_workspace_or_heavy_libraries(ask, unseen, tmp_path):
    ask("recommend", "--export", tmp_path / "finder")
    question = ["recommend", "--json", "--title", unseen["title"][0]]
    script = (
        "import sys; from embedflow.cli.main import main; main(sys.argv[1:]); "
        "assert not {'prefect', 'sklearn', 'gensim', 'distributed'} & sys.modules.keys()"
    )
    command = [sys.executable, "-c", script, *question, "--finder", "finder"]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert printed.stdout == ask(*question).out


def test_huge_numbers_are_answered(ask, unseen):
    huge, first = 10**40, unseen.row(0, named=True)
    assert json.loads(ask("scope", "--journal", first["journal"], "--top", huge, "--json").out)
    question = ("--title", first["title"], "--top", huge, f"--active-since=-{huge}", "--json")
    assert len(json.loads(ask("recommend", *question).out)[0]["journals"]) == 12
