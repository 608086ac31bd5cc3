"""Routers, their gateways and their interfaces."""

from __future__ import annotations

from ipaddress import ip_address, ip_network
from typing import ClassVar

from hotplate.sandbox import checks
from hotplate.sandbox.neutron import ipam
from hotplate.sandbox.neutron.collection import (
    ADMIN_STATE,
    NAME,
    SERVICE,
    Collection,
    Field,
    bad_request,
    check_value,
    content_of,
    forbidden,
    listed,
    revise,
)
from hotplate.sandbox.neutron.networks import NETWORKS_API, check_zones
from hotplate.sandbox.neutron.ports import FIXED_IPS, PORTS_API, add_port, port_in_use, remove_port
from hotplate.sandbox.neutron.subnets import ROUTES, SUBNETS_API
from hotplate.sandbox.neutron.tables import FLOATING_IPS, FORWARDS, PORTS, ROUTERS, SUBNETS
from hotplate.sandbox.store import Doc
from hotplate.sandbox.web import Answer, Call, Fault

_INTERFACE = "network:router_interface"
_GATEWAY = "network:router_gateway"
_GATEWAY_INFO = checks.record(
    {"network_id": checks.uuid, "enable_snat": checks.boolean, "external_fixed_ips": FIXED_IPS},
    "network_id",
)


class Routers(Collection):
    table = ROUTERS
    path = "routers"
    missing = ("RouterNotFound", "Router {} could not be found")
    fields: ClassVar = {
        "name": NAME,
        "admin_state_up": ADMIN_STATE,
        "external_gateway_info": Field(lambda info: _GATEWAY_INFO(info) if info else None, None),
        "routes": Field(ROUTES, [], post=False),
        "distributed": Field(checks.boolean, admin=True, hidden=True),
        "ha": Field(checks.boolean, admin=True, hidden=True),
        "availability_zone_hints": Field(listed(checks.text()), [], put=False),
    }
    computed = ("status", "availability_zones", "flavor_id")

    def extras(self, call: Call, doc: Doc) -> Doc:
        return {"status": "ACTIVE", "availability_zones": [], "flavor_id": None}

    def on_create(self, call: Call, doc: Doc, given: Doc) -> None:
        check_zones(call, doc)
        doc.setdefault("distributed", False)
        doc.setdefault("ha", False)
        _set_gateway(call, doc, "create_router")

    def on_update(self, call: Call, doc: Doc, old: Doc, given: Doc) -> None:
        if "external_gateway_info" in given:
            _set_gateway(call, doc, "update_router")
        if given.keys() & {"routes", "external_gateway_info"}:
            _check_routes(call, doc)

    def on_delete(self, call: Call, doc: Doc) -> None:
        if interfaces := _ports(call, doc, _INTERFACE):
            ids = ", ".join(port["id"] for port in interfaces)
            raise Fault(409, f"Router {doc['id']} has ports still attached: {ids}", "RouterInUse")
        for port in _ports(call, doc, _GATEWAY):
            remove_port(call.world, port["id"])


ROUTERS_API = Routers()


def _ports(call: Call, router: Doc, owner: str) -> list[Doc]:
    ports = call.store.find(PORTS, "device_id", router["id"])
    return [port for port in ports if port["device_owner"] == owner]


def _subnets(call: Call, router: Doc) -> list[Doc]:
    ports = call.store.find(PORTS, "device_id", router["id"])
    return [call.store.require(SUBNETS, id_) for port in ports for id_ in port["_subnets"]]


def _is_on(address: str, subnet: Doc) -> bool:
    return ip_address(address) in ip_network(subnet["cidr"])


def _check_routes(call: Call, router: Doc) -> None:
    ports = call.store.find(PORTS, "device_id", router["id"])
    own = [ip["ip_address"] for port in ports for ip in port["fixed_ips"]]
    for hop in (route["nexthop"] for route in router["routes"]):
        if hop in own or not any(_is_on(hop, subnet) for subnet in _subnets(call, router)):
            reason = "used by" if hop in own else "not connected with"
            message = (
                f"Invalid format for routes: {router['routes']}, the nexthop is {reason} router"
            )
            raise Fault(400, message, "InvalidRoutes")


def _change_routes(call: Call, router_id: str) -> Answer:
    """Adding a route that it has, or removing one that it lacks, is no error."""
    router = ROUTERS_API.require_own(call, router_id, "update_router")
    body = check_value(
        "router", checks.record({"routes": ROUTES}, "routes"), content_of(call, "router")
    )
    routes = [route for route in router["routes"] if route not in body["routes"]]
    routes += body["routes"] if "add_extraroutes" in call.path else []
    router = ROUTERS_API.update(call, router, {"routes": routes})
    return 200, {"router": ROUTERS_API.view(call, router)}


SERVICE.route("PUT", "/v2.0/routers/*/add_extraroutes")(_change_routes)
SERVICE.route("PUT", "/v2.0/routers/*/remove_extraroutes")(_change_routes)


def _set_gateway(call: Call, router: Doc, rule: str) -> None:
    info = router["external_gateway_info"]
    for name in ("enable_snat", "external_fixed_ips"):
        if info and name in info and not call.account.admin:
            raise forbidden(rule, f"{rule}:external_gateway_info:{name}")
    if info and not NETWORKS_API.require(call, info["network_id"])["router:external"]:
        raise bad_request("router", f"Network {info['network_id']} is not an external network")
    port = next(iter(_ports(call, router, _GATEWAY)), None)
    if port and not (info and info["network_id"] == port["network_id"]):
        if call.store.has(FLOATING_IPS, "router_id", router["id"]):
            raise Fault(
                409,
                f"Gateway cannot be updated for router {router['id']}, since a gateway to "
                f"external network {port['network_id']} is required by one or more floating IPs.",
                "RouterExternalGatewayInUseByFloatingIp",
            )
        remove_port(call.world, port["id"])
        port = None
    if not info:
        return
    wanted = {"fixed_ips": info["external_fixed_ips"]} if info.get("external_fixed_ips") else {}
    if port is None:
        _check_overlap(call, router, call.store.find(SUBNETS, "network_id", info["network_id"]))
        fields = {"device_id": router["id"], "device_owner": _GATEWAY, **wanted}
        port = add_port(call.world, "", network_id=info["network_id"], **fields)
    elif wanted:
        ipam.assign(call.world, port, wanted["fixed_ips"], port["fixed_ips"])
        revise(call.world, PORTS, port)
    info["external_fixed_ips"] = port["fixed_ips"]
    info.setdefault("enable_snat", True)


def _check_overlap(call: Call, router: Doc, subnets: list[Doc]) -> None:
    for other in _subnets(call, router):
        for subnet in subnets:
            if subnet["id"] == other["id"]:
                raise bad_request("router", f"Router already has a port on subnet {subnet['id']}")
            if ip_network(subnet["cidr"]).overlaps(ip_network(other["cidr"])):
                raise bad_request(
                    "router",
                    f"Cidr {subnet['cidr']} of subnet {subnet['id']} overlaps with cidr "
                    f"{other['cidr']} of subnet {other['id']}",
                )


def _interface_request(call: Call) -> Doc:
    body = call.json()
    names = [name for name in ("port_id", "subnet_id") if name in body]
    if not names:
        raise bad_request("router", "Either subnet_id or port_id must be specified")
    return {name: check_value(name, checks.uuid, body[name]) for name in names}


def _interface_answer(call: Call, router: Doc, port: Doc) -> Answer:
    revise(call.world, ROUTERS, router)
    return 200, {
        "id": router["id"],
        "project_id": port["project_id"],
        "port_id": port["id"],
        "network_id": port["network_id"],
        "subnet_id": next(iter(port["_subnets"]), None),
        "subnet_ids": port["_subnets"],
    }


@SERVICE.route("PUT", "/v2.0/routers/*/add_router_interface")
def _add_interface(call: Call, router_id: str) -> Answer:
    router = ROUTERS_API.require(call, router_id)
    asked = _interface_request(call)
    if len(asked) > 1:
        raise bad_request("router", "Cannot specify both subnet-id and port-id")
    device = {"device_id": router_id, "device_owner": _INTERFACE}
    if "port_id" in asked:
        port = PORTS_API.require(call, asked["port_id"])
        if port["device_id"]:
            raise port_in_use(port)
        if not port["fixed_ips"]:
            raise bad_request("router", "Router port must have at least one fixed IP")
        _check_overlap(call, router, call.store.find(SUBNETS, "id", *port["_subnets"]))
        return _join(call, router, port | device)
    subnet = SUBNETS_API.require(call, asked["subnet_id"])
    if not call.owns(subnet):
        raise bad_request(
            "router",
            f"Cannot add interface to router because subnet {subnet['id']} is not owned by "
            "project making the request",
        )
    if not subnet["gateway_ip"]:
        raise bad_request("router", "Subnet for router interface must have a gateway IP")
    if subnet["ipv6_address_mode"] and not subnet["ipv6_ra_mode"]:
        raise bad_request(
            "router",
            f"IPv6 subnet {subnet['id']} configured to receive RAs from an external router "
            "cannot be added to Neutron Router",
        )
    _check_overlap(call, router, [subnet])
    ips = [{"subnet_id": subnet["id"], "ip_address": subnet["gateway_ip"]}]
    fields = {"network_id": subnet["network_id"], "fixed_ips": ips, **device}
    return _join(call, router, add_port(call.world, router["project_id"], **fields))


def _join(call: Call, router: Doc, port: Doc) -> Answer:
    revise(call.world, PORTS, port | {"_routed_subnets": port["_subnets"]})
    return _interface_answer(call, router, port)


def _floating_ips_targets(call: Call, router_id: str) -> list[str]:
    floating_ips = call.store.find(FLOATING_IPS, "router_id", router_id)
    forwards = call.store.find(FORWARDS, "_parent", *(one["id"] for one in floating_ips))
    whole = [one["fixed_ip_address"] for one in floating_ips if one["port_id"]]
    return whole + [one["internal_ip_address"] for one in forwards]


def _find_interface(call: Call, router: Doc, asked: Doc) -> Doc:
    ports, absent = _ports(call, router, _INTERFACE), f"Router {router['id']} "
    if "port_id" not in asked:
        subnet = SUBNETS_API.require(call, asked["subnet_id"])
        for port in ports:
            if subnet["id"] in port["_subnets"]:
                return port
        message = f"{absent}has no interface on subnet {subnet['id']}"
        raise Fault(404, message, "RouterInterfaceNotFoundForSubnet")
    for port in ports:
        if port["id"] == asked["port_id"]:
            if "subnet_id" in asked and asked["subnet_id"] not in port["_subnets"]:
                message = f"Subnet on port {port['id']} does not match the requested subnet."
                raise Fault(400, message, "SubnetMismatchForPort")
            return port
    message = f"{absent}does not have an interface with id {asked['port_id']}"
    raise Fault(404, message, "RouterInterfaceNotFound")


@SERVICE.route("PUT", "/v2.0/routers/*/remove_router_interface")
def _remove_interface(call: Call, router_id: str) -> Answer:
    router = ROUTERS_API.require(call, router_id)
    port = _find_interface(call, router, _interface_request(call))
    for subnet in call.store.find(SUBNETS, "id", *port["_subnets"]):
        refusal = (
            f"Router interface for subnet {subnet['id']} on router {router_id} cannot be deleted, "
            "as it is required by one or more "
        )
        if any(_is_on(address, subnet) for address in _floating_ips_targets(call, router_id)):
            raise Fault(409, refusal + "floating IPs.", "RouterInterfaceInUseByFloatingIP")
        if any(_is_on(route["nexthop"], subnet) for route in router["routes"]):
            raise Fault(409, refusal + "routes.", "RouterInterfaceInUseByRoute")
    remove_port(call.world, port["id"])
    return _interface_answer(call, router, port)
