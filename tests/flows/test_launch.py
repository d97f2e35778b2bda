"""A run with no server started by hand."""

import subprocess
import sys

import pytest

from embedflow.engine.execution import run_in_process
from embedflow.settings.loading import load_settings
from embedflow.stages.graph import new_request
from embedflow.store.workspace import Workspace
from tests.faults.scene import results_in

RERUN = """
import sys
from embedflow.cli.main import main
status = main(["run", "articles", "--config=settings.toml", "--only=journals,keywords"])
print(status, sorted({"prefect", "distributed", "psutil"} & set(sys.modules)))
"""
IMPORTS = """
import sys
from embedflow.engine.outcome import Observer
from embedflow.flows.caller import BackgroundStages
from embedflow.flows.processes import IMPORTING
from embedflow.stages.graph import new_request

def watch(event, arguments):
    if event == "import" and arguments[0].startswith("scipy"):
        print("locked" if IMPORTING._is_owned() else arguments[0])

sys.addaudithook(watch)
request = new_request([sys.argv[1]], only=["journals"])
BackgroundStages(request, Observer()).execution.finish()
"""


def test_stages_import_scipy_one_at_a_time(articles, tmp_path):
    command = [sys.executable, "-c", IMPORTS, articles]
    assert set(subprocess.check_output(command, cwd=tmp_path, text=True).split()) == {"locked"}


def test_prefect_and_dask_give_the_results_of_one_process(user, first_run, articles, tmp_path):
    settings = load_settings(user.folder / "settings.toml")
    alone = run_in_process(new_request([articles], settings, ("journals", "keywords"), tmp_path))
    launched = Workspace(user.folder / ".embedflow").runs.open("first")
    assert results_in(launched.out) == results_in(alone.out)


def test_a_script_runs_once_and_hears_only_of_progress(first_run):
    lines = first_run.output.splitlines()
    assert lines.count("started") == 1
    assert "imported: neither" in lines
    others = [line for line in lines if ": started (" not in line and ": done in " not in line]
    assert len(others) == 2, others


def test_an_unchanged_rerun_starts_nothing(user, first_run):
    command = user.start(sys.executable, "-P", "-c", RERUN)
    command.finish()
    assert command.lines[-1] == "0 []\n"


def test_a_run_uses_only_loopback(user, first_run):
    used = user.network_use()
    assert {host for _, _, host in used} == {"'127.0.0.1'"}
    listeners = {program.rpartition(".")[2] for program, use, _ in used if use == "socket.bind"}
    assert listeners >= {"server_process", "flow_process", "worker_process"}


def test_the_watch_would_see_another_host(user, tmp_path):
    # Only the event is raised: no socket exists.
    event = "import sys; sys.audit('socket.connect', None, ('elsewhere.invalid', 80))"
    command = user.start(sys.executable, "-c", event, NETWORK_LOG=str(tmp_path / "log"))
    assert command.finish() == 1
    assert "elsewhere.invalid" in (tmp_path / "log").read_text()


def test_the_users_cloud_login_and_proxy_are_left_alone(user, first_run):
    with pytest.raises(BlockingIOError):
        user.decoy.accept()
    assert [path.name for path in (user.folder / ".prefect").iterdir()] == ["profiles.toml"]


@pytest.mark.unix
def test_only_the_user_can_read_the_password(user, first_run):
    assert (user.folder / "home" / "prefect" / "password").stat().st_mode & 0o777 == 0o600
