"""One Hotplate process, simulated inside the test's own, so that it can be killed at any point."""

import asyncio
import contextlib

from hotplate.dispatch.local import LocalDispatch
from hotplate.engine.catalog import Catalog
from hotplate.engine.run import Runtime
from hotplate.service.clouds import Clouds
from hotplate.service.stacks import Stacks
from hotplate.store.errors import StoreError


class Crashed(Exception):
    """The process was killed by a fault. Its store holds what it had committed."""


class Process:
    def __init__(self, project):
        self._project = project
        self.dead = False
        self.task = None
        database = project.home.open_store(self)
        self.runtime = Runtime(
            database,
            Catalog(project.extra_types),
            project.clock,
            project.rng,
            project.limits,
            public_url=project.public_url,
        )
        self._clouds = Clouds(self._connect, {"OS_CLOUD": project.cloud_name}, self._notify)
        dispatch = LocalDispatch(self.runtime, project.home.locks)
        self.stacks = Stacks(self.runtime, dispatch, self._clouds, self._notify)

        write = database.write

        async def counted_write(subject, work):
            project.commits += 1
            if project.commits == project.crash_at_commit:
                self.crash()
            return await write(subject, work)

        database.write = counted_write

    async def run(self, work):
        """Be the store's executor: inline, so that virtual time stands still meanwhile."""
        await asyncio.sleep(0)
        if self.dead:
            raise StoreError("crashed")
        return work()

    def close(self):
        pass

    def crash(self):
        self.dead = True
        self.task.cancel()

    async def perform(self, command):
        self.task = asyncio.ensure_future(command(self))
        try:
            await asyncio.wait([self.task])
            if self.dead:
                with contextlib.suppress(asyncio.CancelledError, StoreError):
                    self.task.result()
                raise Crashed
            return self.task.result()
        finally:
            self.dead = True
            for _ in range(10):  # Let any write that was queued fail.
                await asyncio.sleep(0)
            self.dead = False
            await self._clouds.close()
            await self.runtime.database.close()

    async def _connect(self, name, region):
        return await self._project.connect(self, name, region)

    def _notify(self, message):
        self._project.notes.append(str(message))
