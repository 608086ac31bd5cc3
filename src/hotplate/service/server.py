"""Putting the parts together for a process that serves requests and runs their operations."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import socket
import uuid
from collections.abc import AsyncIterator, Iterable, Mapping
from dataclasses import dataclass

from hotplate.cloud.client import Cloud
from hotplate.dispatch import Worker
from hotplate.engine.catalog import AnyType, Catalog
from hotplate.engine.run import Runtime
from hotplate.records import Root
from hotplate.service.auth import Authenticator, open_authenticator
from hotplate.service.guests import Guests
from hotplate.service.home import Home
from hotplate.service.local import runtime_on
from hotplate.service.settings import Settings
from hotplate.service.stores import open_store
from hotplate.store import engines, queries, subjects
from hotplate.store.engines import Engine
from hotplate.store.errors import StoreError

_log = logging.getLogger(__name__)

_HEALTH_TIMEOUT_S = 2


@dataclass(frozen=True, slots=True)
class Server:
    settings: Settings
    runtime: Runtime
    dispatch: Worker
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

    def as_engine(self) -> Engine:
        now = self.runtime.clock()
        return Engine(str(self.id), socket.gethostname(), self.started_at, now)

    async def engines(self) -> list[Engine]:
        """Return the processes that run this store's stacks, and those that lately did."""
        now = self.runtime.clock()
        return await self.runtime.database.read(lambda tx: engines.recent(tx, now))

    async def unattended(self) -> int:
        """Count the operations in progress that no process is running."""
        unfinished = await self.runtime.database.read(queries.unfinished)
        return len(set(unfinished) - await self.dispatch.attended(unfinished))

    async def trouble(self) -> str | None:
        """Return why the server could not take a request now, in words fit for anyone."""
        try:
            async with asyncio.timeout(_HEALTH_TIMEOUT_S):
                # As a write, it needs the store's lock. It changes nothing, so costs no sync.
                await self.runtime.database.write(subjects.process(self.id), queries.unfinished)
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
    home, catalog = Home.from_environment(environ), Catalog.installed(environ, extra_types)
    async with contextlib.AsyncExitStack() as running:
        store = await running.enter_async_context(open_store(home, is_shared=True))
        for trouble in catalog.troubles:  # Loading them later would hold up requests.
            _log.warning("%s", trouble)
        runtime = runtime_on(store, environ, catalog, settings.root_url, has_threads=True)
        authenticator = await running.enter_async_context(
            open_authenticator(settings, runtime, home, store.locks)
        )
        worker = store.worker(runtime, authenticator.cloud_for)
        server = Server(settings, runtime, worker, authenticator, runtime.new_id(), runtime.clock())
        if settings.engine:
            await running.enter_async_context(_listed(server))
            await running.enter_async_context(worker.running())
        yield server


@contextlib.asynccontextmanager
async def _listed(server: Server) -> AsyncIterator[None]:
    """Keep the process in the list of engines. That is for operators: no takeover rests on it."""
    database, subject = server.runtime.database, subjects.process(server.id)

    async def report() -> None:
        await database.write(subject, lambda tx: engines.report(tx, server.as_engine()))

    async def keep_reporting() -> None:
        while True:
            await asyncio.sleep(engines.REPORT_EVERY_S)
            try:
                await report()
            except StoreError as error:  # For an idle server this is the only sign of a full disk.
                _log.error("%s", error)

    await report()
    task = asyncio.create_task(keep_reporting())
    try:
        yield
    finally:
        task.cancel()
        with contextlib.suppress(StoreError):
            await database.write(subject, lambda tx: engines.withdraw(tx, str(server.id)))
