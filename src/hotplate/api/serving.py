"""A whole server on its port, or its engine alone."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import AsyncIterator, Iterable, Mapping

from fastapi import FastAPI

from hotplate.api.app import create_app, create_worker_app
from hotplate.api.listening import answering, listening
from hotplate.engine.catalog import AnyType
from hotplate.service.server import Server, open_server
from hotplate.service.settings import Settings


@contextlib.asynccontextmanager
async def serving(
    settings: Settings, environ: Mapping[str, str], extra_types: Iterable[AnyType] = ()
) -> AsyncIterator[FastAPI]:
    """Serve meanwhile. Leaving lets requests finish, and then hands operations over."""
    # The port comes first: a second server by mistake must not take up any operation.
    with listening(
        settings.host, settings.port, "Choose another with --host or --port."
    ) as listener:
        settings = dataclasses.replace(settings, port=listener.getsockname()[1])
        async with open_server(settings, environ, extra_types) as server:
            app = create_app(server)
            async with answering(app, listener):
                yield app


@contextlib.asynccontextmanager
async def working(
    settings: Settings, environ: Mapping[str, str], metrics_port: int | None
) -> AsyncIterator[tuple[Server, int | None]]:
    """Run stacks meanwhile. With a port it answers monitors there, and gives the one it got."""
    async with contextlib.AsyncExitStack() as running:
        listener = None
        if metrics_port is not None:
            advice = "Choose another with --host or --metrics-port."
            listener = running.enter_context(listening(settings.host, metrics_port, advice))
        server = await running.enter_async_context(open_server(settings, environ))
        if listener:
            await running.enter_async_context(answering(create_worker_app(server), listener))
        yield server, listener.getsockname()[1] if listener else None
