"""The engine, a throwaway store and a cloud, around one stack."""

from __future__ import annotations

import asyncio
import contextlib
import os
import random
import tempfile
import time
import uuid
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from hotplate.cloud.client import Cloud
from hotplate.cloud.transport import NoResponse, Request, Response, Transport
from hotplate.dispatch.local import LocalDispatch
from hotplate.engine.catalog import AnyType, Catalog
from hotplate.engine.context import resource_for
from hotplate.engine.plugins.guard import guarded
from hotplate.engine.plugins.loading import Plugins
from hotplate.engine.run import Runtime
from hotplate.records import Instance, Status
from hotplate.resources import BUILT_IN
from hotplate.sandbox import Sandbox
from hotplate.sdk import ResourceType
from hotplate.service import sandbox
from hotplate.service.clouds import SANDBOX_ACCOUNTS, Clouds, real_cloud
from hotplate.service.proposals import reading_run
from hotplate.service.stacks import Stacks, Ticket
from hotplate.simulation.inventory import inventory_of
from hotplate.simulation.scratch import empty, scratch_store
from hotplate.simulation.virtual_time import VirtualClock
from hotplate.store.database import Database
from hotplate.testing.case import SUBJECT, Case

T = TypeVar("T")

_TIMEOUT_S = 600
_SANDBOX_SPEED = 20
_NO_WRITES = ("/auth/tokens", "/sandbox/invent")


def demand(condition: object, complaint: str) -> None:
    if not condition:
        raise AssertionError(complaint)


class Rig:
    def __init__(self, case: Case, subject: AnyType) -> None:
        """`subject` stands in for the case's type."""
        self.case, self.name = case, f"conformance-{uuid.uuid4().hex[:8]}"
        self.writes: list[str] = []
        self.loses_replies = False
        self._is_real = case.cloud not in SANDBOX_ACCOUNTS
        self._virtual = VirtualClock() if case.virtual_time and not self._is_real else None
        clock = self._virtual or time.time
        rng = random.SystemRandom() if self._is_real else random.Random(0)
        self._sandbox = Sandbox(None, now=clock, rng=random.Random(0))
        self._sandbox.configure(strict=True, speed=1 if self._virtual else _SANDBOX_SPEED)
        on_threads = self._virtual is None
        if subject.name not in BUILT_IN:
            subject = guarded(subject, on_threads=on_threads)
        self._runtime = Runtime(
            Database(scratch_store(), _Inline()),
            Catalog([subject], Plugins(os.environ, on_threads=on_threads)),
            clock,
            rng,
            public_url="http://hotplate.invalid" if self._is_real else None,
        )
        self._clouds = Clouds(self._connect, {"OS_CLOUD": case.cloud}, lambda note: None)
        self.stacks: Stacks

    @property
    def waits_are_free(self) -> bool:
        return self._virtual is not None

    def run(self, story: Callable[[], Awaitable[None]]) -> None:
        """The stack is deleted afterwards, however the story ends."""

        async def main(locks: Path) -> None:
            dispatch = LocalDispatch(self._runtime, locks)
            self.stacks = Stacks(self._runtime, dispatch, self._clouds, lambda note: None)
            found = inventory_of(self._sandbox)
            try:
                await story()
            except Exception:
                with contextlib.suppress(Exception):
                    await self.down()
                raise
            else:
                await self.down()
            finally:
                await self._clouds.close()
            left = inventory_of(self._sandbox)
            demand(left.keys() <= found.keys(), f"It leaks {sorted(left.keys() - found.keys())}.")
            demand(found.keys() <= left.keys(), f"It deletes {sorted(found.keys() - left.keys())}.")

        empty(scratch_store())
        with (
            contextlib.closing(self._sandbox),
            tempfile.TemporaryDirectory(prefix="hotplate-") as locks,
            asyncio.Runner(
                loop_factory=self._virtual.new_loop if self._virtual else None
            ) as runner,
        ):
            runner.run(main(Path(locks)))

    async def up(self, changes: Mapping[str, Any]) -> Instance:
        sources = self.case.sources(changes)
        await self.see_through(
            await self.stacks.request_up(self.name, sources, lambda _: None, timeout_s=_TIMEOUT_S)
        )
        return (await self._subject())[0]

    async def down(self) -> None:
        await self.see_through(await self.stacks.request_down(self.name, timeout_s=_TIMEOUT_S))

    async def see_through(self, ticket: Ticket) -> None:
        ended = await self.stacks.see_through(ticket)
        demand(ended.status is Status.COMPLETE, ended.reason)

    async def resource(self, properties: Mapping[str, Any] | None = None) -> ResourceType[Any]:
        """Return the subject for reading: as it is recorded, or as if it had these properties."""
        return (await self._subject(properties))[1]

    async def _subject(
        self, properties: Mapping[str, Any] | None = None
    ) -> tuple[Instance, ResourceType[Any]]:
        root = await self.stacks.root(self.name)
        cloud, _ = await self._clouds.of(root, None)
        run = reading_run(self._runtime, cloud, await self.stacks.target(root))
        (instance,) = (one for one in run.books.at(SUBJECT) if one.current)
        return instance, resource_for(run, instance, properties)

    async def _connect(self, name: str | None, region: str | None) -> Cloud:
        if self._is_real:
            return await real_cloud(self._runtime, name, region, lambda inner: _Wire(self, inner))
        wire = _Wire(self, sandbox.InhabitedTransport(self._runtime, self._sandbox))
        return await sandbox.connect(self._runtime, wire, SANDBOX_ACCOUNTS[self.case.cloud])


class _Wire:
    """Notes the writes. If the rig says so, it loses the reply to each the first time."""

    def __init__(self, rig: Rig, inner: Transport) -> None:
        self._rig, self._inner = rig, inner
        self._lost: set[tuple[str, str, bytes | None]] = set()

    async def send(self, request: Request) -> Response:
        response = await self._inner.send(request)
        if request.is_write and not request.url.endswith(_NO_WRITES):
            self._rig.writes.append(f"{request.method} {request.url}")
            key = (request.method, request.url, request.body)
            if self._rig.loses_replies and response.status < 400 and key not in self._lost:
                self._lost.add(key)
                raise NoResponse("the conformance kit lost the reply", sent=True)
        return response

    async def close(self) -> None:
        await self._inner.close()


class _Inline:
    async def run(self, work: Callable[[], T]) -> T:
        await asyncio.sleep(0)
        return work()

    def close(self) -> None:
        pass
