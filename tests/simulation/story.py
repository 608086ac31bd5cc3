"""One seed's story: users who ask for anything at any moment, under faults, and then an audit."""

import asyncio
import functools

from hotplate.records import Status
from hotplate.simulation.faults import TRANSIENT, Fault, NoFaults, RandomFaults
from tests.simulation.designs import design
from tests.simulation.users import Users, demand


def run_seed(seed):
    return Story(seed).tell()


class Story(Users):
    def __init__(self, seed):
        super().__init__(seed, functools.cache(functools.partial(design, seed)), f"Seed {seed}")
        self._edition = 0

    def tell(self):
        return self.play(self._plot)

    async def _plot(self):
        rng, world, audit = self.rng, self.world, self.audit
        world.sandbox.configure(soft_delete=rng.random() < 0.3)
        is_harsh = rng.random() < 0.35
        world.faults = RandomFaults(world.rng, TRANSIENT, rng.choice([0.02, 0.05, 0.1, 0.15]))
        if is_harsh:
            world.faults.kinds += rng.sample(sorted(set(Fault) - TRANSIENT), rng.choice([1, 2]))
        await self.change(self.design_of(0), rollback=rng.random() < 0.2)
        for _ in range(rng.choice([1, 2, 2, 3, 4])):
            await self._wait()
            await self._act(is_harsh)
        await self._wait()

        world.faults = NoFaults()
        world.trace.tell("host", "the faults stop")
        if rng.random() < 0.7:
            await audit.rest()
            last = audit.last
            if audit.is_meddled_with or (last and last.status is Status.FAILED):
                await demand(self.change(self._sound_design(), observes=audit.is_meddled_with))
                await audit.rest()
        if not audit.is_gone:
            await demand(self.delete())
        await audit.rest()
        if not audit.is_gone:  # A fault that struck earlier had not run its course.
            await demand(self.delete())
            await audit.rest()

    async def _wait(self):
        if self.rng.random() < 0.5:
            await self.audit.rest()
        else:
            await asyncio.sleep(self.rng.choice([1, 4, 40]) * self.rng.random())
            self.audit.look()

    async def _act(self, is_harsh):
        rng, audit = self.rng, self.audit
        if is_harsh and rng.random() < 0.3:
            self.meddle()
        is_running = audit.last and audit.last.status is Status.IN_PROGRESS
        choices = ["change"] * 4 + ["up"] * 2
        if not audit.is_gone:
            choices += ["rollback", "delete"] + ["cancel"] * 3 * is_running
            choices += ["scale"] * 4 * bool(self.design_of(0).scaled)
        match rng.choice(choices):
            case "change":
                await self.change(self._next_design(), rollback=rng.random() < 0.4)
            case "up":
                await self.up(self._next_design())
            case "rollback":
                await self.roll_back()
            case "delete":
                await self.delete()
            case "cancel":
                await self.cancel(rollback=rng.random() < 0.6)
            case "scale":
                await self.scale()

    def _next_design(self):
        self._edition += 1
        return self.design_of(self.rng.choice([self._edition] * 4 + [self._edition // 2]))

    def _sound_design(self):
        while (chosen := self._next_design()).is_doomed:
            pass
        return chosen
