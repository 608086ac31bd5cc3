"""Neutron's tables. `_audience` lists the projects that see an object, or `*` for all."""

from hotplate.sandbox.store import Table


def _table(kind: str, *links: str, last: tuple[str, ...] = ()) -> Table:
    return Table(kind, (*links, "description", "name", "tags", *last, "_audience"))


NETWORKS = _table("network", "qos_policy_id", "_agents")
SEGMENTS = _table("segment", "network_id", "_wire")
SUBNETS = _table("subnet", "network_id", "subnetpool_id", "segment_id")
SUBNET_POOLS = _table("subnetpool", "address_scope_id")
ADDRESS_SCOPES = _table("address_scope")
PORTS = _table(
    "port",
    "mac_address",
    "device_id",
    "_addresses",
    "_routed_subnets",
    last=("network_id", "_subnets", "security_groups", "qos_policy_id"),
)
ROUTERS = _table("router", "_agents")
FLOATING_IPS = _table(
    "floatingip", "floating_ip_address", "port_id", last=("router_id", "qos_policy_id")
)
SECURITY_GROUPS = _table("security_group", "_default_of")
RULES = _table("security_group_rule", "_signature", last=("security_group_id", "remote_group_id"))
QOS_POLICIES = _table("policy")
QOS_RULES = Table("qos_rule", ("_parent",))
FORWARDS = Table("port_forwarding", ("_parent", "internal_port_id"))
TRUNKS = _table("trunk", "port_id", "_subports")
RBAC_POLICIES = _table("rbac_policy", "object_id")
AGENTS = _table("agent")
QUOTAS = Table("neutron_quota")

LIMITED = {
    table.kind: table
    for table in (
        *(FLOATING_IPS, NETWORKS, PORTS, RBAC_POLICIES, ROUTERS, RULES, SECURITY_GROUPS),
        *(SUBNET_POOLS, SUBNETS, TRUNKS),
    )
}
