import subprocess
import sys

import pytest

from embedflow.flows.form import as_meant, by_key, in_form_words, nested
from embedflow.flows.server.environment import local_client
from embedflow.settings.loading import load_settings

SET = {"corpus.exclude": "out.txt", "refresh.pin_vectors": "first", "split.first_year": 2010}
DEPLOYED = {
    "inputs": ["articles"],
    "out": "results",
    "settings": load_settings(overrides=SET).model_dump(mode="json"),
}


def test_a_served_sweep_does_not_write_into_the_runs_folder(tmp_path):
    script = """
from pathlib import Path
from embedflow.flows.server.deployments import deployments
from embedflow.stages.graph import new_request

for each in deployments(new_request(["articles"], out=Path("results"))):
    print(each.name, Path(each.parameters["out"]).relative_to(Path.cwd()).as_posix())
"""
    command = [sys.executable, "-c", script]
    printed = subprocess.check_output(command, cwd=tmp_path, env=local_client(0), text=True)
    folders = dict(map(str.split, printed.splitlines()))
    assert folders.pop("sweep") == "results/sweep"
    assert set(folders.values()) == {"results"}


@pytest.mark.skipif(sys.platform != "win32", reason="the allocator crashes only there")
def test_a_flow_can_be_imported_by_a_thread_that_ends():
    script = """
import importlib, threading

def in_a_thread(work, *arguments):
    thread = threading.Thread(target=work, args=arguments)
    thread.start()
    thread.join()

in_a_thread(importlib.import_module, "embedflow.flows.refresh")
import polars as pl
table = pl.DataFrame({"a": range(100_000)})
for _ in range(20):
    in_a_thread(lambda: table.group_by(pl.col("a").cast(str)).len().to_arrow())
"""
    assert subprocess.call([sys.executable, "-c", script], env=local_client(0)) == 0


@pytest.mark.parametrize("scheduled", [True, False], ids=["schedule", "automation"])
def test_the_nulls_of_a_blank_form_change_nothing(schedule_dialog, scheduled):
    sent = schedule_dialog[0]["parameters"]
    del sent["settings"]["corpus"]["columns"]  # as the server does
    sent["settings"]["vectors"]["seed"] = 0
    meant, passed_over = as_meant(DEPLOYED | sent, DEPLOYED, scheduled=scheduled)
    assert meant == DEPLOYED
    assert set(passed_over) == {"out", *SET}


def test_a_schedule_can_set_a_value_and_unset_one():
    sent = {"out": "none", "settings": {"corpus": {"exclude": "none"}, "split": {"seed": 3}}}
    meant, _ = as_meant(sent, DEPLOYED, scheduled=True)
    changes = {"out": None, "corpus.exclude": None, "split.seed": 3}
    assert by_key(meant) == by_key(DEPLOYED) | changes


def test_a_value_cleared_in_a_custom_run_is_cleared():
    sent = nested(by_key(DEPLOYED) | {"out": None, "corpus.exclude": None})
    assert as_meant(sent, DEPLOYED, scheduled=False) == (sent, [])


@pytest.mark.parametrize(
    ("message", "worded"),
    [
        ("Choose another --out.", 'Choose another "out".'),
        ("Change --out.", 'Change the parameter "out".'),
        ("--vary a lacks values.", 'The parameter "vary" a lacks values.'),
        (
            "Name it with --set corpus.columns.id=ID.",
            "Name it with the setting corpus.columns.id = ID.",
        ),
        ("exports/a--out.csv is empty.", "exports/a--out.csv is empty."),
    ],
)
def test_messages_name_the_forms_fields(message, worded):
    assert in_form_words(message) == worded
