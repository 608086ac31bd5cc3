"""Keeping a delegation from being deleted while a request or a job uses it.

Holds are file locks, so they count in every process on the home, and end with their process.
"""

from __future__ import annotations

import asyncio
import contextlib
import fcntl
from collections.abc import Callable
from pathlib import Path

from hotplate.dispatch.locks import try_lock

_POLL_S = 0.02


class Holds:
    def __init__(self, folder: Path, on_release: Callable[[], None]) -> None:
        self._folder, self._on_release = folder, on_release

    async def use(self, delegation_id: str) -> contextlib.ExitStack:
        """Hold it until the result is closed. Read it only now: before, it may be deleted."""
        while True:
            with contextlib.ExitStack() as hold:
                if hold.enter_context(try_lock(self._file(delegation_id), fcntl.LOCK_SH)):
                    hold.callback(self._on_release)
                    return hold.pop_all()
            await asyncio.sleep(_POLL_S)

    def alone(self, delegation_id: str) -> contextlib.AbstractContextManager[bool]:
        """Keep all users out, unless there is one already: then it gives False."""
        return try_lock(self._file(delegation_id), fcntl.LOCK_EX)

    def forget(self, delegation_id: str) -> None:
        """Safe once the row is gone: whoever locks a new file of this name will find no row."""
        self._file(delegation_id).unlink(missing_ok=True)

    def _file(self, delegation_id: str) -> Path:
        return self._folder / f"delegation-{delegation_id}.lock"
