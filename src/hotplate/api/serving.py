"""A whole server on its port."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import AsyncIterator, Iterable, Mapping

from fastapi import FastAPI

from hotplate.api.app import create_app
from hotplate.api.listening import answering, listening
from hotplate.engine.catalog import AnyType
from hotplate.service.server import open_server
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
