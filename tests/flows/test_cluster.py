"""Real `dask scheduler` and `dask worker` processes, and the local cluster's door."""

import os
import shutil
import socket
import sys
import threading
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest
from distributed import Client, Security

import embedflow
from embedflow.engine.execution import run_in_process
from embedflow.engine.outcome import Observer
from embedflow.errors import InputError
from embedflow.flows.caller import BackgroundStages
from embedflow.flows.dask.local import LocalSite
from embedflow.settings.loading import load_settings
from embedflow.stages.graph import new_request
from tests.faults.command import Command, eventually
from tests.faults.scene import results_in

DASK = Path(sys.executable).with_name("dask")
LOOPBACK_ONLY = ("--host=127.0.0.1", "--dashboard-address=127.0.0.1:0", "--no-dashboard")
WITHOUT_THE_PACKAGE = "--preload=import sys; sys.modules['embedflow'] = None"
SETTINGS = {"vectors.dimensions": 16, "vectors.epochs": 3, "vectors.partitions": 4}


class Cluster:
    def __init__(self, folder):
        self.folder, self.workers = folder, []
        words = [DASK, "scheduler", "--port=0", WITHOUT_THE_PACKAGE, *LOOPBACK_ONLY]
        self.scheduler = Command(words, folder)
        self.scheduler.wait_for("Scheduler at:")
        self.address = self.scheduler.output.partition("Scheduler at:")[2].split()[0]
        self.client = Client(self.address, set_as_default=False)

    def add_worker(self, *options, **environment):
        words = [DASK, "worker", self.address, "--no-nanny", "--nthreads=1", *LOOPBACK_ONLY]
        self.workers.append(Command([*words, *options], self.folder, environment))
        self.workers[-1].wait_for("Registered to")

    def remove_workers(self):
        while self.workers:
            self.workers.pop().kill_all()
        eventually(lambda: not self.client.nthreads(), "the scheduler to notice")


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    yield cluster
    cluster.client.close()
    cluster.scheduler.kill_all()


@pytest.fixture
def cluster(running):
    yield running
    running.remove_workers()


def request_for(articles, workspace, **cluster):
    settings = load_settings(overrides=SETTINGS | {"cluster": cluster})
    return new_request([articles], settings, ("journals", "keywords"), workspace)


def run(request, observer=None):
    with closing(BackgroundStages(request, observer or Observer())) as work:
        return work.execution.finish()


def test_workers_that_die_and_join_change_no_result(cluster, articles, tmp_path):
    tasks_done = {}

    def executed():
        return cluster.client.run(lambda dask_worker: dask_worker.state.executed_count)

    class Meddler(Observer):
        begun = 0

        def started(self, stage, reason):
            self.begun = sum(executed().values())

        def advanced(self, stage, done, total):
            if stage == "vectors" and done and len(cluster.workers) == 2:
                cluster.add_worker()
                # A moment later, so that it dies in the middle of the next round.
                threading.Timer(0.05, cluster.workers[0].kill_all).start()

        def finished(self, outcome):
            if outcome.stage != "vectors":
                tasks_done[outcome.stage] = sum(executed().values()) - self.begun

    cluster.add_worker()
    cluster.add_worker()
    spread = run(request_for(articles, tmp_path / "a", address=cluster.address), Meddler())
    alone = run_in_process(request_for(articles, tmp_path / "b"))
    assert results_in(spread.out) == results_in(alone.out)
    assert cluster.workers[0].ended
    assert len(executed()) == 2
    assert all(executed().values()), "the worker that joined got no work"
    for stage in ("ingest", "tokenize", "rank tfidf-5k-5k", "rank embeddings", "kdr author"):
        assert tasks_done[stage] > 0, stage


def test_an_unreachable_scheduler_is_named(articles, tmp_path):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(InputError, match=f"Cannot reach the Dask scheduler at {address}"):
            run(request_for(articles, tmp_path, address=address))


def test_a_worker_without_the_package_is_refused(cluster, articles, tmp_path):
    cluster.add_worker(WITHOUT_THE_PACKAGE)
    with pytest.raises(InputError, match=r"worker tcp://127.0.0.1:\d+ cannot load embedflow"):
        run(request_for(articles, tmp_path, address=cluster.address))


def test_a_worker_that_joins_with_other_code_is_refused(cluster, articles, tmp_path):
    package = shutil.copytree(Path(embedflow.__file__).parent, tmp_path / "source" / "embedflow")
    with (package / "text" / "stems.py").open("a") as file:
        file.write("# another version\n")
    with closing(
        BackgroundStages(request_for(articles, tmp_path / "a", address=cluster.address), Observer())
    ) as work:
        workers = work.execution.workers
        assert list(workers.map(abs, [])) == []
        cluster.add_worker(PYTHONPATH=str(package.parent))
        with pytest.raises(InputError, match=r"another version of embedflow\.text\.stems"):
            list(workers.map(abs, [-1]))


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_a_worker_must_see_the_workspace_and_inputs(cluster, articles, tmp_path, monkeypatch):
    # Like a path on the driver's own disk, this leads elsewhere in each process.
    private = Path("/proc/self/cwd")
    monkeypatch.chdir(tmp_path)
    shutil.copytree(articles, "articles")
    cluster.add_worker()
    with pytest.raises(InputError, match="cannot see or write the workspace"):
        run(request_for(articles, private / "workspace", address=cluster.address))
    with pytest.raises(InputError, match="cannot see the input folder"):
        run(request_for(private / "articles", tmp_path / "shared", address=cluster.address))


def test_a_run_does_not_wait_for_ever_for_a_worker(cluster, articles, tmp_path):
    with pytest.raises(TimeoutError, match="no worker"):
        run(request_for(articles, tmp_path, address=cluster.address, patience=0.2))


def test_local_workers_keep_order_pass_errors_on_and_replace_the_dead(articles, tmp_path):
    def slowly(delay):
        time.sleep(delay)
        return delay

    def die_once(marker, _):
        if not marker.exists():
            marker.touch()
            os._exit(1)
        return "survived"

    before = dict(os.environ)
    with closing(
        BackgroundStages(request_for(articles, tmp_path / "a", workers=1), Observer())
    ) as work:
        workers = work.execution.workers
        delays = [0.1, *[0] * 100, 0.01]
        assert list(workers.map(slowly, delays)) == delays
        with pytest.raises(ValueError, match="seven"):
            list(workers.map(int, ["7", "seven"]))
        assert list(workers.map(partial(die_once, tmp_path / "died"), [0])) == ["survived"]
    assert dict(os.environ) == before


def test_a_small_input_starts_no_cluster(articles, tmp_path):
    with closing(BackgroundStages(request_for(articles, tmp_path), Observer())) as work:
        assert set(work.execution.workers.map(lambda _: os.getpid(), range(4))) == {os.getpid()}


def test_the_local_scheduler_admits_nobody_without_its_certificate():
    with closing(LocalSite(workers=0)) as site:
        address = site.connect().scheduler.address
        assert address.startswith("tls://127.0.0.1:")
        with pytest.raises(OSError, match=r"closed|reset"):
            Client(address.replace("tls", "tcp"), timeout=0.5, set_as_default=False)
        with pytest.raises(Exception, match="TLS"):
            Client(address, security=Security.temporary(), timeout=2, set_as_default=False)
