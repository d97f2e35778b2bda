"""Against a loopback server that follows OpenAlex's documentation."""

import json
import logging
import os
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from embedflow.cli.main import main
from embedflow.corpus import openalex
from embedflow.corpus.manuscripts import read_manuscripts
from embedflow.corpus.openalex import fetch
from embedflow.errors import InputError
from embedflow.proxies import proxy_for, with_only_proxy
from embedflow.settings.model import OpenAlexSettings

KEY = "a-secret-key"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, query = self.server, dict(parse_qsl(urlsplit(self.path).query))
        server.queries.append(query)
        status = server.statuses.pop(0) if server.statuses else 200
        body = {"error": "Refused", "message": self.path}
        if status == 200:
            start = 0 if query["cursor"] == "*" else int(query["cursor"])
            numbers = server.works[start : start + min(int(query["per_page"]), 100)]
            cursor = str(start + len(numbers)) if numbers else None
            works = [
                {"id": f"W{n}", "title": f"Moss {n}", "primary_location": None} for n in numbers
            ]
            body = {"meta": {"count": len(server.works), "next_cursor": cursor}, "results": works}
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def no_proxies(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def server(monkeypatch, tmp_path):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.works, server.statuses, server.queries, server.waits = list(range(250)), [], [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.settings = OpenAlexSettings(search="moss", folder=tmp_path, url=server.url)
        monkeypatch.setenv("OPENALEX_API_KEY", KEY)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(openalex, "sleep", server.waits.append)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def ids(folder):
    return sorted(int(id[1:]) for id in read_manuscripts([folder])[0]["id"])


def test_the_command_fetches_a_readable_corpus(server, tmp_path, capsys):
    options = ["--issn", "00189219,0138-9130", "--years", "2015–2020", "--filter", "type:article"]
    assert main(["fetch", "openalex", *options, "--out", str(tmp_path), "--url", server.url]) == 0
    assert ids(tmp_path) == list(range(250))
    assert "250 new works" in capsys.readouterr().out
    assert server.queries[0]["api_key"] == KEY
    assert server.queries[0]["filter"] == (
        "primary_location.source.issn:0018-9219|0138-9130,type:article,"
        "from_publication_date:2015-01-01,to_publication_date:2020-12-31"
    )


def test_it_stops_at_the_daily_limit_and_resumes_there(server, tmp_path):
    server.statuses = [200, 429]
    first = fetch(server.settings)
    assert (first.new, server.waits) == (100, [])
    assert "daily limit" in first.stopped
    assert fetch(server.settings).new == 150
    assert [query["cursor"] for query in server.queries] == ["*", "100", "100", "200", "250"]
    assert ids(tmp_path) == list(range(250))


def test_a_repeat_adds_only_new_works_and_changes_no_file(server, tmp_path):
    fetch(server.settings)
    before = {path: path.read_bytes() for path in tmp_path.glob("works-*")}
    assert fetch(server.settings).new == 0
    server.works.insert(120, 250)
    assert fetch(server.settings).new == 1
    assert ids(tmp_path) == list(range(251))
    assert all(path.read_bytes() == content for path, content in before.items())


def test_the_limit_is_exact_and_can_be_raised(server, tmp_path):
    for limit in (130, 130, 180):
        assert fetch(server.settings.model_copy(update={"limit": limit})).total == limit
    assert ids(tmp_path) == list(range(180))


def test_it_backs_off_on_403_and_server_errors(server):
    server.statuses = [403, 500, 503]
    assert fetch(server.settings).new == 250
    assert server.waits == [1, 2, 4]


def test_an_expired_cursor_starts_over_without_repeats(server, tmp_path):
    server.statuses = [200, 429, 400]
    fetch(server.settings)
    assert fetch(server.settings).new == 150
    assert ids(tmp_path) == list(range(250))


def test_many_issns_take_several_queries(server):
    issns = [f"{n:04d}-0000" for n in range(150)]
    fetch(server.settings.model_copy(update={"issns": issns}))
    assert {query["filter"].count("-0000") for query in server.queries} == {100, 50}


@pytest.mark.parametrize("statuses", [[400], [401], [500] * 7])
def test_a_failure_keeps_the_works_and_never_shows_the_key(server, tmp_path, caplog, statuses):
    server.statuses = [200, *statuses]
    with caplog.at_level(logging.DEBUG), pytest.raises(InputError, match="HTTP") as failure:
        fetch(server.settings)
    assert len(ids(tmp_path)) == 100
    assert "api_key=***" in caplog.text
    written = "".join(path.read_text() for path in tmp_path.glob(".position*"))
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
        assert fetch(server.settings).new == 250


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
