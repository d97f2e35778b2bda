"""Prefect's settings. It reads them once, at import, so they travel as environment variables."""

import os
import secrets
from pathlib import Path

from filelock import FileLock

from embedflow.home import home
from embedflow.proxies import proxy_for, with_only_proxy

LOOPBACK = "127.0.0.1"
OWN_SERVER = "EMBEDFLOW_OWN_SERVER"
"""Set for the flows that report to the product's own server."""
SERVED_FROM = "EMBEDFLOW_SERVED_FROM"
"""Set for the flows that `serve` starts: the folder in which it was started."""

_NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
}


def prefect_home() -> Path:
    folder = home() / "prefect"
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def password_file() -> Path:
    return prefect_home() / "password"


def password() -> str:
    """The "user:password" of the local server: the user's, or one made on first use."""
    if chosen := os.environ.get("PREFECT_SERVER_API_AUTH_STRING"):
        return chosen
    path = password_file()
    with FileLock(path.with_suffix(".lock")):
        path.touch(mode=0o600)
        if not path.read_text().strip():
            path.write_text(f"embedflow:{secrets.token_urlsafe(18)}\n")
        return path.read_text().strip()


def team_client(api_url: str) -> dict[str, str]:
    """For a team's server. Its key or password comes from the user's own variables."""
    # Prefect sends its requests with httpx, and its events with websockets.
    proxy = proxy_for(api_url, socks_packages=("socksio", "python-socks"))
    return {
        "PREFECT_CLIENT_MAX_RETRIES": "3",
        **with_only_proxy(os.environ, proxy),
        **_base(),
        "PREFECT_API_URL": api_url,
    }


def local_client(port: int) -> dict[str, str]:
    return {
        **_local(),
        **_base(),
        OWN_SERVER: "1",
        "PREFECT_API_URL": f"http://{LOOPBACK}:{port}/api",
        "PREFECT_API_AUTH_STRING": password(),
        # A local server that does not answer is dead, and waiting will not bring it back.
        "PREFECT_CLIENT_MAX_RETRIES": "1",
        "PREFECT_CLIENT_CSRF_SUPPORT_ENABLED": "false",
        "PREFECT_CLIENT_SERVER_VERSION_CHECK_ENABLED": "false",
    }


def local_server(*, temporary: bool) -> dict[str, str]:
    environment = {
        **_local(),
        **_base(),
        "PREFECT_SERVER_API_AUTH_STRING": password(),
        "PREFECT_SERVER_UI_API_URL": "/api",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(prefect_home() / "ui"),
        "PREFECT_SERVER_DATABASE_MIGRATE_ON_START": "false",
        "PREFECT_SERVER_DATABASE_TIMEOUT": "60",
    }
    if temporary:
        environment |= {
            "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
            "PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION": "false",
            "PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED": "false",
            "PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED": "false",
            "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_BATCH_SIZE": "500",
        }
    return environment


def _base() -> dict[str, str]:
    return {
        **_NO_TELEMETRY,
        "PREFECT_HOME": str(prefect_home()),
        # Named outright, so that no profile, and so no login to Prefect Cloud, is ever read.
        "PREFECT_PROFILES_PATH": str(prefect_home() / "profiles.toml"),
        "PREFECT_PROFILE": "ephemeral",
    }


def _local() -> dict[str, str]:
    others = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
    # Else a company's proxy would be sent the password and the logs.
    return with_only_proxy(others, None)
