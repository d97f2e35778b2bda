"""Check that the pinned dependencies resolve from wheels alone, on each system and Python."""

import os
import subprocess
import sys
from itertools import product
from pathlib import Path

ROOT = Path(__file__).absolute().parent.parent
PLATFORMS = "x86_64-manylinux_2_28", "x86_64-pc-windows-msvc", "aarch64-apple-darwin"
PYTHONS = "3.11", "3.12", "3.13", "3.14"
OLDEST_MACOS = "14.0"


def resolves(platform: str, python: str) -> bool:
    command = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", "pyproject.toml"]
    command += ["--extra", "dev", "--constraint", "constraints.txt", "--only-binary", ":all:"]
    command += ["--python", sys.executable, "--python-platform", platform]
    command += ["--python-version", python]
    environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS}
    done = subprocess.run(command, cwd=ROOT, env=environment, stdout=subprocess.DEVNULL)
    return done.returncode == 0


failed = [" ".join(pair) for pair in product(PLATFORMS, PYTHONS) if not resolves(*pair)]
if failed:
    sys.exit(f"Wheels are missing for: {', '.join(failed)}.")
print("Every system and Python has its wheels.")
