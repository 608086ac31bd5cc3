"""The server behind `hotplate ui`: one person's home, with the clouds of their command line.

Looking must change nothing. So unlike `hotplate serve`, it runs only what is asked through it.
"""

from __future__ import annotations

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Callable, Collection, Sequence

from hotplate.cloud.client import Cloud
from hotplate.dispatch.runner import Activity
from hotplate.problems import HotplateError
from hotplate.records import Operation, Root, Status, Tenant
from hotplate.service.auth.callers import Caller, Knock, Right, Unauthenticated
from hotplate.service.auth.shared_token import SharedToken
from hotplate.service.server import Server
from hotplate.service.settings import Settings
from hotplate.service.stacks import Stacks

_log = logging.getLogger(__name__)


@contextlib.asynccontextmanager
async def open_desk(stacks: Stacks, settings: Settings) -> AsyncIterator[Server]:
    assert settings.token
    runtime, worker = stacks.runtime, _OnRequest(stacks)
    owner = _Owner(stacks, SharedToken(settings.token))
    async with worker.running():
        yield Server(settings, runtime, worker, owner, runtime.new_id(), runtime.clock())


class _Owner:
    advice: Sequence[str] = ()

    def __init__(self, stacks: Stacks, token: SharedToken) -> None:
        self._access, self._token = stacks.access, token

    @contextlib.asynccontextmanager
    async def admit(self, knock: Knock) -> AsyncIterator[Caller]:
        if not self._token.matches(knock.token or ""):
            raise Unauthenticated("Open the link that `hotplate ui` has printed.", "Token")
        yield Caller(Tenant(), self._access, Right.ADMINISTER)

    async def cloud_for(self, root: Root) -> Cloud | None:
        return None  # Only a server's own worker asks.


class _OnRequest:
    def __init__(self, stacks: Stacks) -> None:
        self._stacks, self.activity = stacks, Activity()
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._woken: set[str] = set()

    def wake(self, root_id: str) -> None:
        self._woken.add(root_id)
        if root_id not in self._tasks:
            self._tasks[root_id] = asyncio.create_task(self._run(root_id))
            self.activity.jobs = len(self._tasks)

    async def attended(self, root_ids: Collection[str]) -> set[str]:
        return await self._stacks.dispatch.attended(root_ids) | (self._tasks.keys() & root_ids)

    async def see_through(
        self, operation: Operation, cloud: Cloud | None, on_watching: Callable[[], None]
    ) -> Operation:
        return await self._stacks.dispatch.see_through(operation, cloud, on_watching)

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            yield
        finally:
            if tasks := list(self._tasks.values()):
                for task in tasks:
                    task.cancel()
                await asyncio.wait(tasks)

    async def _run(self, root_id: str) -> None:
        """Go on until the stack is at rest: a rollback or another request may follow."""
        stacks = self._stacks
        try:
            while root_id in self._woken:
                self._woken.discard(root_id)
                ticket = await stacks.unfinished(root_id)
                if ticket.operation.status is Status.IN_PROGRESS:
                    await stacks.see_through(ticket)
                    self._woken.add(root_id)
        except HotplateError as error:
            _log.error("Stack %s is left interrupted. %s", root_id, error)
        finally:
            del self._tasks[root_id]
            self.activity.jobs = len(self._tasks)
