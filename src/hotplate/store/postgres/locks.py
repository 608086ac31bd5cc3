"""Locks that count on every host, and end with their process's connection."""

from __future__ import annotations

import asyncio
import contextlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import psycopg

from hotplate.store.postgres.address import Address
from hotplate.store.postgres.schema import Driver, lock_number


@dataclass(frozen=True, slots=True, eq=False)
class _Lock:
    number: int
    shared: bool

    def call(self, driver: Driver, function: str) -> bool:
        query = f"SELECT {function}{'_shared' if self.shared else ''}(%s)"
        return driver.execute(query, [self.number]).fetchone() == (True,)


class AdvisoryLocks:
    """One thread does everything in order, so a release never overtakes its lock."""

    def __init__(self, address: Address) -> None:
        self._address, self._thread = address, ThreadPoolExecutor(1, thread_name_prefix="locks")
        self._driver: Driver | None = None
        self._held: set[_Lock] = set()

    async def try_lock(self, name: str, *, shared: bool) -> contextlib.ExitStack | None:
        lock = _Lock(lock_number(f"hold {name}"), shared)
        with contextlib.ExitStack() as hold:
            hold.callback(self._release_soon, lock)  # Also if the wait below is cancelled.
            is_taken = await asyncio.wrap_future(self._thread.submit(self._take, lock))
            return hold.pop_all() if is_taken else None

    def forget(self, name: str) -> None:
        """A lock leaves nothing behind."""

    def close(self) -> None:
        self._thread.shutdown()
        if self._driver:
            self._driver.close()

    def _release_soon(self, lock: _Lock) -> None:
        with contextlib.suppress(RuntimeError):  # It is closed, which has released them all.
            self._thread.submit(self._release, lock)

    def _take(self, lock: _Lock) -> bool:
        # PostgreSQL never refuses a connection on account of its own locks.
        if any(
            one.number == lock.number and not (one.shared and lock.shared) for one in self._held
        ):
            return False
        with self._address.clear_errors():
            try:
                is_taken = lock.call(self._connected(), "pg_try_advisory_lock")
            except psycopg.OperationalError:  # It may have broken while it lay idle.
                is_taken = lock.call(self._connected(), "pg_try_advisory_lock")
        if is_taken:
            self._held.add(lock)
        return is_taken

    def _release(self, lock: _Lock) -> None:
        if lock in self._held and self._driver:
            self._held.remove(lock)
            try:
                lock.call(self._driver, "pg_advisory_unlock")
            except psycopg.Error:
                self._driver.close()

    def _connected(self) -> Driver:
        if self._driver is None or self._driver.closed:
            self._driver = psycopg.connect(self._address.conninfo, autocommit=True)
            for lock in self._held:
                lock.call(self._driver, "pg_try_advisory_lock")
        return self._driver
