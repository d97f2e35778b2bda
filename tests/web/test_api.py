import json
import re
import signal
import subprocess
import sys
from dataclasses import asdict

import httpx
import polars as pl
import pytest

from embedflow.corpus.demo import generate
from embedflow.engine.execution import run_in_process
from embedflow.finder.finder import finder_of
from embedflow.stages.graph import new_request
from embedflow.store.workspace import Workspace
from embedflow.web.routes import MOST_REQUEST_BYTES

JSON = {"Content-Type": "application/json"}


def as_json(answer):
    return json.loads(json.dumps(asdict(answer)))


def test_the_api_answers_as_python_does(client, demo_run, article):
    finder, journal = finder_of(demo_run), article["journal"]
    text = {"title": article["title"], "abstract": article["abstract"]}
    answer = client.post("/api/recommend", json=text).json()
    assert answer.items() >= (as_json(finder.recommend(**text)) | {"notes": []}).items()
    fit = client.post("/api/scope", json=text | {"journal": journal}).json()
    assert fit.items() >= as_json(finder.scope(journal, pl.DataFrame([text]))[0]).items()
    competitors = client.get("/api/competitors", params={"journal": journal}).json()
    assert competitors == [as_json(each) for each in finder.competitors(journal)]

    few = client.post("/api/recommend", json=text | {"journals": [journal, "Nowhere"]}).json()
    assert [each["journal"] for each in few["journals"]] == [journal]
    assert "Nowhere" in few["notes"][0]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('{"title": "t", "top": 0}', "top"),
        ('{"titel": "t"}', "titel"),
        ('{"title": "t", "publishers": ["Nobody"]}', "Nobody"),
        (r'{"title": "t", "journals": ["\ud800"]}', "No candidate journal"),
        ('{"title": ', "JSON"),
    ],
)
def test_a_mistake_gets_its_cause(client, body, cause):
    response = client.post("/api/recommend", content=body, headers=JSON)
    assert response.status_code == 422
    assert cause in response.json()["detail"]


def test_the_size_limit_holds_with_or_without_a_stated_length(client):
    fitting = b'{"abstract": "' + b"a " * (MOST_REQUEST_BYTES // 2 - 8) + b'"}'
    assert client.post("/api/recommend", content=fitting, headers=JSON).status_code == 200
    for content in (fitting + b" ", iter([fitting, b" "])):
        assert client.post("/api/recommend", content=content, headers=JSON).status_code == 413


def test_only_loopback_names_are_served(client):
    assert client.get("/api/journals", headers={"Host": "localhost:1"}).status_code == 200
    assert client.get("/api/journals", headers={"Host": "other.example"}).status_code == 400


def test_every_route_is_documented_without_outside_scripts(client):
    reference = client.get("/api")
    routes = client.get("/openapi.json").json()["paths"]
    assert "/api/recommend" in routes
    assert all(route in reference.text for route in routes)
    assert f"{MOST_REQUEST_BYTES:,} bytes" in reference.text
    assert "default-src 'self'" in reference.headers["Content-Security-Policy"]
    names = client.get("/openapi.json").json()["components"]["schemas"]
    assert not names.keys() & set(re.findall(r"\w+", reference.text.partition("<main>")[2]))
    assert "<code>probability_among_candidates</code>" in reference.text
    assert client.get("/docs").status_code == 404


def test_it_follows_the_current_run(served, tmp_path):
    def run(journals):
        generate(articles=150, journals=journals).write_parquet(tmp_path / "a.parquet")
        return run_in_process(
            new_request([tmp_path / "a.parquet"], only=["finder"], workspace=tmp_path / "w")
        )

    def catalogue():
        found = client.get("/api/journals").json()
        return found["run"], len(found["journals"])

    with served(tmp_path / "w") as url, httpx.Client(base_url=url, trust_env=False) as client:
        assert client.get("/api/journals").status_code == 503
        first = run(3)
        assert catalogue() == (first.id, 3)
        assert (run(4).id, 4) == catalogue()
        Workspace(tmp_path / "w").runs.roll_back()
        assert catalogue() == (first.id, 3)


@pytest.mark.unix
def test_the_command_binds_loopback_and_logs_no_manuscript(demo_run, article):
    command = [sys.executable, "-m", "embedflow", "app", "--port=0"]
    command += ["--workspace", demo_run.layout.root]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as app:
        try:
            (url,) = (word for word in app.stdout.readline().split() if "://" in word)
            assert url.startswith("http://127.0.0.1:")
            with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
                good = client.post("/api/recommend", json={"title": article["title"]})
                bad = client.post("/api/recommend", json={"top": article["title"]})
        finally:
            app.send_signal(signal.SIGINT)
        assert (good.status_code, bad.status_code) == (200, 422)
        assert (app.stdout.read(), app.wait()) == ("", 0)


@pytest.mark.parametrize("top", [2**32, 2**63, 10**40])
def test_a_huge_top_is_no_server_error(client, top):
    journals = client.get("/api/journals").json()["journals"]
    asked = {"journal": journals[0]["journal"], "top": top}
    everyone = client.get("/api/competitors", params=asked | {"top": len(journals)}).json()
    assert client.get("/api/competitors", params=asked).json() == everyone
    assert client.post("/api/scope", json=asked).status_code == 422
    assert client.post("/api/recommend", json={"top": top}).status_code == 422
    assert client.post("/api/keywords", json={"suggestions": top}).status_code == 422
