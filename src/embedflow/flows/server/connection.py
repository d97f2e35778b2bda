"""Which Prefect server a command uses, and the lifetime of the one that it starts."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from embedflow.errors import InputError
from embedflow.files import read_json, write_json
from embedflow.flows.processes import spawn, stop
from embedflow.flows.server.environment import (
    OWN_SERVER,
    local_client,
    local_server,
    password,
    prefect_home,
    team_client,
)
from embedflow.settings.model import Settings
from embedflow.store.digests import digest_of_value

_SECONDS_TO_START = 300
_SECONDS_TO_REACH = 5
_SECONDS_TO_STOP = 10


@dataclass(frozen=True)
class LocalServer:
    """It takes connections at once, and answers them when it has started."""

    process: subprocess.Popen[bytes]
    port: int


def team_api_url(settings: Settings) -> str | None:
    return settings.service.api_url or os.environ.get("PREFECT_API_URL") or None


def log_file() -> Path:
    return prefect_home() / "server.log"


@contextmanager
def any_server(settings: Settings) -> Iterator[dict[str, str]]:
    """A client's environment for the team's server, else that of `serve`, else a temporary one."""
    if api_url := team_api_url(settings):
        yield team_client(api_url)
    # Without its password, a temporary server on the same database does as well.
    elif (served := _served()).get("password") == digest_of_value(password()):
        yield local_client(served["port"])
    else:
        with _started(0, temporary=True) as server:
            yield local_client(server.port)


@contextmanager
def lasting_server(port: int) -> Iterator[LocalServer]:
    """The server with the UI and the scheduler, which other commands find and use."""
    try:
        held = _serving_lock().acquire(timeout=1)
    except Timeout:
        port = read_json(_serving_file()).get("port", port)
        raise InputError(
            f"`embedflow serve` is already running, on port {port}. Stop it first, or give this "
            "one a folder of its own in EMBEDFLOW_HOME."
        ) from None
    with held:
        _serving_file().unlink(missing_ok=True)
        with _started(port, temporary=False) as server:
            write_json(
                _serving_file(), {"port": server.port, "password": digest_of_value(password())}
            )
            try:
                yield server
            finally:
                _serving_file().unlink()


def wait_for_server() -> None:
    """In a process whose environment is a client's."""
    import httpx
    from prefect.client.orchestration import get_client

    seconds = _SECONDS_TO_START if OWN_SERVER in os.environ else _SECONDS_TO_REACH
    try:
        with get_client(httpx_settings={"timeout": seconds}, sync_client=True) as client:
            client.hello()
    except httpx.HTTPError as error:
        raise no_server(error) from error


def no_server(error: Exception) -> Exception:
    cause = str(error).partition("\n")[0] or type(error).__name__
    if OWN_SERVER in os.environ:
        return ConnectionError(f"Prefect's local server failed: {cause}. See {log_file()}.")
    return InputError(
        f"Cannot use the Prefect server at {os.environ['PREFECT_API_URL']}: {cause}. Check "
        "PREFECT_API_URL or service.api_url, and PREFECT_API_KEY or PREFECT_API_AUTH_STRING."
    )


@contextmanager
def _started(port: int, *, temporary: bool) -> Iterator[LocalServer]:
    with log_file().open("ab") as log:
        process = spawn(
            "embedflow.flows.server.server_process",
            str(port),
            "temporary" if temporary else "lasting",
            environment=local_server(temporary=temporary),
            # Prefect reads `.env` and `prefect.toml` from the working folder.
            cwd=prefect_home(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
        )
    try:
        assert process.stdout
        answer = process.stdout.readline().decode(errors="replace").strip()
        if not answer:
            raise ConnectionError(f"Prefect's server did not start. See {log_file()}.")
        if not answer.isdigit():
            raise InputError(f"Cannot listen on port {port}: {answer}. Choose another --port.")
        yield LocalServer(process, int(answer))
    finally:
        process.terminate()
        stop(process, _SECONDS_TO_STOP)


def _served() -> dict[str, Any]:
    try:
        with _serving_lock().acquire(blocking=False):
            # What a killed `serve` left: by now its port may be another program's.
            _serving_file().unlink(missing_ok=True)
    except Timeout:
        return read_json(_serving_file())
    return {}


def _serving_lock() -> FileLock:
    return FileLock(prefect_home() / "serving.lock")


def _serving_file() -> Path:
    return prefect_home() / "serving.json"
