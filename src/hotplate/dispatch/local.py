"""On SQLite, the process that holds a root's file lock runs it, and any others watch."""

from __future__ import annotations

import asyncio
import fcntl
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from pathlib import Path

from hotplate.cloud.client import Cloud
from hotplate.dispatch.locks import try_lock
from hotplate.engine.job import run_job
from hotplate.engine.run import Runtime
from hotplate.records import Action, Operation, Status
from hotplate.store import queries


class LocalDispatch:
    def __init__(self, runtime: Runtime, lock_folder: Path) -> None:
        self._runtime, self._folder = runtime, lock_folder

    def wake(self, root_id: str) -> None:
        """Hear that a request has been committed. Here its maker goes on to see it through."""

    async def attended(self, root_ids: Collection[str]) -> set[str]:
        return set(filter(self._has_runner, root_ids))

    async def see_through(
        self, operation: Operation, cloud: Cloud | None, on_watching: Callable[[], None]
    ) -> Operation:
        runtime, root_id, refusals = self._runtime, operation.root_id, 0
        while True:
            latest = await runtime.database.read(
                lambda tx: queries.operation(tx, root_id, operation.generation)
            )
            if latest.status is not Status.IN_PROGRESS:
                self._drop_lock_if_deleted(latest)
                return latest
            with self._try_lock(root_id, fcntl.LOCK_EX) as locked:
                if locked:
                    await run_job(runtime, root_id, cloud)
                    continue
            refusals += 1
            if refusals == 2:  # The first may have been somebody's `attended`.
                on_watching()
            await asyncio.sleep(runtime.limits.request_poll_s)

    def _has_runner(self, root_id: str) -> bool:
        # Shared, so that two who ask at once do not take each other for a runner.
        with self._try_lock(root_id, fcntl.LOCK_SH) as locked:
            return not locked

    def _drop_lock_if_deleted(self, ended: Operation) -> None:
        # No sooner: two processes could lock different files of one name, and both run the stack.
        if (ended.action, ended.status) == (Action.DELETE, Status.COMPLETE):
            self._lock_file(ended.root_id).unlink(missing_ok=True)

    def _try_lock(self, root_id: str, mode: int) -> AbstractContextManager[bool]:
        return try_lock(self._lock_file(root_id), mode)

    def _lock_file(self, root_id: str) -> Path:
        return self._folder / f"{root_id}.lock"
