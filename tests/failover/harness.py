"""Disturbs three real servers on a private PostgreSQL, while they run many stacks on a sandbox.

Each mishap strikes once while the stacks are created, and once while they are deleted. `takeover`
times how soon a killed process's stacks make their next call to the cloud.
"""

import argparse
import contextlib
import shutil
import statistics
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from hotplate.service.home import Home
from tests.failover.cloud import SharedCloud
from tests.failover.cluster import Cluster
from tests.failover.fleet import Fleet, wait_for
from tests.failover.mishaps import MISHAPS, Kill
from tests.kills.checks import Violation
from tests.support.postgres import Postgres
from tests.support.shortcuts import SECRET_KEY

PROCESSES = 3
TAKEOVER_TARGET_S = 15

_TRIALS = (*MISHAPS, "takeover")


def main(arguments=None):
    parser = argparse.ArgumentParser(prog="python -m tests.failover", description=__doc__)
    parser.add_argument("trials", nargs="*", help=f"of: {', '.join(_TRIALS)} (default: all)")
    parser.add_argument("--stacks", type=int, default=200, help="default: 200")
    parser.add_argument("--takeover-seconds", type=int, help="default: Hotplate's own")
    parser.add_argument("--settle-seconds", type=int, help="default: Hotplate's own")
    parser.add_argument("--logs", help="the folder in which a failed trial leaves its own")
    options = parser.parse_args(arguments)
    if options.stacks < 1 or set(options.trials) - set(_TRIALS):
        parser.error(f"Give 1 or more stacks, and trials of: {', '.join(_TRIALS)}.")
    for name in options.trials or _TRIALS:
        folder = Path(tempfile.mkdtemp(prefix="hotplate-failover-", dir=options.logs))
        try:
            with contextlib.ExitStack() as closing:
                trial = Trial(folder, options, closing)
                trial.time_takeover() if name == "takeover" else trial.disturb(MISHAPS[name])
        except (Violation, AssertionError) as violation:
            print(f"\nVIOLATION in {name}:\n{violation}\nThe logs stay in {folder}")
            return 1
        shutil.rmtree(folder)
    print("No violation.")
    return 0


class Trial:
    def __init__(self, folder, options, closing):
        def kept(thing):
            return closing.enter_context(contextlib.closing(thing))

        self._postgres = kept(Postgres(durable=True))
        self._cloud = kept(SharedCloud(folder / "clouds.json"))
        environ = {
            "HOTPLATE_DATABASE": self._postgres.new_database(empty=True),
            "HOTPLATE_SECRET_KEY": SECRET_KEY,
            "HOTPLATE_TAKEOVER_SECONDS": str(options.takeover_seconds or ""),
            "HOTPLATE_SETTLE_SECONDS": str(options.settle_seconds or ""),
            "OS_CLIENT_CONFIG_FILE": str(folder / "clouds.json"),
        }
        self._takeover_s = Home.from_environment(environ).takeover_s
        self._cluster = kept(Cluster(folder, environ, PROCESSES))
        with ThreadPoolExecutor(PROCESSES) as threads:  # Together, on an empty database.
            list(threads.map(self._cluster.start, range(PROCESSES)))
        self._fleet = Fleet(self._cluster, self._cloud, options.stacks)

    def disturb(self, kind):
        print(f"{kind.__doc__}:", flush=True)
        for action in ("CREATE", "DELETE"):
            self._disturb(kind, action)

    def time_takeover(self):
        """All the stacks wait for their volumes, so a call about one's volume is its next move."""
        with self._cloud.held():
            kill = self._begin(Kill, "CREATE")
            volumes = {self._fleet.volume_of(name) for name in kill.its_stacks}
            kill.strike()
            killed_at, moved = time.monotonic(), {}

            def have_all_moved():
                for at, url in self._cloud.calls[:]:
                    # A call of the dead process's own may still have been on its way.
                    if at > killed_at + 1 and (volume := url.rpartition("/")[2]) in volumes:
                        moved.setdefault(volume, at - killed_at)
                return len(moved) == len(volumes)

            wait_for("A call about every stack", have_all_moved, every_s=1)
        self._fleet.see_through("CREATE")
        delays = sorted(moved.values())
        print(
            f"After kill -9, the process's {len(delays)} stacks next called the cloud after: "
            f"first {delays[0]:.1f} s, median {statistics.median(delays):.1f} s, "
            f"last {delays[-1]:.1f} s."
        )
        if delays[-1] > TAKEOVER_TARGET_S:
            raise Violation(f"That is longer than {TAKEOVER_TARGET_S} s.")

    def _begin(self, kind, action):
        """Return once every stack has made its first write."""
        fleet, due = self._fleet, self._cloud.writes + len(self._fleet.names)
        fleet.begin(action)
        wait_for("Every stack's first write", lambda: self._cloud.writes >= due)
        if (count := fleet.in_flight()) != len(fleet.names):
            raise Violation(f"Only {count} stacks are in flight.")
        return kind(self._cluster, self._postgres, fleet, action, self._takeover_s)

    def _disturb(self, kind, action):
        has_struck = threading.Event()

        def strike():
            mishap.strike()
            has_struck.set()

        with self._cloud.held():
            mishap = self._begin(kind, action)
            self._cloud.at_write(len(self._fleet.names) // 2 + 1, strike)
        wait_for("The moment to strike", has_struck.is_set, every_s=0.01)
        struck_at = time.monotonic()
        mishap.carry_on()
        self._fleet.see_through(action)
        print(
            f"  {action.lower()}: all {len(self._fleet.names)} complete and checked "
            f"{time.monotonic() - struck_at:.0f} s later. "
            f"The busiest process had {len(mishap.its_stacks)}.",
            flush=True,
        )
