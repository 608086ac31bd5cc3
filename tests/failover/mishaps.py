"""What can befall a cluster. Each begins with `strike`, while a write waits for its answer."""

import signal
import time

from tests.failover.cluster import taken_up
from tests.failover.fleet import wait_for
from tests.kills.checks import Violation


class Mishap:
    def __init__(self, cluster, postgres, fleet, action, takeover_s):
        self.cluster, self.postgres, self.fleet = cluster, postgres, fleet
        self.action, self.takeover_s = action, takeover_s
        shares = {n: taken_up(process, action) for n, process in cluster.healthy.items()}
        self.host = max(shares, key=lambda number: len(shares[number]))
        self.victim, self.its_stacks = cluster.healthy[self.host], shares[self.host]

    def wait_for_takeover(self):
        fleet, others = self.fleet, self.cluster.healthy.values()
        wait_for("A takeover", lambda: self.its_stacks & fleet.taken_up_by(others, self.action))


class Kill(Mishap):
    """kill -9 of the busiest process"""

    def strike(self):
        self.victim.kill()
        del self.cluster.healthy[self.host]

    def carry_on(self):
        self.wait_for_takeover()
        self.cluster.start(self.host)


class Pause(Mishap):
    """SIGSTOP of the busiest process, and SIGCONT once others run its stacks"""

    def strike(self):
        self.victim.send_signal(signal.SIGSTOP)
        del self.cluster.healthy[self.host]

    def carry_on(self):
        self.wait_for_takeover()
        self.victim.send_signal(signal.SIGCONT)
        self.cluster.healthy[self.host] = self.victim


class Outage(Mishap):
    """PostgreSQL crashes, and starts again after longer than a takeover takes"""

    def strike(self):
        self.postgres.stop(crash=True)

    def carry_on(self):
        time.sleep(1.2 * self.takeover_s)
        self.postgres.start()


class Restart(Mishap):
    """PostgreSQL is shut down, and starts again at once"""

    def strike(self):
        self.postgres.stop()

    def carry_on(self):
        self.postgres.start()


class Rolling(Mishap):
    """SIGTERM and a new start for each process in turn"""

    def strike(self):
        self.cluster.healthy.pop(self.host).terminate()

    def carry_on(self):
        others = dict(self.cluster.healthy)
        self._replace(self.host, self.victim)
        for host in others:
            self.cluster.healthy.pop(host).terminate()
            self._replace(host, others[host])

    def _replace(self, host, stopping):
        if code := stopping.wait(60):
            raise Violation(f"A server that was asked to stop exited with {code}.")
        self.cluster.start(host)


MISHAPS = {kind.__name__.lower(): kind for kind in (Kill, Pause, Restart, Outage, Rolling)}
