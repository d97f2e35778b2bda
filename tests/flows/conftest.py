import json
import os
import shutil
import socket
from dataclasses import dataclass
from pathlib import Path

import httpx
import pytest

from embedflow.corpus.demo import generate
from embedflow.home import home
from tests.faults.command import EMBEDFLOW, Command, eventually

SETTINGS = """
[vectors]
dimensions = 16
window = 3
epochs = 2
[split]
seed = 7
"""
SCRIPT = """
import sys
import embedflow
print("started")
settings = embedflow.load_settings("settings.toml", overrides={"cluster.workers": 2})
run = embedflow.run("articles", settings, only="journals,keywords", name="first")
print("imported:", {"prefect", "distributed"} & set(sys.modules) or "neither")
"""


@dataclass
class User:
    """A folder, and an environment in which every use of the network is logged."""

    folder: Path
    environment: dict
    decoy: socket.socket
    """It stands for the user's proxy and Prefect Cloud account."""

    def start(self, *words, **environment):
        return Command(words, self.folder, self.environment | environment)

    def embedflow(self, *words, **environment):
        return self.start(EMBEDFLOW, *words, **environment)

    def network_use(self):
        lines = Path(self.environment["NETWORK_LOG"]).read_text().splitlines()
        return {tuple(line.split(" ", 2)) for line in lines}


@pytest.fixture(scope="session")
def articles(tmp_path_factory):
    """A folder of three small files. Read it only."""
    folder = tmp_path_factory.mktemp("articles")
    for number, part in enumerate(generate(articles=480, journals=6).iter_slices(160)):
        part.write_parquet(folder / f"{number}.parquet")
    return folder


@pytest.fixture
def schedule_dialog():
    """What the dialog "Add Schedule" of Prefect 3.10 posts if no field is touched."""
    return json.loads(Path(__file__).with_name("schedule_dialog.json").read_text())


def _homes_in(folder):
    return {"HOME": str(folder), "USERPROFILE": str(folder), "EMBEDFLOW_HOME": str(folder / "home")}


@pytest.fixture(scope="session")
def user(tmp_path_factory, articles):
    folder = tmp_path_factory.mktemp("user")
    shutil.copytree(articles, folder / "articles")
    (folder / "settings.toml").write_text(SETTINGS)
    # Named like a module that every process imports: none may look in the user's folder.
    (folder / "psutil.py").write_text("raise SystemExit('imported from the working folder')")
    with socket.create_server(("127.0.0.1", 0)) as decoy:
        decoy.setblocking(False)
        address = f"http://127.0.0.1:{decoy.getsockname()[1]}"
        (folder / ".prefect").mkdir()
        (folder / ".prefect" / "profiles.toml").write_text(
            f'active = "cloud"\n[profiles.cloud]\nPREFECT_API_URL = "{address}/api"\n'
        )
        watch = str(Path(__file__).with_name("network_watch"))
        environment = {
            **_homes_in(folder),
            "http_proxy": address,
            # httpx fails on either of these, whatever the address.
            "ALL_PROXY": address.replace("http", "socks5"),
            "no_proxy": "[::1]",
            "NETWORK_LOG": str(folder / "network.log"),
            "PYTHONPATH": os.pathsep.join(filter(None, [watch, os.environ.get("PYTHONPATH")])),
            "NUMBA_CACHE_DIR": os.environ.get("NUMBA_CACHE_DIR") or str(home() / "kernels"),
        }
        yield User(folder, environment, decoy)


@pytest.fixture(scope="session")
def first_run(user):
    """A script with no `__main__` guard, on a new home, with Dask and with no server running."""
    script = user.folder / "scripts" / "study.py"
    script.parent.mkdir()
    script.write_text(SCRIPT)
    command = user.start(Path(EMBEDFLOW).with_name("python"), script)
    assert command.finish() == 0, command.output
    return command


@pytest.fixture(scope="session")
def second_user(user, first_run, tmp_path_factory):
    """A copy of the user's folder from before any `serve`, for a test that stops its own."""
    folder = shutil.copytree(user.folder, tmp_path_factory.mktemp("second") / "user")
    return User(folder, user.environment | _homes_in(folder), user.decoy)


@dataclass
class Service:
    command: Command
    url: str
    password: str
    api: httpx.Client

    def deployment(self, name):
        return self.api.get(f"/deployments/name/embedflow-{name}/{name}").raise_for_status().json()

    def start_run(self, name, **parameters):
        path = f"/deployments/{self.deployment(name)['id']}/create_flow_run"
        return self.api.post(path, json={"parameters": parameters}).raise_for_status().json()["id"]

    def edit(self, name, **fields):
        """As the deployment's Edit page does."""
        path = f"/deployments/{self.deployment(name)['id']}"
        self.api.patch(path, json=fields).raise_for_status()

    def find(self, kind, **query):
        return self.api.post(f"/{kind}/filter", json=query).raise_for_status().json()

    def runs_of(self, flow):
        """Those that have begun, newest first."""
        begun = {"start_time": {"is_null_": False}}
        flows = {"name": {"any_": [f"embedflow-{flow}"]}}
        return self.find("flow_runs", flows=flows, flow_runs=begun, sort="START_TIME_DESC")

    def state(self, run):
        return self.api.get(f"/flow_runs/{run}").json()["state"]

    def ended(self, run):
        final = ("COMPLETED", "FAILED", "CANCELLED", "CRASHED")
        eventually(lambda: self.state(run)["type"] in final, "the run to end", pause=0.3)
        return self.state(run)

    def tasks(self, run):
        return {t["name"]: t for t in self.find("task_runs", flow_runs={"id": {"any_": [run]}})}

    def logs(self, run):
        return [log["message"] for log in self.find("logs", logs={"flow_run_id": {"any_": [run]}})]

    def artifacts(self, run):
        return self.find("artifacts", flow_runs={"id": {"any_": [run]}})


@pytest.fixture(scope="session")
def start_service():
    started = []

    def start(user, *options):
        command = user.embedflow(
            *("serve", "--config=settings.toml", "--only=journals,keywords", "--port=0"), *options
        )
        started.append(command)
        command.wait_for("Ctrl-C stops")
        url = command.output.partition("UI is at ")[2].split()[0]
        password = (user.folder / "home" / "prefect" / "password").read_text().strip()
        api = httpx.Client(
            base_url=f"{url}/api", auth=tuple(password.split(":")), timeout=60, trust_env=False
        )
        return Service(command, url, password, api)

    yield start
    for command in started:
        command.kill_all()
