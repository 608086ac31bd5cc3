"""Rounds of create, update and delete, with kills, until enough of those have counted."""

import contextlib
import json
import math
import random
import signal
import time
import uuid

from tests.kills import checks, inventory, moments
from tests.kills.checks import Violation, demand
from tests.kills.drivers import Commands, Server, command_for
from tests.kills.scenario import ACTIONS, VERSIONS
from tests.kills.tally import Kill
from tests.kills.trigger import Trigger

_MOST_KILLS_PER_OPERATION = 3
_MOST_ROUNDS_WITHOUT_A_KILL = 5
_STUCK_AFTER_S = 600
_POLL_S = 0.1


class Campaign:
    def __init__(self, shell, cloud, relay, seed):
        self._shell, self._cloud, self._relay, self._seed = shell, cloud, relay, seed
        self._start = inventory.take(cloud)
        self._prefix = f"kills-{uuid.uuid4().hex[:6]}"
        self._rehearsed = {}
        self.kills, self.too_late = [], 0
        self.operations_hit = 0
        self.doing = "the start"

    def run(self, wanted):
        self._rehearse()
        quotas = {Server: math.ceil(wanted / 2), Commands: wanted // 2}
        number = in_vain = 0
        while len(self.kills) < wanted:
            for driver_class, quota in quotas.items():
                if self._count(driver_class) < quota:
                    number, before = number + 1, len(self.kills)
                    self._round(number, driver_class, quota)
                    in_vain = 0 if len(self.kills) > before else in_vain + 1
                    assert in_vain < _MOST_ROUNDS_WITHOUT_A_KILL, "No kill lands in time."

    def clean_up(self):
        """Remove what Hotplate made and left. Return what the project still has too much."""
        self._shell.close()
        self._relay.wait_until_quiet()
        inventory.remove(self._cloud, self._gained(), self._relay.made)
        return list(checks.nothing_left(self._gained()))

    def _rehearse(self):
        """Run each operation undisturbed, to learn its writes and to see the checks pass."""
        self._name = f"{self._prefix}-0"
        for action in ACTIONS:
            self.doing = f"the rehearsal's {action.lower()}, with no kill"
            self._relay.writes = self._rehearsed[action] = []
            self._run_undisturbed(action)
            self._check(action)
            print(f"Rehearsed the {action.lower()}: {len(self._relay.writes)} writes", flush=True)

    def _round(self, number, driver_class, quota):
        self._name = f"{self._prefix}-{number}"
        with contextlib.closing(driver_class(self._shell, self._relay, self._name)) as driver:
            for done, action in enumerate(ACTIONS):
                self.doing = f"the {driver.kind}'s {action.lower()} of {self._name}"
                # Its own generator, so that a kill that misses does not change what follows.
                rng = random.Random(f"{self._seed}/{number}/{action}")
                share = math.ceil((quota - self._count(driver_class)) / (len(ACTIONS) - done))
                count = min(rng.randint(1, _MOST_KILLS_PER_OPERATION), share)
                planned = moments.draw(rng, self._rehearsed[action], count)
                if planned or driver_class is Server:
                    self._operate(driver, action, planned, rng)
                else:
                    self._run_undisturbed(action)
                self._check(action)
                demand(driver.complaints())

    def _run_undisturbed(self, action):
        """With nothing to kill, a process of its own would only cost time."""
        self._relay.expect_process()
        ran = self._shell.run_here(*command_for(self._shell, self._name, action), code=None)
        if ran.returncode:
            raise Violation(f"The command exited with {ran.returncode}:\n{ran.stderr}")

    def _operate(self, driver, action, planned, rng):
        self._relay.writes, kill, seen = [], None, 0
        driver.request(action)
        for moment in [*planned, None]:
            trigger = self._watch(driver, moment)
            events = self._events()
            if kill:
                kill.note_events(events[seen:])
            if not trigger.has_fired:
                return
            stack = self._stack()
            if stack["stack_status"] != f"{action}_IN_PROGRESS":
                self.too_late += 1
                driver.after_late_kill()
                return
            if not stack["interrupted"]:
                raise Violation("Its process is dead, but the stack does not show as interrupted.")
            progress = min(1, trigger.writes_before / len(self._rehearsed[action]))
            seen, is_repeat, recovery = len(events), kill is not None, driver.recover(rng)
            kill = Kill(
                driver.kind, action, moment.kind, progress, trigger.in_flight, is_repeat, recovery
            )
            self.kills.append(kill)
            self.operations_hit += not is_repeat
            print(f"Kill {len(self.kills)}: {kill}", flush=True)

    def _watch(self, driver, moment):
        """Return the trigger once it has killed the process, or the operation has ended.

        It fires only after the process has shown that it runs the operation: by a write, or by
        holding the stack's lock.
        """
        process, deadline = driver.process, time.monotonic() + _STUCK_AFTER_S
        trigger = self._relay.trigger = Trigger(moment, process, self._relay.writes)
        awaits_recovery = moment and moment.kind is moments.Kind.RECOVERY
        try:
            while process.poll() is None and not driver.has_ended():
                if awaits_recovery and not self._stack()["interrupted"]:
                    awaits_recovery = False
                    trigger.recovery_has_begun()
                if time.monotonic() > deadline:
                    waits = {r["path"]: r["waiting"] for r in self._stack()["resources"]}
                    waits = {path: wait for path, wait in waits.items() if wait}
                    raise Violation(f"It has not ended after {_STUCK_AFTER_S} s. Waits: {waits}")
                time.sleep(_POLL_S)
        finally:
            trigger.switch_off()
        if trigger.has_fired:
            process.communicate()
        was_killed = trigger.has_fired and process.returncode == -signal.SIGKILL
        if not was_killed and process.poll() is not None and not driver.has_ended():
            raise Violation(f"The process ended by itself, with {process.returncode}.")
        return trigger

    def _check(self, action):
        stack = self._stack()
        if stack["stack_status"] != f"{action}_COMPLETE":
            raise Violation(f"It ended as {stack['stack_status']}: {stack['stack_status_reason']}")
        self._relay.wait_until_quiet()
        now = inventory.take(self._cloud)
        demand(checks.nothing_lost(self._start, now))
        new = inventory.beyond(now, self._start)
        if action == "DELETE":
            demand(checks.nothing_left(new))
            return
        ids = {one["path"]: one["physical_resource_id"] for one in stack["resources"]}
        demand(checks.exactly_the_stack(new, VERSIONS[action], ids))
        demand(checks.put_together(new, VERSIONS[action], ids))
        if action == "UPDATE":
            demand(checks.only_the_server_replaced(self._created, new))
        self._created = new

    def _stack(self):
        shown = json.loads(self._shell.run_here("show", self._name, "--json", code=None).stdout)
        if "error" not in shown:
            return shown
        # A deleted stack is not shown, but its last event says how it ended.
        status = self._events()[-1]["resource_status"]
        assert status == "DELETE_COMPLETE", shown["error"]
        return {"stack_status": status, "interrupted": False, "resources": []}

    def _events(self):
        return self._shell.json_here("events", self._name)["events"]

    def _gained(self):
        return inventory.beyond(inventory.take(self._cloud), self._start)

    def _count(self, driver_class):
        return sum(kill.process == driver_class.kind for kill in self.kills)
