"""What a new sandbox starts with: the lab's names, and a few things that the lab lacks."""

from __future__ import annotations

from hotplate.sandbox import glance, keystone
from hotplate.sandbox.cinder.types import DEFAULT_TYPE, add_type
from hotplate.sandbox.neutron.agents import add_agents
from hotplate.sandbox.neutron.networks import NETWORKS_API
from hotplate.sandbox.neutron.subnets import SUBNETS_API
from hotplate.sandbox.nova.flavors import add_flavor
from hotplate.sandbox.store import Doc
from hotplate.sandbox.web import Call
from hotplate.sandbox.world import World


def seed(world: World) -> None:
    keystone.directory.bootstrap(world)
    keystone.catalog.add_regions(world)
    keystone.add_account(world, "admin", admin=True)
    keystone.add_account(world, "demo")
    keystone.add_account(world, "other")
    furnish(world)


def furnish(world: World) -> None:
    """Give a region its flavors, images, networks and volume types."""
    admin = Call(world, keystone.account_named(world, "admin"))
    demo = Call(world, keystone.account_named(world, "demo"))
    add_flavor(world, "1", "m1.tiny", ram=512, vcpus=1, disk=1)
    add_flavor(world, "2", "m1.small", ram=2048, vcpus=1, disk=20)
    add_flavor(world, "3", "m1.medium", ram=4096, vcpus=2, disk=40)
    glance.add_image(world, admin.account.project_id, "cirros")
    add_network(admin, "public", "203.0.113.0/24", external=True, dhcp=False)
    add_network(demo, "private", "10.0.0.0/22", external=False, dhcp=True, _seeded=True)
    add_agents(world)
    add_type(world, DEFAULT_TYPE, "Default Volume Type")
    add_type(world, "fast", "A second type, to retype to")
    add_type(world, "multiattach", "For several servers at once", {"multiattach": "<is> True"})


def add_network(
    call: Call,
    name: str,
    cidr: str,
    *,
    external: bool,
    dhcp: bool,
    of_subnet: Doc | None = None,
    **fixed: object,
) -> str:
    network = NETWORKS_API.create(call, {"name": name, "router:external": external}, **fixed)
    subnet = {"network_id": network["id"], "cidr": cidr, "ip_version": 4, "enable_dhcp": dhcp}
    SUBNETS_API.create(call, subnet | {"name": f"{name}-subnet"[:255]}, **of_subnet or {})
    return str(network["id"])
