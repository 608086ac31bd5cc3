"""One simulation: a store, a sandbox, and a supervisor that keeps a server running between them."""

from __future__ import annotations

import asyncio
import contextlib
import contextvars
import itertools
import logging
import random
import tempfile
from collections.abc import Awaitable, Callable, Coroutine, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from hotplate.engine.catalog import Catalog
from hotplate.engine.run import Limits
from hotplate.problems import Problem
from hotplate.sandbox import Sandbox
from hotplate.simulation.faults import Fault, Faults, NoFaults
from hotplate.simulation.network import Network
from hotplate.simulation.process import Command, Process, Server
from hotplate.simulation.scratch import empty, scratch_store
from hotplate.simulation.trace import Trace
from hotplate.simulation.virtual_time import VirtualClock
from hotplate.store import queries

T = TypeVar("T")

_LIMITS = Limits(request_poll_s=1)  # Polls are most of what a long wait costs.
_PAUSE_BEFORE_TAKEOVER_S = (5, 15)


@dataclass(frozen=True, slots=True)
class Strike:
    time: float
    fault: Fault
    where: str


class World:
    """All that happens in it follows from the seed. One at a time can run in a process."""

    def __init__(self, seed: int, catalog: Catalog, account: str = "demo") -> None:
        self.account = account
        self.rng, self.clock = random.Random(f"world {seed}"), VirtualClock()
        self.catalog, self.limits, self.store = catalog, _LIMITS, scratch_store()
        self.trace = Trace(self.clock)
        self.sandbox = Sandbox(None, now=self.clock, rng=self.rng)
        self.network = Network(self.sandbox, self.clock, self.rng, self.trace, _LIMITS.settle_s)
        self.faults: Faults = NoFaults()
        self.strikes: list[Strike] = []
        self.chances = 0  # The commits and cloud calls so far.
        self.notes: dict[Problem | str, None] = {}  # What the processes told their users.
        self.bugs: list[str] = []  # Exceptions that nobody expected.
        self.locks = Path()
        self._processes: list[Process] = []
        self._chores: set[asyncio.Task[None]] = set()
        self._numbers = itertools.count(1)
        self._is_over = False

    def run(self, story: Callable[[], Awaitable[T]]) -> T:
        async def main() -> T:
            asyncio.get_running_loop().set_exception_handler(self._note_bug)
            self._start_server()
            try:
                return await story()
            finally:
                self._is_over = True
                for chore in (*self._chores, *self.network.under_way):
                    chore.cancel()
                for process in self._processes:
                    process.is_dead = True
                    await process.tasks.end()
                await asyncio.sleep(1)  # The cancelled unwind.

        empty(self.store)
        with (
            tempfile.TemporaryDirectory(prefix="hotplate-") as folder,
            contextlib.closing(self.sandbox),
            contextlib.closing(self.clock.new_loop()) as loop,
            self._log_in_trace(),
        ):
            self.locks = Path(folder)
            return loop.run_until_complete(main())

    async def server(self) -> Server:
        """Return one that is running, as a load balancer would."""
        while not (running := self._running_servers()):  # noqa: ASYNC110 (a client retries)
            await asyncio.sleep(0.5)
        return self.rng.choice(running)

    def command(self) -> Command:
        command = Command(self, f"command{next(self._numbers)}")
        self._processes.append(command)
        return command

    async def rest(self, patience_s: float) -> bool:
        """Wait until no operation, paused process or late request is left, or return False."""
        give_up_at, pause_s = self.clock() + patience_s, 0.5
        while (
            self.store.read(queries.unfinished)
            or self.clock() < self.network.calm_at
            or any(one.is_paused for one in self._processes)
        ):
            if self.clock() > give_up_at:
                return False
            await asyncio.sleep(pause_s := min(pause_s * 1.2, 10))
        return True

    def fault_at(
        self, process: Process, where: str, possible: Sequence[Fault], *, is_write: bool
    ) -> Fault | None:
        self.chances += 1
        fault = self.faults.choose(possible, is_write=is_write) if possible else None
        if fault:
            self.strikes.append(Strike(self.clock(), fault, where))
            self.trace.tell(process.name, f"FAULT {fault}: {where}")
        return fault

    def bury(self, process: Process) -> None:
        async def replace() -> None:
            await process.tasks.end()
            self._processes.remove(process)
            await asyncio.sleep(self.rng.uniform(0, 3))
            self._start_server()

        self._see_to(replace())

    def wake_later(self, process: Process) -> None:
        """Meanwhile its locks lapse, as a lease would, and another server takes over."""

        async def wake() -> None:
            await asyncio.sleep(self.rng.uniform(*_PAUSE_BEFORE_TAKEOVER_S))
            if self.rng.random() < 0.8:
                for lock in self.locks.iterdir():
                    lock.unlink()
                self.network.locks_lapsed_at = self.clock()
                self.trace.tell("host", "the locks lapse")
                self._start_server()
                await asyncio.sleep(self.rng.choice([5, 40, 100]) * self.rng.random())
            self.trace.tell(process.name, "wakes")
            self.network.calm_at = max(self.network.calm_at, self.clock() + 5)
            process.tasks.thaw()

        self._see_to(wake())

    def _running_servers(self) -> list[Server]:
        servers = (one for one in self._processes if isinstance(one, Server))
        return [one for one in servers if not (one.is_dead or one.is_paused)]

    def _start_server(self) -> None:
        if not (self._is_over or self._running_servers()):
            self._processes.append(Server(self, f"server{next(self._numbers)}"))

    def _see_to(self, chore: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(chore, context=contextvars.Context())
        self._chores.add(task)
        task.add_done_callback(self._chores.discard, context=contextvars.Context())

    def _note_bug(self, loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        self.bugs.append(f"{context['message']}: {context.get('exception')!r}")

    @contextlib.contextmanager
    def _log_in_trace(self) -> Iterator[None]:
        log, handler = logging.getLogger("hotplate"), _Recorder(self)
        was_propagating, log.propagate = log.propagate, False
        log.addHandler(handler)
        try:
            yield
        finally:
            log.removeHandler(handler)
            log.propagate = was_propagating


class _Recorder(logging.Handler):
    def __init__(self, world: World) -> None:
        super().__init__(logging.WARNING)
        self._world = world

    def emit(self, record: logging.LogRecord) -> None:
        self._world.trace.detail("log", record.getMessage())
        if record.exc_info:
            self._world.bugs.append(self.format(record))
