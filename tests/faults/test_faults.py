"""A slice of the fault harness. `python -m tests.faults` runs all of it."""

import pytest

from tests.faults.scene import prepare
from tests.faults.trials import attempt, can_fill_a_disk


@pytest.fixture(scope="module")
def script(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EMBEDFLOW_HOME", str(folder / "home"))
        yield prepare(folder)


@pytest.mark.parametrize(
    ("fault", "seed"),
    [("kill worker", 1), ("kill command", 1), ("kill server", 1), ("two runs and gc", 1)],
)
def test_the_next_run_mends_everything(script, fault, seed):
    assert attempt(fault, script, seed)


def test_a_full_disk_loses_nothing(script):
    if not can_fill_a_disk():
        pytest.skip("this user cannot mount a small disk")
    assert attempt("full disk", script, 1)


def test_the_harness_notices_other_results(script, tmp_path):
    scene = script.after.copy(tmp_path / "scene")
    (scene.folder / "results" / "vectors.bin").write_bytes(b"other")
    with pytest.raises(AssertionError, match="vectors"):
        script.check_same_results(scene)
    with pytest.raises(AssertionError, match="broken result"):
        script.check_old_results_stand(scene)
