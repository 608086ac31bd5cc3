"""One Hotplate process, simulated. It reaches the store and the cloud only while it lives."""

from __future__ import annotations

import abc
import asyncio
import functools
import random
from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from hotplate.cloud.transport import NoResponse, Request, Response
from hotplate.dispatch.background import Background
from hotplate.dispatch.local import LocalDispatch
from hotplate.engine.run import Runtime
from hotplate.problems import HotplateError, Problem
from hotplate.service import sandbox
from hotplate.service.auth.site import Site
from hotplate.service.auth.team import Team
from hotplate.service.clouds import SANDBOX, Clouds
from hotplate.service.sandbox_guests import SandboxGuests
from hotplate.service.stacks import Stacks
from hotplate.simulation.faults import AT_COMMITS, Call, Fault
from hotplate.simulation.virtual_time import Tasks
from hotplate.store.connection import Committed
from hotplate.store.database import Database, Transaction
from hotplate.store.errors import StoreError

if TYPE_CHECKING:
    from hotplate.simulation.world import World

T = TypeVar("T")

_STORE_LATENCY_S = (0.0002, 0.01)
_GUESTS_LOOK_EVERY_S = 3


class Crashed(HotplateError):
    def __init__(self) -> None:
        super().__init__("The process was killed.")


class Process(abc.ABC):
    def __init__(self, world: World, name: str) -> None:
        self.world, self.name, self.tasks = world, name, Tasks()
        self.is_dead = False
        self.rng = random.Random(world.rng.getrandbits(64))
        database = Database(_Connection(self), _Executor(self))
        self.runtime = Runtime(database, world.catalog, world.clock, self.rng, world.limits)
        self.transport = _Transport(self)

    @property
    def is_paused(self) -> bool:
        return self.tasks.held is not None

    def crash(self) -> None:
        """As by SIGKILL. Its tasks unwind, but nothing that they do has any effect."""
        if not self.is_dead:
            self.is_dead = True
            self.world.bury(self)

    def pause(self) -> None:
        """As by SIGSTOP. Its timers and the replies to its calls wait for it."""
        if not (self.is_dead or self.is_paused):
            self.tasks.freeze()
            self.world.wake_later(self)

    async def ask(self, request: Callable[[Stacks], Awaitable[T]]) -> T:
        """Return what the request returns in this process, or raise `Crashed`."""

        async def answer() -> T:
            return await request(self._stacks())

        task = self.tasks.start(answer())
        await asyncio.wait([task])
        if self.is_dead:
            _ = task.cancelled() or task.exception()
            raise Crashed
        return task.result()

    @abc.abstractmethod
    def _stacks(self) -> Stacks: ...

    def _notify(self, message: Problem | str) -> None:
        self.world.notes.setdefault(message)


class Server(Process):
    """What `hotplate serve` runs, without its HTTP. It also plays the sandbox's guests."""

    def __init__(self, world: World, name: str) -> None:
        super().__init__(world, name)
        tokens = sandbox.SandboxTokens(self.transport, world.account)
        client = functools.partial(sandbox.client, self.runtime)
        self._team = Team(Site(SANDBOX, tokens, self.transport, client), None)
        self.dispatch = Background(self.runtime, world.locks, self._team.cloud_for)
        self.tasks.start(self._serve())

    async def _serve(self) -> None:
        async with self.dispatch.running():
            await SandboxGuests(self.runtime, self.world.sandbox).play(_GUESTS_LOOK_EVERY_S)

    def _stacks(self) -> Stacks:
        return Stacks(self.runtime, self.dispatch, self._team.access, self._notify)


class Command(Process):
    """What a command such as `hotplate up` runs."""

    def _stacks(self) -> Stacks:
        clouds = Clouds(
            lambda name, region: sandbox.connect(self.runtime, self.transport, self.world.account),
            {"OS_CLOUD": SANDBOX},
            self._notify,
        )
        dispatch = LocalDispatch(self.runtime, self.world.locks)
        return Stacks(self.runtime, dispatch, clouds, self._notify)


class _Executor:
    """In order, as on the store's thread, and work that was handed over is not taken back."""

    def __init__(self, process: Process) -> None:
        self._process, self._free_at = process, 0.0

    async def run(self, work: Callable[[], T]) -> T:
        process, now = self._process, self._process.world.clock()
        if not process.is_dead:
            self._free_at = max(self._free_at, now) + process.rng.uniform(*_STORE_LATENCY_S)
            await asyncio.sleep(self._free_at - now)
        if process.is_dead:
            raise StoreError("The process is dead.")
        return work()

    def close(self) -> None:
        pass


class _Connection:
    """All processes share the world's, as their transactions never overlap."""

    is_concurrent = False

    def __init__(self, process: Process) -> None:
        self._process, self._store = process, process.world.store
        self.sealer = self._store.sealer

    def read(self, work: Callable[[Transaction], T]) -> T:
        return self._store.read(work)

    def commit(self, batch: Sequence[Callable[[Transaction], Any]], subject: str) -> Committed:
        process = self._process
        fault = process.world.fault_at(process, "a commit", AT_COMMITS, is_write=True)
        committed = Committed([], set())
        if fault not in (Fault.CRASH_BEFORE, Fault.FAILED_WRITE):
            committed = self._store.commit(batch, subject)
            process.world.trace.detail(process.name, "commit")
        if fault in (Fault.CRASH_BEFORE, Fault.CRASH_AFTER):
            process.crash()
        if fault is Fault.PAUSE_AFTER:
            process.pause()
        elif fault:
            raise StoreError("Cannot use the store: disk I/O error.")
        return committed

    def close(self) -> None:
        pass


class _Transport:
    def __init__(self, process: Process) -> None:
        self._process = process

    async def send(self, request: Request) -> Response:
        process, world, call = self._process, self._process.world, Call(request)
        if process.is_dead:
            raise NoResponse("the process is dead", sent=False)
        fault = world.fault_at(process, call.line, call.possible_faults(), is_write=call.is_write)
        return await world.network.carry(process, call, fault)

    async def close(self) -> None:
        pass
