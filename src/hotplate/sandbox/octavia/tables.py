"""Octavia's tables. Every object names its balancer in `_balancer`."""

from hotplate.sandbox.store import Table


def _table(kind: str, *links: str) -> Table:
    return Table(kind, (*links, "_balancer", "description", "name", "project_id"))


BALANCERS = _table("loadbalancer")
LISTENERS = _table("listener", "default_pool_id")
POOLS = _table("pool")
MEMBERS = _table("member", "_pool")
MONITORS = _table("healthmonitor", "_pool")
POLICIES = _table("l7policy", "listener_id", "redirect_pool_id")
RULES = _table("l7rule", "_policy")
FLAVORS = Table("loadbalancer_flavor", ("name",))
ZONES = Table("loadbalancer_zone", ("name",))
