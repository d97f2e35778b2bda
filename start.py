"""Install embedflow into `.venv` if that is still to do, and run it. Any shell will do.

python start.py demo             or any other command of embedflow's
python start.py test [ARGS]      the tests; ARGS are pytest's
python start.py install [EXTRA]  only install, with the extra `dev` or `bench` if given
"""

import os
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).absolute().parent
VENV = ROOT / os.environ.get("EMBEDFLOW_VENV", ".venv")
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = PROGRAMS / "python"


def install(extra: str = "") -> None:
    done = VENV / (f".installed-{extra}" if extra else ".installed")
    edited = max((ROOT / name).stat().st_mtime for name in ("pyproject.toml", "constraints.txt"))
    if done.exists() and done.stat().st_mtime >= edited:
        return
    print(f"Installing into {VENV}. The first time takes a few minutes.", file=sys.stderr)
    if not any(PROGRAMS.glob("pip*")):
        subprocess.run([sys.executable, "-m", "venv", VENV], check=True)
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "-c", "constraints.txt"]
    subprocess.run([*pip, "-e", f".[{extra}]" if extra else "."], cwd=ROOT, check=True)
    done.touch()
    (VENV / ".installed").touch()  # an extra includes the rest


def become(program: Path, *words: str) -> None:
    if os.name == "posix":
        os.execv(program, [str(program), *words])
    # Windows has no exec. Ctrl-C reaches the program too, which stops in its own time.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call([program, *words]))


def main(verb: str = "--help", *words: str) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"embedflow needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    if verb == "install":
        install(",".join(words))
    elif verb == "test":
        install("dev")
        os.chdir(ROOT)
        spread = "-n", "3", "--dist", "loadgroup", "--no-loadscope-reorder"
        become(PYTHON, "-m", "pytest", *spread, *words)
    else:
        install()
        become(PROGRAMS / "embedflow", verb, *words)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except (subprocess.CalledProcessError, KeyboardInterrupt):
        sys.exit("The installation did not finish. The same command goes on with it.")
