"""`serve`: the server with its UI, the deployments, and their runs, as one command."""

import asyncio
import os
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from embedflow.engine.request import Request, selected_stages
from embedflow.errors import InputError
from embedflow.flows.processes import PARENT, kill_descendants
from embedflow.flows.server.connection import lasting_server, team_api_url, wait_for_server
from embedflow.flows.server.environment import (
    LOOPBACK,
    SERVED_FROM,
    local_client,
    prefect_home,
    team_client,
)
from embedflow.store.workspace import Workspace


def with_service_inputs(request: Request) -> Request:
    """The command's inputs, else those of the settings."""
    inputs = request.inputs or request.settings.service.inputs
    return replace(request, inputs=inputs)


def serve(request: Request, port: int, ready: Callable[[str | None, list[str]], None]) -> None:
    """Serve until Ctrl-C.

    `ready` is given the UI's address, or None on a team's server, and notes on what the UI saved.
    This sets the whole process up as a client of that server, so it suits only a command.
    """
    if not 0 <= port < 2**16:
        raise InputError("--port must be from 0 to 65535.")
    selected_stages(request)  # refuses an unknown study
    Workspace(request.workspace).create()
    with ExitStack() as resources:
        resources.callback(kill_descendants, os.getpid())
        server = None
        if api_url := team_api_url(request.settings):
            environment = team_client(api_url)
        else:
            server = resources.enter_context(lasting_server(port))
            environment = local_client(server.port)
        os.environ.clear()
        os.environ.update(environment | {PARENT: str(os.getpid()), SERVED_FROM: str(Path.cwd())})
        from embedflow.flows.server.deployments import deployments, run_deployments

        offered = deployments(request)
        # Prefect imports from the working folder, where a user's script could hide a library.
        # Each run goes back once it is loaded.
        os.chdir(prefect_home())
        wait_for_server()
        address = f"http://{LOOPBACK}:{server.port}" if server else None
        asyncio.run(run_deployments(offered, lambda notes: ready(address, notes), server))
