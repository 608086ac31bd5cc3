"""Making up the routers, groups, policies, pools, scopes and segments that a template names."""

from __future__ import annotations

from dataclasses import replace

from hotplate.sandbox.inventing import Inventor, existing, id_for, invents
from hotplate.sandbox.neutron.collection import Collection
from hotplate.sandbox.neutron.qos import POLICIES_API
from hotplate.sandbox.neutron.routers import ROUTERS_API
from hotplate.sandbox.neutron.security_groups import GROUPS_API
from hotplate.sandbox.neutron.subnet_pools import POOLS_API, SCOPES_API
from hotplate.sandbox.neutron.tables import SEGMENTS
from hotplate.sandbox.store import Doc
from hotplate.sandbox.web import Call


def _of_the_project(api: Collection, fixed: Doc | None = None, **fields: object) -> Inventor:
    def invent(call: Call, name: str) -> str:
        found = existing(call, api.table, name, lambda doc: api.visible(call, doc))
        admin = Call(call.world, replace(call.account, admin=True))
        return found or str(
            api.create(admin, {"name": name, **fields}, id=id_for(call, name), **fixed or {})["id"]
        )

    return invent


@invents("neutron.segment")
def _segment(call: Call, name: str) -> str:
    """It has no network, and so takes the subnets of any."""
    if found := existing(call, SEGMENTS, name, lambda doc: True):
        return found
    segment = {"id": id_for(call, name), "name": name, "network_id": None, "network_type": "vxlan"}
    return str(call.store.put(SEGMENTS, segment | {"revision_number": 0, "_audience": []})["id"])


invents("neutron.router")(_of_the_project(ROUTERS_API, {"_invented": True}))
invents("neutron.security_group")(_of_the_project(GROUPS_API))
invents("neutron.qos_policy")(_of_the_project(POLICIES_API))
invents("neutron.address_scope")(_of_the_project(SCOPES_API, ip_version=4))
invents("neutron.subnetpool")(
    _of_the_project(POOLS_API, prefixes=["10.128.0.0/9"], default_prefixlen=24)
)
