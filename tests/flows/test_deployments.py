import subprocess
import sys

from embedflow.flows.environment import local_client


def test_a_served_sweep_does_not_write_into_the_runs_folder(tmp_path):
    script = """
from pathlib import Path
from embedflow.flows.deployments import deployments
from embedflow.stages.request import Request

for each in deployments(Request(["articles"], out=Path("results"))):
    print(each.name, Path(each.parameters["out"]).relative_to(Path.cwd()).as_posix())
"""
    command = [sys.executable, "-c", script]
    printed = subprocess.check_output(command, cwd=tmp_path, env=local_client(0), text=True)
    folders = dict(map(str.split, printed.splitlines()))
    assert folders.pop("sweep") == "results/sweep"
    assert set(folders.values()) == {"results"}
