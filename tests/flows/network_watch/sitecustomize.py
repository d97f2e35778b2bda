"""Loaded by every Python process under test. It logs each use of the network before it happens,
and refuses any that is not on loopback."""

import os
import sys

_LOG = os.environ["NETWORK_LOG"]


def _watch(event, arguments):
    if event in ("socket.connect", "socket.bind", "socket.sendto", "socket.sendmsg"):
        if not isinstance(arguments[1], tuple):
            return
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
        host = arguments[0]
    else:
        return
    program = next((word for word in sys.orig_argv if word.startswith("embedflow.")), "other")
    with open(_LOG, "a") as log:  # noqa: PTH123
        log.write(f"{program} {event} {host!r}\n")  # in one piece, as processes share the file
    if host not in ("127.0.0.1", "::1", "localhost"):
        raise PermissionError(f"{event} {host!r} is not on loopback")


sys.addaudithook(_watch)
