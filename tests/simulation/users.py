"""The people and guests around a simulated stack. The audit hears what each was promised."""

import asyncio
import contextlib
import functools
import random
from dataclasses import dataclass

from hotplate.engine.catalog import Catalog
from hotplate.problems import HotplateError
from hotplate.records import Action, Options
from hotplate.service.actions import Actions
from hotplate.service.history import request_rollback
from hotplate.service.signals import newest_instance
from hotplate.simulation.world import World
from tests.simulation.audit import Audit
from tests.simulation.designs import GATE, GATE_COUNT, POLICY
from tests.simulation.neighbour import Neighbour
from tests.simulation.violation import Violation

NAME = "sim"
_catalog = functools.cache(Catalog)


@dataclass
class Outcome:
    name: str
    violation: Violation | None
    world: World
    audit: Audit

    def report(self, *, detailed=False):
        trace = self.world.trace
        lines = list(map(str, trace.lines)) if detailed else trace.outline()
        return "\n".join([*lines, f"{self.name}: {self.violation or 'no violation'}"])


class Users:
    """What users and guests can do. Each request is tried once, and may get no answer."""

    def __init__(self, seed, design_of, name):
        self.name, self.rng = name, random.Random(f"users {seed}")
        self.world, self.design_of = World(seed, _catalog()), design_of
        self.world.sandbox.configure(strict=True)
        self.neighbour = Neighbour(self.world.sandbox)
        self.audit = None

    def play(self, plot):
        async def main():
            self.neighbour.move_in()
            await asyncio.sleep(1)
            self.audit = Audit(self.world, self.design_of)
            answering = asyncio.create_task(self._open_gates())
            try:
                await plot()
            except Violation as violation:
                return violation
            finally:
                answering.cancel()
                with contextlib.suppress(asyncio.CancelledError):
                    await answering

        violation = self.world.run(main)
        return Outcome(self.name, violation, self.world, self.audit)

    async def change(self, design, *, rollback=False, observes=False):
        """Create or update through the API."""
        options = Options(rollback=rollback)

        async def revise(sources, earlier):
            return design.sources(), options

        async def request(stacks):
            if self.audit.is_gone:
                return await stacks.create(NAME, design.sources(), options)
            return await stacks.update(await stacks.root(NAME), revise, observes=observes)

        what = f"edition {design.edition}{', rollback on' * rollback}{', converge' * observes}"
        return await self._operate(what, request, Action.UPDATE, design, rollback=rollback)

    async def up(self, design):
        """Run `hotplate up --yes`, which goes on by itself."""
        command = self.world.command()

        async def request(stacks):
            ticket = await stacks.request_up(NAME, design.sources(), lambda plan: None)
            command.tasks.start(_see_through(stacks, ticket))
            return ticket

        what = f"up to edition {design.edition}"
        return await self._operate(what, request, Action.UPDATE, design, command)

    async def roll_back(self):
        async def request(stacks):
            root = await stacks.root(NAME)
            return await request_rollback(stacks, root, None, lambda plan: None, timeout_s=3600)

        return await self._operate("rollback", request, Action.ROLLBACK)

    async def delete(self):
        return await self._operate("delete", lambda s: s.request_down(NAME), Action.DELETE)

    async def cancel(self, *, rollback):
        async def request(stacks):
            await Actions(stacks).cancel(await stacks.root(NAME), rollback=rollback)

        earlier = max(len(self.audit.runs) - 1, 0)
        answer = await self._ask(f"cancel{', with rollback' * rollback}", request)
        self.audit.note_cancel(earlier, rollback=rollback, is_acknowledged=answer is None)

    async def scale(self):
        answer = await self._signal(POLICY, None)
        self.audit.note_scaling(is_acknowledged=answer is None)
        return answer

    def meddle(self):
        objects = self.world.sandbox.objects()
        if victims := self.neighbour.victims(self.audit.found):
            kind, victim = self.rng.choice(victims)
            if self.neighbour.delete(kind, victim):
                self.world.trace.tell("neighbour", f"FAULT deletes {kind} {victim}")
                disks = objects[kind, victim].get("disks", ())
                flagged = [disk["volume_id"] for disk in disks if disk["delete_on_termination"]]
                self.audit.note_meddling([victim, *flagged])

    async def _open_gates(self):
        """Signal each handle until enough signals are acknowledged, and then never again."""
        sent = {}

        def newest():
            last = self.audit.last
            found = last and self.world.store.read(
                lambda tx: newest_instance(tx, last.root_id, GATE)
            )
            return found and found.id

        while True:
            await asyncio.sleep(self.rng.uniform(0, 8))
            handle = newest()
            if handle and sent.setdefault(handle, 0) < GATE_COUNT:
                sender = f"{handle}-{sent[handle]}"
                if await self._signal(GATE, {"id": sender}) is None and newest() == handle:
                    sent[handle] += 1
                    self.audit.note_signal(handle, sender)

    async def _signal(self, path, body):
        async def request(stacks):
            await Actions(stacks).signal(await stacks.root(NAME), path, body)

        return await self._ask(f"signal to {path}", request)

    async def _operate(self, what, request, action, design=None, process=None, *, rollback=False):
        answer = await self._ask(what, request, process)
        if not isinstance(answer, HotplateError):
            self.audit.note_request(answer.operation, action, design, rollback=rollback)
        self.audit.look()
        return answer

    async def _ask(self, what, request, process=None):
        """Return the answer, or the error."""
        process, trace = process or await self.world.server(), self.world.trace
        trace.tell("user", f"asks {process.name} for {what}")
        try:
            answer = await process.ask(request)
        except HotplateError as error:
            trace.tell("user", f"{what} is not acknowledged: {error}")
            return error
        return answer


async def demand(request):
    if isinstance(answer := await request, HotplateError):
        raise Violation("a stack can be changed or deleted from any state", str(answer))


async def _see_through(stacks, ticket):
    with contextlib.suppress(HotplateError):  # The command would print it, and exit.
        await stacks.see_through(ticket)
