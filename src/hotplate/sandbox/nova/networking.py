"""What Nova does in Neutron: checking, making, binding and releasing a server's ports.

A *NIC* is a request for one interface, with a `port`, or a network's `uuid` and maybe a
`fixed_ip`. `server["ports"]` lists the ones that were granted, and which Nova made itself.
"""

from __future__ import annotations

from hotplate.sandbox.neutron import ipam
from hotplate.sandbox.neutron.collection import revise
from hotplate.sandbox.neutron.networks import NETWORKS_API
from hotplate.sandbox.neutron.ports import PORTS_API, add_port, remove_port
from hotplate.sandbox.neutron.security_groups import GROUPS_API, default_group
from hotplate.sandbox.neutron.tables import NETWORKS, PORTS, SECURITY_GROUPS, SUBNETS
from hotplate.sandbox.store import Doc
from hotplate.sandbox.web import Call, Fault
from hotplate.sandbox.world import ZONE, World


def default_nics(call: Call) -> list[Doc]:
    """Ask for the project's only network, if it has any."""
    project_id = call.account.project_id
    seen = call.store.find(NETWORKS, "_audience", project_id, "*")
    usable = [x for x in seen if x["shared"] or x["project_id"] == project_id]
    usable = [network for network in usable if not network.get("_invented")] or usable
    if len(usable) > 1:
        raise Fault(409, "Multiple possible networks found, use a Network ID to be more specific.")
    return [{"uuid": network["id"]} for network in usable]


def check_nic(call: Call, nic: Doc, missing_status: int) -> None:
    if port_id := nic.get("port"):
        port = PORTS_API.find(call, port_id)
        if port is None:
            raise Fault(missing_status, f"Port id {port_id} could not be found.")
        if port["device_id"]:
            raise Fault(409, f"Port {port_id} is still in use.")
        if not port["fixed_ips"] and port["ip_allocation"] != "none":
            raise Fault(400, f"Port {port_id} requires a FixedIP in order to be used.")
        return
    network = NETWORKS_API.find(call, nic["uuid"])
    if network is None:
        raise Fault(missing_status, f"Network {nic['uuid']} could not be found.")
    subnets = call.store.find(SUBNETS, "network_id", network["id"])
    if not subnets:
        raise Fault(
            400, f"Network {network['id']} requires a subnet in order to boot instances on."
        )
    for subnet in subnets if nic.get("fixed_ip") else ():
        if holder := ipam.holder(call.world, subnet["id"], nic["fixed_ip"]):
            raise Fault(
                400,
                f"Fixed IP address {nic['fixed_ip']} is already in use on instance "
                f"{holder['device_id']}.",
            )


def find_security_group(call: Call, name: str) -> str:
    if name == "default":
        return str(default_group(call.world, call.account.project_id)["id"])
    if GROUPS_API.find(call, name):
        return name
    named = call.store.find(SECURITY_GROUPS, "name", name)
    own = [group["id"] for group in named if group["project_id"] == call.account.project_id]
    if len(own) > 1:
        raise Fault(
            409,
            f"Multiple security_group matches found for name '{name}', use an ID to be more "
            "specific.",
        )
    if not own:
        raise Fault(400, f"Unable to find security_group with name or id '{name}'")
    return str(own[0])


def plug(world: World, server: Doc, nic: Doc, group_ids: list[str], *, admin: bool) -> Doc:
    """Bind the NIC's port to the server, making one if need be."""
    if nic.get("port"):
        port = world.store.get(PORTS, nic["port"])
        if port is None or port["device_id"]:
            raise Fault(409, f"Port {nic['port']} is still in use.")
    else:
        port = _make_port(world, server, nic, group_ids, admin)
    port |= {"device_id": server["id"], "device_owner": f"compute:{ZONE}"}
    server["ports"].append({"id": port["id"], "own": not nic.get("port"), "tag": nic.get("tag")})
    return revise(world, PORTS, port | {"binding:host_id": server["host"]})


def _make_port(world: World, server: Doc, nic: Doc, group_ids: list[str], admin: bool) -> Doc:
    network = world.store.get(NETWORKS, nic["uuid"])
    if network is None:
        raise Fault(404, f"Network {nic['uuid']} could not be found.")
    if network["router:external"] and not (admin or network["shared"] or network.get("_invented")):
        message = f"It is not allowed to create an interface on external network {network['id']}"
        raise Fault(403, message)
    fields: Doc = {"network_id": network["id"]}
    if nic.get("fixed_ip"):
        fields["fixed_ips"] = [{"ip_address": nic["fixed_ip"]}]
    only_default = group_ids == [default_group(world, server["project_id"])["id"]]
    if group_ids and not only_default:
        fields["security_groups"] = group_ids
    return add_port(world, server["project_id"], **fields)


def unplug(world: World, server: Doc, port_id: str) -> None:
    """Delete a port that Nova made, or unbind one that it was given."""
    own = any(entry["own"] for entry in server["ports"] if entry["id"] == port_id)
    server["ports"] = [entry for entry in server["ports"] if entry["id"] != port_id]
    if own:
        remove_port(world, port_id)
    elif port := world.store.get(PORTS, port_id):
        revise(
            world, PORTS, port | dict.fromkeys(("device_id", "device_owner", "binding:host_id"), "")
        )


def bound_ports(world: World, server: Doc) -> list[Doc]:
    order = {entry["id"]: index for index, entry in enumerate(server["ports"])}
    ports = world.store.find(PORTS, "device_id", server["id"])
    return sorted(ports, key=lambda port: order.get(port["id"], len(order)))


def unplug_all(world: World, server: Doc) -> None:
    for port in bound_ports(world, server):
        unplug(world, server, port["id"])
