"""Making up the balancers, listeners, pools and policies that a template only names."""

from __future__ import annotations

from collections.abc import Callable

from hotplate.sandbox.inventing import INVENTORS, existing, id_for, invents
from hotplate.sandbox.octavia import tables
from hotplate.sandbox.octavia.balancers import BALANCERS_API
from hotplate.sandbox.octavia.collection import Collection
from hotplate.sandbox.octavia.listeners import LISTENERS_API
from hotplate.sandbox.octavia.policies import POLICIES_API
from hotplate.sandbox.octavia.pools import POOLS_API
from hotplate.sandbox.web import Call


def _inside(api: Collection, field: str, kind: str, **fields: object) -> Callable[[Call, str], str]:
    """Each gets surroundings of its own, in `field`."""

    def invent(call: Call, name: str) -> str:
        if found := existing(call, api.table, name, call.owns):
            return found
        around = INVENTORS[kind](call, f"{kind.partition('.')[2]} of {name}"[:255])
        given = {"name": name, field: around, **fields}
        return str(api.add(call, given, id=id_for(call, name))["id"])

    return invent


@invents("octavia.flavor")
def _flavor(call: Call, name: str) -> str:
    found = existing(call, tables.FLAVORS, name, lambda doc: True)
    flavor = {"id": found or id_for(call, name), "name": name, "enabled": True}
    return found or str(call.store.put(tables.FLAVORS, flavor)["id"])


@invents("octavia.availabilityzone")
def _zone(call: Call, name: str) -> str:
    return str(call.store.put(tables.ZONES, {"id": name, "name": name})["id"])


_IN_BALANCER = ("loadbalancer_id", "octavia.loadbalancer")
invents("octavia.loadbalancer")(_inside(BALANCERS_API, "vip_subnet_id", "neutron.subnet"))
invents("octavia.listener")(
    _inside(LISTENERS_API, *_IN_BALANCER, protocol="HTTP", protocol_port=80)
)
invents("octavia.pool")(
    _inside(POOLS_API, *_IN_BALANCER, protocol="HTTP", lb_algorithm="ROUND_ROBIN")
)
invents("octavia.l7policy")(
    _inside(POLICIES_API, "listener_id", "octavia.listener", action="REJECT")
)
