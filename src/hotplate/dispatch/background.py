"""A server's dispatch on SQLite: it polls for unfinished stacks, and runs what it can lock."""

from __future__ import annotations

import asyncio
import contextlib
import fcntl
import logging
from collections.abc import AsyncIterator, Collection
from functools import partial
from pathlib import Path

from hotplate.dispatch.local import LocalDispatch
from hotplate.dispatch.runner import ASK_AGAIN_S, Activity, CloudFor, Outcome, Runner
from hotplate.engine.run import Runtime
from hotplate.store import queries
from hotplate.store.errors import StoreError

_log = logging.getLogger(__name__)

_LOOK_EVERY_S = 2.0


class Background(LocalDispatch):
    def __init__(self, runtime: Runtime, lock_folder: Path, cloud_for: CloudFor) -> None:
        super().__init__(runtime, lock_folder)
        self.activity = Activity()
        self._runner = Runner(runtime, cloud_for, self.activity)
        self._jobs: dict[str, asyncio.Task[None]] = {}
        self._woken: set[str] = set()
        self._not_ours: dict[str, float] = {}  # When that was last found, by root.
        self._is_open = False

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self._is_open = True
        looking = asyncio.create_task(self._keep_looking())
        try:
            yield
        finally:
            self._is_open = False
            tasks = [looking, *self._jobs.values()]
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def attended(self, root_ids: Collection[str]) -> set[str]:
        own = self._jobs.keys() & root_ids
        return own | await super().attended(set(root_ids) - own)

    def wake(self, root_id: str) -> None:
        if self._is_open:
            self._not_ours.pop(root_id, None)
            self._woken.add(root_id)
            if root_id not in self._jobs:
                self._jobs[root_id] = asyncio.create_task(self._serve(root_id))

    async def _keep_looking(self) -> None:
        """Find what a dead process left, this server's last run included."""
        while True:
            try:
                unfinished = await self._runtime.database.peek(queries.unfinished)
                oldest = self._runtime.clock() - ASK_AGAIN_S
                self._not_ours = {key: at for key, at in self._not_ours.items() if at > oldest}
                for root_id in unfinished:
                    if root_id not in self._jobs and root_id not in self._not_ours:
                        self.wake(root_id)
            except StoreError as error:
                _log.error("Cannot look for unfinished operations: %s", error)
            await asyncio.sleep(_LOOK_EVERY_S)

    async def _serve(self, root_id: str) -> None:
        try:
            with self._runner.job(root_id):
                # A request may be committed just after the job's last look.
                while root_id in self._woken and self._is_open:
                    self._woken.remove(root_id)
                    await self._run_all(root_id)
        finally:
            del self._jobs[root_id]

    async def _run_all(self, root_id: str) -> None:
        try_lock, outcome = partial(self._try_lock, root_id, fcntl.LOCK_EX), Outcome.RAN
        while outcome is Outcome.RAN and self._is_open:
            outcome = await self._runner.run_next(root_id, try_lock)
        if outcome is Outcome.NOT_OURS:
            self._not_ours[root_id] = self._runtime.clock()
        elif outcome is Outcome.NOTHING_LEFT:
            latest = partial(queries.latest_operation, root_id=root_id)
            self._drop_lock_if_deleted(await self._runtime.database.peek(latest))
