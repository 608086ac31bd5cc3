"""Listening on a socket, and answering on it until told to stop."""

from __future__ import annotations

import asyncio
import contextlib
import errno
import socket
from collections.abc import AsyncIterator, Iterator

import uvicorn
from starlette.types import ASGIApp

from hotplate.problems import BadInput, HotplateError

_GRACE_S = 5  # For requests under way when the server stops.
_START_POLL_S = 0.005
_KEEP_ALIVE_S = 75  # Above most proxies' idle time, so that it is they who close a connection.


@contextlib.asynccontextmanager
async def answering(app: ASGIApp, listener: socket.socket) -> AsyncIterator[None]:
    """Leaving lets requests finish."""
    http = _Http(app)
    task = asyncio.create_task(http.serve([listener]))
    try:
        while not (http.started or task.done()):
            await asyncio.wait([task], timeout=_START_POLL_S)
        if task.done():
            task.result()
        yield
    finally:
        http.should_exit = True
        await task


def listening(host: str, port: int, advice: str) -> socket.socket:
    """`advice` tells how to choose another address."""
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise BadInput(f"Cannot find the address of the host {host!r}: {error}") from None
    family, *_, address = min(found, key=lambda one: one[0] != socket.AF_INET)
    try:
        listener = socket.create_server(address, family=family, dualstack_ipv6=host == "::")
    except OSError as error:
        causes = {
            errno.EADDRINUSE: "the port is in use",
            errno.EADDRNOTAVAIL: "that is not an address of this machine",
        }
        cause = causes.get(error.errno or 0, error.strerror)
        raise HotplateError(f"Cannot listen on port {port} of {host}: {cause}. {advice}") from None
    # Connections inherit it. Without it a reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class _Http(uvicorn.Server):
    def __init__(self, app: ASGIApp) -> None:
        config = uvicorn.Config(
            app,
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=_KEEP_ALIVE_S,
            timeout_graceful_shutdown=_GRACE_S,
        )
        super().__init__(config)

    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are the caller's. Uvicorn would raise them again before the handover."""
        yield
