"""The faults. Each breaks a run of the scene, checks the aftermath, and says what it did."""

import shlex
import shutil
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from random import Random

import psutil

from tests.faults.command import EMBEDFLOW, Command, eventually
from tests.faults.scene import Scene, Script, results_in

Trial = Callable[[Script, Scene, Random], str]

_IN_A_NAMESPACE = ("unshare", "--map-root-user", "--mount")


class Missed(Exception):
    """The run was over before the fault struck, so the trial does not count."""


def kill(victim: str, script: Script, scene: Scene, random: Random) -> str:
    uses_dask = victim == "worker" or random.random() < 0.25
    command = scene.start(workers=2 if uses_dask else 0)
    # Counted in lines of progress, so that a seed means the same moment on a slower machine.
    line = random.randint(0, 2 * len(script.after.workspace.runs.open().artifacts))
    eventually(lambda: len(command.lines) >= line or command.ended, "the moment")
    time.sleep(random.uniform(0, 0.2) if line else random.uniform(0.3, 2))
    moment = command.lines[-1].partition(" (")[0].strip() if command.lines else "the start"
    struck = _strike(victim, command, random)
    status = command.finish()
    if not struck:
        raise Missed
    assert "Traceback" not in command.output, command.output
    if victim == "worker":
        assert status == 0, f"a worker's death failed the run:\n{command.output}"
    if status == 0:
        script.check_same_results(scene)
    else:
        script.check_old_results_stand(scene)
    script.check_recovery(scene)
    return f"after '{moment}', status {status}"


def _strike(victim: str, command: Command, random: Random) -> bool:
    if victim in ("worker", "server", "flow"):
        eventually(lambda: command.processes(f"{victim}_process") or command.ended, "the victim")
    if command.ended:
        return False
    if victim == "ctrl-c":
        command.press_ctrl_c()
    elif victim == "command":
        command.process.kill()
    elif victim == "everything":
        command.kill_all()
    else:
        with suppress(psutil.Error, IndexError):
            random.choice(command.processes(f"{victim}_process")).kill()
            return True
        return False
    return True


def can_fill_a_disk() -> bool:
    attempt = [*_IN_A_NAMESPACE, "mount", "-t", "tmpfs", "tmpfs", "/tmp"]
    return bool(shutil.which("unshare")) and not subprocess.run(attempt, check=False).returncode


def fill_disk(script: Script, scene: Scene, random: Random) -> str:
    """The scene is copied to a small disk that only this run sees, and back afterwards."""
    used, needed = _pages(script.before), _pages(script.after)
    pages = used + round(random.uniform(0.02, 0.9) * (needed - used))
    disk = scene.folder.with_name(f"{scene.folder.name}-disk")
    disk.mkdir()
    small, roomy = shlex.quote(str(disk)), shlex.quote(str(scene.folder))
    steps = f"""
        mount -t tmpfs -o nr_blocks={pages} tmpfs {small} && cp -a {roomy}/. {small} || exit 99
        cd {small}; {shlex.join(scene.words())}; status=$?
        rm -r {roomy}; cp -a {small} {roomy}; exit $status"""
    command = Command([*_IN_A_NAMESPACE, "sh", "-c", steps], disk.parent)
    assert command.finish() == 1, command.output
    assert "No space left" in command.output, command.output
    assert "Traceback" not in command.output, command.output
    assert scene.results == script.before.results, "a failed run replaced results"
    script.check_old_results_stand(scene)
    script.check_recovery(scene)
    return f"at {pages - used} of {needed - used} pages"


def _pages(scene: Scene) -> int:
    return sum(
        -(-path.stat().st_size // 4096) for path in scene.folder.rglob("*") if path.is_file()
    )


def damage(script: Script, scene: Scene, random: Random) -> str:
    shutil.rmtree(scene.folder)
    script.after.copy(scene.folder)
    run = scene.workspace.runs.open()
    stage = random.choice(sorted(run.artifacts))
    artifact = random.choice(run.parts(stage))
    names = [name for name, file in artifact.files.items() if file["size"]]
    path = artifact.folder / random.choice([*names, "manifest.json"])
    content = bytearray(path.read_bytes())
    way = random.choice(["deleted", "truncated", "changed in one byte"])
    place = random.randrange(len(content))
    if way == "deleted":
        path.unlink()
    elif way == "truncated":
        path.write_bytes(content[:place])
    else:
        content[place] ^= 0x80
        path.write_bytes(content)
    script.check_recovery(scene, unfinished=1)
    return f"{path.name} of {stage} {way}"


def edit_input(script: Script, scene: Scene, random: Random) -> str:
    """A new file is overwritten between its digest and its reading, then put right."""
    command = scene.start()
    path, other = (scene.folder / "articles" / f"{n}.parquet" for n in random.sample([1, 2, 3], 2))
    content = path.read_bytes()
    command.wait_for("ingest: started")
    path.write_bytes(other.read_bytes())
    status = command.finish()
    path.write_bytes(content)
    if status == 0:
        script.check_same_results(scene)
        raise Missed
    assert status == 2, command.output
    assert f"{path.name} changed while it was being read" in command.output, command.output
    script.check_old_results_stand(scene)
    script.check_recovery(scene)
    return path.name


def race(script: Script, scene: Scene, random: Random) -> str:
    """Two runs, and `gc` again and again, on one workspace."""
    first = scene.start()
    time.sleep(random.uniform(0, 1))
    second = scene.start(out="other results")
    collect = [EMBEDFLOW, "gc", "--yes", "--keep-last=2", "--keep-days=0", "--workspace=workspace"]
    collections = 0
    while not (first.ended and second.ended):
        collector = Command(collect, scene.folder)
        assert collector.finish() == 0, collector.output
        collections += 1
        time.sleep(random.uniform(0, 1))
    assert first.finish() == 0, first.output
    assert second.finish() == 0, second.output
    built = sum(scene.steps_built(run.id) for run in scene.workspace.runs.all()[-2:])
    assert built == script.after.steps_built(), f"{built} steps were built: some twice"
    assert results_in(scene.folder / "other results") == script.after.results
    script.check_recovery(scene, unfinished=0)
    return f"with {collections} collections"


KILLS: dict[str, Trial] = {
    f"kill {victim}": partial(kill, victim)
    for victim in ("command", "flow", "worker", "server", "everything")
}
OTHERS: dict[str, Trial] = {
    "Ctrl-C": partial(kill, "ctrl-c"),
    "full disk": fill_disk,
    "damaged file": damage,
    "edited input": edit_input,
    "two runs and gc": race,
}


def attempt(name: str, script: Script, seed: int) -> str:
    """One trial, repeated until its fault strikes. The scene is kept if a check fails."""
    random = Random(f"{name} {seed}")
    for _ in range(10):
        folder = script.before.folder.with_name(f"{name}-{seed}".replace(" ", "-"))
        scene = script.before.copy(folder)
        try:
            told = (KILLS | OTHERS)[name](script, scene, random)
        except Missed:
            told = ""
        shutil.rmtree(folder)
        if told:
            return told
    raise AssertionError("The fault never struck.")
