"""Against a loopback server that follows OpenAlex's source."""

import gzip
import json
import logging
import os
import socket
from collections import Counter
from datetime import date

import pytest

from embedflow.cli.main import main
from embedflow.corpus.articles import Selected
from embedflow.corpus.discovery import unfinished_fetches
from embedflow.corpus.openalex import api, sampling
from embedflow.corpus.openalex.fetch import fetch
from embedflow.engine.execution import run_in_process
from embedflow.errors import InputError
from embedflow.journals.facts.table import JournalFacts
from embedflow.journals.sizes import JournalSizes
from embedflow.proxies import proxy_for, with_only_proxy
from embedflow.settings.model import OpenAlexSettings
from embedflow.stages.graph import new_request
from tests.openalex_service import KEY, TOPICS, Refusal, Service, serving, source, work

YEAR = date.today().year - 1
SHERDS = source(1, "Sherds", ["0000-0019"], host_organization_name="Elsevier BV")
BONES = source(2, "Bones", ["0000-0027"], is_oa=True, is_in_doaj=True, is_core=False, apc_usd=0)
CAVES = source(3, "Caves", ["0000-0035"])
ISSNS = ["0000-0019", "0000-0027", "0000-0035"]


def publish(server, journal, count, year=YEAR, **others):
    """The later a work is published, the less it is cited."""
    first = len(server.numbers)
    server.numbers += range(first, first + count)
    server.sources += [] if journal in server.sources else [journal]
    new = [
        work(n, journal, year, f"Moss {n}", f"On find {n}.", cited_by_count=10**5 - n, **others)
        for n in range(first, first + count)
    ]
    server.works += new
    return new


@pytest.fixture(autouse=True)
def no_proxies(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def server(monkeypatch, tmp_path):
    with serving(Service()) as server:
        server.numbers, server.waits, server.told = [], [], []
        publish(server, SHERDS, 200, YEAR - 1)
        publish(server, SHERDS, 100)
        publish(server, BONES, 80, topic=TOPICS[1], referenced_works=["https://openalex.org/W1"])
        publish(server, CAVES, 20)
        place = {"folder": tmp_path / "fetched", "url": server.url}
        server.settings = OpenAlexSettings(years="1900-", **place)
        server.fetch = lambda **given: fetch(
            OpenAlexSettings(**place | given), tell=server.told.append
        )
        monkeypatch.setenv("OPENALEX_API_KEY", KEY)
        monkeypatch.setattr(api, "sleep", server.waits.append)
        yield server


def held(server, folder=None):
    """By number. No work may be there twice."""
    files = (folder or server.settings.folder).glob("works-*")
    lines = [line for path in files for line in gzip.decompress(path.read_bytes()).splitlines()]
    works = {int(work["id"].rpartition("W")[2]): work for work in map(json.loads, lines)}
    assert len(works) == len(lines)
    return works


def by_journal(server):
    return Counter(w["primary_location"]["source"]["display_name"] for w in held(server).values())


def command(server, *options):
    place = ["--out", str(server.settings.folder), "--url", server.url]
    return main(["fetch", "openalex", *options, *place])


def test_a_field_becomes_a_corpus_with_true_sizes_and_facts(server, tmp_path, capsys):
    publish(server, SHERDS, 30, YEAR - 9)
    publish(server, SHERDS, 30, type="editorial")
    publish(server, source(4, "Unvetted", [], is_core=False), 30)
    publish(server, source(5, "Ceased", []), 30, YEAR - 3)
    publish(server, source(6, "An archive", [], type="repository"), 30)
    for journal, own in ((source(7, "Everything", []), 60), (source(8, "Cities", []), 12)):
        publish(server, journal, own)
        publish(server, journal, 300, topic=TOPICS[3])
    assert command(server, "--field", "archaeology", "--per-journal", "50") == 0
    assert by_journal(server) == {"Sherds": 50, "Bones": 50, "Caves": 20, "Everything": 50}
    assert not held(server).keys() & {*range(400, 550), *range(610, 2000)}
    assert sum(bool(each["referenced_works"]) for each in held(server).values()) == 50
    output = capsys.readouterr().out
    assert "subfield 1204, in Arts and Humanities) and Archeology (subfield 3302" in output
    assert "1 not vetted, 1 no longer active, 1 mostly about other things" in output
    assert "50 have no abstract" in output

    until = ["journal facts", "journal sizes"]
    inputs = [server.settings.folder]
    run = run_in_process(new_request(inputs, workspace=tmp_path / "w", until=until))
    assert [file["passed_over"] for file in run.inputs] == [None]
    names = Selected.of(run).journals()["journal"]
    assert [(names[j], *rest) for j, *rest in JournalSizes.of(run).table().rows()] == [
        ("Bones", YEAR, 80),
        ("Caves", YEAR, 20),
        ("Everything", YEAR, 60),
        ("Sherds", YEAR - 1, 200),
        ("Sherds", YEAR, 100),
    ]
    facts = JournalFacts.of(run).table().select("oa", "fee", "index", "oa_source")
    assert facts[:2].rows() == [(True, "0", ["DOAJ"], "OpenAlex"), (False, None, None, "OpenAlex")]


@pytest.mark.parametrize(
    ("name", "journals"),
    [
        ("ARCHEOLOGY", 3),
        ("arts & humanities", 2),
        ("1204", 2),
        ("https://openalex.org/subfields/3302", 1),
        ("rock art", 1),
        ("pottery", 2),
        ("T2", 1),
    ],
)
def test_a_field_is_found_by_its_name_or_id(server, name, journals):
    assert server.fetch(fields=[name], per_journal=1).total == journals


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["management"], r"several(?s:.*)14  Business, Man(?s:.*)1408  Strategy and Management"),
        (["archelogy"], r"not a name(?s:.*)1204  Archeology"),
        (["zymurgy"], "no field, subfield or topic like"),
        (["9999"], "with the id 9999"),
        (["12", "T1"], "one level"),
    ],
)
def test_a_doubtful_name_fetches_nothing(server, names, message):
    with pytest.raises(InputError, match=message):
        server.fetch(fields=names)
    assert not held(server)


@pytest.mark.parametrize("has_key", [True, False])
def test_a_field_of_many_journals(server, monkeypatch, has_key):
    for number in range(10, 220):
        publish(server, source(number, f"Journal {number}", []), 10)
    if not has_key:
        monkeypatch.delenv("OPENALEX_API_KEY")
    assert command(server, "--field=archaeology", "--dry-run") == 0
    server.fetch(fields=["archaeology"], limit=1)
    assert f"in {213 if has_key else 200} journals" in server.told[-2]
    assert ("only the field's 200 largest" in server.told[1]) != has_key


def test_the_estimate_comes_first_and_is_right(server, capsys):
    server.allowance = 6
    options = ["--issn", *ISSNS, "--per-journal", "250"]
    assert command(server, *options, "--dry-run") == 0
    assert capsys.readouterr().out.splitlines() == [
        "OpenAlex has 400 such works in 3 journals. Fetching 350 of them takes about 5 calls.",
        "The daily allowance of your key is 6 calls, and 2 are left today. So it takes 2 days: "
        "run the same command on each.",
    ]
    assert not held(server)
    server.allowance, server.spent = None, 0
    assert command(server, *options) == 0
    assert server.spent == 4 + 5


def test_a_limit_is_a_random_sample_shared_among_the_journals(server, tmp_path):
    server.fetch(issns=ISSNS, limit=121)
    assert by_journal(server) == {"Sherds": 51, "Bones": 50, "Caves": 20}
    most_cited = sum(number < 150 for number in held(server))
    assert 15 < most_cited < 36
    for seed, is_same in ((0, True), (1, False)):
        server.fetch(issns=ISSNS, limit=121, seed=seed, folder=tmp_path / str(seed))
        assert (held(server, tmp_path / str(seed)) == held(server)) == is_same
    assert server.fetch(issns=ISSNS, limit=180).total == 180


def test_a_filter_on_abstracts_leaves_the_sizes_true(server):
    options = ["--issn", "00000019,0000-0035", "0000-0043", "--years", f"2015–{YEAR}"]
    assert command(server, *options, "--filter", "type:article,has_abstract:true") == 0
    assert by_journal(server) == {"Caves": 20}
    sizes = (server.settings.folder / "openalex.journal-sizes.csv").read_text()
    assert f"S1,Sherds,0000-0019,{YEAR - 1},200" in sizes


def test_it_stops_at_the_daily_limit_and_resumes_without_repeating_a_call(server):
    server.allowance = 6
    first = server.fetch(issns=ISSNS)
    assert (first.new, server.waits) == (200, [])
    assert "daily limit" in first.stopped
    assert "3 of 3 journals lack works" in first.stopped
    assert unfinished_fetches([first.folder, "absent*"]) == [first.folder]
    server.spent = 0
    second = server.fetch(issns=ISSNS)
    assert unfinished_fetches([first.folder]) == []
    assert (second.new, second.stopped, server.spent) == (200, None, 3)
    assert sorted(held(server)) == server.numbers


def test_a_fetch_says_when_its_folder_holds_another_query(server):
    for issns in (ISSNS[2:], ISSNS[1:]):
        server.fetch(issns=issns)
    assert "another query" not in " ".join(server.told)
    server.fetch(issns=ISSNS[2:])
    assert "also holds 80 works of another query" in " ".join(server.told)


def test_a_refresh_adds_new_works_at_the_samples_rate(server):
    server.fetch(issns=ISSNS, limit=140)
    before = {path: path.read_bytes() for path in server.settings.folder.glob("works-*")}
    server.reindexed += 1
    assert server.fetch(issns=ISSNS, limit=140).new == 0
    for journal, count in ((SHERDS, 100), (CAVES, 3)):
        publish(server, journal, count, created_date=f"{YEAR}-12-01")
    assert server.fetch(issns=ISSNS, limit=140).new == 20 + 3
    assert sum(number >= 400 for number in held(server)) == 23
    assert all(path.read_bytes() == content for path, content in before.items())


def test_a_refresh_applies_corrections_retractions_and_deletions(server, tmp_path):
    fetch(server.settings)
    server.works[0]["title"] = "Lichen"
    server.works[1]["is_retracted"] = True
    server.works[2]["cited_by_count"] += 1
    del server.works[3]
    assert "0 new works, 1 corrected, 1 retracted, 1 deleted;" in str(fetch(server.settings))
    assert (held(server)[0]["title"], 3 in held(server)) == ("Lichen", False)
    request = new_request([server.settings.folder], workspace=tmp_path / "w", until=["select"])
    corpus = run_in_process(request).facts["select"]
    assert (corpus["articles"], corpus["skipped"]) == (398, {"retracted": 1})


def test_a_lost_file_or_memory_is_made_good_without_repeats(server):
    server.fetch(issns=ISSNS[1:])
    (server.settings.folder / ".fetch.json").write_text('{"samples": 3}')
    assert server.fetch(issns=ISSNS).new == 300
    min(server.settings.folder.glob("works-*")).unlink()
    server.fetch(issns=ISSNS)
    assert sorted(held(server)) == server.numbers


@pytest.mark.parametrize("limit", [150, 300, 400])
def test_more_than_one_sample_can_hold(server, monkeypatch, limit):
    monkeypatch.setattr(sampling, "LARGEST_SAMPLE", 100)
    server.allowance = 2
    while server.fetch(years="1900-", limit=limit).stopped:
        server.spent = 0
    assert len(held(server)) == limit
    assert 0.4 < sum(number < 200 for number in held(server)) / limit < 0.6


def test_an_expired_cursor_starts_over_without_repeats(server, monkeypatch):
    monkeypatch.setattr(sampling, "LARGEST_SAMPLE", 100)
    server.faults = {3: Refusal(429, "", **{"Retry-After": 999}), 4: Refusal(400, "Invalid cursor")}
    assert fetch(server.settings).new == 100
    assert fetch(server.settings).new == 300


def test_a_search_is_priced_as_one(server):
    assert server.fetch(search="moss", limit=150).total == 150
    assert "2 calls, which count as 20" in server.told[0]
    assert server.spent == 1 + 20


def test_it_backs_off_on_pace_and_server_errors(server):
    server.faults = {
        2: Refusal(429, "", **{"Retry-After": 3}),
        3: Refusal(500, ""),
        4: Refusal(503, ""),
    }
    assert fetch(server.settings).new == 400
    assert server.waits == [3, 2, 4]


@pytest.mark.parametrize("call", range(1, 9))
def test_a_short_answer_is_asked_for_again(server, call):
    server.faults = {call: "slow"}
    assert server.fetch(issns=ISSNS).new == 400


def test_a_page_that_stays_short_is_a_failure(server, capsys):
    server.faults = dict.fromkeys(range(3, 10), "slow")
    assert command(server, "--years", "1900-") == 2
    assert "stopped at 150 of 400" in capsys.readouterr().err
    assert fetch(server.settings).new == 300


@pytest.mark.parametrize("faults", [{}, {1: Refusal(403, "Plan upgrade required")}])
def test_a_paid_filter_is_an_error_and_no_daily_limit(server, capsys, faults):
    server.faults = faults
    assert command(server, "--filter", "from_updated_date:2020-01-01") == 2
    assert "needs a paid plan" in capsys.readouterr().err
    assert len(server.calls) == 1


def test_many_issns_take_several_queries(server):
    issns = [f"{n:04d}-0000" for n in range(150)]
    assert server.fetch(issns=[*issns, "9999-9999", ISSNS[2]]).new == 20
    assert "no journal with the ISSN 0000-0000, 0001-0000" in server.told[0]


@pytest.mark.parametrize("statuses", [[400], [401], [403], [500] * 7])
def test_a_failure_keeps_the_works_and_never_shows_the_key(server, caplog, statuses):
    server.faults = {call: Refusal(status, "") for call, status in enumerate(statuses, start=3)}
    with caplog.at_level(logging.DEBUG), pytest.raises(InputError, match="HTTP") as failure:
        fetch(server.settings)
    assert (len(held(server)), len(server.waits)) == (100, len(statuses) - 1)
    assert "api_key=***" in caplog.text
    written = (server.settings.folder / ".fetch.json").read_text()
    assert KEY not in str(failure.value) + caplog.text + written


def test_the_key_is_never_sent_in_clear_to_another_machine():
    with pytest.raises(ValueError, match="url"):
        OpenAlexSettings(url="http://example.org")


@pytest.mark.parametrize("exceptions", ["", "[::1]", "::1/128, 127.0.0.0/8"])
def test_this_machine_is_reached_without_a_proxy(server, monkeypatch, exceptions):
    monkeypatch.setenv("ALL_PROXY", server.url.replace("http", "socks5"))
    monkeypatch.setenv("no_proxy", exceptions)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        assert fetch(server.settings).new == 400


def test_a_fetch_goes_through_the_proxy_that_applies(server, monkeypatch):
    """The test's server stands for a proxy that refuses to make the tunnel."""
    monkeypatch.setenv("https_proxy", server.url)
    monkeypatch.setenv("ALL_PROXY", server.url.replace("http", "socks5"))
    monkeypatch.setenv("no_proxy", "[::1]")
    with pytest.raises(InputError, match=r"ProxyError|501"):
        fetch(server.settings.model_copy(update={"url": "https://works.invalid"}))


# The rest only choose a proxy, and open no connection.
@pytest.mark.parametrize(
    ("exceptions", "direct"),
    [
        ("*", True),
        ("[::1],.works.invalid", True),
        ("api.works.invalid:443", True),
        ("api.works.invalid:80", False),
        ("orks.invalid,[::1],[", False),
    ],
)
def test_no_proxy_is_read_in_its_usual_spellings(monkeypatch, exceptions, direct):
    monkeypatch.setenv("HTTPS_PROXY", "proxy.invalid:3128")
    monkeypatch.setenv("NO_PROXY", exceptions)
    expected = None if direct else "http://proxy.invalid:3128"
    assert proxy_for("https://api.works.invalid") == expected


@pytest.mark.parametrize(
    ("proxy", "advice"),
    [
        ("socks5://me:secret@proxy.invalid", "pip install not-installed"),
        ("socks4://me:secret@proxy.invalid", "not supported"),
        ("http://me:secret@proxy.invalid:port", "not an address"),
    ],
)
def test_a_proxy_that_cannot_be_used_is_named_and_never_bypassed(monkeypatch, proxy, advice):
    monkeypatch.setenv("ALL_PROXY", proxy)
    with pytest.raises(InputError, match=f"ALL_PROXY.*{advice}") as refusal:
        proxy_for("https://api.works.invalid", socks_packages=["not-installed"])
    assert "secret" not in str(refusal.value)


def test_a_flow_fetches_through_the_proxy_that_prefect_is_kept_from(monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "http://proxy.invalid")
    environment = with_only_proxy(os.environ, None)
    assert "HTTPS_PROXY" not in environment
    monkeypatch.setattr(os, "environ", environment)
    assert proxy_for("https://api.works.invalid") == "http://proxy.invalid"
