"""Many stacks that are created and deleted together, and what must hold afterwards."""

import time
from collections import Counter

from tests.cloud.neutron_helpers import neutron, port
from tests.cloud.nova_helpers import on_root, volume
from tests.failover.cloud import KINDS
from tests.failover.cluster import taken_up
from tests.kills.checks import Violation, demand
from tests.support.heat_api import hot
from tests.support.project import IMAGE
from tests.support.templates import ref, stack

_STUCK_AFTER_S = 300


def template(name):
    """Each operation begins with something that takes the cloud time, so it can be held there.

    Nothing has a fixed address or a unique name, so the cloud would refuse no duplicate.
    """
    return hot(
        stack(
            root=volume(image=IMAGE),
            net={**neutron("Net", name=name), "depends_on": ["root"]},
            subnet=neutron("Subnet", network=ref("net"), cidr="10.80.0.0/24"),
            port=port(),
            vm=on_root(flag=False, networks=[{"port": ref("port")}]),
        )
    )


class Fleet:
    def __init__(self, cluster, cloud, size):
        self._cluster, self._cloud = cluster, cloud
        self.names = [f"stack-{number:04}" for number in range(size)]
        self._paths = {}

    def begin(self, action):
        """Return once every stack is being run. The cloud must be held."""
        cluster = self._cluster
        for name in self.names:
            if action == "DELETE":
                cluster.call("DELETE", self._paths[name], 204)
                continue
            body = {"stack_name": name, "template": template(name)}
            made = cluster.call("POST", "/stacks", 201, json=body)["stack"]
            self._paths[name] = f"/stacks/{name}/{made['id']}"
        wait_for(
            "Every stack's start",
            lambda: set(self.names) <= self.taken_up_by(cluster.healthy.values(), action),
        )

    def taken_up_by(self, processes, action):
        return set().union(*(taken_up(process, action) for process in processes))

    def volume_of(self, name):
        def look():
            shown = self._cluster.call("GET", f"{self._paths[name]}/resources/root", 200)
            return shown["resource"]["physical_resource_id"]

        return wait_for("The volume's id", look)

    def in_flight(self):
        return len(self._listed(status="IN_PROGRESS"))

    def see_through(self, action):
        wait_for("The end of every operation", lambda: not self.in_flight(), every_s=0.5)
        ended = self._listed(show_deleted=True)
        demand(
            f"{one['stack_name']} is {one['stack_status']}: {one['stack_status_reason']}"
            for one in ended
            if one["stack_status"] != f"{action}_COMPLETE"
        )
        if sorted(one["stack_name"] for one in ended) != self.names:
            raise Violation(f"{len(ended)} stacks are listed, not {len(self.names)}.")
        demand(self._differences({} if action == "DELETE" else self._recorded()))
        demand(self._cluster.bugs())

    def _listed(self, **query):
        return self._cluster.call("GET", "/stacks", 200, params=query)["stacks"]

    def _recorded(self):
        recorded = {
            one["physical_resource_id"]: KINDS[one["resource_type"]]
            for path in self._paths.values()
            for one in self._cluster.call("GET", f"{path}/resources", 200)["resources"]
        }
        if (counts := Counter(recorded.values())) != dict.fromkeys(KINDS.values(), len(self.names)):
            raise Violation(f"The stacks have {dict(counts)}, not one of each kind each.")
        return recorded

    def _differences(self, recorded):
        found = self._cloud.gained()
        for id_ in found.keys() - recorded.keys():
            if not recorded or found[id_] in KINDS.values():  # Others are parts of those.
                yield f"No stack has the {found[id_]} {id_}."
        for id_ in recorded.keys() - found.keys():
            yield f"The cloud lacks the {recorded[id_]} {id_}."


def wait_for(what, has_happened, every_s=0.1):
    deadline = time.monotonic() + _STUCK_AFTER_S
    while not (answer := has_happened()):
        if time.monotonic() > deadline:
            raise Violation(f"{what} has not come after {_STUCK_AFTER_S} s.")
        time.sleep(every_s)
    return answer
