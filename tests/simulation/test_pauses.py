"""A process that wakes to find its stack taken over sends nothing more."""

import asyncio
import functools
import re

from hotplate.simulation.faults import AT_COMMITS, Fault
from tests.simulation.designs import fixed_design
from tests.simulation.users import Users

ROUTED_SERVER = functools.cache(
    lambda edition: fixed_design(edition, {"networks": 1, "servers": 1}, {"net0 routed"})
)


class PauseAfterCommit:
    def __init__(self, number):
        self.left = number

    def choose(self, possible, *, is_write):
        self.left -= possible == AT_COMMITS
        return Fault.PAUSE_AFTER if possible == AT_COMMITS and not self.left else None


def create_with_a_pause(commit):
    users = Users(commit, ROUTED_SERVER, f"A pause after commit {commit}")

    async def plot():
        users.world.faults = PauseAfterCommit(commit)
        await users.change(users.design_of(0))
        await users.audit.rest()

    return users.play(plot)


def test_a_process_that_wakes_after_losing_its_epoch_writes_nothing_to_the_cloud():
    takeovers = 0
    for commit in range(3, 15):
        outcome = create_with_a_pause(commit)
        assert not outcome.violation, outcome.report()
        _, lapsed, later = outcome.report(detailed=True).partition("the locks lapse")
        takeovers += bool(lapsed)
        assert not re.findall(r"server1 +(?:POST|PUT|DELETE) .*", later), outcome.report()
    assert takeovers > 5


class PauseBeforeFirstWrite:
    has_struck = False

    def choose(self, possible, *, is_write):
        if is_write and Fault.PAUSE_BEFORE in possible and not self.has_struck:
            self.has_struck = True
            return Fault.PAUSE_BEFORE
        return None


def test_a_key_pair_that_a_woken_process_has_made_is_in_no_later_operation_s_way():
    designs = [fixed_design(0, {"servers": 1}, {"vm0 has a key"}), fixed_design(1, {}, set())]
    for seed in range(8):
        users = Users(seed, designs.__getitem__, f"Pause {seed}")

        async def plot(users=users):
            users.world.faults = PauseBeforeFirstWrite()
            await users.change(designs[0])
            await asyncio.sleep(20)
            for design in (designs[1], designs[0]):
                await users.change(design)
                await users.audit.rest()

        outcome = users.play(plot)
        assert "pause before: POST /compute/v2.1/os-keypairs" in outcome.report()
        assert not outcome.violation, outcome.report()
