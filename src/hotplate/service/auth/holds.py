"""Keeping a delegation from being deleted while a request or a job uses it.

Holds count in every process on the store, and end with their process.
"""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable

from hotplate.dispatch.locks import Locks
from hotplate.store.errors import StoreError

_POLL_S = 0.02
_MOST_POLLS = 3000


class Holds:
    def __init__(self, locks: Locks, on_release: Callable[[], None]) -> None:
        self._locks, self._on_release = locks, on_release

    async def use(self, delegation_id: str) -> contextlib.ExitStack:
        """Hold it until the result is closed. Read it only now: before, it may be deleted."""
        for _ in range(_MOST_POLLS):
            if hold := await self._locks.try_lock(_name(delegation_id), shared=True):
                hold.callback(self._on_release)
                return hold
            await asyncio.sleep(_POLL_S)
        raise StoreError("Another process has been deleting the stack's trust for a minute.")

    @contextlib.asynccontextmanager
    async def alone(self, delegation_id: str) -> AsyncIterator[bool]:
        """Keep all users out, unless there is one already: then it gives False."""
        hold = await self._locks.try_lock(_name(delegation_id), shared=False)
        with hold or contextlib.nullcontext():
            yield hold is not None

    def forget(self, delegation_id: str) -> None:
        """Safe once the row is gone: whoever takes a new lock of this name will find no row."""
        self._locks.forget(_name(delegation_id))


def _name(delegation_id: str) -> str:
    return f"delegation-{delegation_id}"
