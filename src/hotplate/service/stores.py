"""Opening the store that the environment names, with all that depends on its kind."""

from __future__ import annotations

import contextlib
import importlib.util
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from hotplate.dispatch import Dispatch, Worker
from hotplate.dispatch.background import Background
from hotplate.dispatch.local import LocalDispatch
from hotplate.dispatch.locks import FileLocks, Locks
from hotplate.dispatch.runner import CloudFor
from hotplate.engine.run import Limits, Runtime
from hotplate.problems import BadInput
from hotplate.service.home import Home
from hotplate.store.database import Database, ThreadExecutor

if TYPE_CHECKING:
    from hotplate.store.postgres.address import Address

_SLOW_POLL_S = 2.0  # Only for a notification that was lost.
_READERS = 2
_DRIVERS = ("procrastinate", "psycopg", "psycopg_pool")


@dataclass(frozen=True, slots=True)
class Store:
    database: Database
    locks: Locks
    request_poll_s: float
    dispatch: Callable[[Runtime], Dispatch]  # For a command.
    worker: Callable[[Runtime, CloudFor], Worker]  # For a server.


def open_store(
    home: Home, *, is_shared: bool = False
) -> contextlib.AbstractAsyncContextManager[Store]:
    """It `is_shared` in a process that serves many users at once."""
    return _open_postgres(home) if home.database_url else _open_sqlite(home, is_shared)


def postgres_address(url: str) -> Address:
    if not all(map(importlib.util.find_spec, _DRIVERS)):
        raise BadInput("PostgreSQL needs more packages. Run: pip install 'hotplate[postgres]'")
    from hotplate.store.postgres.address import Address

    return Address.of(url)


@contextlib.asynccontextmanager
async def _open_sqlite(home: Home, is_shared: bool) -> AsyncIterator[Store]:
    database = home.open_store(ThreadExecutor(), _READERS if is_shared else 0)
    try:
        yield Store(
            database,
            FileLocks(home.locks),
            Limits().request_poll_s,
            lambda runtime: LocalDispatch(runtime, home.locks),
            lambda runtime, cloud_for: Background(runtime, home.locks, cloud_for),
        )
    finally:
        await database.close()


@contextlib.asynccontextmanager
async def _open_postgres(home: Home) -> AsyncIterator[Store]:
    address = postgres_address(home.database_url or "")
    from hotplate.dispatch.queue.dispatch import QueueDispatch, QueueWorker
    from hotplate.store.postgres.connection import POOL_SIZE, PostgresConnection
    from hotplate.store.postgres.locks import AdvisoryLocks
    from hotplate.store.postgres.patience import Patience

    connection = PostgresConnection(address, home.shared_secret(), Patience(home.takeover_s))
    async with contextlib.AsyncExitStack() as closing:
        database = Database(connection, ThreadExecutor(POOL_SIZE))
        closing.push_async_callback(database.close)
        yield Store(
            database,
            closing.enter_context(contextlib.closing(AdvisoryLocks(address))),
            _SLOW_POLL_S,
            lambda runtime: QueueDispatch(runtime, connection),
            lambda runtime, cloud_for: QueueWorker(runtime, connection, cloud_for),
        )
