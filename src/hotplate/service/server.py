"""Putting the parts together for a process that serves requests and runs their operations."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import uuid
from collections.abc import AsyncIterator, Iterable, Mapping
from dataclasses import dataclass

from hotplate.cloud.client import Cloud
from hotplate.dispatch.background import Background
from hotplate.engine.catalog import AnyType, Catalog
from hotplate.engine.run import Runtime
from hotplate.records import Root
from hotplate.service.auth import Authenticator, open_authenticator
from hotplate.service.guests import Guests
from hotplate.service.home import Home
from hotplate.service.local import open_runtime
from hotplate.service.settings import Settings
from hotplate.store import queries
from hotplate.store.errors import StoreError

_log = logging.getLogger(__name__)

_HEALTH_TIMEOUT_S = 2


@dataclass(frozen=True, slots=True)
class Server:
    settings: Settings
    runtime: Runtime
    dispatch: Background
    authenticator: Authenticator
    id: uuid.UUID  # New at each start.
    started_at: float

    @property
    def guests(self) -> Guests:
        return Guests(self.runtime, self.dispatch.wake, self._stacks_own_cloud)

    @contextlib.asynccontextmanager
    async def _stacks_own_cloud(self, root: Root) -> AsyncIterator[Cloud | None]:
        cloud = await self.authenticator.cloud_for(root) if root.binding else None
        try:
            yield cloud
        finally:
            if cloud:
                await cloud.close()

    async def trouble(self) -> str | None:
        """Return why the server could not take a request now, in words fit for anyone."""
        try:
            async with asyncio.timeout(_HEALTH_TIMEOUT_S):
                # As a write, it needs the store's lock. It changes nothing, so costs no sync.
                await self.runtime.database.write(queries.unfinished)
        except TimeoutError:
            return f"The store has not answered within {_HEALTH_TIMEOUT_S} s."
        except StoreError as error:
            _log.error("%s", error)
            return "The store cannot be used. The server's log says why."
        return None


@contextlib.asynccontextmanager
async def open_server(
    settings: Settings, environ: Mapping[str, str], extra_types: Iterable[AnyType] = ()
) -> AsyncIterator[Server]:
    """Unfinished operations run from when it is entered, and are handed over when it is left."""
    home = Home.from_environment(environ)
    async with (
        open_runtime(
            home, environ, Catalog(extra_types), settings.root_url, has_threads=True
        ) as runtime,
        open_authenticator(settings, runtime, home) as authenticator,
    ):
        dispatch = Background(runtime, home.locks, authenticator.cloud_for)
        async with dispatch.running():
            yield Server(
                settings, runtime, dispatch, authenticator, runtime.new_id(), runtime.clock()
            )
