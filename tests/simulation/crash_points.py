"""Fixed scenarios, each crashed at every one of its commits and cloud calls in turn."""

import functools
from dataclasses import dataclass

from hotplate.problems import HotplateError
from hotplate.records import Action, Status
from hotplate.simulation.faults import Fault, NoFaults
from tests.simulation.designs import fixed_design
from tests.simulation.users import Users, demand
from tests.simulation.violation import Violation

_CRASHES = (Fault.CRASH_BEFORE, Fault.CRASH_IN_FLIGHT, Fault.CRASH_AFTER)

# A nested server on a routed network, with a fixed and a floating address and two volumes.
_SERVER = {"networks": 1, "servers": 1, "vm0 disk": "volume", "vm0 scope": ("app",)}
_HANDED_OVER = {"net0 routed", "vm0 has data"}
_BESIDES = {"vm0 has a key", "vm0 has a group", "vm0_port secured", "vm0 reports"}
_REPLACED = {"vm0 script": "two"}
_DOOMED = {"vm0 is sound": False}


@dataclass(frozen=True)
class Scenario:
    editions: tuple  # The answers that make each.
    rarities: set
    request: object
    ends_as: Action
    starts_empty: bool = False


SCENARIOS = {
    "create": Scenario(
        (_SERVER,),
        _HANDED_OVER | _BESIDES,
        lambda users: users.change(users.design_of(0)),
        Action.CREATE,
        starts_empty=True,
    ),
    "handover": Scenario(
        (_SERVER, _SERVER | _REPLACED),
        _HANDED_OVER,
        lambda users: users.change(users.design_of(1)),
        Action.UPDATE,
    ),
    "scaling": Scenario(({},), {"scaling"}, Users.scale, Action.SCALE),
    "rollback": Scenario(
        (_SERVER, _SERVER | _DOOMED),
        _HANDED_OVER,
        lambda users: users.change(users.design_of(1), rollback=True),
        Action.ROLLBACK,
    ),
    "delete": Scenario((_SERVER,), _HANDED_OVER | _BESIDES, Users.delete, Action.DELETE),
}


@dataclass(frozen=True)
class Point:
    scenario: str
    number: int  # Among the scenario's commits and calls.
    crash: Fault
    is_write: bool

    def __str__(self):
        return f"{self.scenario}, {self.crash} step {self.number}"


def points_of(scenario):
    """Run it undisturbed. A crashed run is the same up to its crash."""
    steps = _Steps(None)
    outcome = _run(scenario, steps, scenario)
    assert not outcome.violation, outcome.report()
    return [
        Point(scenario, number, crash, is_write)
        for number, (possible, is_write) in enumerate(steps.seen)
        for crash in _CRASHES
        if crash in possible
    ]


def run_point(point):
    outcome = _run(point.scenario, _Steps(point), str(point))
    assert [strike.fault for strike in outcome.world.strikes] == [point.crash], outcome.report()
    return outcome


class _Steps:
    def __init__(self, point):
        self._point, self.seen = point, []

    def choose(self, possible, *, is_write):
        self.seen.append((possible, is_write))
        is_due = self._point and self._point.number == len(self.seen) - 1
        return self._point.crash if is_due else None


@functools.cache
def _design(scenario, edition):
    chosen = SCENARIOS[scenario]
    return fixed_design(edition, chosen.editions[edition], chosen.rarities)


def _run(scenario, faults, name):
    chosen, users = SCENARIOS[scenario], Users(0, functools.partial(_design, scenario), name)

    async def plot():
        world, audit = users.world, users.audit
        if not chosen.starts_empty:
            await demand(users.change(users.design_of(0)))
            await audit.rest()
        before, world.faults = len(audit.runs), faults
        answer = await chosen.request(users)
        await audit.rest()
        world.faults = NoFaults()
        if isinstance(answer, HotplateError) and len(audit.runs) == before:
            await demand(chosen.request(users))  # The crash came before the request was stored.
            await audit.rest()
        if (audit.last.action, audit.last.status) != (chosen.ends_as, Status.COMPLETE):
            raise Violation("a crash fails nothing", audit.last.reason)
        if not audit.is_gone:
            await demand(users.delete())
            await audit.rest()

    return users.play(plot)
