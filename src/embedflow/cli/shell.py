"""Commands for the user to paste, into a Unix shell, PowerShell or cmd."""

import os
import re
import shlex
import shutil
import sysconfig
from contextlib import suppress
from pathlib import Path

_PLAIN_ON_WINDOWS = re.compile(r"[\w.:/\\-]+")


def command(*words: object) -> str:
    quoted = quoted_for_windows if os.name == "nt" else shlex.quote
    return " ".join([_program(), *(quoted(str(word)) for word in words)])


def quoted_for_windows(word: str) -> str:
    """Double quotes are the only ones that both of its shells know."""
    return word if _PLAIN_ON_WINDOWS.fullmatch(word) else '"' + word.replace('"', '""') + '"'


def _program() -> str:
    """After `python start.py` it is not on the path."""
    if shutil.which("embedflow"):
        return "embedflow"
    path = Path(sysconfig.get_path("scripts"), "embedflow")
    with suppress(ValueError):  # it is on another drive
        path = Path(os.path.relpath(path))
    typed = str(path) if path.parent.name else f".{os.sep}{path}"
    if os.name != "nt":
        return shlex.quote(typed)
    typed = quoted_for_windows(typed)
    # PowerShell runs a quoted path only after "&", which cmd refuses. Only cmd sets PROMPT.
    return f"& {typed}" if typed.startswith('"') and "PROMPT" not in os.environ else typed
