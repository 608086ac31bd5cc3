"""A server's dispatch: it runs every unfinished stack that it has credentials for, unasked."""

from __future__ import annotations

import asyncio
import contextlib
import fcntl
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path

from hotplate.clock import backoff
from hotplate.cloud.client import Cloud
from hotplate.cloud.errors import CloudError
from hotplate.dispatch.local import LocalDispatch
from hotplate.engine import job
from hotplate.engine.run import Runtime
from hotplate.problems import HotplateError
from hotplate.records import Operation, Root, Status
from hotplate.store import queries
from hotplate.store.errors import Fenced, StoreError

_log = logging.getLogger(__name__)

_LOOK_EVERY_S = 2.0
_ASK_AGAIN_S = 30.0  # About a stack that this server's credentials were not for.
_FIRST_RETRY_S, _SLOWEST_RETRY_S = 0.5, 10.0

CloudFor = Callable[[Root], Awaitable[Cloud | None]]
"""Logs in for one operation on a stack that has a cloud. None: the stack is not this server's."""


class Background(LocalDispatch):
    def __init__(self, runtime: Runtime, lock_folder: Path, cloud_for: CloudFor) -> None:
        super().__init__(runtime, lock_folder)
        self._cloud_for = cloud_for
        self._jobs: dict[str, asyncio.Task[None]] = {}
        self._woken: set[str] = set()
        self._not_ours: dict[str, float] = {}  # When that was last found, by root.
        self._is_open = False
        self.on_ended: Callable[[Operation], None] = lambda operation: None

    @property
    def busy(self) -> int:
        return len(self._jobs)

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """On the way out, writes under way get their grace, and the rest is left to be resumed."""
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

    def has_runner(self, root_id: str) -> bool:
        return root_id in self._jobs or super().has_runner(root_id)

    def wake(self, root_id: str) -> None:
        self._not_ours.pop(root_id, None)
        self._woken.add(root_id)
        if self._is_open and root_id not in self._jobs:
            self._jobs[root_id] = asyncio.create_task(self._serve(root_id))

    async def _keep_looking(self) -> None:
        """Find what a dead process left, this server's last run included."""
        while True:
            try:
                unfinished = await self._runtime.database.read(queries.unfinished)
                oldest = self._runtime.clock() - _ASK_AGAIN_S
                self._not_ours = {key: at for key, at in self._not_ours.items() if at > oldest}
                for root_id in unfinished:
                    if root_id not in self._jobs and root_id not in self._not_ours:
                        self.wake(root_id)
            except StoreError as error:
                _log.error("Cannot look for unfinished operations: %s", error)
            await asyncio.sleep(_LOOK_EVERY_S)

    async def _serve(self, root_id: str) -> None:
        try:
            # A request may be committed just after the job's last look.
            while root_id in self._woken and self._is_open:
                self._woken.remove(root_id)
                while await self._run_next(root_id) and self._is_open:
                    pass
        except Fenced:
            _log.warning("Another process has taken the stack over", extra={"stack_id": root_id})
        except (StoreError, OSError) as error:
            _log.error("The job stopped, and will resume: %s", error, extra={"stack_id": root_id})
        except Exception:
            _log.exception("The job stopped, and will resume", extra={"stack_id": root_id})
        finally:
            del self._jobs[root_id]

    async def _run_next(self, root_id: str) -> bool:
        """Run the operation that is in progress, and return False if there is none to run here."""
        runtime, started = self._runtime, self._runtime.clock()
        delays = backoff(runtime.rng, _FIRST_RETRY_S, _SLOWEST_RETRY_S)
        while True:
            root, operation = await runtime.database.read(
                lambda tx: (queries.root(tx, root_id), queries.latest_operation(tx, root_id))
            )
            if operation.status is not Status.IN_PROGRESS:
                self._drop_lock_if_deleted(operation)
                return False
            with self._try_lock(root_id, fcntl.LOCK_EX) as locked:
                if not locked:
                    return False
                try:
                    return await self._run(root, operation)
                except CloudError as error:
                    if not error.transient or runtime.clock() - started > operation.timeout_s:
                        return await self._give_up(root, str(error))
                    _log.warning("Cannot log in yet: %s", error, extra={"stack_id": root_id})
                except (StoreError, Fenced):
                    raise
                except HotplateError as error:
                    return await self._give_up(root, str(error))
                except Exception as error:
                    # A bug would only strike again, and the stack must not stay in progress.
                    _log.exception("The engine failed", extra={"stack_id": root_id})
                    return await self._give_up(root, f"Unexpected {type(error).__name__}.")
            await asyncio.sleep(next(delays))

    async def _run(self, seen: Root, operation: Operation) -> bool:
        cloud = None
        if seen.binding and not operation.cancelled:  # Ending a cancelled one needs no cloud.
            cloud = await self._cloud_for(seen)
        try:
            if not operation.cancelled and not job.can_run(seen, cloud):
                self._not_ours[seen.id] = self._runtime.clock()
                return False
            root, operation = await job.take(self._runtime, seen.id)
            # A newer request may have brought other credentials.
            if root.generation == seen.generation and operation.status is Status.IN_PROGRESS:
                _log.info("Running an operation", extra=_facts(root, operation))
                self._report(root, await job.run_operation(self._runtime, root, operation, cloud))
        finally:
            if cloud:
                await cloud.close()
        return True

    async def _give_up(self, seen: Root, cause: str) -> bool:
        root, operation = await job.take(self._runtime, seen.id)
        if root.generation == seen.generation and operation.status is Status.IN_PROGRESS:
            self._report(root, await job.give_up(self._runtime, root, operation, cause))
        return True

    def _report(self, root: Root, ended: Operation | None) -> None:
        if ended:
            _log.info("An operation has ended", extra=_facts(root, ended))
            self.on_ended(ended)


def _facts(root: Root, operation: Operation) -> dict[str, str]:
    return {
        "stack_id": root.id,
        "stack_name": root.name,
        "project_id": root.project_id,
        "stack_status": f"{operation.action}_{operation.status}",
    }
