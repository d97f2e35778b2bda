"""One `embedflow serve`, used as its users would."""

import shutil
import socket
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import httpx
import polars as pl
import psutil
import pytest

from embedflow.store.workspace import Workspace
from tests.faults.command import eventually

FINAL = ("COMPLETED", "FAILED", "CRASHED")
ENDLESS = {"vectors": {"epochs": 20_000}}
FALL_DUE = """
UPDATE flow_run_state SET state_details = json_set(state_details, '$.scheduled_time', NULL)
WHERE flow_run_id IN (SELECT id FROM flow_run WHERE deployment_id = '{0}');
UPDATE flow_run SET expected_start_time = datetime(expected_start_time, '-9 years'),
    next_scheduled_start_time = datetime(next_scheduled_start_time, '-9 years')
WHERE deployment_id = '{0}';
"""
RECONCILE = """
from embedflow.flows.server.deployments import deployments
from embedflow.flows.server.registration import reconcile
from embedflow.settings.loading import load_settings
from embedflow.stages.graph import new_request

reconcile(deployments(new_request([], load_settings(overrides={"refresh.cron": "0 4 1 1 *"}))))
"""


@pytest.fixture(scope="module")
def service(user, second_user, start_service):
    return start_service(user, "--set=service.inputs=articles", "--set=refresh.cron=* * * * *")


@pytest.fixture(scope="module")
def page(service):
    sync_api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is absent")
    with sync_api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(base_url=service.url, viewport={"width": 1400, "height": 1000})
        page.set_default_timeout(180_000)
        outside = []
        page.route(
            lambda url: not url.startswith(service.url),
            lambda route: (outside.append(route.request.url), route.abort()),
        )
        page.goto("/")
        page.locator("input[type=password]").fill(service.password)
        page.keyboard.press("Enter")
        page.wait_for_url(lambda url: "login" not in url)
        yield page
        assert not outside


def workspace_of(user):
    return Workspace(user.folder / ".embedflow")


def wait_for_training(service, run):
    def shown():
        return [a for a in service.artifacts(run) if a["description"].startswith("vectors: ")]

    eventually(lambda: shown() or service.state(run)["type"] in FINAL, "progress", pause=1)
    assert shown(), service.state(run)


def processes_of(service, run):
    found = []
    for process in service.command.processes():
        with suppress(psutil.Error):
            found += [process] if run in process.environ().values() else []
    return found


def test_a_run_made_while_the_ui_was_off_is_there_in_full(service, user):
    run = service.runs_of("pipeline")[-1]
    record, tasks = workspace_of(user).runs.open("first"), service.tasks(run["id"])
    assert (run["state_name"], run["name"]) == ("Completed", record.id)
    assert tasks.keys() == record.artifacts.keys() | record.left_out.keys()
    assert {task["state_type"] for task in tasks.values()} == {"COMPLETED"}
    edges = {edge["id"] for edge in tasks["vocabulary"]["task_inputs"]["wait_for"]}
    assert edges == {tasks["tokenize"]["id"], tasks["select"]["id"]}
    keys = {artifact["key"] for artifact in service.artifacts(run["id"])}
    assert {"embedflow-journals", "embedflow-keywords"} <= keys
    assert None not in keys, "a progress card was left"


def test_the_api_wants_the_password_and_its_own_origin(service):
    with httpx.Client(base_url=service.url, trust_env=False) as stranger:
        assert stranger.post("/api/deployments/filter").status_code == 401

        def allowed(origin):
            headers = {"Origin": origin, "Access-Control-Request-Method": "POST"}
            return stranger.options("/api/deployments/filter", headers=headers).is_success

        assert allowed(service.url)
        assert not allowed("http://127.0.0.1:1")
    assert service.password not in service.command.output


def test_requests_that_meet_are_all_answered(service):
    path = f"/deployments/{service.deployment('finder')['id']}/create_flow_run"
    never = {"type": "SCHEDULED", "state_details": {"scheduled_time": "2100-01-01T00:00:00Z"}}
    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(lambda _: service.api.post(path, json={"state": never}), range(4))
    assert [answer.status_code for answer in answers] == [201] * 4


def test_a_second_serve_is_refused(service, user):
    second = user.embedflow("serve", "--port=0")
    assert second.finish() == 2
    assert f"already running, on port {httpx.URL(service.url).port}" in second.output


def test_a_taken_port_is_named(user, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        command = user.embedflow("serve", f"--port={port}", EMBEDFLOW_HOME=str(tmp_path))
        assert command.finish() == 2
    assert f"Cannot listen on port {port}" in command.output


def test_one_setting_changed_in_the_form_reruns_what_depends_on_it(service, page, user):
    page.goto(f"/v2/deployments/deployment/{service.deployment('pipeline')['id']}/run")
    page.get_by_text("The length of a trained vector. Default: 300.").wait_for()
    form = page.locator("form").first.inner_text()
    labels = ("inputs", "only", "out", "name", "workspace", "settings")
    first_words = [line.split(" ")[0].split("(")[0] for line in form.splitlines()]
    assert tuple(word for word in first_words if word in labels) == labels
    page.get_by_role("button", name="Select only").click()
    page.get_by_role("option", name="finder").wait_for()
    page.keyboard.press("Escape")
    field = page.get_by_role("spinbutton", name="vectors.dimensions")
    assert field.input_value() == "16"
    field.fill("24")
    with page.expect_response("**/create_flow_run") as created:
        page.get_by_role("button", name="Submit").click()
    run = created.value.json()["id"]
    assert service.ended(run)["name"] == "Completed"

    states = {name: task["state_name"] for name, task in service.tasks(run).items()}
    for stage in ("ingest", "tokenize", "select", "vocabulary", "split", "rank tfidf-5k-5k"):
        assert states[stage] == "Cached"
    for stage in ("vectors", "rank embeddings", "metrics", "kdr author", "report"):
        assert states[stage] == "Completed"
    runs = workspace_of(user).runs
    (changed,) = [each for each in runs.all() if each.settings["vectors"]["dimensions"] == 24]
    first = runs.open("first").settings
    assert changed.settings["vectors"] == first["vectors"] | {"dimensions": 24}
    for section in ("corpus", "split", "tfidf", "map", "kdr", "finder"):
        assert changed.settings[section] == first[section]

    page.goto(f"/v2/runs/flow-run/{run}")
    page.locator("canvas").first.wait_for()
    page.goto(f"/v2/runs/task-run/{service.tasks(run)['vectors']['id']}")
    page.get_by_text("Running, because: vectors.dimensions 16 → 24").wait_for()
    artifacts = {artifact["key"]: artifact["id"] for artifact in service.artifacts(run)}
    assert "progress" not in {artifact["type"] for artifact in service.artifacts(run)}
    for key, heading in (("embedflow-journals", "MRR"), ("embedflow-keywords", "SD")):
        page.goto(f"/v2/artifacts/artifact/{artifacts[key]}")
        page.get_by_role("columnheader", name=heading).first.wait_for()
        page.wait_for_function("document.querySelector('img[src^=data\\\\:image]')?.naturalWidth")


def test_cancel_stops_training_and_leaves_no_process(service, page, user):
    new_ranks_on_a_worker = {"split": {"seed": 8}, "cluster": {"workers": 1}}
    run = service.start_run("journals", settings=ENDLESS | new_ranks_on_a_worker)
    wait_for_training(service, run)
    eventually(lambda: service.command.processes("worker_process"), "the worker")
    processes = processes_of(service, run)
    assert any("worker_process" in " ".join(process.cmdline()) for process in processes)

    page.goto(f"/v2/runs/flow-run/{run}")
    page.get_by_role("button", name="Open menu").first.click()
    page.get_by_role("menuitem", name="Cancel").click()
    with page.expect_response("**/set_state"):
        page.get_by_role("button", name="Cancel Flow Run").click()
    page.goto("about:blank")  # without a GPU, drawing the graph takes a whole core
    eventually(lambda: not set(processes) & set(service.command.processes()), "the end", seconds=10)
    assert service.ended(run)["type"] == "CANCELLED"
    assert service.tasks(run)["vectors"]["state_type"] == "CANCELLED"
    assert all(each.settings["vectors"]["epochs"] == 2 for each in workspace_of(user).runs.all())


def test_a_run_whose_process_is_killed_leaves_no_task_running(service):
    run = service.start_run("journals", settings=ENDLESS)
    wait_for_training(service, run)
    for process in processes_of(service, run):
        with suppress(psutil.NoSuchProcess):  # on Windows, Python dies with its launcher
            process.kill()
    assert service.ended(run)["type"] == "CRASHED"

    def closed():
        return all(task["state_type"] in FINAL for task in service.tasks(run).values())

    eventually(closed, "the tasks to end", seconds=60, pause=0.5)
    assert service.tasks(run)["vectors"]["state_type"] == "CRASHED"


def test_a_partial_override_keeps_the_deployments_other_settings(service, user):
    paths = {"inputs": ["~/articles", ""], "out": "~/by-hand", "workspace": "~/.embedflow"}
    run = service.start_run("keywords", settings={"vectors": {"seed": 5}}, **paths)
    assert service.ended(run)["name"] == "Completed"
    assert (user.folder / "by-hand" / "report.html").exists()
    assert not (user.folder / "~").exists()
    runs = workspace_of(user).runs.all()
    (record,) = [each for each in runs if each.settings["vectors"]["seed"] == 5]
    vectors = record.settings["vectors"]
    assert (vectors["seed"], vectors["dimensions"], record.settings["split"]["seed"]) == (5, 16, 7)


def test_bad_input_is_told_in_the_forms_words_without_a_traceback(service, tmp_path):
    (tmp_path / "numbers.csv").write_text("a,b\n1,2\n")
    in_the_flow = service.start_run("journals", workspace="settings.toml")
    in_a_task = service.start_run("journals", inputs=[str(tmp_path / "numbers.csv")])
    # The server stands for an OpenAlex that refuses.
    query = {"openalex": {"search": "moss", "url": f"{service.url}/api"}}
    in_a_fetch = service.start_run("refresh", settings=query, workspace=str(tmp_path / "new"))
    expected = {in_the_flow: '"workspace"', in_a_task: "corpus.columns.title = ", in_a_fetch: "401"}
    for run, words in expected.items():
        state = service.ended(run)
        assert state["type"] == "FAILED"
        assert words in state["message"]
        eventually(lambda run=run: not processes_of(service, run), "its last logs", pause=0.3)
        logs = "\n".join(service.logs(run))
        assert words in logs
        assert "Traceback" not in logs
        assert " --" not in logs
    assert "Traceback" not in service.command.output.partition("settings.toml is a file")[2]


def test_a_failed_run_is_failed_in_prefect_and_replaces_nothing(service, user, tmp_path):
    whole = (user.folder / "articles" / "0.parquet").read_bytes()
    (tmp_path / "cut.parquet").write_bytes(whole[: len(whole) // 2])
    # As a team's server, which differs only in how it is found.
    team = {"PREFECT_API_URL": f"{service.url}/api", "no_proxy": "[::1],127.0.0.1"}
    words = ("run", tmp_path / "cut.parquet", "--workspace", tmp_path / "workspace")
    command = user.embedflow(*words, **team, PREFECT_API_AUTH_STRING=service.password)
    assert command.finish() == 2
    assert "cut.parquet" in command.lines[-1]
    assert "Traceback" not in command.output
    run = service.runs_of("pipeline")[0]
    assert run["state_name"] == "Failed"
    assert "cut.parquet" in run["state"]["message"]
    assert service.tasks(run["id"])["ingest"]["state_name"] == "Failed"
    assert not Workspace(tmp_path / "workspace").runs.all()
    assert not (user.folder / "home" / "prefect" / "storage").exists(), "an error was pickled"

    refused = user.embedflow(*words, **team, PREFECT_API_AUTH_STRING="wrong:password")
    assert refused.finish() == 2
    assert "Cannot use the Prefect server" in refused.output


@pytest.fixture(scope="module")
def fired_runs(service):
    """Asked for by every test that changes the schedule."""

    def scheduled():
        runs = service.runs_of("refresh")
        return [run for run in runs if run["auto_scheduled"] and run["end_time"]]

    return eventually(scheduled, "a scheduled refresh", pause=1)


def test_the_schedule_fires(fired_runs):
    assert {run["state_type"] for run in fired_runs} == {"COMPLETED"}


def test_a_schedule_from_the_dialog_keeps_the_deployments_values(
    service, user, schedule_dialog, fired_runs
):
    deployment = service.deployment("refresh")
    path = f"/deployments/{deployment['id']}"
    (own,) = deployment["schedules"]
    service.api.patch(f"{path}/schedules/{own['id']}", json={"active": False}).raise_for_status()
    # A refresh that met another would be skipped, and one that is pending has not yet begun.
    busy = {
        "deployment_id": {"any_": [deployment["id"]]},
        "state": {"type": {"any_": ["PENDING", "RUNNING"]}},
    }
    eventually(lambda: not service.find("flow_runs", flow_runs=busy), "quiet", pause=0.5)
    title = pl.read_parquet(user.folder / "articles" / "0.parquet")["title"][0]
    (user.folder / "exclude.txt").write_text(title)
    parameters = deployment["parameters"] | {"out": "scheduled"}
    parameters["settings"]["corpus"]["exclude"] = "~/exclude.txt"
    parameters["settings"]["refresh"] |= {"pin_vectors": "first", "max_mrr_drop": 1}
    service.edit("refresh", parameters=parameters)

    due = datetime.now(UTC) - timedelta(seconds=1)
    schedule_dialog[0]["schedule"]["anchor_date"] = due.isoformat()
    service.api.post(f"{path}/schedules", json=schedule_dialog).raise_for_status()
    # The scheduler's own step, asked for the time that has just passed.
    span = {"start_time": (due - timedelta(seconds=1)).isoformat(), "max_runs": 1, "min_runs": 1}
    service.api.post(f"{path}/schedule", json=span).raise_for_status()

    def fired():
        runs = [run for run in service.runs_of("refresh") if run["auto_scheduled"]]
        return [run for run in runs if "dimensions" not in run["parameters"]["settings"]["vectors"]]

    (run,) = eventually(fired, "the scheduled run", pause=0.5)
    assert run["parameters"]["settings"]["corpus"]["exclude"] is None
    assert service.ended(run["id"])["name"] == "Completed"
    settings = workspace_of(user).runs.open().settings
    assert settings["corpus"]["exclude"] == str(user.folder / "exclude.txt")
    assert (settings["vectors"]["run"], settings["vectors"]["dimensions"]) == ("first", 16)
    assert (user.folder / "scheduled" / "report.html").exists()


def test_a_changed_cron_moves_only_its_own_schedule(service, user, fired_runs):
    before = {each["id"]: each for each in service.deployment("refresh")["schedules"]}
    command = user.start(
        *(sys.executable, "-P", "-c", RECONCILE),
        PREFECT_HOME=str(user.folder / "home" / "prefect"),
        PREFECT_API_URL=f"{service.url}/api",
        PREFECT_API_AUTH_STRING=service.password,
        DO_NOT_TRACK="1",
        no_proxy="*",
    )
    assert command.finish() == 0, command.output
    after = {each["id"]: each for each in service.deployment("refresh")["schedules"]}
    (own,) = [each for each in after.values() if each != before[each["id"]]]
    assert after.keys() == before.keys()
    assert (own["slug"], own["schedule"]["cron"]) == ("refresh-cron", "0 4 1 1 *")
    assert own["active"] == before[own["id"]]["active"]


def test_a_worker_runs_the_work_pool_files_sweep(service, user):
    """The steps of docs/service.md, with the file's own parameters in another folder."""
    pool = user.folder / "pool"
    shutil.copytree(user.folder / "articles", pool / "exports")
    shipped = (Path(__file__).parents[2] / "deployments" / "prefect.yaml").read_text()
    # Under other names, so that the deployments of `serve` stay as they are.
    renamed = shipped.replace("  - name: ", "  - name: pool-")
    (pool / "prefect.yaml").write_text(renamed.replace("/srv/embedflow", pool.as_posix()))
    prefect = partial(
        replace(user, folder=pool).start,
        *(sys.executable, "-m", "prefect", "--no-prompt"),
        PREFECT_HOME=str(pool),
        PREFECT_API_URL=f"{service.url}/api",
        PREFECT_API_AUTH_STRING=service.password,
        PREFECT_WORKER_QUERY_SECONDS="1",
        DO_NOT_TRACK="1",
        ALL_PROXY="",
        no_proxy="*",
    )
    worker = prefect("worker", "start", "--pool=embedflow", "--type=process")
    try:
        worker.wait_for("started!")
        deploy = prefect("deploy", "--all")
        assert deploy.finish() == 0, deploy.output
        deployments = service.find("deployments")
        pooled = {d["entrypoint"]: d for d in deployments if d["work_pool_name"] == "embedflow"}
        assert pooled.keys() == {d["entrypoint"] for d in deployments if not d["work_pool_name"]}
        path = f"/deployments/{pooled['embedflow.flows.sweep.sweep']['id']}/create_flow_run"
        run = service.api.post(path, json={}).raise_for_status().json()["id"]
        assert service.ended(run)["type"] == "COMPLETED", worker.output
    finally:
        worker.kill_all()
    assert set(pl.read_csv(pool / "sweep" / "sweep.csv")["vectors.dimensions"]) == {100, 300}


@pytest.fixture(scope="module")
def restart(second_user, start_service):
    """Edits in the UI, a kill in the middle of a run, and a start with other options."""
    service = start_service(second_user, "articles", "--set=refresh.cron=0 4 1 1 *")
    parameters = service.deployment("pipeline")["parameters"] | {"name": "saved"}
    parameters["settings"]["vectors"] |= {"dimensions": 32, "seed": 1}
    service.edit("pipeline", parameters=parameters, tags=["mine"], description="Mine.")
    yearly = {"schedule": {"cron": "0 3 1 1 *"}, "active": False}
    for name in ("pipeline", "refresh"):
        path = f"/deployments/{service.deployment(name)['id']}/schedules"
        service.api.post(path, json=[yearly]).raise_for_status()
    service.edit("keywords", paused=True)
    # As a version that kept no record of its offer left each deployment.
    service.edit("finder", paused=True, parameter_openapi_schema={"type": "object"})
    schedules = {name: service.deployment(name)["schedules"] for name in ("pipeline", "refresh")}
    monthly = {"schedule": {"cron": "0 3 1 * *"}}
    path = f"/deployments/{service.deployment('journals')['id']}"
    service.api.post(f"{path}/schedules", json=[monthly]).raise_for_status()
    service.api.post(f"{path}/schedule", json={"min_runs": 3}).raise_for_status()

    killed = service.start_run("refresh", settings=ENDLESS, workspace="other")
    wait_for_training(service, killed)
    service.command.process.kill()
    service.command.finish()
    with closing(sqlite3.connect(second_user.folder / "home/prefect/prefect.db")) as database:
        database.executescript(FALL_DUE.format(path.rpartition("/")[2]))
    again = start_service(second_user, "articles", "--set=vectors.seed=2", "--out=elsewhere")
    return again, killed, schedules


def test_a_restart_catches_up_once_on_missed_runs(restart):
    again, _, _ = restart
    assert again.command.output.count("journals: a scheduled run fell due") == 1
    due = {"expected_start_time": {"before_": datetime.now(UTC).isoformat()}}
    (run,) = again.find(
        "flow_runs", flows={"name": {"any_": ["embedflow-journals"]}}, flow_runs=due
    )
    assert again.ended(run["id"])["type"] == "COMPLETED"


@pytest.mark.unix
def test_a_restart_keeps_what_the_ui_saved_and_blocks_no_refresh(restart, second_user):
    (again, killed, schedules), user = restart, second_user
    pipeline = again.deployment("pipeline")
    parameters, vectors = pipeline["parameters"], pipeline["parameters"]["settings"]["vectors"]
    assert (parameters["name"], vectors["dimensions"]) == ("saved", 32)
    assert (pipeline["tags"], pipeline["description"]) == (["mine"], "Mine.")
    assert (parameters["out"], vectors["seed"]) == (str(user.folder / "elsewhere"), 2)
    assert "pipeline: vectors.dimensions = 32, saved in the UI" in again.command.output
    assert "pipeline: vectors.seed = 2 replaces 1" in again.command.output

    assert pipeline["schedules"] == schedules["pipeline"]
    # Only the schedule of refresh.cron has gone, with that setting.
    added = {each["id"] for each in schedules["refresh"] if not each["slug"]}
    assert len(added) == len(schedules["refresh"]) - 1
    assert {each["id"] for each in again.deployment("refresh")["schedules"]} == added
    assert again.deployment("keywords")["paused"]
    assert not again.deployment("finder")["paused"]

    assert again.ended(killed)["type"] == "CRASHED"
    assert again.tasks(killed)["vectors"]["state_type"] == "CRASHED"
    run = again.start_run("refresh", settings=ENDLESS, workspace="other")
    wait_for_training(again, run)
    assert again.tasks(run)["tokenize"]["state_name"] == "Cached"

    assert Workspace(user.folder / "other").exists

    again.command.press_ctrl_c()
    assert again.command.finish() == 0
    assert "Traceback" not in again.command.output, again.command.output
    assert {host for _, _, host in user.network_use()} == {"'127.0.0.1'"}
    with pytest.raises(BlockingIOError):
        user.decoy.accept()
