"""Listening on a socket, and answering on it until told to stop."""

from __future__ import annotations

import asyncio
import contextlib
import dataclasses
import errno
import socket
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping

import uvicorn
from fastapi import FastAPI

from hotplate.api.app import create_app
from hotplate.engine.catalog import AnyType
from hotplate.problems import BadInput, HotplateError
from hotplate.service.server import open_server
from hotplate.service.settings import Settings

_GRACE_S = 5  # For requests under way when the server stops.
_START_POLL_S = 0.005
_KEEP_ALIVE_S = 75  # Above most proxies' idle time, so that it is they who close a connection.


@contextlib.asynccontextmanager
async def serving(
    settings: Settings, environ: Mapping[str, str], extra_types: Iterable[AnyType] = ()
) -> AsyncIterator[FastAPI]:
    """Serve meanwhile. Leaving lets requests finish, and then hands operations over."""
    # The port comes first: a second server by mistake must not take up any operation.
    with _listening(settings) as listener:
        settings = dataclasses.replace(settings, port=listener.getsockname()[1])
        async with open_server(settings, environ, extra_types) as server:
            app = create_app(server)
            http = _Http(app)
            answering = asyncio.create_task(http.serve([listener]))
            try:
                while not (http.started or answering.done()):
                    await asyncio.wait([answering], timeout=_START_POLL_S)
                if answering.done():
                    answering.result()
                yield app
            finally:
                http.should_exit = True
                await answering


def _listening(settings: Settings) -> socket.socket:
    host, port = settings.host, settings.port
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise BadInput(f"Cannot find the address of the host {host!r}: {error}") from None
    family, *_, address = min(found, key=lambda one: one[0] != socket.AF_INET)
    try:
        listener = socket.create_server(address, family=family, dualstack_ipv6=host == "::")
    except OSError as error:
        causes = {
            errno.EADDRINUSE: "the port is in use. Stop what has it, or choose another with --port",
            errno.EADDRNOTAVAIL: "that is not an address of this machine",
        }
        cause = causes.get(error.errno or 0, error.strerror)
        raise HotplateError(f"Cannot listen on {settings.listening_url}: {cause}.") from None
    # Connections inherit it. Without it a reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class _Http(uvicorn.Server):
    def __init__(self, app: FastAPI) -> None:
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
