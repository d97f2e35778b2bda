"""The app: its routers, the rules that hold for every request, and its socket."""

import mimetypes
import socket
import sys
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from importlib.metadata import version
from ipaddress import ip_address

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, Field

from embedflow.errors import InputError
from embedflow.store.runs import CURRENT
from embedflow.store.workspace import Workspace
from embedflow.web import articles, batch, finder, journals, keywords, manuscript, reference
from embedflow.web.routes import MOST_REQUEST_BYTES, Answering, AnsweringRun

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")

_ROUTERS = [
    each.router for each in (finder, keywords, articles, manuscript, batch, journals, reference)
]
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
# Windows' registry may call a script plain text, which a browser then refuses to run.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


class Status(BaseModel):
    run: str
    caveats: list[str] = Field(description="On studies that an earlier run still answers for.")


def create_app(workspace: Workspace, run: str = CURRENT, hosts: Sequence[str] = ()) -> FastAPI:
    """`hosts` are the names, besides loopback's, under which it may be reached."""
    app = FastAPI(
        title="embedflow",
        version=version("embedflow"),
        # FastAPI's own documentation pages load their scripts from outside.
        docs_url=None,
        redoc_url=None,
        max_body_size=MOST_REQUEST_BYTES,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers={InputError: _refuse, RequestValidationError: _refuse},
    )
    app.state.answering = AnsweringRun(workspace.runs, run)
    for router in _ROUTERS:
        app.include_router(router)
    for suffix, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app.mount("/static", StaticFiles(packages=[("embedflow.web", "static")]))
    app.mount("/shared", StaticFiles(packages=[("embedflow.report", "templates/shared")]))
    app.middleware("http")(_with_headers)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=[*LOOPBACK_NAMES, *hosts])

    @app.get("/api/run")
    def status(answering: Answering) -> Status:
        """The run that answers now."""
        caveats = {*answering.caveats("finder"), *answering.caveats("kdr")}
        return Status(run=answering.record().id, caveats=sorted(caveats))

    return app


async def _with_headers(
    request: Request, respond: Callable[[Request], Awaitable[Response]]
) -> Response:
    # Any site's form could send files here. It could not read the answer, but would cause work.
    if request.method == "POST" and request.headers.get("Sec-Fetch-Site") == "cross-site":
        return JSONResponse({"detail": "Another site's page cannot ask the app."}, 403)
    response = await respond(request)
    response.headers.update(_HEADERS)
    return response


async def _refuse(request: Request, error: Exception) -> JSONResponse:
    message = str(error)
    if isinstance(error, RequestValidationError):
        faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:5])
        message = "; ".join(faults)
    return JSONResponse({"detail": message}, status_code=422)


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error}. Choose another --port or --host."
        ) from None
    # Without this, each answer on a kept connection waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if not ip_address(listener.getsockname()[0]).is_loopback:
        print("The app has no password: anyone who can reach it can ask it.", file=sys.stderr)
    return listener


def name_in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def serve(app: FastAPI, listener: socket.socket) -> None:
    """Until Ctrl-C. No request is logged."""
    config = uvicorn.Config(app, access_log=False, log_level="warning", server_header=False)
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
