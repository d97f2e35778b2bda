"""The process of the local Prefect server. It prints its port, then starts."""

import gc
import os
import signal
import socket
import sys
import threading

from embedflow.flows.processes import exit_in, exit_now, when_parent_ends
from embedflow.flows.server.environment import LOOPBACK, local_client, prefect_home

_SECONDS_TO_STOP = 5


def main(port: int, temporary: bool) -> None:
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        print((error.strerror or "").partition(" (while")[0], flush=True)
        return
    port = listener.getsockname()[1]
    print(port, flush=True)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    # Until it serves there is nothing to save, so SIGTERM keeps its default and ends the process.
    when_parent_ends(lambda: os.kill(os.getpid(), signal.SIGTERM))
    os.environ |= local_client(port) | {
        "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": f"http://{LOOPBACK}:{port},http://localhost:{port}"
    }
    _serve(listener, temporary)


def _serve(listener: socket.socket, temporary: bool) -> None:
    # Starting makes millions of objects that stay: looking for garbage among them is wasted.
    gc.disable()
    import uvicorn
    from prefect.server.api.server import create_app

    from embedflow.flows.server.database import open_database
    from embedflow.flows.server.liveness import SECONDS_BETWEEN_SWEEPS, close_abandoned_runs

    open_database(prefect_home() / "prefect.db")
    app = create_app(ephemeral=temporary)
    gc.freeze()
    gc.enable()
    server = uvicorn.Server(uvicorn.Config(app, log_level="error", timeout_graceful_shutdown=1))
    stopping = threading.Event()

    def answer() -> None:
        try:
            server.run([listener])
        finally:
            exit_now(0 if stopping.is_set() else 1)

    def begin_to_stop(*_: object) -> None:
        exit_in(_SECONDS_TO_STOP)
        stopping.set()

    signal.signal(signal.SIGTERM, begin_to_stop)
    threading.Thread(target=answer).start()
    if os.name == "nt":
        close_abandoned_runs()  # Windows ends a process without telling it
    # Nobody looks at a temporary server, so one sweep at its end is enough.
    while not stopping.wait(None if temporary else SECONDS_BETWEEN_SWEEPS):
        close_abandoned_runs()
    close_abandoned_runs()
    server.should_exit = True


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2] == "temporary")
